"""The verdict, cautions, reasons and method."""

from collections.abc import Iterator, Mapping

import numpy as np

from provstat.analyses.trend.fitting import TrendFit
from provstat.errors import counted, listing
from provstat.methods.trend.change import FALSE_DISCOVERIES, MOST_PERIODS
from provstat.methods.trend.panel import mean
from provstat.methods.trend.xmr import RUN, XmR
from provstat.results.comparisons import side_words
from provstat.results.fields import Better
from provstat.results.standouts import names_of

_NAMED = 4
_FEW_PROVIDERS = 5
_FEW_POINTS = 12
_TRENDS = {"better": "improving", "worse": "worsening", "lower": "falling", "higher": "rising"}
_SIGNALS = {"better": "improvement", "worse": "concern", "lower": "low", "higher": "high"}
_RULES = {
    "outside": "outside the limits",
    "trend": f"one of {RUN} or more that rise or fall in a row",
    "near": "one of two in three near a limit",
    "shift": f"one of {RUN} or more in a row on one side of the mean",
}


def trend_words(better: Better | None) -> tuple[str, str, str]:
    """For a fall, for neither and for a rise."""
    down, up = (_TRENDS[word] for word in side_words(better))
    return down, "no clear change", up


def signal_words(better: Better | None) -> tuple[str, str, str]:
    down, up = (_SIGNALS[word] for word in side_words(better))
    return down, "", up


def measure(fit: TrendFit) -> str:
    units = fit.history.units
    name = units.header if units.percent else units.title
    return f"Change in {name} against the others" + " (points)" * units.percent


def rules(chart: XmR, at: int) -> str:
    return "; ".join(_RULES[name] for name, sides in chart.rules.items() if sides[at])


def verdict(fit: TrendFit, names: Mapping[str, str]) -> str:
    """`names` are by id. The report names those who changed, but not those who stayed."""
    if fit.is_alone:
        return _alone(fit)
    caveats = fit.history.indicator.caveats()
    return " ".join([_course(fit), _changes(fit), *_stayed(fit, names), *_growth(fit), *caveats])


def reasons(fit: TrendFit) -> list[str]:
    """Why a change is not judged, and whatever would make its verdict mislead."""
    panel, sides, names = fit.history.panel, fit.changes.sides, fit.history.periods.names
    cases = {
        "Only one period": panel.lengths == 0,
        "No events in any period": panel.at_limit & ~panel.values.any(axis=1),
        "At 100% in every period": panel.at_limit,
        "Too few periods shared with others": np.isnan(sides),
        "Fell, but by less than others": (sides > 0) & (fit.own_change < 0),
        "Rose, but by less than others": (sides < 0) & (fit.own_change > 0),
        "Some counts are suppressed": panel.slack.any(axis=1),
    }
    stayed = np.array(["Stayed below average", "", "Stayed above average"])
    ended = np.array([*(f"Ends in {name}" for name in names[:-1]), ""])
    parts = zip(
        stayed[fit.levels.sides.astype(int) + 1],
        np.select(list(cases.values()), list(cases), ""),
        ended[panel.ends[1]],
        strict=True,
    )
    return [". ".join(filter(None, each)) for each in parts]


def false_alarms(fit: TrendFit) -> str:
    return (
        f"A provider that only drifts has about a {100 * fit.false_alarms:g}% chance of a CUSUM "
        "alarm at some time in these periods."
    )


def cautions(fit: TrendFit, names: Mapping[str, str]) -> Iterator[str]:
    yield from _ended(fit, names)
    judged = np.isfinite(fit.changes.estimate).sum()
    if 0 < judged < _FEW_PROVIDERS:
        yield f"With {judged} providers, ordinary drift is hard to tell from a real change."
    if any(np.isfinite(each.values).sum() < _FEW_POINTS for each in fit.charted.values()):
        yield f"The limits of an XmR chart are unreliable with fewer than {_FEW_POINTS} periods."
    if fit.history.indicator.shrunken:
        yield "The estimates seem to have been pulled towards their average, which hides change."


def method(fit: TrendFit) -> Iterator[str]:
    if not fit.is_alone:
        scale = {"logit": "log-odds", "log": "log", "identity": "natural"}[fit.history.panel.link]
        yield (
            f"A change is the rise of a straight line through a provider's departures from the "
            f"other providers' course, on the {scale} scale. Its error allows for chance and for "
            "drift, from a variogram of the providers that have not clearly changed, with longer "
            "tails than the normal. Flags keep the false discovery rate to "
            f"{FALSE_DISCOVERIES:.0%} (Benjamini and Hochberg), so an interval can miss zero "
            "without a flag."
        )
        yield (
            "A provider stayed high or low if it was clearly off the average in both halves of "
            f"its periods, and on that side in at least {MOST_PERIODS:.0%} of them."
        )
        yield (
            "The CUSUM adds up a provider's departures from what its own past, the common course "
            f"and any case mix predict. {false_alarms(fit)}"
        )
        yield "Real variation and persistence leave out chance, and are relative to the average."
    if fit.charted:
        every = listing(_RULES.values(), quote=False, last="or")
        yield (
            "XmR limits are the mean ± 2.66 mean moving ranges. By NHS England's Making Data "
            f"Count, a point has a special cause if it is {every}. The chart does not allow for "
            "seasons or the common course."
        )


def _ended(fit: TrendFit, names: Mapping[str, str]) -> Iterator[str]:
    """A reader takes those that page one names to be as they are now."""
    ids, periods, last = fit.history.providers, fit.history.periods.names, fit.history.panel.ends[1]
    named = (np.abs(fit.changes.sides) == 1) | (fit.levels.sides == fit.bad_side)
    rows = np.flatnonzero(named & (last < len(periods) - 1))
    if len(rows):
        who = names_of([f"{names.get(ids[x], ids[x])} ({periods[last[x]]})" for x in rows], _NAMED)
        yield f"Not every finding is current, as the data end early for {who}."


def _course(fit: TrendFit) -> str:
    panel, periods, units = fit.history.panel, fit.history.periods, fit.history.units
    ends, labels = np.eye(len(panel.times))[[0, -1]], [periods.names[0], periods.names[-1]]
    years = periods.years
    # Whole years, so that a winter is not set against a summer.
    if years is not None and np.diff(years).min() < 0.9 and np.ptp(years) > 1.7:
        ends = np.array([years < years[0] + 0.99, years > years[-1] - 0.99], float)
        labels = [f"the year from {labels[0]}", f"the year to {labels[1]}"]
    first, last = map(units.words, mean(panel.average, ends * panel.sizes.sum(axis=0)))
    unweighted = fit.history.indicator.published and not panel.counted
    whose = "For the average provider" if unweighted else "Overall"
    return f"{whose}, '{units.title}' was {first} in {labels[0]} and {last} in {labels[1]}."


def _changes(fit: TrendFit) -> str:
    sides = fit.changes.sides
    judged = int(np.isfinite(sides).sum())
    if not judged:
        return "No provider's change could be judged."
    everyone = counted(judged, "provider") + " judged" * (judged < len(sides))
    bad, good = (int((sides == x).sum()) for x in (fit.bad_side, -fit.bad_side))
    margin = fit.history.units.words(fit.margin).replace("%", " points")
    drift = f"chance and ordinary drift (up to {margin} at a typical provider)"
    if not bad + good:
        return f"None of the {everyone} left that course by more than {drift}."
    first, second = ("worsened", "improved") if fit.better else ("rose", "fell")
    return (
        f"Against that course, and beyond {drift}, {bad:,} of the {everyone} {first} and "
        f"{good:,} {second}."
    )


def _stayed(fit: TrendFit, names: Mapping[str, str]) -> Iterator[str]:
    parts = []
    for side in (fit.bad_side, -fit.bad_side):
        ids = [fit.history.providers[x] for x in fit.persistent if fit.levels.sides[x] == side]
        who = names_of([names.get(each, each) for each in ids], _NAMED)
        if ids:
            named = f" ({who})" * (side == fit.bad_side or not fit.better)
            parts.append(f"{len(ids):,} stayed {'above' if side > 0 else 'below'} average{named}")
    if parts:
        yield f"Through all or most of the time, {' and '.join(parts)}."


def _growth(fit: TrendFit) -> Iterator[str]:
    if fit.variation.p_value < 0.05:
        way = "growing" if fit.variation.growth > 0 else "shrinking"
        yield f"The real differences between providers are {way}."


def _alone(fit: TrendFit) -> str:
    units, chart = fit.history.units, fit.charted.get(0)
    if chart is None:
        return f"Every count of '{units.header}' is suppressed, so there is nothing to chart."
    at = chart.latest
    latest, centre = (units.words(x / units.per) for x in (chart.values[at], chart.mean))
    opening = (
        f"'{units.title}' was {latest} in {fit.history.periods.names[at]}, against a mean of "
        f"{centre} over {counted(np.isfinite(chart.values).sum(), 'period')}."
    )
    if side := int(chart.sides[at]):
        kind = signal_words(fit.better)[1 + side]
        cause = f"a special cause of {kind}" if fit.better else f"unusually {kind}"
        return f"{opening} That is {cause}: the point is {rules(chart, at).partition(';')[0]}."
    earlier = int(np.count_nonzero(chart.sides))
    others = f", though {counted(earlier, 'earlier period')} had a special cause" * bool(earlier)
    return f"{opening} That is within its ordinary variation{others}."
