"""The ranked index, the stacked profiles, the groups and the violins."""

import numpy as np

from provstat.analyses.lottery.exhibits import MOST_LEVELS_SHOWN, level_names, level_shares
from provstat.analyses.lottery.fitting import AT_CUT, Fit
from provstat.analyses.lottery.wording import adjustment
from provstat.methods.arrays import Floats
from provstat.methods.density import density, quartiles
from provstat.methods.lottery.sample import dense
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, BarChart, Bars, Chart, Series, Tone, XYChart
from provstat.results.comparisons import Comparison
from provstat.results.fields import number, share

_INDEX = Axis("Comparative quality (−1 to 1; 0 is average)", number(2))
LOTTERY_AXIS = Axis("Lottery index (0 is alike; 1 is no overlap)", number(2), minimum=0)
_SIDES: dict[int, tuple[str, Tone]] = {
    1: ("Better than average", "good"),
    0: ("Not clearly different", "muted"),
    -1: ("Worse than average", "bad"),
}
_MOST_BARS = 24
FEWEST_IN_VIOLIN = 10


def charts(fit: Fit, judged: Comparison, *, ranking_first: bool) -> list[Chart]:
    survey, raw = fit.survey, fit.raw
    found: list[Chart] = [_profiles(fit)] if len(survey.scale) <= MOST_LEVELS_SHOWN else []
    if survey.scale.directed:
        found.insert(0 if ranking_first else 1, _ranked(fit, judged))
    if not found:
        found.append(_against_chance(fit))
    if survey.scale.directed and len(survey.groups) > 1:
        found.append(_by_group(fit, "Comparative quality of", _INDEX, raw.group_compqual))
    if survey.groups and not np.isnan(raw.within):
        found.append(_by_group(fit, "Lottery index within", LOTTERY_AXIS, raw.group_lottery))
    if survey.scale.directed and len(survey.providers) >= FEWEST_IN_VIOLIN:
        found.append(_violins(fit))
    return found


def _ranked(fit: Fit, judged: Comparison) -> XYChart:
    sides = {name: (judged.sides == side, tone) for side, (name, tone) in _SIDES.items()}
    intervals = ", with 95% intervals" if fit.precision else ""
    return caterpillar(
        f"{fit.survey.subject}: each provider against the average ({adjustment(fit.survey)})"
        f"{intervals}",
        _INDEX,
        judged.providers,
        judged.estimate,
        (judged.low, judged.high) if fit.precision else None,
        reference=("All patients", 0.0),
        groups={name: side for name, side in sides.items() if side[0].any()},
    )


def _profiles(fit: Fit) -> BarChart:
    """Each provider or, where they are many, each tenth of the ranking."""
    survey = fit.survey
    order = np.argsort(-fit.raw.compqual)
    top, bottom = ("Best", "Worst") if survey.scale.directed else ("Highest", "Lowest")
    providers = None
    if len(order) <= _MOST_BARS:
        shares = level_shares(fit)[order]
        categories = providers = [survey.providers[each] for each in order]
    else:
        ranked = dense(fit.profiles).T.take(order, axis=1)
        tenths = np.add.reduceat(ranked, np.arange(10) * len(order) // 10, axis=1).T
        shares = tenths / tenths.sum(axis=1, keepdims=True)
        categories = [
            f"{top} tenth",
            "2nd",
            "3rd",
            *(f"{n}th" for n in range(4, 10)),
            f"{bottom} tenth",
        ]
    return BarChart(
        f"{survey.subject}: share of patients at each level ({adjustment(fit.survey)})",
        f"Providers, {top.lower()} first",
        categories,
        Axis("Share of patients", share(0), minimum=0, maximum=1),
        [Bars(*level) for level in zip(level_names(survey.scale), shares.T, strict=True)],
        "stacked",
        providers,
    )


def _by_group(fit: Fit, subject: str, axis: Axis, values: Floats) -> BarChart:
    """Highest first. Of more groups than can be named, those at the two ends."""
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    header, half = fit.survey.table.header(fit.settings.group or ""), _MOST_BARS // 2
    title = f"{subject} each {header} ({adjustment(fit.survey)})"
    if len(order) > _MOST_BARS:
        title += f": the highest and lowest {half} of {len(order):,}"
        order = np.append(order[:half], order[-half:])
    names = [fit.survey.groups[each] for each in order]
    return BarChart(title, header, names, axis, [Bars(axis.title, values[order])], "horizontal")


def _against_chance(fit: Fit) -> BarChart:
    indices = {"These providers": fit.raw.overall}
    if fit.chance:
        indices["Identical providers, by chance"] = fit.chance.floor.index
    title = f"{fit.survey.subject}: how much providers differ ({adjustment(fit.survey)})"
    bars = [Bars("Lottery index", list(indices.values()))]
    return BarChart(title, "Compared", list(indices), LOTTERY_AXIS, bars)


def _violins(fit: Fit) -> XYChart:
    cut = fit.estimates.indices.get((AT_CUT, "raw", None))
    spreads: list[tuple[str, Floats, Tone]] = []
    for units, part in (("Providers", "compqual"), ("Groups", "group_compqual")):
        spreads.append((units, getattr(fit.raw, part), "main"))
        if cut:
            spreads.append((f"{units}, good or not", getattr(cut, part), "accent"))
        if fit.standardised:
            spreads.append((f"{units}, expected", getattr(fit.standardised, part), "muted"))
    spreads = [each for each in spreads if len(each[1]) >= FEWEST_IN_VIOLIN]
    return violins("Distribution of comparative quality", spreads)


def violins(title: str, spreads: list[tuple[str, Floats, Tone]]) -> XYChart:
    series = [part for place, each in enumerate(spreads, 1) for part in _violin(place, *each)]
    across = Axis(
        "Width shows how many; lines mark the quartiles",
        minimum=0.4,
        maximum=len(spreads) + 0.6,
        numbered=False,
    )
    return XYChart(title, across, _INDEX, series)


def _violin(place: int, name: str, values: Floats, tone: Tone) -> list[Series]:
    values = np.sort(values)
    (points, heights), marks = density(values), quartiles(values)
    widths = 0.4 * heights / heights.max()
    reach = np.interp(marks, points, widths)[:, None] * [-1, 1, np.nan]
    outline_x = place + np.concatenate([widths, -widths[::-1], widths[:1]])
    outline_y = np.concatenate([points, points[::-1], points[:1]])
    return [
        Series("", outline_x, outline_y, "line", tone),
        Series("", place + reach.ravel(), (marks[:, None] + 0 * reach).ravel(), "dashed", tone),
        Series("", [place], points[-1:], "points", tone, labels=[name]),
    ]
