"""The columns of the user's table as codes, numbered so that the order of rows cannot matter."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.wrscost import Wrscost
from provstat.methods.arrays import Floats, Ints
from provstat.tables import Labels, Table


@dataclass(frozen=True, slots=True)
class Columns:
    """One entry for each row, or for each episode once claim lines are added up. −1 is a gap."""

    provider: Labels
    treatment_set: Labels
    cost: Floats
    patient: Ints | None
    period: Labels | None


def read_columns(settings: Wrscost, table: Table) -> Columns:
    cost = table.numbers(settings.cost)
    if np.count_nonzero(cost < 0) > np.count_nonzero(cost > 0):
        table.refuse(
            settings.cost,
            cost < 0,
            "has mostly negative costs",
            "If payments are recorded as negative amounts, reverse their sign.",
        )
    table.refuse(
        settings.cost,
        np.abs(cost) >= 1e15,
        "has a number too large to be a cost",
        "Correct it, or check that this is the right column.",
    )
    one_set = Labels(np.zeros(len(table), dtype=np.intp), ["All episodes"])
    return Columns(
        provider=table.ids(settings.provider).in_order(),
        treatment_set=table.ids(*settings.treatment_set).in_order()
        if settings.treatment_set
        else one_set,
        cost=cost,
        patient=table.ids(settings.patient).codes if settings.patient else None,
        period=table.ids(settings.period).in_order() if settings.period else None,
    )
