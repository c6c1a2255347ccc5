"""What a report with a grid has in place of the usual pages, and one provider's pack."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import numpy as np

from provstat.declaration import GRID
from provstat.errors import counted
from provstat.methods.arrays import Bools
from provstat.report.blocks import Document, Style, Text
from provstat.report.scorecard.grid import VerdictGrid, verdict_grid
from provstat.report.scorecard.parts import GridPage, ProviderPage
from provstat.report.theme import VERDICTS
from provstat.results.comparisons import UNKNOWN
from provstat.results.findings import Run
from provstat.results.standouts import names_of

_MEASURES_NAMED, _PROVIDERS_NAMED = 2, 5  # in one line
_FEWEST_LINES, _MOST_AFTER_OUTLIERS = 2, 4  # of those who differ most often

_Found = tuple[int, str, list[int]]  # a row, a verdict, and the columns where it has it


def has_grid(run: Run) -> bool:
    return GRID in run.more_tables


def grid_pages(run: Run) -> list[GridPage | ProviderPage]:
    grid = verdict_grid(run)
    shown = [each for each in run.highlight if each in grid.ids]
    return [
        GridPage("Grid", grid, shown),
        ProviderPage("Provider page", run.title, grid, shown, run.method),
    ]


def pack(run: Run, provider: str) -> Document:
    grid = verdict_grid(run)
    page = ProviderPage("Scorecard", run.title, grid, [provider], run.method)
    return Document(f"{run.title}: {grid.label(0)}", [page])


def grid_standouts(
    grid: VerdictGrid, highlight: Sequence[str], most_lines: int, most_highlights: int
) -> list[Text]:
    rows = [grid.ids.index(each) for each in highlight if each in grid.ids][:most_highlights]
    marked = [Text(grid.summary(row), "marked", f"{grid.names[row]}:") for row in rows]
    return [*_standouts(grid, most_lines), *marked]


def _standouts(grid: VerdictGrid, most: int) -> list[Text]:
    """The outliers and then, in the lines that are left, who differs most often."""
    differing = {word: grid.verdict == word for word in VERDICTS}
    lines = _outliers(grid, {word: own & grid.outlier for word, own in differing.items()}, most)
    spare = min(most - len(lines), _MOST_AFTER_OUTLIERS) if lines else most
    if spare >= _FEWEST_LINES and any((own & ~grid.outlier).any() for own in differing.values()):
        heading = "Who differs from the benchmark most often"
        lines += _lines(heading, partial(_count_line, grid), _gathered(differing), spare)
    return lines


def _outliers(grid: VerdictGrid, cells: dict[str, Bools], most: int) -> list[Text]:
    """Each provider has a line, unless they would not fit and share fewer measures."""
    found, by_measure = _gathered(cells), _gathered({word: own.T for word, own in cells.items()})
    if len(found) > most and len(by_measure) < len(found):
        return _lines("The outliers", partial(_measure_line, grid), by_measure, most)
    return _lines("The outliers", partial(_provider_line, grid), found, most)


def _lines(heading: str, line: Callable[..., Text], found: list[_Found], most: int) -> list[Text]:
    lines = [Text(heading, "heading"), *(line(*each) for each in found[:most])] if found else []
    if rest := sum(len(own) for _, _, own in found[most:]):
        lines.append(Text(f"{counted(rest, 'more result')}: see the grid.", "quiet"))
    return lines


def _gathered(cells: dict[str, Bools]) -> list[_Found]:
    """Each row that has a verdict, with the columns where it does. The fullest come first."""
    found = [
        (row, word, np.flatnonzero(marked[row]).tolist())
        for word, marked in cells.items()
        for row in np.flatnonzero(marked.any(axis=1)).tolist()
    ]
    return sorted(found, key=lambda x: (x[1] in ("higher", "lower"), -len(x[2]), x[1] != "worse"))


def _provider_line(grid: VerdictGrid, row: int, word: str, columns: list[int]) -> Text:
    entries = [grid.measures[each].name + _values(grid, row, each) for each in columns]
    text = f"{word} on {names_of(entries, _MEASURES_NAMED)}."
    return Text(text, cast("Style", word), f"{grid.names[row]}:")


def _count_line(grid: VerdictGrid, row: int, word: str, columns: list[int]) -> Text:
    """A count, where the measures are too many to name or outliers have taken the room."""
    if len(columns) <= (1 if grid.outlier.any() else _MEASURES_NAMED + 1):
        return _provider_line(grid, row, word, columns)
    judged = np.count_nonzero(grid.verdict[row] != UNKNOWN)
    text = f"{word} on {len(columns):,} of the {judged:,} indicators judged."
    return Text(text, cast("Style", word), f"{grid.names[row]}:")


def _measure_line(grid: VerdictGrid, column: int, word: str, rows: list[int]) -> Text:
    rows = sorted(rows, key=lambda row: -abs(np.nan_to_num(grid.place[row, column])))
    rest = [f"and {len(rows) - _PROVIDERS_NAMED:,} more"] * (len(rows) > _PROVIDERS_NAMED)
    names = "; ".join([grid.names[row] for row in rows[:_PROVIDERS_NAMED]] + rest).rstrip(".")
    lead = f"{word.capitalize()} on {grid.measures[column].name}:"
    return Text(f"{names}.", cast("Style", word), lead)


def _values(grid: VerdictGrid, row: int, column: int) -> str:
    text = grid.measures[column].quantity.text
    value, benchmark = text(grid.estimate[row, column]), text(grid.benchmark[row, column])
    return f" ({value} against {benchmark})" if value and benchmark else ""
