"""Self-test: does this Excel give known answers, and those of the engine called directly?"""

import math
import platform
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from io import BytesIO

import pandas as pd
from python_calamine import CalamineWorkbook

from provstat import ANALYSES, Result
from provstat.arguments import as_text, from_keywords, to_entries
from provstat.declaration import Analysis, Example
from provstat.examples import SYNTHETIC, add_example
from provstat.pipeline import analyse
from provstat.report.blocks import Table
from provstat.report.book import Book
from provstat.report.table_sheet import add_table_sheets
from provstat.report.workbook import add_report
from provstat.results.exhibits import Exhibit
from provstat.setup_sheet import Setup, read_setup, run_setup
from provstat.setup_sheet.blocks import Area
from provstat.setup_sheet.record import drawing_count
from provstat.setup_sheet.writing import setup_name
from provstat.tables.grid import Row, column_letter, on_sheet
from provstat_addin import places
from provstat_addin.formulas import values
from provstat_addin.formulas.wrappers import formula_name
from provstat_addin.ribbon.copying import add_sheets, new_workbook
from provstat_addin.ribbon.live_formula import enter_formula, insert_formula
from provstat_addin.ribbon.references import figure_cells
from provstat_addin.ribbon.results import Sheets
from provstat_addin.ribbon.running import run_one
from provstat_addin.ribbon.workbook import OpenWorkbook

_SPARE_CELL = Area(1, 26, 1, 26)  # of a setup sheet
_FOOTNOTE = "Footnote mark"


class _MismatchError(Exception):
    pass


def self_test(caller: OpenWorkbook) -> None:
    book = Book()
    for analysis in ANALYSES.values():
        add_example(book, analysis, analysis.example(), f"{analysis.name().capitalize()} data")
    answers = {analysis: analysis.known_answer() for analysis in ANALYSES.values()}
    setups = {x: add_example(book, x, known.example, known.source) for x, known in answers.items()}
    _add_footnote_mark(book)
    workbook = new_workbook(caller, book.content())
    first = next(iter(ANALYSES.values()))
    checks: dict[str, Callable[[], object]] = {  # the slowest first, while there are few sheets
        "A report and its charts": partial(_check_report, workbook, first),
        "A second run": partial(_check_second_run, workbook, first),
        "A raised footnote mark": partial(_check_footnote_mark, workbook),
    }
    checks |= {
        f"Formula {formula_name(analysis)}": partial(_check_formula, workbook, analysis)
        for analysis in ANALYSES.values()
        if not places.on_mac()
    }
    for analysis, known in answers.items():
        checks[known.source] = partial(
            _check_known_answer, workbook, setups[analysis].name, analysis
        )
    outcomes = []
    for name, check in checks.items():
        workbook.excel.ask("Status", "", f"provstat self-test: {name}")
        outcomes.append((name, *_outcome(check)))
    (sheet,) = add_sheets(workbook, _sheet(workbook, outcomes))
    workbook.show(sheet)


def _outcome(check: Callable[[], object]) -> tuple[str, str]:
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


def _check_known_answer(workbook: OpenWorkbook, setup: str, analysis: type[Analysis]) -> None:
    """In a report, and from a formula where there are formulas."""
    known = analysis.known_answer()
    rows = len(known.example.data) + 1
    label = _direct(analysis, known.example).figures[known.figure].label
    summary = run_one(workbook, read_setup(workbook.sheet(setup)))["Summary"]
    page = workbook.sheet(summary)
    found = [*figure_cells(page)[label, "value"].within(page).rows()[0]]
    if not places.on_mac():
        data = on_sheet(known.source, f"A1:{column_letter(known.example.data.shape[1])}{rows}")
        entries = to_entries(from_keywords(analysis, known.example.settings))
        options = ";".join(f'"{key}","{as_text(value)}"' for key, value in entries)
        no_roles = "," * len(analysis.about.formula)
        formula = f'={formula_name(analysis)}({data},{no_roles}"{known.figure}",{{{options}}})'
        found.append(_calculated(workbook, setup, formula))
    rounded = [round(each, 2) if isinstance(each, float) else each for each in found]
    _compare([rounded], [[known.value] * len(found)])


def _calculated(workbook: OpenWorkbook, sheet: str, formula: str) -> object:
    enter_formula(workbook, sheet, _SPARE_CELL.address, formula)
    return _SPARE_CELL.within(workbook.sheet(sheet)).rows()[0][0]


def _add_footnote_mark(book: Book) -> None:
    sheet = book.add_sheet(_FOOTNOTE)
    sheet.write_column(0, 0, ["Falls", 12, 7])
    sheet.write_rich_string(3, 0, "43", book.format(font_script=1), "2")


def _check_footnote_mark(workbook: OpenWorkbook) -> None:
    _compare(workbook.sheet(_FOOTNOTE).rows(), [["Falls"], [12.0], [7.0], ["43²"]])


def _check_report(workbook: OpenWorkbook, analysis: type[Analysis]) -> Sheets:
    """Each sheet must hold what the report's file does."""
    draft = Book()
    drafted = add_report(draft, run_setup(workbook, _setup(workbook, analysis)))
    saved = CalamineWorkbook.from_filelike(BytesIO(draft.content()))
    sheets = run_one(workbook, _setup(workbook, analysis))
    for sheet in drafted:
        found, wanted = workbook.contents(sheets[sheet.name]), drawing_count(sheet)
        if found.drawings != wanted:
            raise _MismatchError(f"{sheet.name} has {found.drawings} of its {wanted} charts.")
        if sheet.autofilter_ref:
            rows = saved.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            cells = [[float(x) if type(x) is int else x for x in row] for row in rows]
            _compare([row[: len(cells[0])] for row in found.cells.rows()], cells)
    if any(link.endswith(".xlsx") for link in workbook.read("Links")):
        raise _MismatchError("A copied sheet links to the file that it was copied from.")
    return sheets


def _check_second_run(workbook: OpenWorkbook, analysis: type[Analysis]) -> None:
    """It refreshes the sheets, so that a formula that points at them still works."""
    setup, sheets = setup_name(analysis), run_one(workbook, _setup(workbook, analysis))
    formula = "=" + "&".join(on_sheet(name, "A1") for name in sheets.values())
    before: list[Row] = [workbook.tabs(), [_calculated(workbook, setup, formula)]]
    _check_report(workbook, analysis)
    _compare([workbook.tabs(), *_SPARE_CELL.within(workbook.sheet(setup)).rows()], before)
    if any(kind == "chart" for kind, *_ in workbook.read("References", "#REF!/provstat_")):
        raise _MismatchError("A refreshed chart has lost its data.")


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
    versions += [f"Python {platform.python_version()}", f"Excel {workbook.read('Version')}"]
    caption = (
        f"{', '.join(versions)}, on {platform.platform()}. Save this workbook to send it back. "
        f"{SYNTHETIC}{' Formulas need Excel for Windows, and were not tried.' * places.on_mac()}"
    )
    frame = pd.DataFrame(outcomes, columns=["Check", "Outcome", "What went wrong"])
    book = Book()
    add_table_sheets(book, "Self-test", Table.of(Exhibit(title, frame, caption=caption)))
    return book.content()
