"""Some rows of one column, read as ids, numbers or events. Faults are judged on these rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from provstat.errors import CodeError, InputError, counted, listing
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.results.notes import Note
from provstat.tables.column import Column
from provstat.tables.grid import on_sheet
from provstat.tables.ledger import Ledger, gap_marks
from provstat.tables.values import marks
from provstat.tables.values.cells import cell_text, matching
from provstat.tables.values.codes import SUSPECTS, codes_apart
from provstat.tables.values.labels import Labels, keys_of, renumbered
from provstat.tables.values.numerals import Kind, Numerals, read_text

_CELLS_NAMED = 3


@dataclass(frozen=True, eq=False)
class View:
    column: Column
    rows: Ints | slice
    ledger: Ledger
    file_uses_na: Callable[[], bool]

    def ids(self) -> Labels:
        names = self.column.name_numerals
        gaps = self._gaps_among_labels()
        if (names.kinds == Kind.ERROR).any():
            self._refuse_errors((names.kinds == Kind.ERROR)[self._codes] & ~gaps)
        if (
            not self.column.identifies
            and np.isin(names.values, SUSPECTS).any()
            and self.holds_numbers()
        ):
            self.refuse_codes()
        if self.column.identifies and self.column.mangled_names.any():
            self.refuse(
                self.column.mangled_names[self._codes] & ~gaps,
                "has ids that a spreadsheet has rounded, so that several may now look alike",
                "Go back to the original file, or import the column as text.",
            )
        self._note_gaps(gaps)
        if isinstance(self.rows, slice) and not gaps.any():
            return Labels(self._codes.copy(), list(self.column.labels.names))
        return renumbered(np.where(gaps, -1, self._codes), self.column.labels.names)

    def numbers(self, *, counts: bool = False) -> Floats:
        kinds = self._numerals.kinds
        if kinds.any():
            if not self.holds_numbers() and _share_of_answers(self._labels()) > 0.5:
                return self.binary(None)
            self._refuse_errors(kinds == Kind.ERROR)
            self._refuse_text(kinds == Kind.TEXT)
            self.refuse(
                kinds == Kind.AMBIGUOUS,
                "has numbers whose mark could be for decimals or for thousands",
                "Hold them as numbers in a workbook, or write them without thousands separators.",
            )
            self._refuse_bare_among_percentages()
            self._note_gaps(kinds == Kind.GAP)
        if self.column.place.hides_superscripts:
            self.refuse(
                self.column.digits_as_text[self.rows],
                "has numbers held as text, whose last digit may be a raised footnote mark",
                "Save the workbook as .xlsx, in which such marks can be seen.",
            )
        self.refuse_codes(counts=counts)
        self._refuse_mixed_currencies()
        self._note_flagged()
        return self._numerals.values.copy()

    def counts(self) -> Floats:
        values = self.numbers(counts=True)
        if (values < 0).any():
            remedy = f"If it is a code for a gap, {self._declare(values < 0)}."
            self.refuse(values < 0, "has a negative count", f"Correct it. {remedy}")
        return values

    def binary(self, event: Any) -> Floats:
        labels = self.ids()
        answers = _answers(labels.names)
        wanted = None if event is None else keys_of([event])[0].as_py()
        if wanted is None or (wanted in marks.YES | marks.NO and _share_of_answers(labels) > 0.5):
            self.refuse(
                np.append(np.isnan(answers), False)[labels.codes],
                "has values other than 0 and 1, TRUE and FALSE, or yes and no",
                "Correct them, or give the event's code in `event` and any gap's in `missing`.",
            )
            answers = 1 - answers if wanted in marks.NO else answers
        else:
            answers = self._is_event(labels, event)
        return np.append(answers, np.nan)[labels.codes]

    def gaps(self) -> Bools:
        # Both branches give the same gaps. Use whichever of numbers and labels is needed anyway.
        if not (self.column.identifies or self.column.is_labelled) and self.holds_numbers():
            return np.asarray(self._numerals.kinds == Kind.GAP)
        return self._gaps_among_labels()

    def noted_gaps(self) -> Bools:
        gaps = self.gaps()
        self._note_gaps(gaps)
        return gaps

    def marks(self) -> Labels:
        gaps = self.gaps()
        found = gap_marks(self.column, self._positions(gaps))
        codes = np.full(len(gaps), -1)
        codes[gaps] = found.codes
        return Labels(codes, found.names)

    def matches(self, values: Sequence[Any]) -> Bools:
        wanted = list(values) or [""]
        named = self.column.named(wanted)
        if any(character.isdigit() for value in wanted for character in cell_text(value)):
            # 0.5 finds 0.50 and 50%. But question 1.1 is not 1.10, and 010001 is not 10001.
            texts = keys_of(wanted)
            numbers = read_text(texts, ".").values
            numbers = numbers[(numbers % 1 > 0) & ~matching(texts, "0$")]
            if len(numbers):
                named |= self.column.named_by_number(numbers)
        return named[self._codes]

    def holds_numbers(self) -> bool:
        if self.column.only_numbers or (self._numerals.kinds == Kind.GAP).all():
            return self.column.numeric
        return self._numerals.numeric()

    def holds_words(self) -> bool:
        return bool((self._numerals.kinds == Kind.TEXT).any())

    def holds_percentages(self) -> bool:
        return not self.column.only_numbers and bool((self._numerals.kinds == Kind.PERCENT).any())

    def holds_binary(self) -> bool:
        values = self._numerals.values
        if self.holds_numbers():
            return bool(((values == 0) | (values == 1) | np.isnan(values)).all())
        return _share_of_answers(self._labels()) == 1

    def refuse(
        self, mask: Bools, problem: str, remedy: str, error: type[InputError] = InputError
    ) -> None:
        if not mask.any():
            return
        rows = self._positions(mask)
        place, letter = self.column.place, self.column.heading.letter
        first = rows[:_CELLS_NAMED]
        cells = [f"{letter}{number}" for number in place.row_numbers[first]]
        spots = [
            f"cell {on_sheet(place.sheet, cell)}" if place.addressed else f"row {number}"
            for cell, number in zip(cells, place.row_numbers[first], strict=True)
        ]
        shown = [
            f"'{text[:60]}'" if text else "a blank" for text in self.column.text_at(first).text
        ]
        found = [f"{value} in {spot}" for value, spot in zip(shown, spots, strict=True)]
        if len(rows) > len(first):
            found.append(f"{len(rows) - len(first):,} more")
        raise error(
            f"Column '{self.column.header}' {problem.rstrip('.')}: "
            f"{listing(found, quote=False)}. {remedy}",
            cell=cells[0] if place.addressed and not self.column.heading.origin else None,
        )

    @cached_property
    def _numerals(self) -> Numerals:
        whole = self.column.numerals
        return Numerals(whole.values[self.rows], whole.kinds[self.rows])

    @cached_property
    def _codes(self) -> Ints:
        return self.column.labels.codes[self.rows]

    def _labels(self) -> Labels:
        return renumbered(np.where(self.gaps(), -1, self._codes), self.column.labels.names)

    def _positions(self, mask: Bools) -> Ints:
        return np.flatnonzero(mask) if isinstance(self.rows, slice) else self.rows[mask]

    def _note_gaps(self, gaps: Bools) -> None:
        if gaps.any():
            self.ledger.saw_gaps(self.column, self._positions(gaps))

    def _note_flagged(self) -> None:
        flagged = self.column.numerals.flagged
        if flagged is not None and flagged[self.rows].any():
            self.ledger.note(
                Note(
                    f"'{self.column.header}' has {counted(flagged.sum(), 'number')} with a "
                    "footnote mark, such as * or [note 1]. The marks were ignored."
                )
            )

    def _gaps_among_labels(self) -> Bools:
        column = self.column
        gaps: Bools = column.gap_names[self._codes]
        doubtful = (column.name_numerals.kinds == Kind.GAP) & ~column.gap_names
        if not (gaps.any() or doubtful.any()):
            return gaps
        if not column.identifies and self.holds_numbers():
            return np.asarray(self._numerals.kinds == Kind.GAP)
        if column.all_real:
            return np.asarray(column.named([""])[self._codes])
        na: Bools = (doubtful & column.named(["NA"]))[self._codes]
        if not na.any():
            return gaps
        is_gap = self.file_uses_na()
        self.ledger.note(
            Note(
                f"'NA' in '{column.header}' was read as a gap, as it is among the table's numbers."
                if is_gap
                else f"'NA' in '{column.header}' was read as a value. If it is a gap, "
                f"{self._declare(na)}."
            )
        )
        return gaps | na if is_gap else gaps

    def _declare(self, mask: Bools) -> str:
        code = self.column.text_at(self._positions(mask)[:1]).names[0]
        return f'set `missing` to "{self.column.header}={code[:60]}"'

    def _refuse_errors(self, errors: Bools) -> None:
        if errors.any():
            self.refuse(
                errors & self.matches([marks.UNSAVED_FORMULA]),
                "has a formula with no saved value",
                "Open the workbook in a spreadsheet program and save it again.",
            )
            self.refuse(
                errors & self.matches([marks.CONFLICT]),
                "has different values on the rows of a repeated id",
                "Keep one row for each id in the joined table, or leave the id out with `exclude`.",
            )
            remedy = f"Correct the formula. If it stands for a gap, {self._declare(errors)}."
            self.refuse(errors, "has an error value", remedy)

    def _refuse_text(self, text: Bools) -> None:
        if text.any():
            remedy = f"Correct it. If it marks a gap, {self._declare(text)}."
            if not self._numerals.numeric():
                remedy = f"Check that this is the right column. {remedy}"
            elif self.column.place.addressed and self._positions(text)[0] == 0:
                remedy += " If that row is part of the header, set `header_rows`."
            self.refuse(text, "has text where a number is needed", remedy)

    def _refuse_bare_among_percentages(self) -> None:
        values, kinds = np.abs(self._numerals.values), self._numerals.kinds
        bare = (kinds == Kind.NUMBER) & (values != 0)
        if bare.any() and self.holds_percentages():
            # Beside 76%, 0.81 can only be 81%. Beside 0.7%, it could be either.
            typical = np.median(values[kinds == Kind.PERCENT])
            self.refuse(
                bare & (values > min(1, 10 * typical)),
                "has plain numbers among percentages",
                "Write all of them with a % sign, or none.",
            )

    def _refuse_mixed_currencies(self) -> None:
        if self.column.currencies is not None:
            codes = self.column.currencies[self.rows]
            usual = np.bincount(codes[codes >= 0], minlength=1).argmax()
            self.refuse(
                (codes >= 0) & (codes != usual),
                "has amounts in more than one currency",
                "Convert them to one, and write its sign in one way.",
            )

    def refuse_codes(self, *, counts: bool = False) -> None:
        if self.column.all_real:
            return
        values = self._numerals.values
        codes = self.column.codes_apart(counts=counts)
        if not codes and not isinstance(self.rows, slice):
            # In a subset, a value can lie apart by chance, so it must occur three times.
            here = codes_apart(values, counts=counts)
            codes = here if np.isin(values, here).sum() >= 3 else []
        if codes and (found := np.isin(values, codes)).any():
            header = self.column.header
            entries = [f'"{header}={cell_text(code)}"' for code in np.unique(values[found])]
            self.refuse(
                found,
                "has a code that stands apart from its other values",
                f"If it means a gap, set `missing` to {listing(entries, quote=False)}. "
                f'If it is a real value, set `missing` to "{header}=" (in Python, an empty list).',
                CodeError,
            )

    def _is_event(self, labels: Labels, event: Any) -> Floats:
        header, code = self.column.header, cell_text(event)
        if len(labels.names) > 1 and not self.column.named([event]).any():
            raise InputError(
                f"Column '{header}' never holds the event's code, '{code}'. "
                f"Set `event` to one of {listing(sorted(labels.names))}."
            )
        found = np.array(keys_of(labels.names).to_pylist()) == keys_of([event])[0].as_py()
        others = sorted(np.array(labels.names, dtype=object)[~found])
        if len(others) > 1:
            if self.holds_numbers():
                self._refuse_text(self._numerals.kinds == Kind.TEXT)
            note = f"In '{header}', '{code}' is the event, and {listing(others)} count as no event."
            self.ledger.note(Note(note))
        return np.asarray(found, dtype=float)


def _answers(names: Sequence[str]) -> Floats:
    meanings = dict.fromkeys(marks.YES, 1.0) | dict.fromkeys(marks.NO, 0.0)
    return np.array([meanings.get(name.lower().rstrip("."), np.nan) for name in names])


def _share_of_answers(labels: Labels) -> float:
    """The share of the rows with a value that say yes or no."""
    words = {name.lower() for name in labels.names}
    if not words or "m" in words or not words.isdisjoint("23456789"):
        return 0  # F beside M is a sex, and 1 beside 2 is a code
    return float(np.average(~np.isnan(_answers(labels.names)), weights=labels.sizes()))
