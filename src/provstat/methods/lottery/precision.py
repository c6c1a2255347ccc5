"""Intervals for the comparative index and its rank."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from provstat.methods.arrays import Floats, Ints
from provstat.methods.intervals import Z_95, normal_interval
from provstat.methods.lottery.differences import advantage
from provstat.methods.lottery.sample import Profiles, Sample, effective_sizes
from provstat.methods.ranks import rank_intervals


@dataclass(frozen=True, slots=True)
class Precision:
    """95% intervals, for each provider or group."""

    low: Floats
    high: Floats
    best_rank: Ints | Floats
    worst_rank: Ints | Floats


def precision(profiles: Profiles, compqual: Floats, ranks: Ints, responses: Floats) -> Precision:
    """The index is a mean score, so this is Agresti and Coull's interval for a mean.

    Each provider gains z² responses, half at the worst level and half at the best. Five patients
    who agree then have a wide interval, where their own variance would give none.
    """
    weights = profiles.sum(axis=1)
    population = profiles.sum(axis=0) / weights.sum()
    scores = advantage(population)
    ends = scores[np.flatnonzero(population)[[0, -1]]]
    size = responses + Z_95**2
    own = responses / size
    centre = own * compqual + (1 - own) * ends.mean()
    square = own * (profiles @ scores**2) / weights + (1 - own) * (ends**2).mean()
    error = np.sqrt(np.maximum(square - centre**2, 0) / size)

    # The population includes the provider itself, and has sampling noise of its own.
    shares = weights / weights.sum()
    noise = (population @ scores**2) * shares**2 / responses
    total_error = np.sqrt(((1 - shares) * error) ** 2 + np.maximum(noise.sum() - noise, 0))
    low, high = normal_interval(compqual + (1 - shares) * (centre - compqual), total_error)
    # Ranks need values that are no more spread than the truth, so these shrink to the average.
    shrunken = own * compqual
    spread = shrunken.var() + 1e-20
    best, worst = rank_intervals(shrunken * spread / (spread + error**2), error)
    return Precision(
        np.clip(low, -1, compqual),
        np.clip(high, compqual, 1),
        np.minimum(best, ranks),
        np.maximum(worst, ranks),
    )


def weighted_sizes(sample: Sample, compqual: Floats) -> Floats:
    """Each provider's effective responses, where its weighted rows are a sample.

    Kish's size is too large where the heavy rows have the unusual answers, as with weights for
    non-response. That design effect is pooled, since one provider may have no such rows.
    """
    answers, providers = sample.answers, sample.providers
    sizes = effective_sizes(providers, sample.weights, sample.trials)
    weights = sample.weights * (sizes / sample.provider_weights)[providers]
    offsets = advantage(sample.population())[answers.levels] - compqual[providers]
    squares = weights * (answers.shares * offsets**2).sum(axis=0)
    return sizes / max(float(weights / sample.trials @ squares / (squares.sum() or 1)), 1)


def bootstrap_precision(compqual: Floats, errors: Floats, units: Floats) -> Precision:
    """Student's intervals, from the standard errors of resampling so many units of each group.

    A group of one unit has no interval, and its place among the others is taken to be as unsure
    as the least sure of theirs.
    """
    known = units > 1
    errors = errors * stdtrit(np.maximum(units - 1, 1), 0.975) / Z_95
    errors = np.where(known, errors, errors[known].max(initial=0))
    low, high = np.clip(normal_interval(compqual, errors), -1, 1)
    ends = low, high, *rank_intervals(compqual, errors)
    return Precision(*(np.where(known, end, np.nan) for end in ends))
