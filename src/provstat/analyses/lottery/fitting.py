"""Every number that the settings ask for."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from provstat import progress
from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.reading.case_mix import CaseMix, read_case_mix
from provstat.analyses.lottery.reading.survey import Survey
from provstat.errors import InputError, listing, suggestion
from provstat.methods.arrays import Floats, Ints
from provstat.methods.lottery import scales
from provstat.methods.lottery.chance import (
    Floor,
    between_groups_by_chance,
    chance_floor,
    chance_p_value,
)
from provstat.methods.lottery.coefficients import slope_errors
from provstat.methods.lottery.estimates import (
    FULL,
    Estimates,
    Key,
    Plan,
    bootstrap,
    estimate,
    with_permuted_covariates,
)
from provstat.methods.lottery.indices import Indices, lottery_index
from provstat.methods.lottery.precision import (
    Precision,
    bootstrap_precision,
    precision,
    weighted_sizes,
)
from provstat.methods.lottery.sample import Profiles, effective_sizes
from provstat.methods.lottery.standardisation import Link
from provstat.methods.ranks import league_ranks

RAW: Key = (FULL, "raw", None)
AT_CUT, COLLAPSED = "at_cut", "collapsed"

_FEWEST_REPLICATES = 10
_MOST_UNROUNDED = 120
_MOST_CELLS = 100_000_000


@dataclass(frozen=True, slots=True)
class Chance:
    """What an index would be by chance alone and, if it was tested, the p-value."""

    floor: Floor
    p_value: float | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Fit:
    """What was not asked for, or cannot be known, is None or empty."""

    survey: Survey
    settings: Lottery
    plan: Plan
    profiles: Profiles
    estimates: Estimates
    ranks: Ints  # of the providers, by the raw index
    errors: dict[Key, Indices]
    case_mix: CaseMix | None
    slope_errors: dict[Link, Floats]
    step: float | None
    permuted: Indices | None  # standardised, for covariates that mean nothing
    unadjusted: float | None  # the index before direct standardisation
    chance: Chance | None
    chance_between: Chance | None
    precision: Precision | None
    group_precision: Precision | None

    @property
    def raw(self) -> Indices:
        return self.estimates.indices[RAW]

    @property
    def standardised(self) -> Indices | None:
        links = self.plan.links
        return self.estimates.indices[FULL, "standardised", links[0]] if links else None


def fitted(survey: Survey, settings: Lottery) -> Fit:
    _refuse_impossible(survey, settings)
    sample = survey.sample
    case_mix = read_case_mix(survey, settings) if settings.covariates else None
    if case_mix:
        sample = replace(sample, covariates=case_mix.design.matrix, recording=case_mix.recording)
    draw_errors = None
    if case_mix or settings.bootstrap:
        sample = sample.in_order(order := sample.order())
        if case_mix and case_mix.imputed:
            draw_errors = partial(case_mix.drawn_errors, order)
    step = _rounding_step(survey, settings)
    strata = (case_mix.strata if case_mix else sample.groups)[sample.providers]
    plan = replace(_plan(survey, settings, step, strata), draw_errors=draw_errors)
    errors = {}
    if settings.bootstrap:
        on_step = progress.stage("Bootstrap", settings.bootstrap)
        errors = bootstrap(sample, plan, settings.bootstrap, settings.seed, on_step)
    estimates = estimate(sample, plan, settings.seed)
    raw, profiles = estimates.indices[RAW], estimates.profiles
    ranks = league_ranks(raw.compqual)
    return Fit(
        survey=survey,
        settings=settings,
        plan=plan,
        profiles=profiles,
        estimates=estimates,
        ranks=ranks,
        errors=errors,
        case_mix=case_mix,
        slope_errors={
            link: slope_errors(
                sample.on_scale(plan.rounding), plan.strata, link, estimates.fits[FULL, link]
            )
            for link in plan.links
        },
        step=step,
        permuted=with_permuted_covariates(sample, plan, settings.seed) if case_mix else None,
        unadjusted=lottery_index(survey.unadjusted.profiles()) if survey.unadjusted else None,
        chance=_chance(survey, settings, profiles, raw.overall),
        chance_between=_chance_between(survey, settings),
        precision=_precision(survey, settings, profiles, raw, ranks),
        group_precision=_group_precision(survey, raw, errors.get(RAW)),
    )


def _refuse_impossible(survey: Survey, settings: Lottery) -> None:
    if 0 < settings.bootstrap < _FEWEST_REPLICATES:
        raise InputError(f"`bootstrap` needs {_FEWEST_REPLICATES} or more replicates. Try 200.")
    if settings.stratum and settings.levels and settings.bootstrap:
        raise InputError("`bootstrap` resamples rows, but here a row is a stratum. Leave it out.")
    if survey.responses is None:
        if settings.chance_test and not _can_permute(survey):
            raise InputError("`chance_test` needs the numbers of responses. Give `responses`.")
    elif settings.bootstrap and settings.score and survey.responses.sum() > 1.5 * len(survey.table):
        raise InputError(
            "`bootstrap` resamples rows, but here a row counts all who gave its score. "
            "Give a row per person, or a column per category as `levels`."
        )


def _chance(survey: Survey, settings: Lottery, profiles: Profiles, index: float) -> Chance | None:
    sizes, p_value = survey.responses, None
    if sizes is None:
        return None
    amounts, weights = profiles.sum(axis=0), survey.sample.provider_weights
    population = amounts[amounts > 0] / amounts.sum()
    if draws := settings.chance_test:
        on_step = progress.stage("Test against chance", draws)
        p_value = chance_p_value(index, population, sizes, weights, draws, settings.seed, on_step)
    return Chance(chance_floor(population, sizes, weights, settings.seed), p_value)


def _can_permute(survey: Survey) -> bool:
    return 1 < len(survey.groups) < len(survey.providers)


def _chance_between(survey: Survey, settings: Lottery) -> Chance | None:
    if not _can_permute(survey):
        return None
    draws = settings.chance_test
    on_step = progress.stage("Test between groups", draws) if draws else progress.silent
    index, p_value = between_groups_by_chance(survey.sample, draws, settings.seed, on_step)
    return Chance(Floor(index, simulated=True), p_value if draws else None)


def _precision(
    survey: Survey, settings: Lottery, profiles: Profiles, raw: Indices, ranks: Ints
) -> Precision | None:
    sample, sizes = survey.sample, survey.responses
    # A bootstrap takes the rows for a sample, but sees no noise where a provider's all agree.
    sampled = settings.bootstrap or sizes is not None
    if sampled and (sizes is None or settings.weight) and sample.pools_rows:
        sizes = weighted_sizes(sample, raw.compqual)
    if sizes is None or not survey.scale.directed:
        return None
    return precision(profiles, raw.compqual, ranks, sizes)


def _group_precision(survey: Survey, raw: Indices, errors: Indices | None) -> Precision | None:
    sample = survey.sample
    if errors is None or not survey.groups or not survey.scale.directed:
        return None
    if sample.pools_rows:
        units = effective_sizes(sample.groups[sample.providers], sample.weights)
    else:
        units = effective_sizes(sample.groups, sample.provider_weights)
    return bootstrap_precision(raw.group_compqual, errors.group_compqual, units)


def _rounding_step(survey: Survey, settings: Lottery) -> float | None:
    """The step that a numeric score is rounded to for the regression, if it is rounded."""
    values = survey.scale.values
    if settings.step and (values is None or not settings.covariates):
        raise InputError("`step` rounds a numeric `score` for `covariates`. Leave it out here.")
    if values is None or not settings.covariates or len(values) <= _MOST_UNROUNDED:
        return settings.step
    return settings.step or scales.round_step(values, survey.sample.population())


def _plan(survey: Survey, settings: Lottery, step: float | None, strata: Ints) -> Plan:
    count, values = len(survey.scale), survey.scale.values
    chosen = {FULL: np.arange(count)}
    if settings.good_from is not None:
        chosen[AT_CUT] = scales.cut(count, _first_good(survey, settings.good_from))
    if settings.collapse:
        shares = np.array(settings.collapse)
        if len(shares) < 2 or min(abs(shares.sum() / whole - 1) for whole in (1, 100)) > 0.03:
            raise InputError("`collapse` takes two or more shares that add up to 1 or to 100.")
        chosen[COLLAPSED] = scales.collapsed(survey.sample.population(), shares)
    rounding = scales.rounded(values, step) if step and values is not None else chosen[FULL]
    if settings.covariates and (int(rounding.max()) + 1) * len(strata) > _MOST_CELLS:
        raise InputError(
            f"{rounding.max() + 1:,} levels on {len(strata):,} rows are too many to standardise. "
            "Give a larger `step`."
        )
    return Plan(chosen, rounding, _links(settings), strata)


def _links(settings: Lottery) -> tuple[Link, ...]:
    if settings.covariates:
        return ("linear", "probit") if settings.model == "both" else (settings.model,)
    if settings.model != "linear":
        raise InputError("`model` is the regression on `covariates`. Name some, or leave it out.")
    return ()


def _first_good(survey: Survey, good_from: str) -> int:
    scale = survey.scale
    if scale.values is None:
        names = [" ".join(name.casefold().split()) for name in scale.names]
        wanted = " ".join(good_from.casefold().split())
        found = [at for at, name in enumerate(names) if name == wanted]
        found = found or [at for at, name in enumerate(names) if name.startswith(wanted)]
        if len(found) != 1:
            advice = suggestion(good_from, scale.names)
            raise InputError(f"`good_from` is '{good_from}', which is not one level. {advice}")
        first = found[0]
    else:
        direction = np.sign(scale.values[-1] - scale.values[0])
        first = int((direction * (scale.values - _number(good_from)) < -1e-12).sum())
    if not 0 < first < len(scale):
        ends = scale.names or np.sort(np.array(scale.values)[[0, -1]]).tolist()
        raise InputError(
            f"`good_from` = '{good_from}' puts every row on one side of the cut. "
            f"The scale runs between {listing([ends[0], ends[-1]])}."
        )
    return first


def _number(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f"`good_from` must be a number, as the score is, not '{text}'.") from None
