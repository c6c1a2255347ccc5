"""Self-test: does this Excel give known answers, and those of the engine called directly?"""

import math
import platform
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

import pandas as pd

from provstat import ANALYSES, Result
from provstat.arguments import as_text, from_keywords, to_entries
from provstat.declaration import Analysis, Example
from provstat.examples import SYNTHETIC, add_example
from provstat.pipeline import analyse
from provstat.report.book import Book
from provstat.report.table_sheet import HEADER_ROW, add_table_sheets
from provstat.results.exhibits import Exhibit
from provstat.setup_sheet import Setup, read_setup
from provstat.setup_sheet.writing import setup_name
from provstat.tables.grid import Row, column_letter, on_sheet
from provstat_addin import places
from provstat_addin.formulas import values
from provstat_addin.ranges import grid_of
from provstat_addin.ribbon.copying import add_sheets, new_workbook
from provstat_addin.ribbon.known_answers import KNOWN_ANSWERS, KnownAnswer
from provstat_addin.ribbon.live_formula import insert_formula
from provstat_addin.ribbon.running import run_one
from provstat_addin.ribbon.workbook import OpenWorkbook

_SPARE_CELL = "Z1"  # of a setup sheet


class _MismatchError(Exception):
    pass


def self_test(caller: OpenWorkbook) -> None:
    book = Book()
    for analysis in ANALYSES.values():
        add_example(book, analysis, analysis.example(), f"{analysis.name().capitalize()} data")
    setups = {
        add_example(book, ANALYSES[known.analysis], known.example, known.source).name: known
        for known in KNOWN_ANSWERS
    }
    workbook = new_workbook(caller, book.content())
    first = next(iter(ANALYSES.values()))
    checks: dict[str, Callable[[], None]] = {
        f"Formula {name.upper()}": partial(_check_formula, workbook, analysis)
        for name, analysis in ANALYSES.items()
        if not places.on_mac()
    }
    for setup, known in setups.items():
        checks[known.source] = partial(_check_known_answer, workbook, setup, known)
    checks["A report and its charts"] = partial(_check_report, workbook, first)
    checks["A second run"] = partial(_check_second_run, workbook, first)
    outcomes = []
    for name, check in checks.items():
        workbook.app.status_bar = f"provstat self-test: {name}"
        outcomes.append((name, *_outcome(check)))
    (sheet,) = add_sheets(workbook, _sheet(workbook, outcomes), None)
    workbook.show(sheet)


def _outcome(check: Callable[[], None]) -> tuple[str, str]:
    try:
        check()
    except Exception as error:  # whatever goes wrong in a real Excel is what the sheet is for
        return "FAIL", str(error) if isinstance(error, _MismatchError) else repr(error)
    return "pass", ""


def _direct(analysis: type[Analysis], example: Example) -> Result:
    return analyse(from_keywords(analysis, example.settings), example.data)


def _setup(workbook: OpenWorkbook, analysis: type[Analysis]) -> Setup:
    return read_setup(workbook.sheet(setup_name(analysis)))


def _check_formula(workbook: OpenWorkbook, analysis: type[Analysis]) -> None:
    known, shows = _direct(analysis, analysis.example()), analysis.about.shows
    wanted = (
        [[values.figure(known.summary[shows])]]
        if shows in known.summary
        else values.table(known.exhibits[shows].flat())
    )
    inserted = insert_formula(workbook, _setup(workbook, analysis), (len(wanted), len(wanted[0])))
    _compare(inserted.area.within(workbook.sheet(inserted.sheet)).rows(), wanted)


def _check_known_answer(workbook: OpenWorkbook, setup: str, known: KnownAnswer) -> None:
    """In a report, and from a formula where there are formulas."""
    name, rows = known.analysis, len(known.example.data) + 1
    label = _direct(ANALYSES[name], known.example).figures[known.figure].label
    summary = run_one(workbook, read_setup(workbook.sheet(setup))).sheets["Summary"]
    found = [next(row[1] for row in workbook.sheet(summary).rows(1) if row[0] == label)]
    if not places.on_mac():
        data = on_sheet(known.source, f"A1:{column_letter(known.example.data.shape[1])}{rows}")
        entries = to_entries(from_keywords(ANALYSES[name], known.example.settings))
        options = ";".join(f'"{key}","{as_text(value)}"' for key, value in entries)
        no_roles = "," * len(ANALYSES[name].about.formula)
        formula = f'={name.upper()}({data},{no_roles}"{known.figure}",{{{options}}})'
        if problem := workbook.vba("EnterFormula", workbook.name, setup, _SPARE_CELL, formula):
            raise _MismatchError(f"Excel did not accept {formula}: {problem}")
        found += grid_of(workbook.book.sheets[setup].range(_SPARE_CELL)).rows()[0]
    rounded = [round(each, 2) if isinstance(each, float) else each for each in found]
    _compare([rounded], [[known.value] * len(found)])


def _check_report(workbook: OpenWorkbook, analysis: type[Analysis]) -> None:
    known = _direct(analysis, analysis.example())
    sheets = run_one(workbook, _setup(workbook, analysis)).sheets
    _, *wanted = values.table(known.exhibits["providers"].flat())
    _compare(workbook.sheet(sheets["Providers"]).rows(HEADER_ROW + 1), wanted)
    charts = sum(workbook.vba("Drawings", workbook.name, name) for name in sheets.values())
    if charts != len(known.charts):
        raise _MismatchError(f"{charts} of {len(known.charts)} charts arrived.")
    links = (workbook.vba("LinksOf", workbook.name) or "").splitlines()
    if any(link.endswith(".xlsx") for link in links):
        raise _MismatchError("A copied sheet links to the file that it was copied from.")


def _check_second_run(workbook: OpenWorkbook, analysis: type[Analysis]) -> None:
    """It replaces the sheets, and a formula that points at them still works."""
    summary = run_one(workbook, _setup(workbook, analysis)).sheets["Summary"]
    pointer = workbook.book.sheets[setup_name(analysis)].range(_SPARE_CELL)
    pointer.formula = formula = f"={on_sheet(summary, 'A1')}"
    before = workbook.sheet_names()
    run_one(workbook, _setup(workbook, analysis))
    _compare([workbook.sheet_names(), [pointer.formula]], [before, [formula]])


def _compare(found: Sequence[Row], wanted: Sequence[Row]) -> None:
    for number, (row, known) in enumerate(zip(found, wanted, strict=False), 1):
        if len(row) != len(known) or not all(map(_same, row, known)):
            raise _MismatchError(f"Row {number} is {list(row)}, and should be {list(known)}.")
    if len(found) != len(wanted):
        raise _MismatchError(f"There are {len(found)} rows, and there should be {len(wanted)}.")


def _same(found: object, wanted: object) -> bool:
    if isinstance(found, float) and isinstance(wanted, float):
        return math.isclose(found, wanted, rel_tol=1e-6, abs_tol=1e-9)
    if type(wanted) is int:  # an error's code
        return str(found).startswith("#")
    return ("" if found is None else found) == wanted


def _sheet(workbook: OpenWorkbook, outcomes: list[tuple[str, str, str]]) -> bytes:
    failed = sum(outcome == "FAIL" for _, outcome, _ in outcomes)
    title = f"{failed} of {len(outcomes)} checks FAILED" if failed else "Every check passed"
    versions = [f"{name} {version(name)}" for name in ("provstat", "xlwings")]
    versions += [f"Python {platform.python_version()}", f"Excel {workbook.app.version}"]
    caption = (
        f"{', '.join(versions)}, on {platform.platform()}. Save this workbook to send it back. "
        f"{SYNTHETIC}{' Formulas need Excel for Windows, and were not tried.' * places.on_mac()}"
    )
    frame = pd.DataFrame(outcomes, columns=["Check", "Outcome", "What went wrong"])
    book = Book()
    add_table_sheets(book, "Self-test", Exhibit(title, frame, caption=caption), None)
    return book.content()
