"""Which rows were kept, in words. In a table of many measures, that says which was analysed."""

import re

import numpy as np

from provstat.declaration import Analysis
from provstat.errors import listing
from provstat.tables import Table

_NAMES = re.compile(r"name|description|title|label", re.I)
_MEASURES = re.compile(r"indicator|measure", re.I)


def title_and_scope(settings: Analysis, unfiltered: Table) -> tuple[str, str]:
    title, parts = settings.about.title, []
    for verb, filters in ((": ", settings.where), (": not ", settings.exclude)):
        for column, given in filters.items():
            header = unfiltered.header(column)
            called = names_of_codes(unfiltered, header)
            codes = unfiltered.take(unfiltered.matches(header, given)).written(header).names
            values = [called[x] for x in codes] if called else [x or "blank" for x in given]
            if filters is settings.where and len(values) == 1 and _MEASURES.search(header):
                title = f"{values[0]}: {settings.about.title}"
            shown = listing(values, 4, quote=False, last="or")
            parts += [f"{header}{verb}{shown}"] if values else []
    return settings.title or title, "; ".join(parts)


def names_of_codes(table: Table, header: str) -> dict[str, str]:
    """What the values are called, if a column of names goes one to one with theirs."""
    if _NAMES.search(header):
        return {}
    codes = table.written(header).codes.astype(np.int64)
    for other in filter(_NAMES.search, table.headers):
        names = table.written(other)
        pairs = len(np.unique(codes * (len(names.names) + 1) + names.codes))
        if 1 < pairs == len(np.unique(codes)) == len(np.unique(names.codes)):
            return dict(zip(table.written(header).text, names.text, strict=True))
    return {}
