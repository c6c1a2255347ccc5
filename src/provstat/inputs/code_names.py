"""The words behind a column of codes, such as IndicatorName beside IndicatorID."""

import re

import numpy as np

from provstat.tables import Table

_NAMES = re.compile(r"name|description|title|label", re.I)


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
