"""Two periods: how far providers' values persist, as observed and with chance removed."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from provstat import progress
from provstat.analyses.midrange import Midrange
from provstat.analyses.midrange.figures import limits
from provstat.analyses.midrange.fitting import Model
from provstat.errors import InputError, counted, listing
from provstat.inputs.indicator.reading import read_indicator
from provstat.inputs.periods import current_of_two
from provstat.methods.midrange.periods import Period, true_correlation
from provstat.results.charts import Axis, Series, XYChart
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, Figure, number
from provstat.results.findings import Findings
from provstat.tables import Table

_FEWEST_PAIRS = 5
_METHOD = (
    "The true correlation is from a bivariate random-intercept model of the providers in both "
    "periods, by maximum likelihood, with an interval from the restricted likelihood."
)


def two_periods(settings: Midrange, table: Table) -> dict[str, Model]:
    """A model for each period, by name. The one to report on comes last."""
    column = str(settings.period)
    table = table.drop_gaps(column)
    periods = table.ids(column)
    later = current_of_two(table, column, periods.names, "current", settings.current)
    earlier, current = periods.names[1 - later], periods.names[later]
    latest = read_indicator(settings, table.take(periods.text == current))
    if settings.estimate:
        settings = replace(settings, scale=latest.scale)
    other = read_indicator(settings, table.take(periods.text == earlier))
    if other.lost_to_suppression:
        lost = counted(other.lost_to_suppression, "suppressed count")
        table.caution(f"The correlations are biased by leaving out {lost} in {earlier}.", "gaps")
    return {earlier: Model.of(other), current: Model.of(latest)}


def with_periods(findings: Findings, models: dict[str, Model], table: Table) -> Findings:
    """The findings for the current period, with the comparison added."""
    (earlier, first), (current, second) = models.items()
    pairs = _pairs(first, second)
    if len(pairs) < _FEWEST_PAIRS:
        raise InputError(
            f"'{earlier}' and '{current}' have {counted(len(pairs), 'provider')} in common, "
            f"and a correlation needs {_FEWEST_PAIRS}. Check that the ids are the same in each."
        )
    if unpaired := len(first.adjusted) + len(second.adjusted) - 2 * len(pairs):
        lone = counted(unpaired, "provider")
        table.note(f"The correlations leave out {lone} with one period.", "left_out")
    outlying = pairs["first"].isin(first.real.set_aside)
    outlying |= pairs["second"].isin(second.real.set_aside)
    if outlying.any():
        names = listing(pairs.index[outlying], quote=False)
        table.caution(f"The correlations leave out {names}, far from the rest in a period.")
    shown = pairs.loc[~outlying, ["previous", "current"]].dropna()
    varies = len(shown) > 2 and (shown.nunique() > 1).all()
    observed = float(shown.corr().iloc[0, 1]) if varies else math.nan
    true, low, high = _true_correlation(first, second, pairs[~outlying])
    correlation = Figure(true, "True correlation between the periods", number(2), headline=True)
    figures = {
        "observed_correlation": Figure(observed, "Observed correlation", number(2), headline=True),
        "true_correlation": correlation,
        **limits("true_correlation", correlation, [low, high]),
        "previous_sd": Figure(first.real.reference.sd, f"SD between providers in {earlier}"),
        "paired_providers": Figure(len(pairs), "Providers in both periods", COUNT),
    }
    field = second.indicator.value_field
    columns: Columns = {
        "previous": (pairs["previous"], field(earlier)),
        "current": (pairs["current"], field(current)),
    }
    both = exhibit("Two periods", pairs.index, columns, second.indicator.units.title)
    providers = _with_previous_counts(findings.exhibits["providers"], first, earlier)
    return replace(
        findings,
        verdict=f"{findings.verdict} {_sentence(figures, earlier, current)}",
        figures={**findings.figures, **figures},
        exhibits={**findings.exhibits, "providers": providers, "periods": both},
        rows_used=findings.rows_used + first.indicator.rows,
        charts=[*findings.charts, _scatter(shown, second, earlier, current)],
        method=[*findings.method, _METHOD],
    )


def _true_correlation(first: Model, second: Model, pairs: pd.DataFrame) -> tuple[float, ...]:
    testable = all(x.fit.sd and not x.indicator.shrunken for x in (first, second))
    if not testable or len(pairs) < _FEWEST_PAIRS:
        return math.nan, math.nan, math.nan
    return true_correlation(
        Period(first.data, first.fit, pairs["first"].to_numpy()),
        Period(second.data, second.fit, pairs["second"].to_numpy()),
        progress.stage("Comparing the periods"),
    )


def _sentence(figures: dict[str, Figure], earlier: str, current: str) -> str:
    true, low, high = (figures[f"true_correlation{end}"].value for end in ("", "_low", "_high"))
    observed = figures["observed_correlation"].value
    if math.isnan(true):
        return (
            f"These figures are for {current}, and there is no true correlation with {earlier} to "
            "estimate, because real variation could not be measured in both."
        )
    against = "" if math.isnan(observed) else f", against {observed:z.2f} as observed"
    return (
        f"These figures are for {current}; with chance removed, the correlation with {earlier} "
        f"is {true:z.2f} (95% interval {low:z.2f} to {high:z.2f}){against}."
    )


def _pairs(first: Model, second: Model) -> pd.DataFrame:
    """The providers in both periods: their values as shown, and their place in each model."""
    frames = [
        pd.DataFrame(
            {
                value: model.adjusted * model.indicator.units.per + model.indicator.hidden,
                place: np.arange(len(model.adjusted)),
            },
            index=pd.Index(model.indicator.providers, name="provider"),
        )
        for model, value, place in [(first, "previous", "first"), (second, "current", "second")]
    ]
    return frames[0].join(frames[1], how="inner")


def _with_previous_counts(providers: Exhibit, first: Model, earlier: str) -> Exhibit:
    """They show what the comparison rests on."""
    frame, fields = providers.frame, providers.fields
    columns: Columns = {name: (frame[name], fields[name]) for name in frame}
    for name, (values, field) in first.indicator.size_columns().items():
        columns[f"previous_{name}"] = (
            pd.Series(values, first.indicator.providers).reindex(frame.index),
            replace(field, label=f"{field.label}, {earlier}"),
        )
    return exhibit(providers.title, frame.index, columns, providers.caption)


def _scatter(pairs: pd.DataFrame, model: Model, earlier: str, current: str) -> XYChart:
    units, ends = model.indicator.units, [pairs.min(axis=None), pairs.max(axis=None)]
    x, y = pairs.to_numpy().T
    return XYChart(
        f"One period against the other ({model.indicator.adjustment})",
        Axis(f"{units.title}, {earlier}", units.quantity),
        Axis(f"{units.title}, {current}", units.quantity),
        [
            Series("Providers", x, y, providers=pairs.index.tolist()),
            Series("No change", ends, ends, style="dashed", tone="reference"),
        ],
    )
