"""Dominance, given the providers' posteriors."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.inference.cones import POINTS, cone_probabilities
from provstat.methods.dominance.model.effects import Posterior


class Chances(NamedTuple):
    """The probabilities of being dominant and of being dominated."""

    dominant: Floats
    dominated: Floats

    @property
    def non_comparable(self) -> Floats:
        return np.maximum(1 - self.dominant - self.dominated, 0)

    def reaching(self, threshold: float) -> tuple[Bools, Bools]:
        return self.dominant >= threshold, self.dominated >= threshold


def chances(
    lead: Posterior, rays: Floats, points: int = POINTS, turns: Ints | None = None
) -> Chances:
    """`lead` is the provider less its comparator. Each of `rays` (M, K) is one way to weigh it."""
    return Chances(*cone_probabilities(lead.mean, lead.covariance, rays, points, turns))


def over_benchmark(posterior: Posterior, benchmark: Floats) -> Posterior:
    return Posterior(posterior.mean - benchmark[:, None], posterior.covariance)


def over_others(posterior: Posterior, providers: Ints, others: Ints) -> Posterior:
    """Given the parameters, two providers' effects are independent."""
    mean, covariance = posterior.mean, posterior.covariance
    return Posterior(
        mean[:, providers] - mean[:, others], covariance[:, :, providers] + covariance[:, :, others]
    )


def standard_leads(lead: Posterior, directions: Floats) -> Floats:
    """Each outcome's lead (K, J) in posterior SDs, positive where it is better."""
    ahead, sds = lead.mean * directions[:, None], lead.sds
    return np.asarray(np.divide(ahead, sds, out=40 * np.sign(ahead), where=sds > 0))


def confidence_box(leads: Floats, threshold: float) -> tuple[Bools, Bools]:
    """Dominant and dominated by one test per outcome, with Bonferroni's correction."""
    each = 1 - (1 - threshold) / len(leads)
    return (ndtr(leads) >= each).all(axis=0), (ndtr(-leads) >= each).all(axis=0)


def extreme_rays(least: Floats, most: Floats) -> Floats:
    """The weights (M, K) that span all with each outcome's worth between `least` and `most`.

    An outcome with NaN may have any worth. With no bounds, that gives one ray per outcome.
    """
    free = np.isnan(least)
    ends = np.nan_to_num([least, most]).T
    corners = np.array(list(product(*map(np.unique, ends))))
    rays = np.vstack([corners[corners.any(axis=1)], np.eye(len(free))[free]])
    return np.asarray(rays)
