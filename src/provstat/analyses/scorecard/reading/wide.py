"""A wide table: a column for each indicator, and others beside it for its total or its errors."""

from provstat.analyses.scorecard import Scorecard
from provstat.errors import InputError
from provstat.inputs.per_measure import own_and_shared
from provstat.tables import Table

WIDE_ROLES = {
    "totals": "total",
    "exposures": "exposure",
    "expected_counts": "expected",
    "standard_errors": "standard_error",
    "intervals_low": "interval_low",
    "intervals_high": "interval_high",
}
_SIZES = {"total", "exposure", "expected"}


def wide_roles(settings: Scorecard, table: Table) -> dict[str, dict[str, str]]:
    """By header, in the table's order: the columns of each of the indicator's roles."""
    listed = set(map(table.header, [*settings.higher, *settings.lower, *settings.neither]))
    own: dict[str, dict[str, str]] = {header: {} for header in table.headers if header in listed}
    shared = {"expected_rate": settings.expected_rate} if settings.expected_rate else {}
    for setting, role in WIDE_ROLES.items():
        each, common = own_and_shared(setting, getattr(settings, setting))
        if common := common or getattr(settings, role):
            shared[role] = table.header(common)
        for name, column in each.items():
            if table.header(name) not in own:
                raise InputError(
                    f"`{setting}` names '{name}', which is not in `higher`, `lower` or `neither`."
                )
            own[table.header(name)][role] = table.header(column)
    if settings.hide_below and (settings.exposures or settings.expected_counts):
        raise InputError(
            "`hide_below` needs one `exposure` or `expected` column for all indicators. Give the "
            "data as a long table, with a row for each provider and indicator."
        )
    return {x: _with_own_role(settings, table, x, beside or shared) for x, beside in own.items()}


def _with_own_role(
    settings: Scorecard, table: Table, header: str, beside: dict[str, str]
) -> dict[str, str]:
    """What stands beside a column shows what it holds."""
    if not _SIZES.isdisjoint(beside):
        if table.holds_percentages(header):
            raise InputError(
                f"'{header}' holds percentages, but a column with a total must hold counts. Give "
                "the counts, or its errors in `standard_errors`."
            )
        return {"events": header, **beside}
    if beside or table.written(settings.provider).sizes().mean() <= 3:
        return {"estimate": header, **beside}
    by_patient = settings.event is not None or table.holds_binary(header)
    return {"events" if by_patient else "score": header}
