"""Roles that take MEASURE=COLUMN for each measure, or one column for all."""

from provstat.declaration import EVERY
from provstat.errors import InputError, listing

PerMeasure = list[str] | dict[str, str]


def own_and_shared(setting: str, given: PerMeasure) -> tuple[dict[str, str], str | None]:
    """The columns of the measures that were named, and the one for all the rest."""
    if isinstance(given, dict):
        return {key: column for key, column in given.items() if key != EVERY}, given.get(EVERY)
    if len(given) > 1:
        raise InputError(
            f"`{setting}` has the columns {listing(given)}. Give one for all, or say whose each "
            "is, as MEASURE=COLUMN."
        )
    return {}, given[0] if given else None
