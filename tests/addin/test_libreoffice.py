"""A real spreadsheet calculates the add-in's own VBA functions, and recalculates after an edit.

LibreOffice hands a function the values of a range, and does not spill, so these are array formulas.
"""

import json
import re
import subprocess
import time
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import pandas as pd
import pytest
from pyopenvba.interpreter._preprocess import strip_directives

import provstat
from provstat.tables import sheet_grids
from provstat_addin import vba
from provstat_addin.formulas.answers import answer
from tests.addin.harness.formulas import assert_same_table, formula_for

BRIDGE = Path(__file__).with_name("libreoffice.bas").read_text()
SECONDS_ALLOWED = 300
_IS_ONE_ROW = r"(?s)Public Function IsOneRow.*?End Function"


def calculate(soffice, folder, modules, steps):
    """Run Basic on the folder's book.xlsx, answering the formulas' calls until it ends."""
    basic = {name: as_basic(modules[name]) for name in ("ProvstatFormulas", "ProvstatCalculation")}
    basic["Requests"] = as_basic(re.search(_IS_ONE_ROW, modules["ProvstatRequests"])[0])
    basic["Bridge"] = BRIDGE.format(folder=folder, steps="\n".join(steps))
    office = [soffice, "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    subprocess.run([*office, "--terminate_after_init"], check=True, timeout=SECONDS_ALLOWED)
    write_library(folder / "profile/user/basic/Standard", basic)
    deadline = time.monotonic() + SECONDS_ALLOWED
    with subprocess.Popen([*office, "macro:///Standard.Bridge.Main"]) as running:
        try:
            while running.poll() is None:
                assert time.monotonic() < deadline, "LibreOffice did not finish"
                if not (folder / "reply").exists() and (folder / "request").exists():
                    reply(folder)
                time.sleep(0.01)
        finally:
            running.terminate()
    assert not (folder / "failure").exists(), (folder / "failure").read_text()


def as_basic(module):
    module = re.sub(r"(?m)^Attribute .*", "", strip_directives(module))
    module = re.sub(r"(?ms)^Private Function (Described|InWizard)\(.*?^End Function", "", module)
    return "Option VBASupport 1\n" + module.replace("XLPy().CallUDF", "CallUDF")


def write_library(folder, modules):
    for name, source in modules.items():
        (folder / f"{name}.xba").write_text(
            f'<script:module xmlns:script="http://openoffice.org/2000/script" script:name="{name}" '
            f'script:language="StarBasic">{escape(source)}</script:module>'
        )
    elements = "".join(f'<library:element library:name="{name}"/>' for name in modules)
    (folder / "script.xlb").write_text(
        '<library:library xmlns:library="http://openoffice.org/2000/library" '
        f'library:name="Standard">{elements}</library:library>'
    )


def reply(folder):
    """Basic removes both files: its rename fails if the request vanishes as it is made."""
    lines = (folder / "request").read_text().splitlines()
    arguments = [json.loads(line, parse_int=float) for line in lines]
    cells = answer(*(tuple(each) if isinstance(each, list) else each for each in arguments))
    values = [f"{type(cell).__name__[0]}{cell}" for row in cells for cell in row]
    (folder / "answer").write_text("\n".join([f"{len(cells)},{len(cells[0])}", *values, ""]))
    (folder / "answer").rename(folder / "reply")


def enter(sheet, address, formula):
    """LibreOffice has its own separators, and would pass a skipped argument as 0."""
    spelling = {",": ";", ";": "|", "": '""'}
    native = re.sub(r'"[^"]*"|(?<=,)(?=[,)])|[,;]', lambda x: spelling.get(x[0], x[0]), formula)
    return f'Enter book, {sheet}, "{address}", {vba.literal(native)}'


def saved(path, sheet, address):
    left, top, right, bottom = openpyxl.utils.range_boundaries(address)
    return [list(row[left - 1 : right]) for row in sheet_grids(path)[sheet].rows(top - 1, bottom)]


@pytest.fixture(scope="module")
def calculated(soffice, modules, tmp_path_factory):
    """Each example with its summary's formula, and a small table that is then edited twice."""
    folder = tmp_path_factory.mktemp("libreoffice")
    steps = [enter(0, "F1", "=LOTTERY(A1:D3)"), enter(0, "F3:G3", "=COMPQUAL(A1:D3)")]
    with pd.ExcelWriter(folder / "book.xlsx", engine="xlsxwriter") as book:
        small = {"Provider": ["A", "B"], "Poor": [40, 30], "Fair": [10, 30], "Good": [50, 40]}
        pd.DataFrame(small).to_excel(book, sheet_name="small", index=False)
        for sheet, (name, analysis) in enumerate(provstat.ANALYSES.items(), 1):
            example = analysis.example()
            example.data.to_excel(book, sheet_name=name, index=False)
            height, width = example.data.shape
            data = f"A1:{openpyxl.utils.get_column_letter(width)}{height + 1}"
            formula = formula_for(analysis, data, example.settings, "summary")
            steps.append(enter(sheet, "BA1:BB4", formula))
    cell = 'book.Sheets(0).getCellRangeByName("D2")'
    steps += ['Save book, "first.xlsx"', f"{cell}.Value = 150", 'Save book, "edited.xlsx"']
    steps += [f"{cell}.Value = -50", 'Save book, "spoilt.xlsx"']
    calculate(soffice, folder, modules, steps)
    return folder


@pytest.mark.parametrize("name", provstat.ANALYSES)
def test_each_formula_agrees_with_python(calculated, name):
    example = provstat.ANALYSES[name].example()
    summary = getattr(provstat, name)(example.data, **example.settings).summary
    expected = pd.DataFrame(summary.items(), columns=["figure", "value"]).head(3)
    assert_same_table(
        saved(calculated / "first.xlsx", name, f"BA1:BB{len(expected) + 1}"), expected
    )


def test_an_edit_is_recalculated(calculated):
    # A is .2 .05 .75 after the edit, so it wins .465 of the time and loses .16.
    assert saved(calculated / "first.xlsx", "small", "F1:F1") == [[pytest.approx(0.01)]]
    assert saved(calculated / "edited.xlsx", "small", "F1:F1") == [[pytest.approx(0.305)]]


def test_a_negative_count_gives_an_error_that_names_its_cell(calculated):
    (alone, _), _, (error, explanation) = saved(calculated / "spoilt.xlsx", "small", "F1:G3")
    assert alone == error == "Error 2015"  # how LibreOffice shows the #VALUE! of a macro
    assert "D2" in explanation
