"""Settings that differ from one indicator to the next, given as lists or held in columns."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from provstat.analyses.scorecard import Scorecard
from provstat.errors import InputError, listing
from provstat.inputs.per_measure import own_and_shared
from provstat.results.fields import Better
from provstat.tables import Table, read_table
from provstat.tables.grid import Grid

_DIRECTION = re.compile(r"(?:rag - )?(high|low)(?:er)?(?: is (?:good|better))?")
_NO_DIRECTION = re.compile(r"neither|none|not applicable|n/?a|bob\b.*")


@dataclass(frozen=True, slots=True)
class Entry:
    """An indicator's rows, and what a setting may call it, most exact first."""

    name: str
    aliases: Sequence[str]
    table: Table


class PerIndicator:
    """`resolve` turns what the user typed into an alias, and refuses what names nothing."""

    def __init__(self, settings: Scorecard, resolve: Callable[[str], str]) -> None:
        self._settings = settings
        self._listed: dict[str, dict[str, str]] = {}
        self._columns: dict[str, str | None] = {}
        for name in ("directions", "targets", "multipliers", "units", "sections", "titles"):
            own, self._columns[name] = own_and_shared(name, getattr(settings, name))
            self._listed[name] = {resolve(key): value for key, value in own.items()}
        for word in ("higher", "lower", "neither"):
            for alias in map(resolve, getattr(settings, word)):
                if self._listed["directions"].setdefault(alias, word) != word:
                    raise InputError(f"'{alias}' has two directions. Take it out of `{word}`.")

    def text(self, setting: str, entry: Entry) -> str:
        """What was listed for the indicator, or else what its rows hold, or else ""."""
        listed, column = self._listed[setting], self._columns[setting]
        if own := [listed[alias] for alias in entry.aliases if alias in listed]:
            return own[0]
        if column is None:
            return ""
        values = entry.table.afresh().ids(column).names
        if len(values) > 1:
            raise InputError(
                f"`{setting}` takes one value for each indicator, but '{entry.name}' has "
                f"{listing(values)} in '{entry.table.header(column)}'. Write them alike."
            )
        return values[0] if values else ""

    def number(self, setting: str, entry: Entry) -> float | None:
        if not (text := self.text(setting, entry)):
            return None
        column = self._columns[setting]
        if column and self._listed[setting].keys().isdisjoint(entry.aliases):
            return float(entry.table.afresh().drop_gaps(column).numbers(column)[0])
        # Read as a cell is, so that 95% and 100,000 mean what they do in the data.
        value = float(read_table(Grid.from_rows([["x"], [text]]), header_rows=1).peek("x")[0])
        if math.isnan(value):
            raise InputError(f"`{setting}` gives '{entry.name}' '{text}', which is not a number.")
        return value

    def direction(self, entry: Entry) -> Better | None:
        text = self.text("directions", entry).casefold()
        if not text:
            return self._settings.better
        if found := _DIRECTION.fullmatch(text):
            return "higher" if found[1] == "high" else "lower"
        if _NO_DIRECTION.fullmatch(text):
            return None
        raise InputError(
            f"`directions` gives '{entry.name}' the direction '{text}'. Write which is better: "
            "higher, lower or neither."
        )
