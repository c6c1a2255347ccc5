"""The ranked index, the stacked profiles, the groups and the violins."""

import numpy as np

from provstat.analyses.lottery.computing import Numbers
from provstat.analyses.lottery.exhibits import MOST_LEVELS_SHOWN, level_names, level_shares
from provstat.analyses.lottery.planning import AT_CUT
from provstat.methods.arrays import Floats
from provstat.methods.density import density
from provstat.methods.lottery.sample import dense
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, BarChart, Bars, Chart, Series, Tone, XYChart
from provstat.results.fields import number, share

_INDEX = "Comparative quality index"
_MOST_BARS = 24
_FEWEST_IN_VIOLIN = 10


def charts(numbers: Numbers) -> list[Chart]:
    survey = numbers.survey
    found: list[Chart] = [_ranked(numbers)] if survey.scale.directed else []
    if len(survey.scale) <= MOST_LEVELS_SHOWN:
        found.append(_profiles(numbers))
    if survey.groups and not np.isnan(numbers.raw.within):
        found.append(_lottery_by_group(numbers))
    if survey.scale.directed and len(survey.groups) > 1:
        title, axis = "Groups by comparative quality (unadjusted)", Axis(_INDEX, number(2))
        values, average = numbers.raw.group_compqual, ("All patients", 0.0)
        found.append(
            caterpillar(title, axis, survey.groups, values, reference=average, units="Groups")
        )
    if survey.scale.directed and len(survey.providers) >= _FEWEST_IN_VIOLIN:
        found.append(_violins(numbers))
    return found or [_index_alone(numbers)]


def _ranked(numbers: Numbers) -> XYChart:
    sure = numbers.precision
    return caterpillar(
        f"Providers by comparative quality (unadjusted){', with 95% intervals' if sure else ''}",
        Axis(_INDEX, number(2)),
        numbers.survey.providers,
        numbers.raw.compqual,
        (sure.low, sure.high) if sure else None,
        reference=("All patients", 0.0),
    )


def _profiles(numbers: Numbers) -> BarChart:
    """Each provider or, where they are many, each tenth of the ranking."""
    survey = numbers.survey
    order = np.argsort(-numbers.raw.compqual)
    top, bottom = ("Best", "Worst") if survey.scale.directed else ("Highest", "Lowest")
    providers = None
    if len(order) <= _MOST_BARS:
        shares = level_shares(numbers)[order]
        categories = providers = [survey.providers[each] for each in order]
    else:
        tenths = np.add.reduceat(dense(numbers.profiles)[order], np.arange(10) * len(order) // 10)
        shares = tenths / tenths.sum(axis=1, keepdims=True)
        categories = [
            f"{top} tenth",
            "2nd",
            "3rd",
            *(f"{n}th" for n in range(4, 10)),
            f"{bottom} tenth",
        ]
    return BarChart(
        "Share of patients at each level (unadjusted)",
        f"Providers, {top.lower()} first",
        categories,
        Axis("Share of patients", share(0), minimum=0, maximum=1),
        [Bars(*level) for level in zip(level_names(survey.scale), shares.T, strict=True)],
        "stacked",
        providers,
    )


def _lottery_by_group(numbers: Numbers) -> Chart:
    title, axis = (
        "Lottery index within each group (unadjusted)",
        Axis("Lottery index", number(2), minimum=0),
    )
    groups, values = numbers.survey.groups, numbers.raw.group_lottery
    if len(groups) > _MOST_BARS:
        average = ("Average", numbers.raw.within)
        return caterpillar(title, axis, groups, values, reference=average, units="Groups")
    order = [each for each in np.argsort(-values, kind="stable") if not np.isnan(values[each])]
    bars = [Bars("Lottery index", values[order])]
    return BarChart(title, "Group", [groups[each] for each in order], axis, bars, "horizontal")


def _index_alone(numbers: Numbers) -> BarChart:
    indices = {"These providers": numbers.raw.overall}
    if numbers.floor:
        indices["Identical providers, by chance"] = numbers.floor.index
    axis, bars = (
        Axis("Lottery index", number(2), minimum=0),
        [Bars("Index", list(indices.values()))],
    )
    return BarChart("Lottery index (unadjusted)", "Compared", list(indices), axis, bars)


def _violins(numbers: Numbers) -> XYChart:
    cut = numbers.study.indices.get((AT_CUT, "raw", None))
    spreads: list[tuple[str, Floats, Tone]] = []
    for units, part in (("Providers", "compqual"), ("Groups", "group_compqual")):
        spreads.append((units, getattr(numbers.raw, part), "main"))
        if cut:
            spreads.append((f"{units}, good or not", getattr(cut, part), "accent"))
        if numbers.standardised:
            spreads.append((f"{units}, expected", getattr(numbers.standardised, part), "muted"))
    spreads = [each for each in spreads if len(each[1]) >= _FEWEST_IN_VIOLIN]
    series = [part for place, each in enumerate(spreads, 1) for part in _violin(place, *each)]
    across = Axis(
        "Width shows how many; lines mark the quartiles",
        minimum=0.4,
        maximum=len(spreads) + 0.6,
        numbered=False,
    )
    return XYChart("Distribution of comparative quality", across, Axis(_INDEX, number(2)), series)


def _violin(place: int, name: str, values: Floats, tone: Tone) -> list[Series]:
    points, heights = density(values)
    widths = 0.4 * heights / heights.max()
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    reach = np.interp(quartiles, points, widths)[:, None] * [-1, 1, np.nan]
    outline_x = place + np.concatenate([widths, -widths[::-1], widths[:1]])
    outline_y = np.concatenate([points, points[::-1], points[:1]])
    return [
        Series("", outline_x, outline_y, "line", tone),
        Series("", place + reach.ravel(), (quartiles[:, None] + 0 * reach).ravel(), "dashed", tone),
        Series("", [place], points[-1:], "points", tone, labels=[name]),
    ]
