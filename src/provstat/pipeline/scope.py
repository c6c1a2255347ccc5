"""Which rows were kept, in words. In a table of many measures, that says which was analysed."""

import re

from provstat.declaration import Analysis
from provstat.errors import listing
from provstat.inputs.code_names import names_of_codes
from provstat.tables import Table

_MEASURES = re.compile(r"indicator|measure", re.I)
_LONGEST = 80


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
            if len(shown) > _LONGEST and len(values) > 1:  # the method lists them all
                shown = f"one of {len(values):,} values"
            parts += [f"{header}{verb}{shown}"] if values else []
    return settings.title or title, "; ".join(parts)
