"""The tables with a row for each provider, and the comparisons."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from provstat.analyses.composite.fitting.scores import ABOVE, BELOW, SAME, UNTESTED, Scored
from provstat.analyses.composite.reading import Input
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import InputError, capitalised, listing
from provstat.methods.arrays import Floats
from provstat.methods.composite.sensitivity import ranks_among
from provstat.methods.ranks import rank_intervals
from provstat.results.comparisons import Comparison, comparison
from provstat.results.exhibits import Columns, Exhibit, exhibit, stacked
from provstat.results.fields import COUNT, P_VALUE, RANK, Field, number, share

_SUFFIXES = ("", "_se", "_rating", "_caution", "_rank", "_penalised", "_penalised_rank")
_OFTEN = 0.1  # of the perturbed weights
_TRIED = "The weights tried run from half to double those in use."


def provider_exhibits(given: Input, scores: list[Scored]) -> dict[str, Exhibit]:
    _refuse_clashes([each.name for each in scores])
    some, measures = given.with_data, given.measures
    index = pd.Index(measures.providers, name="provider")
    errors = ""
    if given.layout.settings.error == "measurement":
        errors = " Standard errors and intervals are for measurement error and gaps."
    elif any(each.count(UNTESTED) for each in scores):
        errors = " Where no sampling error was given, a score has no standard error or interval."
    columns = _side_by_side(_score_columns, scores)
    if some.withheld.any():
        withheld = some.withheld[measures.rows_in(some)].sum(axis=1)
        columns["not_reported"] = (withheld, Field("Measures not reported", COUNT))
    for part in (_rank_columns, _caution_columns):
        columns |= _side_by_side(part, scores)
    details = [_detail_columns(each) for each in scores]
    return {
        "providers": exhibit(
            "Providers",
            index,
            columns,
            "Higher scores are better, and rank 1 is the best. 'Unknown' does not mean average: "
            f"the score is too imprecise or too incomplete to rank.{errors}",
        ),
        "scores": stacked(
            "Scores in detail",
            [(index, each) for each in details],
            f"A row for each provider and composite. Ranges are 95% intervals.{errors} {_TRIED}",
        ),
        "tier_changes": stacked(
            "Who would change tier",
            [_tier_changes(index, each) for each in details],
            f"Providers that change tier under {_OFTEN:.0%} or more of the weights tried. {_TRIED} "
            "Tier 1 is the best.",
        ),
    }


def against_mean(measures: Measures, each: Scored) -> Comparison:
    scores = each.scores
    untested = each.ratings == UNTESTED
    withheld = np.asarray(measures.withheld[:, each.members].any(axis=1))
    return comparison(
        each.label,
        each.definition.quantity,
        measures.providers,
        scores.estimate,
        better="higher",
        sides=np.select([each.ratings == x for x in (BELOW, SAME, ABOVE)], [-1, 0, 1], np.nan),
        benchmark=scores.mean,
        interval=(scores.low, scores.high),
        rank=each.sensitivity.ranks,
        reason=list(map(_reason, each.cautions.tolist(), untested.tolist(), withheld.tolist())),
        imputation_error=np.where(np.isnan(scores.error), np.nan, scores.imputation_error),
    )


@lru_cache
def _reason(caution: str, untested: bool, withheld: bool) -> str:
    parts = caution, "no sampling error was given" * untested, "did not report a measure" * withheld
    reason = "; ".join(filter(None, parts))
    return capitalised(reason)


def _refuse_clashes(names: list[str]) -> None:
    own = [name + suffix for name in names for suffix in _SUFFIXES]
    taken = Counter([*own, "provider", "label", "not_reported"])
    clashes = [name for name in dict.fromkeys(names) if taken[name] > 1]
    if clashes:
        raise InputError(
            f"The provider table already has a column {listing(clashes)}. "
            "Choose another name in `composites`."
        )


def _side_by_side(part: Callable[[Scored], Columns], scores: list[Scored]) -> Columns:
    return {name: column for each in scores for name, column in part(each).items()}


def _score_columns(each: Scored) -> Columns:
    """The rating stands by its score, so that an unknown one is not taken at face value."""
    return {
        each.name: (each.scores.estimate, Field(each.label, each.definition.quantity)),
        f"{each.name}_se": (each.scores.error, Field(f"{each.label}: standard error", number(2))),
        f"{each.name}_rating": (each.ratings, Field(f"{each.label}: rating")),
    }


def _rank_columns(each: Scored) -> Columns:
    return {f"{each.name}_rank": (each.sensitivity.ranks, Field(f"{each.label}: rank", RANK))}


def _caution_columns(each: Scored) -> Columns:
    columns: Columns = {f"{each.name}_caution": (each.cautions, Field(f"{each.label}: caution"))}
    if each.penalised is not None:
        label, quantity = f"{each.label}: with penalty", each.definition.quantity
        ranks = ranks_among(each.penalised, each.ranked)
        columns[f"{each.name}_penalised"] = (each.penalised, Field(label, quantity))
        columns[f"{each.name}_penalised_rank"] = (ranks, Field(f"{label}, rank", RANK))
    return columns


def _rank_intervals(each: Scored) -> Floats:
    """Among the ranked. A rival with no known error still takes its place."""
    scores, ranked = each.scores, each.ranked
    ends = np.full((2, len(ranked)), np.nan)
    if (ranked & ~np.isnan(scores.error)).any():
        errors = np.fmax(scores.error, scores.imputation_error)
        ends[:, ranked] = rank_intervals(scores.estimate[ranked], errors[ranked])
    return np.where(np.isnan(scores.error), np.nan, ends)


def _detail_columns(each: Scored) -> Columns:
    scores, tried = each.scores, each.sensitivity
    best, worst = _rank_intervals(each)
    return {
        "composite": ([each.name] * len(best), Field("Composite")),
        "score": (scores.estimate, Field("Score", number(2))),
        "low": (scores.low, Field("Score, from", number(2))),
        "high": (scores.high, Field("Score, to", number(2))),
        "rating": (each.ratings, Field("Rating")),
        "caution": (each.cautions, Field("Caution")),
        "rank": (tried.ranks, Field("Rank", RANK)),
        "rank_low": (best, Field("Rank, from", RANK)),
        "rank_high": (worst, Field("Rank, to", RANK)),
        "imputed": (each.imputed, Field("Share imputed", share(0))),
        "reliability": (scores.reliability, Field("Reliability", number(2))),
        "p_value": (scores.p_value, Field("P-value against the mean", P_VALUE)),
        "sampling_se": (scores.sampling_error, Field("Error from sampling", number(2))),
        "imputation_se": (scores.imputation_error, Field("Error from imputation", number(2))),
        "rank_best_scheme": (tried.best, Field("Best rank, of the weights tried", RANK)),
        "rank_worst_scheme": (tried.worst, Field("Worst rank, of the weights tried", RANK)),
        "measurement_se": (scores.measurement_error, Field("Error from measurement", number(2))),
        "tier": (tried.tiers(tried.ranks), Field("Tier", COUNT)),
        "tier_best": (tried.tiers(tried.best), Field("Best tier, of the weights tried", COUNT)),
        "tier_worst": (tried.tiers(tried.worst), Field("Worst tier, of the weights tried", COUNT)),
        "tier_change": (tried.tier_changes, Field("Weights that change its tier", share(0))),
    }


def _tier_changes(index: pd.Index, details: Columns) -> tuple[pd.Index, Columns]:
    changes = details["tier_change"][0]
    rows = np.argsort(-changes, kind="stable")[: (changes >= _OFTEN).sum()]
    names = ("composite", "rank", "tier", "tier_best", "tier_worst", "tier_change")
    return index[rows], {
        name: (np.take(details[name][0], rows), details[name][1]) for name in names
    }
