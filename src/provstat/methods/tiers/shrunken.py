"""Estimates that are posterior means already, wholly or in their imputed part."""

import numpy as np
from scipy.special import ndtri

from provstat.methods.arrays import Floats
from provstat.methods.intervals import normal_interval
from provstat.methods.midrange.links import Link, to_link
from provstat.methods.midrange.posterior import Posterior
from provstat.methods.tiers.true_values import USUAL_LOG_SD

_LEAST_OBSERVED = 0.1  # of the scores' variance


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
    posterior = found[link]
    if link != "identity" and np.median(posterior.errors) > USUAL_LOG_SD:
        # With so few events, intervals lean away from the average, to allow for a large SD. That
        # is safe for an interval, but would make a tier too sure.
        ends = normal_interval(posterior.estimates, posterior.errors)
        posterior = Posterior(posterior.estimates, *ends)
    return posterior, link


def differ(reliability: Floats) -> bool:
    """At the 5% level, by the likelihood ratio that such reliabilities imply, against an SD of 0.

    The most reliable provider goes to fix the centre.
    """
    rest = np.minimum(np.sort(reliability)[:-1], 1 - 1e-12)
    return bool(np.sum(rest / (1 - rest) + np.log1p(-rest)) > ndtri(0.95) ** 2)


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
