"""Long input, with a row per provider and measure, laid out wide."""

from dataclasses import dataclass

from provstat.errors import InputError, listing, suggestion
from provstat.methods.arrays import Ints
from provstat.tables import Table
from provstat.tables.layout.headers import name_key


@dataclass(frozen=True, slots=True)
class LongForm:
    """A long table by measure. `owners` (rows,) and `kinds` (rows,) index the two lists."""

    table: Table
    providers: list[str]
    measures: list[str]
    owners: Ints
    kinds: Ints

    def measure(self, name: str) -> str:
        """The measure that a name stands for: itself, case and spacing aside, or its start."""
        spellings = {each: name_key(each) for each in self.measures}
        same = [each for each, plain in spellings.items() if plain == name_key(name)]
        found = same or [
            each for each, plain in spellings.items() if plain.startswith(name_key(name))
        ]
        if not found:
            raise InputError(f"No measure is called '{name}'. {suggestion(name, self.measures)}")
        if len(found) > 1:
            raise InputError(f"'{name}' could be {listing(found)}. Give more of the name.")
        return found[0]


def long_form(table: Table, provider: str, measure: str, period: str | None = None) -> LongForm:
    """Refuses a provider that has a measure twice or, given `period`, twice in a period."""
    keys = [provider, measure, *([period] if period else [])]
    table = table.drop_gaps(*keys)
    providers, measures, cells = table.ids(provider), table.ids(measure), table.ids(*keys)
    table.refuse(
        provider,
        cells.sizes()[cells.codes] > 1,
        f"has providers with the same '{table.header(measure)}' on more than one row",
        "If years or groups are stacked, choose one with `where` or run each with `by`.",
    )
    return LongForm(
        table, list(providers.names), list(measures.names), providers.codes, measures.codes
    )
