"""Sheets must work in every later release, so no specimen of a format is ever written again.

Each has a setup for each analysis, with its settings filled in as the .json beside it lists them.
"""

import json
from pathlib import Path

import pytest

from provstat.arguments import from_keywords
from provstat.setup_sheet import SavedWorkbook, prepare, read_setup
from provstat.setup_sheet.record import Record, fingerprint

HERE = Path(__file__).parent
BOOK = SavedWorkbook(HERE / "format1.xlsx")
SPECIMENS = {
    (name, sheet): keywords
    for name in ("format1", "format2")
    for sheet, keywords in json.loads((HERE / f"{name}.json").read_text("utf-8")).items()
}


@pytest.mark.parametrize(("name", "sheet"), SPECIMENS)
def test_it_opens_whole(name, sheet):
    book = SavedWorkbook(HERE / f"{name}.xlsx")
    setup = read_setup(book.sheet(sheet))
    settings, data = prepare(book, setup)
    assert settings == from_keywords(setup.analysis, SPECIMENS[name, sheet])
    assert (data.grid.height, data.grid.width) == (7, 9)


def test_the_record_of_a_run_still_recognises_its_sheet():
    record = Record.from_text(read_setup(BOOK.sheet("Lottery setup")).record.text)
    name, recorded = record.sheets["Summary"]
    assert (record.setup, recorded) == ("Lottery setup", fingerprint(BOOK.sheet(name), 0))
