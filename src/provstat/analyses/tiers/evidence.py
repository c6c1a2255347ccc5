"""What is known of each provider's true value, by MIDRANGE's model, shrunk once and only once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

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
from provstat.methods.midrange.likelihoods import Likelihoods
from provstat.methods.midrange.links import Link, to_link, to_natural
from provstat.methods.midrange.posterior import Posterior
from provstat.methods.midrange.real_variation import shrunken_reliability
from provstat.methods.tiers.shrunken import symmetric_posterior
from provstat.methods.tiers.true_values import too_few_events, true_values
from provstat.results.comparisons import Comparison
from provstat.results.fields import Better
from provstat.tables import read_table


@dataclass(frozen=True, slots=True)
class Evidence:
    """Arrays are (providers,), with NaN where a provider has no estimate to judge.

    `limits` are the posterior's estimates and both ends, on the link scale of a value over `per`.
    """

    part: Comparison
    limits: Floats
    reliability: Floats
    few_events: Bools
    link: Link
    per: float

    @property
    def sign(self) -> int:
        """Times this, the first tier has the lowest values."""
        return 1 if self.part.better == "lower" else -1

    @property
    def known(self) -> Bools:
        return np.asarray(~np.isnan(self.limits).any(axis=0) & ~np.isnan(self.part.estimate))

    def reliable(self, least: float) -> Bools:
        """A `least` of zero asks for everyone."""
        return self.known & (self.reliability >= least) & ~(self.few_events & (least > 0))

    def posterior(self, rows: Bools) -> Posterior:
        """Times the sign."""
        estimates, *ends = self.sign * self.limits[:, rows]
        return Posterior(estimates, *ends[:: self.sign])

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
    if not part.shrunken:
        is_share = part.quantity.meaning == "share" and part.low[rows].min() > -1e-9
        if is_share and part.high[rows].max() < 1 + 1e-9:
            scale = scale or "percentage"
        limits = {"interval_low": part.low[rows], "interval_high": part.high[rows]}
        scale = scale or ("natural" if part.costs else None)
        indicator = as_indicator(part.measure, part.estimate[rows], limits, scale)
        if not indicator.shrunken:
            return _of_model(part, rows, Model.of(indicator))
    return _of_shrunken(part, rows)


def as_indicator(
    measure: str, values: Floats, errors: dict[str, Floats], scale: Scale | None
) -> Indicator:
    """Read as published estimates are, so that a skewed interval finds its scale. Order is kept."""
    header = f"Estimate of {measure}"
    columns = {header: values, **errors}
    frame = pd.DataFrame({"provider": [f"P{row:09}" for row in range(len(values))], **columns})
    roles: dict[str, Any] = {role: role for role in errors}
    settings = Midrange(provider="provider", estimate=header, scale=scale, **roles)
    return read_indicator(settings, read_table(frame, missing=dict.fromkeys(columns, ())))


def _of_model(part: Comparison, rows: Bools, model: Model) -> Evidence:
    fit, per = model.fit, model.indicator.units.per
    information = reliability = np.zeros(len(fit.effects))
    if not model.is_constant:
        # At the average rate. At its own, a provider with few events would lose a tier for that.
        information = Likelihoods.of(model.data, fit).at(np.full(len(fit.effects), fit.mean))[2]
        reliability = fit.sd**2 / (fit.sd**2 + 1 / information)
    return _evidence(part, rows, _posterior(model), reliability, information, fit.link, per)


def _posterior(model: Model) -> Posterior:
    """Where the normal model fails, MIDRANGE's own allows for the outliers or the shape."""
    real = model.real
    if model.is_constant or real.mixing or len(real.extreme):
        return real.posterior
    return true_values(Likelihoods.of(model.data, real.fit), real.fit)


def _of_shrunken(part: Comparison, rows: Bools) -> Evidence:
    whole = whole_of(part.estimate[rows], marked=False)
    given = np.array([part.estimate, part.low, part.high])[:, rows]
    posterior, link = symmetric_posterior(given, whole)
    variance, reliability = shrunken_reliability(posterior.estimates, posterior.errors)
    information = posterior.errors**-2 - 1 / variance
    if link != "identity":  # from each one's own rate to the average
        rates = to_natural(link, np.append(posterior.estimates, posterior.estimates.mean()))
        per_patient = rates * (1 - rates * (link == "logit"))
        information *= per_patient[-1] / per_patient[:-1]
    part = replace(part, shrunken=True)
    return _evidence(part, rows, posterior, reliability, information, link, whole)


def _evidence(
    part: Comparison,
    rows: Bools,
    posterior: Posterior,
    reliability: Floats,
    information: Floats,
    link: Link,
    per: float,
) -> Evidence:
    """For everyone, from what is known of the `rows`."""
    every, few_events = np.full((4, len(rows)), np.nan), np.zeros(len(rows), bool)
    every[:, rows] = posterior.estimates, posterior.low, posterior.high, reliability
    if link != "identity":
        few_events[rows] = too_few_events(reliability, information)
    return Evidence(part, every[:3], every[3], few_events, link, per)
