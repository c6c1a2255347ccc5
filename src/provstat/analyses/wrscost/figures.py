"""The summary figures."""

import numpy as np

from provstat.analyses.wrscost.exhibits import PERCENTILE
from provstat.analyses.wrscost.fitting import Fit
from provstat.methods.wrscost.ratings import RATINGS
from provstat.results.fields import COUNT, PEOPLE, SHARE, Figure, number


def figures(fit: Fit) -> dict[str, Figure]:
    rated, loads = len(fit.rating), fit.loads
    low, average, high = np.bincount(fit.rating, minlength=len(RATINGS))
    lower = upper = same = np.nan
    if rated:
        lower, upper = np.quantile(100 * fit.profiles.percentiles.mean, [0.25, 0.75])
        same = float(np.mean(fit.rating == fit.oe_rating))
    disagreeing = int(fit.money_disagrees.sum())
    summary = {
        "rated": Figure(rated, "Providers rated", COUNT, headline=True),
        "high": Figure(high, "High cost", COUNT, headline=True),
        "average": Figure(average, "Average cost", COUNT, headline=True),
        "low": Figure(low, "Low cost", COUNT, headline=True),
        "not_rated": Figure(len(loads.rated) - rated, "Not rated", COUNT, headline=True),
        "money_disagrees": Figure(disagreeing, "Rating and total cost disagree", COUNT),
        "episodes": Figure(int(loads.episodes.sum()), "Episodes compared", PEOPLE),
        "sets_compared": Figure(len(loads.sets.size), "Treatment sets", COUNT),
        "lower_quartile": Figure(lower, "Mean cost percentile, lower quartile", PERCENTILE),
        "upper_quartile": Figure(upper, "Mean cost percentile, upper quartile", PERCENTILE),
        "same_rating": Figure(same, "Given the same rating by the O:E ratio", SHARE),
    }
    tested, differing = fit.interaction_tests, fit.differing_by_set
    known = fit.reliability[~np.isnan(fit.reliability)]
    summary |= {
        "median_reliability": Figure(
            float(np.median(known)) if len(known) else np.nan, "Median reliability", number(2)
        ),
        "interaction_tested": Figure(len(tested), "Tested for differing by treatment set", COUNT),
        "interaction": Figure(differing, "Standing differs by treatment set", COUNT),
    }
    if patients := fit.profiles.patients:
        label = "Correlation of a patient's episodes"
        summary["patient_correlation_within"] = Figure(patients.within_set, f"{label}, same set")
        summary["patient_correlation_across"] = Figure(
            patients.across_sets, f"{label}, across sets"
        )
    return summary
