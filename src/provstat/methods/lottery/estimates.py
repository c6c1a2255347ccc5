"""The paper's table 1: every index on every scale, raw and standardised, and their bootstrap."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from provstat.methods.arrays import Floats, Ints, starts_of
from provstat.methods.lottery.indices import Indices, indices
from provstat.methods.lottery.sample import Profiles, Sample
from provstat.methods.lottery.standardisation import Link, Standardised, standardise
from provstat.methods.model_matrix import ModelMatrix
from provstat.progress import OnStep, silent

FULL = "full"
_SHUFFLES = _IMPUTATIONS = 10

Key = tuple[str, str, Link | None]
"""The scale; "raw", "standardised" or "residual"; and the link of the regression."""


@dataclass(frozen=True, slots=True)
class Plan:
    """A scale is the new level of each old one. `rounding` is the full scale for regression."""

    scales: Mapping[str, Ints]
    rounding: Ints
    links: tuple[Link, ...]
    strata: Ints  # (rows,): which share an intercept
    draw_errors: Callable[[np.random.Generator], ModelMatrix] | None = None  # of imputations


@dataclass(frozen=True, slots=True)
class Estimates:
    profiles: Profiles  # on the full scale
    indices: dict[Key, Indices]
    fits: dict[tuple[str, Link], Standardised]


def estimate(
    sample: Sample, plan: Plan, seed: int = 0, imputations: int = _IMPUTATIONS
) -> Estimates:
    found: dict[Key, Indices] = {}
    profiles, fits = sample.profiles(), {}
    for scale, levels in plan.scales.items():
        scaled = profiles if scale == FULL else sample.on_scale(levels).profiles()
        raw = indices(scaled, sample.groups)
        found[scale, "raw", None] = raw
        for link in plan.links:
            modelled = sample.on_scale(plan.rounding if scale == FULL else levels)
            errors = _drawn_errors(plan, seed, imputations)
            fit = fits[scale, link] = standardise(modelled, plan.strata, link, errors)
            expected = _expected(fit, sample.groups)
            found[scale, "standardised", link] = expected
            found[scale, "residual", link] = _unflattened(_flat(raw) - _flat(expected), raw)
    return Estimates(profiles, found, fits)


def bootstrap(
    sample: Sample, plan: Plan, replicates: int, seed: int, on_step: OnStep = silent
) -> dict[Key, Indices]:
    """The standard error of every index, in the shape of the indices themselves."""
    rng = np.random.default_rng(seed)
    estimates = estimate(sample, plan, seed).indices
    origin = np.array([_flat(each) for each in estimates.values()])
    count, total, squares = np.zeros((3, *origin.shape))
    for replicate in range(replicates):
        found = estimate(_resampled(sample, rng), plan, seed + 1 + replicate, 1).indices
        deviation = np.array([_flat(each) for each in found.values()]) - origin
        count += ~np.isnan(deviation)  # a small group may be left with no pair
        deviation = np.nan_to_num(deviation)
        total += deviation
        squares += deviation**2
        on_step(replicate + 1)
    count[count < 2] = np.nan
    errors = np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))
    return {
        key: _unflattened(row, estimates[key]) for key, row in zip(estimates, errors, strict=True)
    }


def with_permuted_covariates(sample: Sample, plan: Plan, seed: int) -> Indices:
    """The mean linear standardised index when the covariates are shuffled, and so mean nothing."""
    rng = np.random.default_rng(seed)
    sample = sample.on_scale(plan.rounding)
    covariates, providers = sample.covariates, sample.providers
    firsts, varies = starts_of(providers), covariates.varies_within(providers)
    varying_numbers = varies[covariates.places, None]
    varying_codes = np.append(varies, False)[covariates.codes].any(axis=1, keepdims=True)
    found = []
    for _ in range(_SHUFFLES):
        # A provider's own covariates are shuffled among providers, and the others among rows.
        by_provider = covariates[rng.permutation(firsts)[providers]]
        by_row = covariates[rng.permutation(len(providers))]
        permuted = replace(
            covariates,
            numbers=np.where(varying_numbers, by_row.numbers, by_provider.numbers),
            codes=np.where(varying_codes, by_row.codes, by_provider.codes),
        )
        fit = standardise(replace(sample, covariates=permuted), plan.strata, "linear")
        found.append(indices(fit.profiles, sample.groups))
    return _mean(found)


def _drawn_errors(plan: Plan, seed: int, draws: int) -> Iterator[ModelMatrix]:
    if plan.draw_errors:
        yield from map(plan.draw_errors, np.random.default_rng(seed).spawn(draws))


def _expected(fit: Standardised, groups: Ints) -> Indices:
    """Imputed means vary less than true values, so the lottery indices come from draws."""
    found = indices(fit.profiles, groups)
    if not fit.drawn:
        return found
    drawn = _mean([indices(each, groups) for each in fit.drawn])
    return replace(drawn, compqual=found.compqual, group_compqual=found.group_compqual)


def _mean(found: list[Indices]) -> Indices:
    return _unflattened(np.mean([_flat(each) for each in found], axis=0), found[0])


def _resampled(sample: Sample, rng: np.random.Generator) -> Sample:
    """Rows within each provider where rows are pooled; otherwise providers within each group.

    A provider drawn twice weighs double and is not compared with itself, which would shrink the
    within-group index and its spread.
    """
    if sample.pools_rows:
        times = _multipliers(sample.providers, rng)
    else:
        times = _multipliers(sample.groups, rng)[sample.providers]
    return replace(sample, weights=sample.weights * times, trials=sample.trials * times)


def _multipliers(clusters: Ints, rng: np.random.Generator) -> Floats:
    """Draw n − 1 from each run of n equal codes, and scale up: n draws would vary too little."""
    firsts, sizes = starts_of(clusters)[clusters], np.bincount(clusters)[clusters]
    draws = np.maximum(sizes - 1, 1)
    picks = (firsts + rng.integers(sizes))[np.arange(len(clusters)) - firsts < draws]
    return np.asarray(np.bincount(picks, minlength=len(clusters)) * sizes / draws)


def _flat(found: Indices) -> Floats:
    return np.hstack([getattr(found, each.name) for each in fields(found)])


def _unflattened(values: Floats, like: Indices) -> Indices:
    ends = 3 + np.cumsum([0, len(like.compqual), len(like.group_compqual)])
    (overall, within, between), compqual, group_compqual, group_lottery = np.split(values, ends)
    return Indices(overall, within, between, compqual, group_compqual, group_lottery)
