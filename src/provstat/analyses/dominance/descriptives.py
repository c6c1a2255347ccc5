"""The patients themselves: the paper's tables 1 and A1, its figure 2, and its LOWESS plots."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from provstat.analyses.dominance.fitting import Assessment
from provstat.analyses.dominance.reading.dataset import Dataset, Outcome
from provstat.methods.arrays import Floats
from provstat.methods.dominance.model.patients import Patients
from provstat.methods.intervals import Z_95
from provstat.methods.lowess import lowess
from provstat.results.charts import Axis, BarChart, Bars, Series, XYChart
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import PEOPLE, Field, number, share
from provstat.tables import Table

_BARS = 50
_POINTS = 40

_Moments = tuple[float, float, float]
"""A count, a mean and an SD."""


def descriptives(dataset: Dataset, recorded: Floats) -> Exhibit:
    table, dropped = dataset.table, dataset.table.dropped
    used = dict(zip(dataset.names.outcomes, map(moments, recorded), strict=True))
    left_out: dict[str, _Moments] = {}
    for header in dataset.covariates:
        levels = sorted(table.ids(header).names) if table.is_categorical(header) else None
        used |= _described(table, header, levels)
        left_out |= _described(dropped, header, levels) if len(dropped) else {}
    columns = _columns(list(used.values()), "", "")
    if len(dropped):
        columns |= _columns(
            [left_out.get(x, (np.nan,) * 3) for x in used], "excluded_", " (left out)"
        )
    caption = (
        "Unadjusted, after any cap and before any imputation. The mean of a category, or of a "
        "yes/no outcome, is its share."
    )
    return exhibit(
        "Descriptive statistics", pd.Index(list(used), name="variable"), columns, caption
    )


def _described(table: Table, header: str, levels: list[str] | None) -> dict[str, _Moments]:
    """A column's numbers, or else the indicator of each of its levels."""
    if levels is None:
        return {header: moments(table.peek(header))}
    ids = table.ids(header)
    sizes = np.bincount(ids.codes[~ids.gaps], minlength=len(ids.names))
    by_name, count = dict(zip(ids.names, sizes, strict=True)), sizes.sum()
    shares = np.array([by_name.get(name, 0) for name in levels]) / (count or np.nan)
    sds = np.sqrt(shares * (1 - shares) * count / (count - 1 or np.nan))
    return {f"{header}: {x}": (count, *own) for x, *own in zip(levels, shares, sds, strict=True)}


def moments(values: Floats) -> _Moments:
    gaps = np.isnan(values)
    known = values[~gaps] if gaps.any() else values
    mean = known.mean() if len(known) else np.nan
    centred = known - mean
    return (
        len(known),
        mean,
        np.sqrt(centred @ centred / (len(known) - 1)) if len(known) > 1 else np.nan,
    )


def _columns(each: list[_Moments], key: str, label: str) -> Columns:
    counts, means, sds = np.array(each, dtype=float).T
    return {
        f"{key}patients": (counts, Field(f"Patients{label}", PEOPLE)),
        f"{key}mean": (means, Field(f"Mean{label}", number(2))),
        f"{key}sd": (sds, Field(f"SD{label}", number(2))),
    }


def distribution(outcome: Outcome, values: Floats) -> BarChart:
    """The last bar also holds the highest 1%, which would otherwise squeeze the rest."""
    values = values[~np.isnan(values)]
    if outcome.binary:
        names, places = ["No", "Yes"], values.astype(int)
    else:
        low, high = values.min(), np.percentile(values, 99, method="higher")
        widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high - low) / _BARS or 1))
        width = max(widths[widths * _BARS >= high - low][0], (values == np.floor(values)).all())
        first, last = np.floor(np.array([low, high]) / width + 1e-9).astype(int)
        places = np.floor(values / width + 1e-9).clip(first, last).astype(int) - first
        names = [f"{width * step:,.10g}" for step in range(first, last + 1)]
        names[-1] += "+" * bool(values.max() > high)
    return BarChart(
        f"{outcome.name}: all patients, unadjusted",
        outcome.name,
        names,
        Axis("Share of patients", share(0)),
        [Bars("Patients", np.bincount(places, minlength=len(names)) / len(values))],
        layout="upright" if outcome.binary else "histogram",
    )


def forms(found: Assessment, headers: Sequence[str]) -> list[XYChart]:
    """Residuals smoothed against a covariate. A curve beyond the band means a wrong form."""
    dataset, data, charts = found.dataset, found.dataset.data, []
    for header in headers:
        assert isinstance(data, Patients)
        values = dataset.table.numbers(header)
        for k in np.flatnonzero(data.uses[:, dataset.terms.index(header)]).tolist():
            known = ~np.isnan(values + data.outcomes[k])
            x, residuals = values[known], _residuals(found, data, k)[known]
            at = np.linspace(np.percentile(x, 1), np.percentile(x, 99), _POINTS)
            smooth, errors = lowess(x, residuals, at)
            band = Z_95 * residuals.std() * errors
            limits = [*at, np.nan, *at], [*band, np.nan, *-band]
            series = [
                Series("Smoothed residual (LOWESS)", at, smooth, "line"),
                Series("95% range if the form is right", *limits, "dashed", "reference"),
            ]
            title = f"{dataset.outcomes[k].name}: what the model misses about {header}"
            up = Axis("Residual, in SDs between patients", number(2))
            charts.append(XYChart(title, Axis(header), up, series))
    return charts


def _residuals(found: Assessment, data: Patients, k: int) -> Floats:
    """A latent outcome's is the mean of its error, given what was seen (a generalised residual)."""
    assert found.fit.within is not None
    fitted = data.design.predict(found.fit.coefficients[k]) + found.posterior.mean[k, data.provider]
    sd, known = found.fit.within.sds[k], data.known(k)
    return (data.outcomes[k] - fitted) / sd if known is None else known.moments(fitted, sd)[1]
