"""The overall score: a weighted mean of standardised composites.

It is still a sum of measures, so its errors come from the same imputations and samples as theirs,
and gaps in two composites of one provider are not taken to be independent.
"""

from dataclasses import dataclass, replace

import numpy as np

from provstat.analyses.composite.fitting.scores import UNKNOWN, Definition, Scored, Scorer
from provstat.errors import InputError, listing, suggestion
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.weights import Formula
from provstat.tables.layout.headers import name_key

OVERALL = "overall"
_FEWEST_MEASURES = 3


@dataclass(frozen=True, slots=True)
class Overall:
    """`enough` is (composites, providers), and the other arrays are (composites,)."""

    scored: Scored
    composites: list[Scored]
    say: Floats
    multipliers: Floats
    fewest: list[int]  # measures that a provider must report, for each composite to count
    enough: Bools


def overall_score(scorer: Scorer, composites: list[Scored], correlation: Floats) -> Overall:
    """`correlation` is of the measures as they were given, with none reversed."""
    settings, measures = scorer.given.layout.settings, scorer.given.measures
    chosen, say = _chosen(settings.overall, composites)
    weights = np.array([each.definition.formula.weights for each in chosen])
    steps = weights * measures.spread
    spreads = np.sqrt(np.maximum(((steps @ correlation) * steps).sum(axis=1), 1e-300))
    parts = weights * (say / spreads)[:, None]
    formula = Formula(parts.sum(axis=0), -float(parts.sum(axis=0) @ measures.centre))
    unshared = np.max([each.definition.unshared for each in chosen], axis=0)
    definition = Definition(OVERALL, OVERALL, False, {"own": formula}, parts, unshared)

    fewest = [_fewest(settings.min_measures, int(each.members.sum())) for each in chosen]
    reported = (weights != 0).astype(int) @ ~measures.missing.T
    enough = reported >= np.array(fewest)[:, None]
    scored = scorer.score(definition, say @ enough <= 0.5 + 1e-9)

    # Stratified alpha, since the composites are not meant to measure one thing.
    whole = formula.weights * measures.spread * measures.signs
    alpha = 1 - whole**2 @ unshared / (whole @ scorer.correlation @ whole)
    scored = replace(
        scored,
        cautions=np.array(_with_unknown_composites(scored, chosen)),
        consistency=replace(scored.consistency, alpha=float(alpha)),
    )
    return Overall(scored, chosen, say, say / spreads, fewest, enough)


def _chosen(given: dict[str, float], composites: list[Scored]) -> tuple[list[Scored], Floats]:
    known = {name_key(name): each for each in composites for name in (each.label, each.name)}
    weights = {}
    for name, weight in given.items():
        if name_key(name) not in known:
            offer = suggestion(name, [each.name for each in composites])
            raise InputError(f"`overall` names '{name}', which is not a composite. {offer}")
        if weight <= 0:
            raise InputError(f"The weight of '{name}' in `overall` must be above 0, or left out.")
        weights[known[name_key(name)].name] = weight
    if len(weights) < 2:
        raise InputError("`overall` needs at least two composites, each as COMPOSITE=NUMBER.")
    say = np.array([weights[each.name] for each in composites if each.name in weights])
    return [each for each in composites if each.name in weights], say / say.sum()


def _fewest(asked: int | None, measures: int) -> int:
    return min(asked, measures) if asked else min(_FEWEST_MEASURES, (measures + 1) // 2)


def _with_unknown_composites(overall: Scored, composites: list[Scored]) -> list[str]:
    labels = np.array([each.label for each in composites])
    unknown = np.array([each.ratings == UNKNOWN for each in composites]).T
    named = [f"unknown on {listing(labels[x], quote=False)}" if x.any() else "" for x in unknown]
    return ["; ".join(filter(None, both)) for both in zip(overall.cautions, named, strict=True)]
