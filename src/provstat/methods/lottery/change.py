"""The change in the lottery index between two periods, for the same providers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from provstat.methods.arrays import Floats, Ints
from provstat.methods.lottery.differences import advantage
from provstat.methods.lottery.indices import summed_by_group

_FEWEST_UNITS = 5
_THINNED_PROVIDERS = 10_000  # over all draws, so that few providers get many
_BLOCK = 256


@dataclass(frozen=True, slots=True)
class Change:
    """Later less earlier, like for like, with a 95% interval. NaN for too few units to test."""

    value: float
    low: float
    high: float
    p_value: float


def changes(amounts: list[Floats], sizes: Floats | None, groups: Ints, seed: int) -> list[Change]:
    """Among providers and, with several groups, between those. `sizes` is (periods, providers).

    Fewer responses raise an index, so a provider's larger sample is thinned to the size of its
    smaller. It also keeps one weight throughout. The jackknife leaves a unit out of both periods.
    """
    rng = np.random.default_rng(seed)
    weights = np.mean([each.sum(axis=1) / each.sum() for each in amounts], axis=0)
    shares = [each / each.sum(axis=1, keepdims=True) for each in amounts]
    poolings = [np.arange(len(groups)), *([groups] if groups[-1] else [])]
    moves = [np.zeros(units[-1] + 2) for units in poolings]
    for period, sign in enumerate((-1, 1)):
        draws = shares[period][None]
        if sizes is not None:
            draws = _thinned(shares[period], sizes[period], sizes.min(axis=0), rng)
        for move, units in zip(moves, poolings, strict=True):
            pooled = (summed_by_group(each * weights[:, None], units) for each in draws)
            move += sign * np.mean(list(map(leave_one_out, pooled)), axis=0)
    return [
        _tested(move[0], move[1:], np.asarray(np.bincount(units, weights), float))
        for move, units in zip(moves, poolings, strict=True)
    ]


def leave_one_out(amounts: Floats) -> Floats:
    """The lottery index, and then the index without each unit in turn."""
    against, weights = advantage(amounts).T, amounts.sum(axis=1)
    blocks = (amounts[start : start + _BLOCK] for start in range(0, len(amounts), _BLOCK))
    differences = np.concatenate([np.abs(block @ against).sum(axis=1) for block in blocks])
    pairs = weights * (weights.sum() - weights)
    left = pairs.sum() - 2 * np.append(0, pairs)
    left[left < 1e-12 * pairs.sum()] = np.nan
    return np.asarray((differences.sum() - 2 * np.append(0, differences)) / left)


def _thinned(shares: Floats, sizes: Floats, wanted: Floats, rng: np.random.Generator) -> Floats:
    """(draws, providers, levels): shares among `wanted` responses, drawn without replacement."""
    sizes, wanted = np.maximum(np.rint([sizes, wanted]), 1).astype(np.int64)
    if (sizes == wanted).all():
        return shares[None]
    draws = int(np.clip(_THINNED_PROVIDERS // len(sizes), 1, 10))
    counts = np.diff(np.rint(shares.cumsum(axis=1) * sizes[:, None]), prepend=0).astype(np.int64)
    drawn, others, left = np.empty((draws, *shares.shape)), sizes, np.tile(wanted, (draws, 1))
    for level, count in enumerate(counts.T):
        others = others - count
        drawn[..., level] = taken = rng.hypergeometric(count, others, left)
        left = left - taken
    return np.where((wanted < sizes)[:, None], drawn / wanted[:, None], shares)


def _tested(value: float, without_each: Floats, weights: Floats) -> Change:
    """Student's t, for the effective number of units."""
    if len(weights) < _FEWEST_UNITS:
        return Change(value, np.nan, np.nan, np.nan)
    error = max(float(np.sqrt((len(weights) - 1) * without_each.var())), 1e-12)
    freedom = max(1 / (weights @ weights) - 1, 1)
    reach = float(stdtrit(freedom, 0.975)) * error
    p_value = float(2 * stdtr(freedom, -abs(round(value, 12)) / error))
    return Change(value, max(value - reach, -1), min(value + reach, 1), p_value)
