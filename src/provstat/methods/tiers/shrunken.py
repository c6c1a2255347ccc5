"""Estimates that are posterior means already, wholly or in their imputed part."""

import numpy as np
from scipy.special import ndtri

from provstat.methods.arrays import Floats
from provstat.methods.intervals import normal_interval
from provstat.methods.midrange.links import Link, to_link, to_natural
from provstat.methods.midrange.posterior import Posterior
from provstat.methods.tiers.true_values import TrueValues

_LEAST_OBSERVED = 0.1  # of the scores' variance
_POINTS = np.linspace(-5, 5, 21)[:, None]  # in posterior SDs


def symmetric_posterior(limits: Floats, whole: float) -> tuple[Posterior, Link]:
    """Of limits / whole, on the scale on which the intervals are symmetric.

    `limits` are the estimates and both ends, (3, providers).
    """
    links: list[Link] = ["identity"]
    if limits.min() > 0:
        links += ["log", "logit"] if limits.max() < whole else ["log"]
    found = {link: Posterior(*to_link(link, limits / whole)) for link in links}

    def lean(link: Link) -> float:
        """Small providers' intervals are wide enough to show it."""
        each = found[link]
        return round(abs(float(np.mean((each.centres - each.estimates) / each.errors))), 9)

    link = min(links, key=lean)
    # Intervals lean away from the average, to allow for a large SD. That is safe for an interval,
    # but would make a tier too sure.
    estimates = found[link].estimates
    return Posterior(estimates, *normal_interval(estimates, found[link].errors)), link


def of_proportions(posterior: Posterior, reliability: Floats, link: Link) -> TrueValues:
    """With the binomial's skew, to first order: with few events, the upper tail is the shorter."""
    errors = posterior.errors
    skewness = reliability * errors * (1 - 2 * to_natural(link, posterior.estimates))
    skewness = skewness.clip(-1, 1)
    scores = _POINTS * np.exp(skewness * _POINTS / 6) + skewness / 3
    first, step = posterior.estimates + _POINTS[0] * errors, np.ptp(_POINTS[:2]) * errors
    return TrueValues(first, step, scores[None], np.ones(1))


def differ(values: Floats, errors: Floats, reliability: Floats) -> bool:
    """At the 5% level, by the likelihood ratio against an SD of 0 that these posteriors imply.

    Each gives its prior's density at the centre over its own. One goes to fix the centre.
    """
    centre = np.average(values, weights=errors**-2)
    narrowing = np.log1p(-np.sort(reliability)[:-1].clip(max=1 - 1e-12))
    return bool(np.sum(((values - centre) / errors) ** 2) + narrowing.sum() > ndtri(0.95) ** 2)


def by_size(reliability: Floats, sizes: Floats) -> Floats:
    """Fewer events widen a rate's interval, but must not cost a provider its tier."""
    odds = sizes * np.mean(reliability / (1 - reliability) / sizes)
    return np.asarray(odds / (1 + odds))


def unshrunken(scores: Floats, errors: Floats, imputation_errors: Floats) -> tuple[Floats, Floats]:
    """Unbiased values and their errors, which say as much of the truth as the imputed scores do.

    An imputed score is the mean of what the whole score might have been, so it lies nearer the
    centre by the share of the variance that was not observed. `errors` include imputation's.
    """
    imputed = np.minimum(imputation_errors**2, (1 - 1e-6) * errors**2)
    within, variance = errors**2 - imputed, scores.var(ddof=1) + imputed.mean()
    real = max(variance - within.mean(), 0)
    observed = np.maximum(1 - imputed / max(variance, 1e-300), _LEAST_OBSERVED)
    values = scores.mean() + (scores - scores.mean()) / observed
    return values, np.sqrt((within + real * (1 - observed)) / observed)
