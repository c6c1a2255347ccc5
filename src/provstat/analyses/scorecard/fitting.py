"""Each indicator judged as FUNNEL judges it, with MIDRANGE's real variation."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from provstat import progress
from provstat.analyses.funnel.fitting import FunnelFit, Level, fit_funnel
from provstat.analyses.midrange.fitting import Model
from provstat.analyses.scorecard.reading import Measure
from provstat.errors import FitError, InputError, listing
from provstat.inputs.indicator.indicator import Indicator
from provstat.inputs.indicator.reading import read_indicator
from provstat.inputs.providers import provider_names, refuse_repeats
from provstat.inputs.suppression import is_suppressed
from provstat.methods.arrays import Bools, Floats
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.fields import NUMBER, SHARE
from provstat.tables import Table

AVERAGE, TARGET = "the average", "the target"
NO_VALUE = "No value"
_SUPPRESSED = "Its count is suppressed"
_NO_INTERVAL = "No interval, so it cannot be judged"


@dataclass(frozen=True, slots=True)
class RealVariation:
    """`spread` is the width of the middle 95% of true values, as a share of their median."""

    words: str = ""
    spread: float = math.nan
    share_real: float = math.nan


@dataclass(frozen=True, kw_only=True)
class Judged:
    """`outliers` are the ids outside the widened limits, or None where those are not known."""

    comparison: Comparison
    short_name: str = ""  # without the sex, age or period
    section: str = ""
    unit: str = ""
    against: str = ""
    by_interval: bool = False  # the publishers' rule, in place of the funnel's limits
    outliers: Sequence[str] | None = None
    variation: RealVariation = RealVariation()
    indicator: Indicator | None = None
    failure: InputError | None = None


def judge_each(measures: Sequence[Measure]) -> Iterator[Judged]:
    """An indicator that cannot be analysed keeps its reason, and does not stop the rest."""
    on_step = progress.stage("Indicators", len(measures))
    for step, measure in enumerate(measures, start=1):
        try:
            with progress.listening(lambda *_: None):
                found = _plain_values(measure) if _lacks_errors(measure) else _judged(measure)
        except InputError as failure:
            measure.table.drop(np.ones(len(measure.table)), "Its indicator was not analysed")
            found = Judged(comparison=_unjudged(measure, [], np.empty(0)), failure=failure)
        unit = measure.unit or found.unit
        yield replace(found, short_name=measure.short_name, section=measure.section, unit=unit)
        on_step(step)


def for_everyone(part: Comparison, providers: Sequence[str], reason: str) -> Comparison:
    """With a row for each of these providers. One that had none is unknown, for this reason."""
    rows = pd.Index(part.providers, dtype=object).get_indexer(providers)
    numbers = ("estimate", "low", "high", "benchmark", "size", "rank", "sides")
    found = {name: np.append(getattr(part, name), np.nan)[rows] for name in numbers}
    if len(levels := np.unique(part.benchmark)) == 1:
        found["benchmark"][:] = levels[0]
    reasons = np.array([*part.reason, reason], object)[rows].tolist()
    return replace(part, providers=providers, reason=reasons, **found)


def _judged(measure: Measure) -> Judged:
    settings = measure.settings
    indicator = read_indicator(settings, measure.table)
    fit = fit_funnel(indicator, target=measure.target)
    by_interval = bool(settings.benchmark) and measure.target is None
    part = fit.comparison(measure.better)
    reasons = np.where(np.isnan(indicator.hidden), _SUPPRESSED, "").tolist()
    part = replace(part, measure=measure.name, reason=reasons)
    if by_interval:
        part = _against_benchmark(part, fit, measure.table.totals)
    # An outlier is unusual among these providers, who may all lie to one side of the benchmark.
    own_centre = not settings.benchmark and measure.target is None
    among = fit if own_centre else fit_funnel(replace(indicator, overall=None))
    far: Bools = (among.widened_sides == part.sides) & (part.sides != 0)
    per, kind = indicator.units.per, indicator.units.kind
    unit = f"per {per:,.12g}" if per != 1 and kind in ("rate", "proportion") else ""
    return Judged(
        comparison=_with_bare_values(part, measure),
        unit="observed / expected" if fit.indicator.units.kind == "ratio" else unit,
        against=_against(measure, overall=fit.centre == "overall figure"),
        by_interval=by_interval,
        outliers=np.array(part.providers, object)[far].tolist(),
        variation=_real_variation(indicator),
        indicator=indicator,
    )


def _against_benchmark(part: Comparison, fit: FunnelFit, rows: Table) -> Comparison:
    """The publishers' rule: a provider differs if its 95% interval excludes the benchmark."""
    if fit.indicator.overall is None:
        unknown, why = np.full(len(part.providers), np.nan), _why_no_benchmark(rows)
        return replace(part, benchmark=unknown, sides=unknown, reason=[why] * len(unknown))
    benchmark = fit.indicator.overall * fit.indicator.units.per
    sides = sides_of_interval(part.low, part.high, benchmark)
    # A suppressed count has no interval, but the 95% limits can place its whole range.
    sides = np.where(np.isnan(sides), fit.bands[Level(95.0, False)].sides, sides)
    return replace(part, benchmark=np.full(len(sides), benchmark), sides=sides)


def _why_no_benchmark(rows: Table) -> str:
    differing = [x for x in rows.headers if len(rows.written(x).names) > 1]
    if not (keys := [each for each in differing if not rows.holds_numbers(each)] or differing):
        return "The benchmark has no usable value"
    return (
        f"The benchmark has {len(rows):,} rows, which differ in {listing(keys, 2)}: add that to "
        "the columns that name an indicator, or filter by it"
    )


def _against(measure: Measure, *, overall: bool = False) -> str:
    settings, totals = measure.settings, measure.table.totals
    if measure.target is not None:
        return TARGET
    if not settings.benchmark:
        return "the overall figure" if overall else AVERAGE
    names = provider_names(totals, settings.provider, settings.label or settings.provider)
    return next(iter(names.values()), "")


def _real_variation(indicator: Indicator) -> RealVariation:
    try:
        model = Model.of(indicator)
    except FitError:
        return RealVariation()
    if not model.real.differ:
        return RealVariation("No more than chance", 0.0, model.real.share_real)
    low, median, high = model.natural(model.real.centiles([2.5, 50, 97.5])).tolist()
    spread = (high - low) / median if low > 0 else math.nan
    return RealVariation(indicator.units.words(low, high), spread, model.real.share_real)


def _lacks_errors(measure: Measure) -> bool:
    own = measure.settings
    beside = own.events or own.standard_error or own.interval_low or own.interval_high
    return bool(own.estimate) and not beside


def _plain_values(measure: Measure) -> Judged:
    """Values with nothing to show their precision are placed among the others, but not judged."""
    settings, estimate = measure.settings, str(measure.settings.estimate)
    refuse_repeats(measure.table, settings.provider)
    table = measure.table.drop_gaps(estimate)
    part = _unjudged(measure, table.ids(settings.provider).text.tolist(), table.numbers(estimate))
    row = table.totals.peek(estimate) if settings.benchmark else np.empty(0)
    levels = list(row) if measure.target is None else [measure.target]
    if len(levels) != 1:
        return Judged(comparison=part)
    benchmark = np.full(len(table), levels[0])
    return Judged(comparison=replace(part, benchmark=benchmark), against=_against(measure))


def _unjudged(measure: Measure, providers: list[str], values: Floats) -> Comparison:
    column = measure.settings.estimate
    return comparison(
        measure.name,
        SHARE if column and measure.table.holds_percentages(column) else NUMBER,
        providers,
        values,
        better=measure.better,
        sides=np.nan,
        benchmark=np.nan,
        reason=_NO_INTERVAL,
    )


def _with_bare_values(part: Comparison, measure: Measure) -> Comparison:
    """Adds the providers whose rows were left out, each with the reason and any published value."""
    own, lost = measure.settings, measure.table.dropped
    if not len(lost):
        return part
    ids = lost.ids(own.provider).text
    first = ~pd.Index(ids).duplicated() & ~np.isin(ids, part.providers)
    start = len(part.providers)
    part = for_everyone(part, [*part.providers, *ids[first]], "")
    if own.estimate:
        part.estimate[start:] = lost.peek(own.estimate)[first]
    hidden = is_suppressed(lost, str(own.estimate or own.events or own.score), own.suppressed)[
        first
    ]
    cases = [~np.isnan(part.estimate[start:]), hidden]
    reasons = np.select(cases, [_NO_INTERVAL, _SUPPRESSED], NO_VALUE).tolist()
    return replace(part, reason=[*part.reason[:start], *reasons])
