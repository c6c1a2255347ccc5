"""The buttons that make a setup sheet and run it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from provstat import InputError, progress
from provstat.declaration import Analysis
from provstat.errors import listing
from provstat.report.book import Book
from provstat.setup_sheet import Setup, add_setup_sheet, read_setup, run_setup
from provstat.setup_sheet.sources import locate
from provstat.tables import read_table
from provstat_addin.excel import Excel
from provstat_addin.ribbon.copying import add_sheets, refuse_obstacles
from provstat_addin.ribbon.results import Sheets, publish
from provstat_addin.ribbon.workbook import OpenWorkbook

_SECONDS_BETWEEN_NEWS = 0.5


def set_up(workbook: OpenWorkbook, analysis: type[Analysis]) -> None:
    """On a setup sheet, the new one is for the same data."""
    refuse_obstacles(workbook)
    active = workbook.active_sheet()
    on_setup = active in workbook.records()
    data = read_setup(workbook.sheet(active)).data.text if on_setup else workbook.selection()
    try:
        table = read_table(locate(workbook, data).grid)
    except InputError as error:
        raise InputError(f"{error}\n\nClick a cell of your table, or select it, first.") from error
    book = Book()
    add_setup_sheet(book, analysis, table, data)
    (name,) = add_sheets(workbook, book.content(), active)
    workbook.show(name)


def run_current(workbook: OpenWorkbook) -> None:
    refuse_obstacles(workbook)
    sheets = run_one(workbook, current_setup(workbook))
    workbook.show(next(iter(sheets.values())))


def run_all(workbook: OpenWorkbook) -> None:
    """A setup that fails keeps its old results, and does not stop the others."""
    refuse_obstacles(workbook)
    names, failures, active = list(_records(workbook)), [], workbook.active_sheet()
    for name in names:
        try:
            run_one(workbook, read_setup(workbook.sheet(name)))
        except InputError as error:
            failures.append(f"'{name}' did not run, so its results are as they were. {error}")
    workbook.show(active)
    workbook.remarks[:0] = [f"{len(names) - len(failures)} of {len(names)} setups ran.", *failures]


def run_one(workbook: OpenWorkbook, setup: Setup) -> Sheets:
    with _progress_shown(workbook.excel, setup.sheet):
        result = run_setup(workbook, setup)
    workbook.excel.ask("Status", "", f"provstat, {setup.sheet}: writing the results")
    return publish(workbook, setup, result)


def current_setup(workbook: OpenWorkbook) -> Setup:
    """The setup sheet in view, or the one whose results are in view, or else the only one."""
    setups, active = _records(workbook), workbook.active_sheet()
    owners = [name for name, sheets in setups.items() if active in sheets]
    names = [active] if active in setups else owners or list(setups)
    if len(names) > 1:
        raise InputError(f"Go to the setup sheet that you mean: {listing(names, last='or')}.")
    return read_setup(workbook.sheet(names[0]))


def _records(workbook: OpenWorkbook) -> dict[str, list[str]]:
    """The result sheets of each setup sheet."""
    if not (found := workbook.records()):
        raise InputError(
            "This workbook has no setup sheet yet. Click a cell of your table, then the button of "
            "an analysis."
        )
    return {setup: [name for name, _ in each.sheets.values()] for setup, each in found.items()}


@contextmanager
def _progress_shown(excel: Excel, setup: str) -> Iterator[None]:
    last_stage, last_time = "", 0.0

    def listener(stage: str, done: int, steps: int | None) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() - last_time > _SECONDS_BETWEEN_NEWS:
            share = f"{done:,} of {steps:,}" if steps else f"step {done:,}"
            excel.ask("Status", "", f"provstat, {setup}: {stage}, {share}"[:255])
            last_stage, last_time = stage, time.monotonic()

    excel.ask("Status", "", f"provstat, {setup}: reading the data")
    with progress.listening(listener):
        yield
