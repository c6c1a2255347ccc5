"""The factor analysis, and the composites that it proposes."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.reading.layout import Groups, Layout
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Floats
from provstat.methods.composite.factors import (
    LEAST_LOADING,
    Factors,
    eigenvalues,
    factors_above_chance,
    fit_factors,
    most_factors,
)


@dataclass(frozen=True, slots=True)
class Structure:
    """The factor analysis. `correlation` has lower-is-better measures reversed."""

    correlation: Floats
    eigenvalues: Floats
    chance: Floats
    suggested: int  # by parallel analysis
    factors: Factors
    groups: Groups  # proposed, under their factors' names

    @property
    def names(self) -> list[str]:
        return [_factor_name(each) for each in range(len(self.factors.explained))]


def propose(
    settings: Composite, measures: Measures, correlation: Floats, chance: Floats
) -> Structure:
    correlation = correlation * np.outer(measures.signs, measures.signs)
    sizes = eigenvalues(correlation)
    suggested, most = factors_above_chance(sizes, chance), most_factors(len(sizes))
    if (settings.factors or 0) > most:
        raise InputError(
            f"{len(sizes)} measures can show at most {counted(most, 'factor')}, not "
            f"{settings.factors}. Lower `factors`, or name the groups in `composites`."
        )
    factors = fit_factors(correlation, settings.factors or min(max(suggested, 1), most))
    groups = {
        _factor_name(each): measures.named(members)
        for each, members in enumerate(factors.groups())
        if members.any()
    }
    return Structure(correlation, sizes, chance, suggested, factors, groups)


def choose_composites(layout: Layout, measures: Measures, structure: Structure) -> Groups:
    own = layout.groups("composites", measures.names)
    groups = own or structure.groups
    if not groups:
        raise InputError(
            f"No measure loads above {LEAST_LOADING} on a factor, so no composite can be proposed. "
            "To combine the measures anyway, name the groups in `composites`."
        )
    # Doubt about the factors changes no score where the user named the groups.
    remark = layout.table.note if own else layout.table.caution
    for note in _factor_notes(measures, structure):
        remark(note, "model")
    outside = ~measures.among([name for members in groups.values() for name in members])
    against = outside & (structure.factors.strongest()[1] < -LEAST_LOADING) & (not own)
    if against.any():
        layout.table.caution(
            f"{listing(measures.named(against), 20)} ran against the other measures of a factor, "
            "and joined no composite. Check whether lower is better."
        )
    if (outside & ~against).any():
        why = "named in no composite" if own else f"with no loading above {LEAST_LOADING}"
        unassigned = listing(measures.named(outside & ~against), 20)
        layout.table.note(
            f"Unassigned, {why}, and used only to fill gaps: {unassigned}.", "left_out"
        )
    return groups


def _factor_notes(measures: Measures, structure: Structure) -> list[str]:
    factors, notes = structure.factors, []
    if not structure.suggested:
        notes.append(
            "The measures are no more related than chance would make them, so a composite of "
            "them means little. Report them one by one."
        )
    if factors.capped.any():
        notes.append(
            f"The communality of {listing(measures.named(factors.capped))} came out above 1 and "
            "was held at 1, so the loadings are doubtful. Try fewer factors, or leave out a "
            "measure that nearly repeats another."
        )
    if not factors.converged:
        notes.append("The loadings did not settle, so they are doubtful. Try fewer factors.")
    return notes


def _factor_name(place: int) -> str:
    return f"factor_{place + 1}"
