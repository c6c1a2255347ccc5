"""What is known of each provider's true value, by MIDRANGE's model, shrunk once and only once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from provstat.analyses.funnel.fitting import fit_funnel
from provstat.analyses.midrange import Midrange
from provstat.analyses.midrange.fitting import Model
from provstat.analyses.scorecard.fitting import for_everyone
from provstat.inputs.indicator.indicator import Indicator
from provstat.inputs.indicator.reading import read_indicator
from provstat.inputs.percentages import whole_of
from provstat.methods.arrays import Bools, Floats
from provstat.methods.implied_counts import Scale
from provstat.methods.intervals import Z_95
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.likelihoods import Likelihoods
from provstat.methods.midrange.links import Link, to_link
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.midrange.real_variation import (
    RealVariation,
    real_variation,
    shrunken_reliability,
)
from provstat.methods.tiers.shrunken import (
    by_size,
    differ,
    of_proportions,
    symmetric_posterior,
    unshrunken,
)
from provstat.methods.tiers.true_values import TrueValues, true_values
from provstat.results.comparisons import Comparison
from provstat.results.fields import Better
from provstat.tables import read_table


@dataclass(frozen=True, slots=True)
class Evidence:
    """Arrays are (providers,). Only the `known` have an estimate to judge, and `true_values`.

    Those are times the sign, on the link scale of a value over `per`. `outliers` are the places of
    those too far from the rest to be shrunk towards them. `differ` is whether the rest differ by
    more than chance.
    """

    part: Comparison
    known: Bools
    true_values: TrueValues
    reliability: Floats
    link: Link
    per: float
    outliers: Sequence[int] = ()
    differ: bool = True

    @property
    def sign(self) -> int:
        """Times this, the first tier has the lowest values."""
        return 1 if self.part.better == "lower" else -1

    def reliable(self, least: float) -> Bools:
        """Among identical providers, chance alone often gives the largest a fair reliability."""
        return self.known & (self.reliability * self.differ >= least)

    def on_link(self, values: Floats) -> Floats:
        """From the units shown to the posterior's, both times the sign."""
        natural = self.sign * values / self.per
        if self.link != "identity":
            natural = np.clip(natural, 0, 1 if self.link == "logit" else np.inf)
        return self.sign * to_link(self.link, natural)


def of_indicator(indicator: Indicator, better: Better | None, *, shrunken: bool) -> Evidence:
    """The estimates and verdicts are FUNNEL's."""
    fit = fit_funnel(indicator)
    part = fit.comparison(better)
    if shrunken or indicator.shrunken:
        return _of_shrunken(part, part.high > part.low)
    return _of_model(part, np.ones(len(part.providers), bool), Model.of(fit.indicator))


def of_result(part: Comparison, providers: Sequence[str], scale: Scale | None = None) -> Evidence:
    """A provider that its own analysis could not judge stays unjudged."""
    part = for_everyone(part, providers, f"No result on {part.measure}")
    rows = (part.high > part.low) & np.isfinite(part.high - part.low + part.estimate + part.sides)
    if part.imputation_errors and not part.shrunken:
        return _of_imputed(part, rows)
    if not part.shrunken:
        is_share = part.quantity.meaning == "share" and part.low[rows].min() > -1e-9
        if is_share and part.high[rows].max() < 1 + 1e-9:
            scale = scale or "percentage"
        indicator = _as_indicator(part, rows, scale or ("natural" if part.costs else None))
        if not indicator.shrunken:
            return _of_model(part, rows, Model.of(indicator))
    return _of_shrunken(part, rows)


def of_fit(
    part: Comparison, rows: Bools, data: Counts | Measurements, real: RealVariation, per: float = 1
) -> Evidence:
    """`data` are those of the `rows`."""
    fit = real.fit
    if data.is_constant:
        return _evidence(
            part, rows, TrueValues.normal(real.posterior), fit.reliability, fit.link, per
        )
    likelihoods = Likelihoods.of(data, fit)
    # At the average rate. At its own, a provider with few events would lose a tier for that.
    information = likelihoods.at(np.full(data.providers, fit.mean))[2]
    reliability = fit.sd**2 / (fit.sd**2 + 1 / information)
    found = _evidence(part, rows, true_values(likelihoods, real), reliability, fit.link, per)
    return replace(
        found, outliers=np.flatnonzero(rows)[real.set_aside].tolist(), differ=real.differ
    )


def _as_indicator(part: Comparison, rows: Bools, scale: Scale | None) -> Indicator:
    """Read as published estimates are, so that a skewed interval finds its scale. Order is kept."""
    header = f"Estimate of {part.measure}"
    columns = {header: part.estimate[rows], "low": part.low[rows], "high": part.high[rows]}
    frame = pd.DataFrame({"provider": [f"P{row:09}" for row in range(rows.sum())], **columns})
    settings = Midrange(
        provider="provider", estimate=header, interval_low="low", interval_high="high", scale=scale
    )
    return read_indicator(settings, read_table(frame, missing=dict.fromkeys(columns, ())))


def _of_model(part: Comparison, rows: Bools, model: Model) -> Evidence:
    return of_fit(part, rows, model.data, model.real, model.indicator.units.per)


def _of_imputed(part: Comparison, rows: Bools) -> Evidence:
    imputed = np.array([part.imputation_errors.get(each, 0) for each in part.providers])
    # An interval may have been cut short at 0 or 100.
    errors = np.maximum(part.high - part.estimate, part.estimate - part.low) / Z_95
    values, errors = unshrunken(part.estimate[rows], errors[rows], imputed[rows])
    data = Measurements(
        np.arange(len(values)), np.empty((len(values), 0)), "identity", values, errors
    )
    return of_fit(part, rows, data, real_variation(data))


def _of_shrunken(part: Comparison, rows: Bools) -> Evidence:
    whole = whole_of(part.estimate[rows], marked=False)
    given = np.array([part.estimate, part.low, part.high])[:, rows]
    posterior, link = symmetric_posterior(given, whole)
    reliability = shrunken_reliability(posterior.estimates, posterior.errors)[1]
    differs = differ(posterior.estimates, posterior.errors, reliability)
    values = TrueValues.normal(posterior)
    if link != "identity" and given.max() < 1:
        values = of_proportions(posterior, reliability, link)
    if link != "identity" and (part.size[rows] > 0).all():
        reliability = by_size(reliability, part.size[rows])
    part = replace(part, shrunken=True)
    found = _evidence(part, rows, values, reliability, link, whole)
    return replace(found, differ=differs)


def _evidence(
    part: Comparison, rows: Bools, values: TrueValues, reliability: Floats, link: Link, per: float
) -> Evidence:
    """For everyone, from what is known of the `rows`."""
    known, every = rows.copy(), np.full(len(rows), np.nan)
    known[rows], every[rows] = ~np.isnan(values.first + part.estimate[rows]), reliability
    values = values.take(known[rows])
    return Evidence(
        part, known, values if part.better == "lower" else values.negated(), every, link, per
    )
