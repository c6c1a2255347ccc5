"""Equations 1 to 3. Profiles here hold weights, not shares: a row sums to its unit's population."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints, starts_of
from provstat.methods.lottery.differences import advantage, summed_differences
from provstat.methods.lottery.sample import Profiles, dense


@dataclass(frozen=True, slots=True)
class Indices:
    """NaN marks an index with no pair to compare, or a provider that a bootstrap left out."""

    overall: float
    within: float
    between: float
    compqual: Floats  # (providers,)
    group_compqual: Floats  # (groups,)
    group_lottery: Floats  # (groups,), between the providers of each


@dataclass(frozen=True, slots=True)
class Pairs:
    """(units, units): the chances for a patient of the row's unit against one of the column's."""

    win: Floats
    tie: Floats
    dominates: Bools  # at first order: never a larger share at or below any level


def comparative_quality(profiles: Profiles) -> Floats:
    """Equation 2: against the whole population, which needs no pairs."""
    population, weights = profiles.sum(axis=0), profiles.sum(axis=1)
    leads = profiles @ advantage(population / population.sum())
    return np.asarray(leads / np.where(weights > 0, weights, np.nan))


def lottery_index(profiles: Profiles) -> float:
    """Equation 3."""
    weights = profiles.sum(axis=1)
    pair_weight = weights @ (weights.sum() - weights)
    return summed_differences(profiles) / float(pair_weight) if pair_weight > 0 else np.nan


def indices(profiles: Profiles, groups: Ints) -> Indices:
    """Every index, for providers that are numbered group by group."""
    compqual = comparative_quality(profiles)
    if np.isnan(compqual).any():
        drawn = np.flatnonzero(~np.isnan(compqual))
        profiles, groups = profiles[drawn], groups[drawn]
    overall = lottery_index(profiles)
    if groups[-1] == 0:
        return Indices(overall, overall, np.nan, compqual, np.zeros(1), np.array([overall]))
    spans = [slice(*ends) for ends in pairwise([*starts_of(groups), len(groups)])]
    pooled = summed_by_group(profiles, groups)
    compared = np.bincount(groups) > 1
    each = np.full(len(spans), np.nan)
    each[compared] = [
        lottery_index(_levels_in_use(profiles[spans[group]])) for group in np.flatnonzero(compared)
    ]
    weights = pooled.sum(axis=1)[compared]
    within = float(each[compared] @ weights / weights.sum()) if compared.any() else np.nan
    between = lottery_index(pooled)
    return Indices(overall, within, between, compqual, comparative_quality(pooled), each)


def pairs(profiles: Profiles) -> Pairs:
    """Every pair, for a set small enough to read."""
    amounts = dense(profiles)
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    cumulative = shares.cumsum(axis=1)
    no_worse = np.array([(each <= cumulative + 1e-12).all(axis=1) for each in cumulative])
    return Pairs(shares @ (cumulative - shares).T, shares @ shares.T, no_worse & ~no_worse.T)


def variance_split(compqual: Floats, weights: Floats, groups: Ints) -> tuple[float, float]:
    """The variance of the comparative index within groups and between them. Its mean is zero."""
    means = (np.bincount(groups, weights * compqual) / np.bincount(groups, weights))[groups]
    shares = weights / weights.sum()
    return float(shares @ (compqual - means) ** 2), float(shares @ means**2)


def summed_by_group(profiles: Profiles, groups: Ints) -> Profiles:
    if isinstance(profiles, np.ndarray):
        return np.add.reduceat(profiles, starts_of(groups))
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ profiles


def _levels_in_use(profiles: Profiles) -> Profiles:
    if isinstance(profiles, np.ndarray):
        return profiles
    return profiles[:, np.unique(profiles.indices)]
