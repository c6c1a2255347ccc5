"""A long table: a row for each provider and indicator."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from provstat.analyses.scorecard import Scorecard
from provstat.analyses.scorecard.reading.per_indicator import Entry
from provstat.inputs.code_names import names_of_codes
from provstat.inputs.long_form import LongForm
from provstat.inputs.providers import cells_of
from provstat.methods.arrays import Ints
from provstat.tables import Table

# In order of preference: what the publisher worked out comes before what can be worked out here.
_FORMS = (
    ("estimate", "interval_low", "interval_high"),
    ("estimate", "standard_error"),
    ("events", "expected", "total"),
    ("events", "expected"),
    ("events", "expected_rate", "total"),
    ("events", "expected_rate", "exposure"),
    ("events", "total"),
    ("events", "exposure"),
    ("events", "estimate"),
    ("score", "expected"),
    ("score",),
)


def long_entries(settings: Scorecard, table: Table) -> tuple[list[Entry], Callable[[str], str]]:
    """The indicators, in order of appearance, and the way to find the one that a setting means."""
    if not settings.measure:
        name = table.header(str(settings.estimate or settings.events or settings.score))
        return [Entry(name, (name,), table.afresh())], table.header
    whole = Table.of(table.whole)
    codes = cells_of(whole, settings.measure)
    aliases = _aliases(settings, whole, codes)
    table = table.drop_gaps(settings.measure[0])
    own, totals = codes[table.rows], codes[table.total_rows]
    entries = [
        Entry(
            aliases[code][0],
            aliases[code],
            replace(table.take(own == code).afresh(), total_rows=table.total_rows[totals == code]),
        )
        for code in dict.fromkeys(own.tolist())
    ]
    return entries, name_finder(table, list(aliases.values()))


def name_finder(table: Table, aliases: list[tuple[str, ...]]) -> Callable[[str], str]:
    """A whole name, or else a code or a short name, or the start of one."""
    whole = {each[0].casefold(): each[0] for each in aliases}
    short = list(dict.fromkeys(x for each in aliases for x in each[1:] or each))
    names = LongForm(table, [], short, np.arange(0), np.arange(0))
    return lambda name: whole.get(name.casefold()) or names.measure(name)


def long_roles(settings: Scorecard, table: Table) -> dict[str, str]:
    """Of the roles given, those that this indicator's rows fill in, so that forms can be mixed."""
    given = {x: getattr(settings, x) for form in _FORMS for x in form if getattr(settings, x)}
    filled = {role: table.gaps(column).gaps for role, column in given.items()}
    if "events" in filled:  # a suppressed count is still a count
        filled["events"] = filled["events"] | filled["events"].any()
    rows = {
        form: int(np.all([filled[x] for x in form], axis=0).sum())
        for form in _FORMS
        if given.keys() >= set(form)
    }
    if not (most := max(rows.values(), default=0)):
        plain = "estimate" in given and filled["estimate"].any()
        lone_limit = ("interval_low" in given) != ("interval_high" in given)
        if plain and not lone_limit:
            return {"estimate": given["estimate"]}
        return {x: given[x] for x in next(iter(rows), given)}
    form = next(form for form, count in rows.items() if 2 * count > most)
    return {role: given[role] for role in form}


def _aliases(settings: Scorecard, whole: Table, codes: Ints) -> dict[int, tuple[str, ...]]:
    """From the whole file, so that a setting may name an indicator that a filter has left out."""
    found, rows = np.unique(codes, return_index=True)
    first = whole.take(rows)
    ids, *rest = (first.written(header).text.tolist() for header in settings.measure)
    if settings.measure_label:
        labels = first.written(settings.measure_label).text.tolist()
    else:
        called = names_of_codes(whole, whole.header(settings.measure[0]))
        labels = [f"{each} {called.get(each, '')}".strip() for each in ids]
    labels = [label or own for label, own in zip(labels, ids, strict=True)]
    # "Not applicable" tells indicators apart, but adds nothing to a name.
    valued = (first.gaps(header).gaps for header in settings.measure[1:])
    told = [np.where(own, texts, "").tolist() for own, texts in zip(valued, rest, strict=True)]
    names = [", ".join(filter(None, parts)) for parts in zip(labels, *told, strict=True)]
    repeats = Counter(names)
    keys = [" | ".join(parts) for parts in zip(ids, *rest, strict=True)]
    return {
        int(code): (name if repeats[name] == 1 else f"{name} ({key})", own, label)
        for code, name, key, own, label in zip(found, names, keys, ids, labels, strict=True)
    }
