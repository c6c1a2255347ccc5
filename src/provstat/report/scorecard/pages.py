"""What a report with a grid has in place of the usual pages, and one provider's pack."""

from typing import cast

import numpy as np

from provstat.errors import counted
from provstat.report.blocks import Document, Style, Text
from provstat.report.scorecard.grid import VerdictGrid, verdict_grid
from provstat.report.scorecard.parts import GridPage, ProviderPage
from provstat.results.findings import Run
from provstat.results.standouts import names_of

_MEASURES_NAMED = 2


def has_grid(run: Run) -> bool:
    return "grid" in run.more_tables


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


def grid_standouts(run: Run, most_lines: int, most_highlights: int) -> list[Text]:
    grid = verdict_grid(run)
    rows = [grid.ids.index(each) for each in run.highlight if each in grid.ids][:most_highlights]
    marked = [Text(grid.summary(row), "marked", f"{grid.names[row]}:") for row in rows]
    return [*_standouts(grid, most_lines), *marked]


def _standouts(grid: VerdictGrid, most: int) -> list[Text]:
    """The outliers by provider or, where there are none, all who differ from the benchmark."""
    flagged = grid.outlier if grid.outlier.any() else np.ones_like(grid.outlier)
    found = [
        (row, word, np.flatnonzero(own).tolist())
        for word in ("worse", "better", "higher", "lower")
        for row, own in enumerate(flagged & (grid.verdict == word))
        if own.any()
    ]
    found.sort(key=lambda each: (each[1] not in ("worse", "better"), -len(each[2])))
    if not found:
        return []
    heading = "The outliers" if grid.outlier.any() else "Who differs from the benchmark most often"
    lines = [Text(heading, "heading"), *(_line(grid, *each) for each in found[:most])]
    if rest := sum(len(columns) for _, _, columns in found[most:]):
        lines.append(Text(f"{counted(rest, 'more result')}: see the grid.", "quiet"))
    return lines


def _line(grid: VerdictGrid, row: int, word: str, columns: list[int]) -> Text:
    def entry(column: int) -> str:
        measure = grid.measures[column]
        value, benchmark = (
            measure.quantity.text(x[row, column]) for x in (grid.estimate, grid.benchmark)
        )
        return measure.name + f" ({value} against {benchmark})" * bool(value and benchmark)

    text = f"{word} on {names_of(list(map(entry, columns)), _MEASURES_NAMED)}."
    return Text(text, cast("Style", word), f"{grid.names[row]}:")
