"""The status if outcomes are not missing at random: a pattern-mixture (delta) adjustment."""

from dataclasses import replace

import numpy as np

from provstat.analyses.dominance.fitting import Assessment
from provstat.methods.dominance.inference.cautious import Draws, against_benchmark
from provstat.methods.dominance.inference.probabilities import Chances


def if_not_at_random(found: Assessment, shift: float, seed: int) -> dict[str, Chances]:
    """The cautious chances if every missing outcome were `shift` patient SDs worse, or better.

    A provider's effect moves by that much times its share of gaps.
    """
    dataset, fit, draws = found.dataset, found.fit, found.draws
    assert fit.within is not None
    gaps = 1 - dataset.counts / np.bincount(dataset.provider)
    gains = gaps * (shift * dataset.directions * fit.within.sds)[:, None]
    evidence, benchmark = (
        draws.evidence.scaled(draws.scales),
        found.criteria.benchmark(found.scales),
    )
    chances = {}
    for name, sign in (("worse", -1), ("better", 1)):
        moved = replace(evidence, estimates=evidence.estimates + sign * gains)
        centred = replace(moved, estimates=moved.estimates - sign * gains.mean(axis=1)[:, None])
        again = Draws.of(moved, fit.with_evidence(centred).between.matrix, seed)
        again = replace(again, shrunken=draws.shrunken)
        chances[name] = against_benchmark(again, benchmark, found.rays).chances
    return chances


def changed(found: Assessment, chances: dict[str, Chances]) -> int:
    """How many providers' cautious status would be different."""
    statuses = np.array([found.status_by(each) for each in chances.values()])
    return int((statuses != found.status_by(found.cautious.chances)).any(axis=0).sum())
