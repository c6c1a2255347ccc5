"""The tables about composites, their measures and the factor analysis."""

from itertools import combinations

import numpy as np
import pandas as pd

from provstat.analyses.composite.fitting import Fit
from provstat.analyses.composite.fitting.factors import Structure
from provstat.analyses.composite.fitting.overall import Overall
from provstat.analyses.composite.fitting.scores import ABOVE, BELOW, SAME, UNKNOWN, UNTESTED, Scored
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import listing
from provstat.methods.arrays import Floats, Ints
from provstat.methods.composite.factors import LEAST_LOADING
from provstat.methods.composite.sensitivity import unit_length
from provstat.methods.ranks import league_ranks
from provstat.results.exhibits import Columns, Exhibit, exhibit, stacked
from provstat.results.fields import COUNT, SHARE, Field, number

_QUANTILES = {
    "minimum": 0,
    "lower_quartile": 0.25,
    "median": 0.5,
    "upper_quartile": 0.75,
    "maximum": 1,
}


def measure_exhibits(measures: Measures, found: Fit) -> dict[str, Exhibit]:
    exhibits = {"consistency": _consistency(found.scores)}
    if found.overall:
        exhibits["overall"] = _overall(found.overall)
    exhibits["measures"] = stacked(
        "Measures in each composite",
        [_members(measures, each) for each in found.composites],
        "A score is the composite's constant plus each measure times its multiplier, with "
        "percentages in points. A measure's say is its share of the weights, in SDs.",
    )
    contents = [listing(measures.named(each.members), 12, quote=False) for each in found.composites]
    exhibits["contents"] = exhibit(
        "What each score combines",
        pd.Index([each.label for each in found.composites], name="score"),
        {"measures": (contents, Field("Measures"))},
    )
    exhibits["weighting"] = stacked(
        "Does the weighting matter",
        [_schemes(each) for each in found.scores],
        "The weights in use against random ones from half to double their size, and then each "
        "pair of fixed schemes. Moves are in places.",
    )
    if (measures.sampling.variances > 0).any():
        exhibits["standard_errors"] = _standard_errors(measures, found.scores)
    return exhibits | _factor_exhibits(measures, found.structure)


def _consistency(composites: list[Scored]) -> Exhibit:
    columns: Columns = {
        "alpha": ([x.consistency.alpha for x in composites], Field("Cronbach's alpha", number(3))),
        "measures": ([x.members.sum() for x in composites], Field("Measures", COUNT)),
        "scale": ([x.definition.scale for x in composites], Field("Scale")),
        "constant": (
            [x.definition.formula.constant for x in composites],
            Field("Constant", number(3)),
        ),
        "mean": ([x.scores.mean for x in composites], Field("Mean score", number(2))),
        "sd": ([x.scores.variance**0.5 for x in composites], Field("SD of scores", number(2))),
        "reliability": (
            [x.scores.inter_unit_reliability for x in composites],
            Field("Inter-unit reliability", number(3)),
        ),
    }
    for rating in (ABOVE, BELOW, SAME, UNKNOWN, UNTESTED):
        counts = [each.count(rating) for each in composites]
        columns[rating.replace(" ", "_")] = (counts, Field(rating.capitalize(), COUNT))
    return exhibit(
        "Composites",
        pd.Index([each.name for each in composites], name="composite"),
        columns,
        "An alpha of 0.7 or more is usually taken to mean that the measures belong together. "
        "The last five columns count providers.",
    )


def _members(measures: Measures, each: Scored) -> tuple[pd.Index, Columns]:
    names, members, found = measures.named(each.members), each.members, each.consistency
    return pd.Index(names, name="measure"), {
        "composite": ([each.name] * len(names), Field("Composite")),
        "better": (np.where(measures.signs[members] < 0, "lower", "higher"), Field("Better")),
        "mean": (measures.centre[members], Field("Mean", number(2))),
        "sd": (measures.spread[members], Field("SD", number(3))),
        "weight": (each.definition.formula.weights[members], Field("Multiplier")),
        "say": (each.say[members], Field("Say in the score", SHARE)),
        "item_total": (found.item_total, Field("Correlation with the rest", number(3))),
        "alpha_if_dropped": (found.alpha_if_dropped, Field("Alpha if dropped", number(3))),
    }


def _overall(overall: Overall) -> Exhibit:
    parts = overall.composites
    return exhibit(
        "Composites in the overall score",
        pd.Index([each.name for each in parts], name="composite"),
        {
            "say": (overall.say, Field("Say in the overall score", SHARE)),
            "weight": (overall.multipliers, Field("Multiplier")),
            "min_measures": (overall.fewest, Field("Fewest measures to count", COUNT)),
            "too_few": ((~overall.enough).sum(axis=1), Field("Providers with fewer", COUNT)),
        },
        "The overall score is the sum of each composite times its multiplier, less a constant "
        "that puts a provider that is average on every measure at 0.",
    )


def _schemes(each: Scored) -> tuple[pd.Index, Columns]:
    names, tried, ranked = list(each.definition.formulas), each.sensitivity, each.ranked
    ranks, scores = [league_ranks(x[ranked]) for x in each.schemes], unit_length(each.schemes)
    pairs = list(combinations(range(len(names)), 2))
    moves = [tried.moves, *(np.abs(ranks[i] - ranks[j]) for i, j in pairs)]
    median, largest = np.transpose([_quantiles(x, [0.5, 1]) for x in moves])
    correlations = [tried.correlation, *(scores[i] @ scores[j] for i, j in pairs)]
    return pd.Index([each.name] * len(moves), name="composite"), {
        "scheme": ([names[0], *(names[i] for i, _ in pairs)], Field("Weights")),
        "other": (["perturbed", *(names[j] for _, j in pairs)], Field("Other weights")),
        "correlation": (correlations, Field("Correlation", number(3))),
        "median_move": (median, Field("Median move in rank", COUNT)),
        "largest_move": (largest, Field("Largest move in rank", COUNT)),
    }


def _standard_errors(measures: Measures, scores: list[Scored]) -> Exhibit:
    """The paper's table 4, with the scores beneath for comparison."""
    own = np.sqrt(np.where(measures.missing, np.nan, measures.sampling.variances)).T
    errors = [x[~np.isnan(x)] for x in (*own, *(each.scores.error for each in scores))]
    ends = np.transpose([_quantiles(each, list(_QUANTILES.values())) for each in errors])
    columns: Columns = {
        "kind": (["measure"] * len(own) + ["score"] * len(scores), Field("Kind")),
        "providers": (list(map(len, errors)), Field("Providers with an error", COUNT)),
    }
    for name, values in zip(_QUANTILES, ends, strict=True):
        columns[name] = (values, Field(name.replace("_", " ").capitalize(), number(2)))
    return exhibit(
        "Spread of standard errors",
        pd.Index([*measures.names, *(each.name for each in scores)], name="measure"),
        columns,
        "Across providers, with percentages in points. A score's error also allows for its gaps.",
    )


def _quantiles(values: Floats | Ints, shares: list[float]) -> Floats:
    return np.quantile(values, shares) if values.size else np.full(len(shares), np.nan)


def _factor_exhibits(measures: Measures, structure: Structure) -> dict[str, Exhibit]:
    factors, names, sizes = structure.factors, structure.names, structure.eigenvalues
    by_measure = pd.Index(measures.names, name="measure")
    by_factor = pd.Index(names, name="factor")
    proposed = {name: group for group, members in structure.groups.items() for name in members}
    return {
        "loadings": exhibit(
            "Loadings",
            by_measure,
            _by_factor(names, factors.pattern),
            "The promax pattern, with lower-is-better measures reversed. A measure joins the "
            f"factor on which it loads most, if above {LEAST_LOADING}.",
            shaded=names,
        ),
        "communalities": exhibit(
            "Proposed groups",
            by_measure,
            {
                "factor": ([proposed.get(x, "unassigned") for x in by_measure], Field("Joins")),
                "communality": (factors.communalities, Field("Communality", number(3))),
            },
            "A communality is the share of a measure's variance that the factors explain.",
        ),
        "factor_correlation": exhibit(
            "Factor correlations", by_factor, _by_factor(names, factors.correlation), shaded=names
        ),
        "eigenvalues": exhibit(
            "Eigenvalues",
            pd.Index(np.arange(1, len(sizes) + 1), name="number"),
            {
                "eigenvalue": (sizes, Field("Eigenvalue", number(3))),
                "chance": (structure.chance, Field("By chance (95th centile)", number(3))),
                "share": (sizes / len(sizes), Field("Share of variance", SHARE)),
                "cumulative": (sizes.cumsum() / len(sizes), Field("Cumulative share", SHARE)),
                "explained": (
                    np.append(factors.explained, [np.nan] * (len(sizes) - len(names))),
                    Field("Explained by the rotated factor", SHARE),
                ),
            },
            "Of the correlation matrix. Factors explain only shared variance, so less than these.",
        ),
    }


def _by_factor(names: list[str], matrix: Floats) -> Columns:
    return {
        name: (column, Field(name.replace("_", " ").capitalize(), number(3)))
        for name, column in zip(names, matrix.T, strict=True)
    }
