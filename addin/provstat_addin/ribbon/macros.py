"""What the ribbon's buttons do."""

from collections.abc import Callable, Iterator
from functools import partial

from provstat import ANALYSES, InputError
from provstat.declaration import Analysis
from provstat.examples import example_workbook
from provstat.setup_sheet.reading import SetupError
from provstat_addin.excel import Excel
from provstat_addin.ribbon import buttons, running, sharing
from provstat_addin.ribbon.copying import new_workbook
from provstat_addin.ribbon.guide import guide
from provstat_addin.ribbon.live_formula import insert_current
from provstat_addin.ribbon.self_test import self_test
from provstat_addin.ribbon.workbook import OpenWorkbook

_LONGEST_MESSAGE = 1000  # a message box cuts off the rest


def run(excel: Excel, workbook_name: str, action: str) -> None:
    """Carry out a button's action on the workbook that was active, and say how it went."""
    workbook, failure = OpenWorkbook(excel, workbook_name), []
    try:
        actions()[action](workbook)
    except InputError as error:
        if isinstance(error, SetupError):
            workbook.show(error.sheet, error.cell or "")
        failure = [str(error)]
    except Exception as fault:  # VBA would show a traceback, and blame the installation
        failure = [
            "provstat could not finish. If a cell is being edited, press Esc and try again. "
            "If it happens again, press Self-test, and report its sheet with this message.",
            repr(fault),
        ]
    for message in _messages([*failure, *workbook.remarks]):
        excel.ask("Tell", "", message)


def _messages(paragraphs: list[str]) -> Iterator[str]:
    """As few as will hold the paragraphs."""
    message = ""
    for paragraph in paragraphs:
        if message and len(message) + len(paragraph) + 2 > _LONGEST_MESSAGE:
            yield message
            message = ""
        cut = paragraph[:_LONGEST_MESSAGE] + "…" * (len(paragraph) > _LONGEST_MESSAGE)
        message = f"{message}\n\n{cut}" if message else cut
    if message:
        yield message


def actions() -> dict[str, Callable[[OpenWorkbook], object]]:
    every: dict[str, Callable[[OpenWorkbook], object]] = {
        "run": running.run_current,
        "run_all": running.run_all,
        "insert_formula": insert_current,
        "freeze": sharing.freeze,
        "repair_links": sharing.repair_links,
        "help": lambda workbook: new_workbook(workbook, guide()),
        "self_test": self_test,
    }
    for name, analysis in ANALYSES.items():
        every[buttons.SETUP + name] = partial(running.set_up, analysis=analysis)
        every[buttons.EXAMPLE + name] = partial(_open_example, analysis=analysis)
    return every


def _open_example(workbook: OpenWorkbook, analysis: type[Analysis]) -> None:
    new_workbook(workbook, example_workbook(analysis))
