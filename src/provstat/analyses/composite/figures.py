"""The summary's figures."""

import numpy as np

from provstat.analyses.composite.fitting import Fit
from provstat.analyses.composite.fitting.scores import Scored
from provstat.analyses.composite.reading.measures import Measures
from provstat.methods.composite.non_reporting import Difference, overall_difference
from provstat.results.fields import COUNT, SHARE, Figure, number


def non_reporters(measures: Measures) -> Difference:
    return overall_difference(measures.standardised(measures), measures.non_reporters)


def tier_change(each: Scored) -> float:
    """The share of ranked providers that a perturbation of the weights moves, on average."""
    return float(np.nanmean(each.sensitivity.tier_changes)) if each.ranked.any() else np.nan


def figures(measures: Measures, found: Fit) -> dict[str, Figure]:
    structure = found.structure
    count, sizes = len(structure.names), structure.eigenvalues
    complete = int((~measures.missing).all(axis=1).sum())
    summary = {
        "providers_scored": Figure(
            len(measures.providers), "Providers scored", COUNT, headline=True
        )
    }
    if found.overall:
        overall = found.overall.scored
        summary["providers_ranked"] = Figure(
            int(overall.ranked.sum()), "Providers ranked overall", COUNT, headline=True
        )
        summary["tier_change"] = Figure(
            tier_change(overall), "Change tier if the weights vary", SHARE, headline=True
        )
    summary |= {
        "providers_complete": Figure(
            complete, "Providers with every measure", COUNT, headline=True
        ),
        "measures_used": Figure(len(measures.names), "Measures analysed", COUNT, headline=True),
        "share_imputed": Figure(
            float(measures.missing.mean()), "Values imputed", SHARE, headline=True
        ),
        "factors": Figure(count, "Factors", COUNT, headline=True),
        "factors_suggested": Figure(structure.suggested, "Factors by parallel analysis", COUNT),
        "variance_explained": Figure(
            float(structure.factors.explained.sum()),
            "Variance the factors explain",
            SHARE,
            headline=True,
        ),
        "variance_in_eigenvalues": Figure(
            float(sizes[:count].sum() / len(sizes)), "Variance in as many eigenvalues", SHARE
        ),
    }
    for each in found.scores:
        label = f"Agreement within {each.label} (alpha)"
        summary[f"alpha_{each.name}"] = Figure(
            each.consistency.alpha, label, number(2), headline=True
        )
    if measures.withheld.any():
        label = "Non-reporters less the rest, in SDs"
        summary["non_reporter_difference"] = Figure(non_reporters(measures).size, label, number(2))
    return summary
