"""The tables about composites, their measures and the factor analysis."""

from itertools import combinations

import numpy as np
import pandas as pd

from provstat.analyses.composite.grouping import Structure
from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.scoring import ABOVE, BELOW, SAME, UNKNOWN, UNTESTED, Scored
from provstat.methods.arrays import Floats
from provstat.methods.composite.factors import LEAST_LOADING
from provstat.results.exhibits import Columns, Exhibit, exhibit, stacked
from provstat.results.fields import COUNT, SHARE, Field, number


def measure_exhibits(
    measures: Measures, structure: Structure, composites: list[Scored]
) -> dict[str, Exhibit]:
    return {
        "consistency": _consistency(composites),
        "measures": stacked(
            "Measures in each composite",
            [_members(measures, each) for each in composites],
            "A score is the composite's constant plus each measure times its multiplier, with "
            "percentages in points. A measure's say is its share of the weights, in SDs.",
        ),
        "weighting": stacked(
            "Does the weighting matter",
            [_schemes(each) for each in composites],
            "Each pair of weighting schemes, with the one in use first. Moves are in places.",
        ),
        **_factor_exhibits(measures, structure),
    }


def _consistency(composites: list[Scored]) -> Exhibit:
    columns: Columns = {
        "alpha": ([x.consistency.alpha for x in composites], Field("Cronbach's alpha", number(3))),
        "measures": ([x.members.sum() for x in composites], Field("Measures", COUNT)),
        "scale": ([x.scale for x in composites], Field("Scale")),
        "constant": ([x.formula.constant for x in composites], Field("Constant", number(3))),
        "mean": ([x.scores.estimate.mean() for x in composites], Field("Mean score", number(2))),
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
        "weight": (each.formula.weights[members], Field("Multiplier")),
        "say": (each.say[members], Field("Say in the score", SHARE)),
        "item_total": (found.item_total, Field("Correlation with the rest", number(3))),
        "alpha_if_dropped": (found.alpha_if_dropped, Field("Alpha if dropped", number(3))),
    }


def _schemes(each: Scored) -> tuple[pd.Index, Columns]:
    names = np.array(list(each.formulas))
    first, second = np.array(list(combinations(range(len(names)), 2))).T
    moves = np.abs(each.agreement.ranks[first] - each.agreement.ranks[second])
    return pd.Index([each.name] * len(first), name="composite"), {
        "scheme": (names[first], Field("Weights")),
        "other": (names[second], Field("Other weights")),
        "correlation": (each.agreement.correlation[first, second], Field("Correlation", number(3))),
        "median_move": (np.median(moves, axis=1), Field("Median move in rank", COUNT)),
        "largest_move": (moves.max(axis=1), Field("Largest move in rank", COUNT)),
    }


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
