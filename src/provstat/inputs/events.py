"""Events out of a total."""

from provstat.methods.arrays import Floats
from provstat.tables import Table


def refuse_more_than_total(
    table: Table, columns: tuple[str, str], events: Floats, totals: Floats, remedy: str
) -> None:
    """`columns` name the events and the total."""
    problem = f"has more events than the total in '{table.header(columns[1])}'"
    table.refuse(columns[0], events > totals, problem, remedy)
