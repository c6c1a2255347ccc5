"""A ranking by mean score, and how far other points for the ratings would move it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from provstat.analyses.lottery.exhibits import level_names, level_shares
from provstat.analyses.lottery.fitting import Fit
from provstat.errors import InputError, listing
from provstat.methods.arrays import Floats
from provstat.methods.lottery.scorings import sensitivity
from provstat.results.exhibits import Columns, exhibit
from provstat.results.fields import COUNT, RANK, SHARE, Field, Figure, number
from provstat.results.findings import Findings

_MOST_LEVELS = 120


def with_scorings(found: Findings, fit: Fit) -> Findings:
    points, draws = _points(fit), fit.settings.scorings
    moved = sensitivity(level_shares(fit), points, draws, fit.settings.seed)
    count, spans = len(moved.ranks), moved.worst_rank - moved.best_rank
    reversible, span = moved.reversible.mean() / (count - 1), float(np.median(spans))
    columns: Columns = {
        "mean_score": (moved.means, Field("Mean score", number(3))),
        "rank": (moved.ranks, Field("Rank by mean score", RANK)),
        "best_rank": (moved.best_rank, Field("Best rank under other points", RANK)),
        "worst_rank": (moved.worst_rank, Field("Worst rank under other points", RANK)),
        "reversible": (moved.reversible, Field("Providers it could change places with", COUNT)),
    }
    scored = listing([f"{each:g}" for each in points], 12, quote=False)
    caption = f"The mean scores the ratings {scored}, worst first. Ranges leave out sampling noise."
    index, order = pd.Index(fit.survey.providers, name="provider"), np.argsort(moved.ranks)
    figures = {
        "pairs_reversible": Figure(
            reversible, "Pairs whose order by mean depends on the points", SHARE, headline=True
        ),
        "median_rank_span": Figure(span, "Median span of a rank under other points", number(1)),
    }
    sentence = (
        f"By mean score, the order of {reversible:.0%} of pairs of providers depends on the points "
        f"given to the ratings, and the typical provider's rank spans {span:,g} places."
    )
    method = (
        "Two means can change places where each provider leads at some cut of the scale. Ranges "
        f"of ranks are over every single cut and {draws:,} random scorings, so may fall short."
    )
    table = exhibit("Ranks by mean score", index, columns, caption, order=order)
    return replace(
        found,
        verdict=f"{found.verdict} {sentence}",
        figures={**found.figures, **figures},
        exhibits={**found.exhibits, "scorings": table},
        method=[*found.method, method],
    )


def _points(fit: Fit) -> Floats:
    scale, given = fit.survey.scale, np.array(fit.settings.points, float)
    if not 2 <= len(scale) <= _MOST_LEVELS:
        raise InputError(
            f"`scorings` and `points` suit a scale of 2 to {_MOST_LEVELS} ratings, but "
            f"'{fit.survey.subject}' has {len(scale):,}. Leave them out."
        )
    if not len(given):
        return np.arange(1.0, len(scale) + 1) if scale.values is None else scale.values
    if len(given) != len(scale) or not ((np.diff(given) >= 0).all() and np.ptp(given)):
        raise InputError(
            f"`points` needs a number for each of {listing(level_names(scale), 12)}, "
            "rising from the worst to the best."
        )
    return given
