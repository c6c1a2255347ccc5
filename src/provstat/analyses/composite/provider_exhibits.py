"""The tables with a row for each provider."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.scoring import ABOVE, BELOW, SAME, Scored
from provstat.errors import InputError, listing
from provstat.methods.ranks import league_ranks, rank_intervals
from provstat.results.comparisons import Comparison, comparison
from provstat.results.exhibits import Columns, Exhibit, exhibit, stacked
from provstat.results.fields import COUNT, P_VALUE, RANK, Field, number, share

_SUFFIXES = ("", "_se", "_rating", "_caution", "_rank", "_penalised", "_penalised_rank")
_NO_SAMPLING = (
    " Where no sampling error was given, standard errors and ranges allow for the gaps only, so "
    "they are too narrow, and the score is not tested."
)


def provider_exhibits(
    read: Measures, measures: Measures, composites: list[Scored]
) -> dict[str, Exhibit]:
    _refuse_clashes([each.name for each in composites])
    index = pd.Index(measures.providers, name="provider")
    partial = any(np.isnan(each.scores.p_value).any() for each in composites)
    warning = _NO_SAMPLING if partial else ""
    columns = _side_by_side(_score_columns, composites)
    if read.withheld.any():
        withheld = read.withheld[measures.rows_in(read)].sum(axis=1)
        columns["not_reported"] = (withheld, Field("Measures not reported", COUNT))
    for part in (_rank_columns, _caution_columns):
        columns |= _side_by_side(part, composites)
    return {
        "providers": exhibit(
            "Providers",
            index,
            columns,
            "Higher scores are better, and rank 1 is the best. 'Unknown' does not mean average: "
            f"the score is too imprecise, or rests mostly on imputed values.{warning}",
        ),
        "scores": stacked(
            "Scores in detail",
            [(index, _detail_columns(each)) for each in composites],
            f"A row for each provider and composite. Ranges are 95% intervals.{warning}",
        ),
    }


def against_mean(measures: Measures, each: Scored) -> Comparison:
    scores = each.scores
    sides = np.select([each.ratings == x for x in (BELOW, SAME, ABOVE)], [-1, 0, 1], np.nan)
    untested = np.isnan(sides) & (each.cautions == "")
    return comparison(
        each.label,
        each.quantity,
        measures.providers,
        scores.estimate,
        better="higher",
        sides=sides,
        benchmark=float(scores.estimate.mean()),
        interval=(scores.low, scores.high),
        reason=np.where(untested, "No sampling error was given", np.char.capitalize(each.cautions)),
    )


def _refuse_clashes(names: list[str]) -> None:
    own = [name + suffix for name in names for suffix in _SUFFIXES]
    taken = Counter([*own, "provider", "label", "not_reported"])
    clashes = [name for name in names if taken[name] > 1]
    if clashes:
        raise InputError(
            f"The provider table already has a column {listing(clashes)}. "
            "Choose another name in `composites`."
        )


def _side_by_side(part: Callable[[Scored], Columns], composites: list[Scored]) -> Columns:
    return {name: column for each in composites for name, column in part(each).items()}


def _score_columns(each: Scored) -> Columns:
    """The rating stands by its score, so that an unknown one is not taken at face value."""
    return {
        each.name: (each.scores.estimate, Field(each.label, each.quantity)),
        f"{each.name}_se": (each.scores.error, Field(f"{each.label}: standard error", number(2))),
        f"{each.name}_rating": (each.ratings, Field(f"{each.label}: rating")),
    }


def _rank_columns(each: Scored) -> Columns:
    return {f"{each.name}_rank": (each.ranks, Field(f"{each.label}: rank", RANK))}


def _caution_columns(each: Scored) -> Columns:
    columns: Columns = {f"{each.name}_caution": (each.cautions, Field(f"{each.label}: caution"))}
    if each.penalised is not None:
        label = f"{each.label}: with penalty"
        ranks = league_ranks(each.penalised)
        columns[f"{each.name}_penalised"] = (each.penalised, Field(label, each.quantity))
        columns[f"{each.name}_penalised_rank"] = (ranks, Field(f"{label}, rank", RANK))
    return columns


def _detail_columns(each: Scored) -> Columns:
    scores, ranks = each.scores, each.agreement.ranks
    best, worst = rank_intervals(scores.estimate, scores.error)
    return {
        "composite": ([each.name] * len(best), Field("Composite")),
        "score": (scores.estimate, Field("Score", number(2))),
        "low": (scores.low, Field("Score, from", number(2))),
        "high": (scores.high, Field("Score, to", number(2))),
        "rating": (each.ratings, Field("Rating")),
        "caution": (each.cautions, Field("Caution")),
        "rank": (each.ranks, Field("Rank", RANK)),
        "rank_low": (best, Field("Rank, from", RANK)),
        "rank_high": (worst, Field("Rank, to", RANK)),
        "imputed": (each.imputed, Field("Share imputed", share(0))),
        "reliability": (scores.reliability, Field("Reliability", number(2))),
        "p_value": (scores.p_value, Field("P-value against the mean", P_VALUE)),
        "sampling_se": (scores.sampling_error, Field("Error from sampling", number(2))),
        "imputation_se": (scores.imputation_error, Field("Error from imputation", number(2))),
        "rank_best_scheme": (ranks.min(axis=0), Field("Best rank under any weights", RANK)),
        "rank_worst_scheme": (ranks.max(axis=0), Field("Worst rank under any weights", RANK)),
    }
