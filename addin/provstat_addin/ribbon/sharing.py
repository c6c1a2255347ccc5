"""Freeze to values and Repair links: for a workbook that goes to, or came from, a colleague."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

from provstat import ANALYSES, InputError
from provstat.errors import counted, listing
from provstat.tables.grid import on_sheet
from provstat_addin.excel import ExcelError
from provstat_addin.formulas.wrappers import formula_name
from provstat_addin.places import ADDIN_NAME
from provstat_addin.ribbon.copying import quietly
from provstat_addin.ribbon.workbook import OpenWorkbook

_TEXT = r'"[^"]*"'
_SPILL_REFERENCE = re.compile(
    rf"{_TEXT}|(?<![\w.\]])(?P<on>(?:'(?P<quoted>(?:[^']|'')+)'|(?P<plain>[\w.]+))!)?"
    r"(?P<cell>\$?[A-Z]{1,3}\$?\d+)#"
)


@dataclass(frozen=True, slots=True)
class _Formula:
    sheet: str
    cells: str  # all that it fills, as $A$1:$F$20; or nothing, for a sheet with hidden formulas
    text: str
    protected: bool
    error: bool

    @property
    def corner(self) -> str:
        return self.cells.partition(":")[0].replace("$", "")

    @property
    def place(self) -> str:
        return on_sheet(self.sheet, self.corner)


def freeze(workbook: OpenWorkbook) -> None:
    calls = [f"{formula_name(each)}(" for each in ANALYSES.values()]
    ours = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, calls))})", re.IGNORECASE)
    formulas = [_Formula(*each) for each in workbook.read("Formulas", "/".join([*calls, "#"]))]
    if hidden := [each.sheet for each in formulas if not each.cells]:
        workbook.remarks.append(f"The hidden formulas on {listing(hidden)} were not looked at.")
    live = [each for each in formulas if ours.search(re.sub(_TEXT, "", each.text))]
    if not live:
        raise InputError("This workbook has no provstat formula. Result sheets hold values only.")
    blocks = {(each.sheet.casefold(), each.corner): each.cells for each in live}
    rewritten = {
        each: text
        for each in formulas
        if each not in live
        and (text := _without_spills(each.text, each.sheet, blocks)) != each.text
    }
    _refuse_to_freeze(live, [*live, *rewritten])
    question = f"Replace {counted(len(live), 'provstat formula')} with values? There is no undo."
    if not workbook.excel.ask("Agrees", "", question):
        return
    with quietly(workbook.excel):
        # A reference such as A1# would be lost with the formula that spills from A1.
        for each, text in rewritten.items():
            _change(workbook, each, "EnterFormula", each.corner, text)
        for name, meaning, _ in workbook.read("Names"):
            if (text := _without_spills(meaning, "", blocks)) != meaning:
                workbook.change("Redefine", name, text)
        for each in live:
            _change(workbook, each, "Freeze", each.cells)


def repair_links(workbook: OpenWorkbook) -> None:
    """Excel saves each call with the path of the add-in, which differs from user to user."""
    links = workbook.read("Links")
    ours = [link for link in links if PureWindowsPath(link).name.casefold() == ADDIN_NAME]
    for link in ours:
        try:
            workbook.change("Relink", link)
        except ExcelError as error:
            raise InputError(
                f"Excel could not change the link to {link}. {error} Unprotect any sheet that "
                "has provstat formulas, and try again."
            ) from error
    done = "The provstat formulas now use this computer's add-in."
    workbook.remarks.append(done if ours else "This workbook has no provstat link to repair.")


def _without_spills(formula: str, sheet: str, blocks: dict[tuple[str, str], str]) -> str:
    def plain(found: re.Match[str]) -> str:
        name = (found["quoted"] or "").replace("''", "'") or found["plain"] or sheet
        cells = blocks.get((name.casefold(), (found["cell"] or "").replace("$", "")))
        return f"{found['on'] or ''}{cells}" if cells else found[0]

    return _SPILL_REFERENCE.sub(plain, formula)


def _refuse_to_freeze(live: list[_Formula], changing: list[_Formula]) -> None:
    if failing := [each.place for each in live if each.error]:
        raise InputError(
            f"Nothing was frozen, because there is an error at {listing(failing, quote=False)}. "
            "Correct or clear it first. For #NAME?, try Repair links."
        )
    if protected := dict.fromkeys(each.sheet for each in changing if each.protected):
        raise InputError(f"Nothing was frozen. Unprotect {listing(protected)} first.")


def _change(workbook: OpenWorkbook, formula: _Formula, request: str, *arguments: str) -> None:
    try:
        workbook.change(request, formula.sheet, *arguments)
    except ExcelError as error:
        raise InputError(f"Freezing stopped at {formula.place}. {error}") from error
