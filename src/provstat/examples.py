"""An example workbook: a walk-through, synthetic data, a setup sheet and its results."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from provstat.arguments import from_keywords
from provstat.declaration import Analysis, Example
from provstat.pipeline import analyse
from provstat.report.book import Book, Sheet
from provstat.report.values import plain
from provstat.report.workbook import Page, add_report
from provstat.result import Result
from provstat.results.notes import Note
from provstat.setup_sheet import add_setup_sheet
from provstat.setup_sheet.record import Record, column_styles, drawing_count, fingerprint
from provstat.setup_sheet.running import results_prefix
from provstat.setup_sheet.starting import add_data_sheet
from provstat.setup_sheet.writing import setup_name
from provstat.tables import Grid, read_table, sheet_grids
from provstat.tables.grid import on_sheet

SYNTHETIC = "These data are synthetic: no provider or patient in them is real."

_DATA_SHEET = "Synthetic data"


def labelled_synthetic(result: Result) -> Result:
    return replace(
        result,
        title=f"{result.title} (synthetic data)",
        remarks=[Note(SYNTHETIC, weight="caution"), *result.remarks],
    )


def example_csv(analysis: type[Analysis]) -> bytes:
    table = analysis.example().data.to_csv(index=False, lineterminator="\n")
    return f"{SYNTHETIC}\n{table}".encode()


def example_workbook(analysis: type[Analysis]) -> bytes:
    """Run replaces its results, as it would any that it had made itself."""
    example = analysis.example()
    settings = from_keywords(analysis, example.settings)
    result = labelled_synthetic(analyse(settings, _grid(example.data, _DATA_SHEET)))
    book = Book()
    _add_walkthrough(book, analysis, example)
    add_example(book, analysis, example, _DATA_SHEET, _record(setup_name(analysis), result))
    add_report(book, result, results_prefix(setup_name(analysis)))
    return book.content()


def add_example(
    book: Book, analysis: type[Analysis], example: Example, data_sheet: str, record: str = ""
) -> Sheet:
    """Add the example's data and its setup sheet, which is returned."""
    grid = _grid(example.data, data_sheet)
    name = add_data_sheet(book, data_sheet, map(grid.read_column, range(grid.width))).name
    settings = from_keywords(analysis, example.settings)
    return add_setup_sheet(book, analysis, read_table(grid), on_sheet(name, "A1"), settings, record)


def _grid(frame: pd.DataFrame, sheet: str) -> Grid:
    rows = zip(*(plain(column) for _, column in frame.items()), strict=True)
    return Grid.from_rows([list(frame.columns), *rows], sheet=sheet)


def _add_walkthrough(book: Book, analysis: type[Analysis], example: Example) -> None:
    setup = setup_name(analysis)
    page = Page(book, "Start here", 30)
    page.paragraph(f"Example: {analysis.about.title}", "title")
    page.paragraph(analysis.question(), "verdict")
    page.paragraph(SYNTHETIC, "quiet")
    page.heading("What it does")
    page.paragraph(analysis.explanation())
    page.heading("This example")
    for sentence in example.walkthrough:
        page.paragraph(sentence)
    page.heading("Try it")
    page.paragraph(
        f"The sheet '{setup}' says how to read '{_DATA_SHEET}'. The results start at "
        f"'{results_prefix(setup)}Summary', and need no add-in to be read."
    )
    page.paragraph(
        "Change the data or the setup, then press Run on the provstat tab. With no add-in, save "
        f"the workbook and give the command: provstat run {analysis.name()}.xlsx"
    )
    page.heading("Source of the method")
    page.paragraph(analysis.about.citation)
    page.finish()


def _record(setup: str, result: Result) -> str:
    """Fingerprints are of cells as they are read back, so a draft is written and read."""
    draft = Book()
    parts = add_report(draft, result)
    named = add_report(draft, result, results_prefix(setup))
    styles = {part.name: found for part in parts if (found := column_styles(part))}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "draft.xlsx"
        path.write_bytes(draft.content())
        cells = sheet_grids(path)
        sheets = {
            part.name: (sheet.name, fingerprint(cells[sheet.name], drawing_count(sheet)))
            for part, sheet in zip(parts, named, strict=True)
        }
    return Record(setup, sheets, styles).text()
