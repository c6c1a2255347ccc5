"""Limits for outcomes whose luck is shared, because they befall the same patients.

A lead on all of them at once is then the hardest thing to tell from luck. A flat prior on the
correlation matrix expects little of it, so keeps the chances cautious, but makes limits too narrow
when providers do differ in that way. So the same prior is also put on the mixes of outcomes whose
errors are independent. The limits take the larger error, and allow for the gap between the means.
"""

from dataclasses import replace

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.dominance.algebra import covariances, stacks
from provstat.methods.dominance.inference.cautious import Cautious, Draws, against_benchmark
from provstat.methods.dominance.inference.standards import Benchmark
from provstat.methods.dominance.inference.uncertainty import draw_between
from provstat.methods.dominance.model.effects import Evidence

_SHARED = 1.5  # the errors' largest eigenvalue, below which the two priors agree
_LEAST_EIGENVALUE = 0.01
_LARGEST_SD = 100  # of an outcome that a provider lacks, or mixing would drown the others


def widened(found: Cautious, draws: Draws, best: Floats, seed: int) -> Cautious:
    precisions, _ = stacks.invert(draws.evidence.variances)
    shared = covariances.correlations(np.linalg.inv(precisions.mean(axis=-1)))
    values, vectors = np.linalg.eigh(shared)
    if values[-1] < _SHARED or not draws.shrunken:
        return found
    root = (vectors * np.sqrt(np.maximum(values, _LEAST_EIGENVALUE))) @ vectors.T
    again, none = _drawn_for_mixes(draws, root, best, seed), np.zeros(len(best))
    other = against_benchmark(again, Benchmark(none, none), np.eye(len(best))[:1])
    return found._replace(
        sds=np.hypot(np.maximum(found.sds, other.sds), other.means - found.means),
        degrees=np.minimum(found.degrees, other.degrees),
    )


def _drawn_for_mixes(draws: Draws, root: Floats, best: Floats, seed: int) -> Draws:
    """Σ drawn again, with the prior on the mixes that the inverse of `root` makes."""
    evidence, mix = draws.evidence, np.linalg.inv(root)
    capped = np.minimum(_LARGEST_SD / np.sqrt(stacks.diagonal(evidence.variances)), 1)
    each = mix[..., None] * capped
    mixed = Evidence(
        stacks.times(each, evidence.estimates), stacks.sandwich(each, evidence.variances)
    )
    drawn = draw_between(mixed, mix @ (best / np.outer(draws.scales, draws.scales)) @ mix, seed)
    return replace(draws, between=np.einsum("ka,rabc,lb->rklc", root, drawn, root))
