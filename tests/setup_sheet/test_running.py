import json
import subprocess
from unittest import mock

import openpyxl
import pandas as pd
import pytest
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

import provstat
from provstat import ANALYSES, InputError
from provstat.cli import main
from provstat.examples import example_workbook
from provstat.setup_sheet.reading import SetupError
from provstat.tables.layout import sources
from tests.setup_sheet.books import ROLES, SURVEY, Editing, run, settings_of, write_book

MORE = ["P6", "South", 70, 20, 10]


@pytest.fixture
def path(tmp_path):
    return write_book(tmp_path / "book.xlsx", ANALYSES["lottery"], SURVEY, ROLES)


def index_of(rows, **keywords):
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    return provstat.lottery(frame, **ROLES | keywords).summary["lottery"]


def test_it_agrees_with_python_and_keeps_ids(path):
    result = run(path)
    assert result.summary["lottery"] == index_of(SURVEY)
    assert set(result.providers.index) == {row[0] for row in SURVEY[1:]}
    assert dict(result.provenance)["Source"] == "Data!A1:E6"


def test_filters_are_typed_beside_their_column(path):
    with Editing(path) as book:
        book.type("Region", 'North; "Hull, East"', "Keep only")
        book.type("Practice", "010001", "Leave out")
    assert run(path).summary["lottery"] == index_of([SURVEY[0], *SURVEY[2:5]])


def test_moving_and_inserting_columns_changes_nothing(path):
    with Editing(path) as book:
        book.data.move_range("C1:C6", cols=3)
        for row, value in enumerate(["Poor 2", 1, 90, 3, 40, 5], 1):
            book.data.cell(row, 3, value)
        book.data.insert_cols(1)
    assert run(path).summary["lottery"] == index_of(SURVEY)


def test_levels_keep_the_setups_order_when_the_data_are_reordered(tmp_path):
    rows = [["Practice", "Region", "Red", "Amber", "Green"], *SURVEY[1:]]
    keywords = {"provider": "Practice", "levels": rows[0][2:], "better": "higher"}
    path = write_book(tmp_path / "book.xlsx", ANALYSES["compqual"], rows, keywords)
    before = run(path).providers["compqual"]
    with Editing(path) as book:
        book.data.move_range("C1:C6", cols=3)
        book.data.delete_cols(3)
    assert run(path).providers["compqual"].equals(before)


def test_rows_and_columns_may_be_inserted_in_the_setup(path):
    with Editing(path) as book:
        book.setup.merged_cells.ranges = set()
        book.setup.insert_rows(1, 2)
        book.setup.insert_cols(1)
        book.setup.insert_cols(7)
    assert run(path).summary["lottery"] == index_of(SURVEY)


def test_a_run_finds_the_layout_of_its_data_once(path):
    with mock.patch.object(sources, "find_layout", wraps=sources.find_layout) as found:
        run(path)
    assert found.call_count == 1


def test_a_header_that_is_gone_is_not_taken_for_a_longer_one(path):
    with Editing(path) as book:
        book.data["C1"] = "Poor 2"
    with pytest.raises(SetupError, match=r"!A\d+: The data have no column 'Poor'. Did you mean"):
        run(path)


def test_columns_with_one_header_may_not_move(tmp_path):
    rows = [["Practice", "Region", "N", "N", "N"], *SURVEY[1:]]
    keywords = {"provider": "Practice", "levels": ["col:D", "col:E"]}
    path = write_book(tmp_path / "book.xlsx", ANALYSES["lottery"], rows, keywords)
    assert settings_of(path).levels == ["N (col:D)", "N (col:E)"]
    with Editing(path) as book:
        book.data.insert_cols(2)
        book.data["B1"] = "New"
    with pytest.raises(SetupError, match="the columns have moved"):
        run(path)


def test_columns_taken_by_position_may_not_change(tmp_path):
    rows = [[row[0], *row[2:]] for row in SURVEY]
    path = write_book(tmp_path / "book.xlsx", ANALYSES["lottery"], rows, {"provider": "Practice"})
    assert run(path).summary["lottery"] == index_of(SURVEY)
    with Editing(path) as book:
        for row, value in enumerate(["Beds", 1, 90, 3, 40, 5], 1):
            book.data.cell(row, 5, value)
    with pytest.raises(SetupError, match="Choose the role 'levels' or 'score'"):
        run(path)


@pytest.mark.parametrize(
    ("label", "under", "text", "complaint"),
    [
        ("bootstrap", "Value", "many", "must be a whole number"),
        ("better", "Value", "up", "cannot be 'up'"),
        ("highlight", "Value", "P9", "'P9'"),
        ("highlight", "Value", "#REF!", "shows the error"),
        ("order", "Value", "Poor, Fair, Good", "as in Poor; Fair; Good"),
        ("join", "Value", "*", "No other sheet has the ids"),
        ("map", "Value", "Data", "GeoJSON"),
        ("join", "Value", "absent.csv", "no file"),
        ("join", "Value", r"\\server\share\x.csv", "network address"),
        ("data", "Value", "Dta!A1", "Did you mean 'Data'"),
        ("data", "Value", "Data!K40", "nothing in Data!K40"),
        ("data", "Value", None, "no table, named range or sheet"),
        ("Region", "Role", "Area or sistem", "Did you mean 'Area or system'"),
        ("Region", "Role", "provider", "takes one value"),
        ("Region", "Keep only", "Nort", "Did you mean 'North'"),
        ("Region", "Order", "1", "has none under Role"),
        ("Poor", "Order", "first", "whole number under Order"),
    ],
)
def test_a_mistake_points_at_its_cell(path, label, under, text, complaint):
    with Editing(path) as book:
        address = book.type(label, text, under)
    with pytest.raises(SetupError, match=complaint) as raised:
        run(path)
    assert str(raised.value).startswith(f"'Lottery setup'!{address}: ")
    assert (raised.value.sheet, raised.value.cell) == ("Lottery setup", address)


def test_a_mistake_in_the_data_points_at_the_data(path):
    with Editing(path) as book:
        book.data["D4"] = -3
    with pytest.raises(SetupError, match="negative") as raised:
        run(path)
    assert (raised.value.sheet, raised.value.cell) == ("Data", "D4")


def test_an_unknown_setting_matters_only_once_it_has_a_value(path):
    with Editing(path) as book:
        book.type("seed", "Random sead", "Setting")
    assert run(path).summary["lottery"] == index_of(SURVEY)
    with Editing(path) as book:
        book.type("Random sead", "2")
    with pytest.raises(SetupError, match="Did you mean 'Random seed'"):
        run(path)


def test_a_role_may_name_measures_rather_than_columns(tmp_path):
    example = ANALYSES["composite"].example()
    measures = next(iter(example.settings["composites"].values()))[:4]
    provider = example.settings["provider"]
    long = example.data.melt(provider, measures, "Measure", "Result")
    keywords = {"provider": provider, "measure": "Measure", "value": "Result"}
    rows = [list(long.columns), *long.to_numpy(object).tolist()]
    path = write_book(tmp_path / "book.xlsx", ANALYSES["composite"], rows, keywords)
    with Editing(path) as book:
        spare = next(row for row in book.setup.iter_rows(2) if not row[0].protection.locked)
        spare[1].value = "; ".join(measures[:3])
    with pytest.raises(SetupError, match="has no setting"):
        run(path)
    with Editing(path) as book:
        book.setup[spare[0].coordinate] = "measures"
    assert settings_of(path).measures == measures[:3]


def test_a_name_is_not_confused_with_a_copied_sheets_own(path):
    with Editing(path) as book:
        book.type("data", "Answers")
        book.book.defined_names["Answers"] = DefinedName("Answers", attr_text="Data!$A$1:$E$6")
        copy = book.book.copy_worksheet(book.data)
        copy.defined_names["Answers"] = DefinedName("Answers", attr_text="'Data Copy'!$A$1:$E$4")
    assert run(path).summary["lottery"] == index_of(SURVEY)


def test_a_newer_format_is_named(path):
    with Editing(path) as book:
        book.setup["A1"] = "provstat setup, format 3"
    with pytest.raises(InputError, match=r"format 3.*Upgrade provstat"):
        run(path)


@pytest.mark.parametrize("data", ["Data!A1", "data!C3", "Data", "=Data!$A:$E", "Data!A1:E"])
def test_new_rows_are_taken_in(path, data):
    with Editing(path) as book:
        book.setup[book.type("data", data)].data_type = "s"
        book.data.append(MORE)
    assert run(path).summary["lottery"] == index_of([*SURVEY, MORE])


@pytest.mark.parametrize("data", ["Survey", "survey[#All]", "Answers", "Data!A1:E6"])
def test_rows_just_below_a_fixed_range_are_mentioned(path, data):
    with Editing(path) as book:
        book.type("data", data)
        book.data.append(MORE)
        book.data.add_table(Table(displayName="Survey", ref="A1:E7", totalsRowCount=1))
        book.book.defined_names["Answers"] = DefinedName("Answers", attr_text="Data!$A$1:$E$6")
    result = run(path)
    assert result.summary["lottery"] == index_of(SURVEY)
    assert ("Row 7 looks like more" in result.notes[0]) == ("survey" not in data.lower())


def test_a_block_leaves_out_what_lies_round_it(path):
    with Editing(path) as book:
        book.data["G2"], book.data["A8"] = 99, "Source: a survey"
        for column, header in enumerate(SURVEY[0], 1):
            book.data.cell(10, column, header)
        book.data.append(MORE)
    assert run(path).summary["lottery"] == index_of(SURVEY)


def test_an_empty_row_does_not_cut_the_data_short_unseen(path):
    with Editing(path) as book:
        book.data.insert_rows(5)
    with pytest.raises(SetupError, match=r"row 6 looks like more.* Data!A1:E to read every row"):
        run(path)


def test_hidden_rows_count_and_the_report_says_so(path):
    with Editing(path) as book:
        for row in (3, 4, 30):
            book.data.row_dimensions[row].hidden = True
    result = run(path)
    assert result.summary["lottery"] == index_of(SURVEY)
    assert "2 hidden or filtered rows" in result.notes[0]


@pytest.mark.parametrize("entry", ["more/sizes.csv", "more\\sizes.csv", "Sizes", "*"])
def test_files_are_found_from_the_workbooks_folder(tmp_path, entry):
    sizes = [["Practice", "Size"], *([row[0], 100 * at] for at, row in enumerate(SURVEY[1:], 1))]
    (tmp_path / "more").mkdir()
    pd.DataFrame(sizes).to_csv(tmp_path / "more" / "sizes.csv", header=False, index=False)
    keywords = ROLES | {"join": [entry], "weight": "Size"}
    path = write_book(tmp_path / "book.xlsx", ANALYSES["lottery"], SURVEY, keywords)
    with Editing(path) as book:
        sheet = book.book.create_sheet("Sizes")
        for row in sizes:
            sheet.append(row)
        sheet["A4"].data_type = "s"
    rows = [[*row, size] for row, (_, size) in zip(SURVEY, sizes, strict=True)]
    assert run(path).summary["lottery"] == index_of(rows, weight="Size")


@pytest.mark.parametrize("entry", ["*", "Sizes", "Sizes!A1:B61", "sizes.xlsx#Sizes"])
def test_the_command_joins_sheets_but_not_its_own_results(tmp_path, capsys, entry):
    example, path = ANALYSES["lottery"].example(), tmp_path / "book.xlsx"
    path.write_bytes(example_workbook(ANALYSES["lottery"]))
    sizes = example.data[["Practice", "List size"]][::-1]
    sizes.to_excel(tmp_path / "sizes.xlsx", sheet_name="Sizes", index=False)
    with Editing(path) as book:
        book.setup = book.book["Lottery setup"]
        book.book["Synthetic data"]["C1"] = "Unused"
        book.book["Synthetic data"]["C2"] = 10**6
        book.book["Lottery Providers"]["A3"] = "Practice"
        sheet = book.book.create_sheet("Sizes")
        for row in [list(sizes), *sizes.to_numpy().tolist()]:
            sheet.append(row)
        book.type("join", entry)
    assert main(["run", str(path), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)["Lottery setup"]
    expected = provstat.lottery(example.data, **example.settings).summary
    assert printed["summary"] == pytest.approx(expected)
    assert "Joined 'Sizes' by 'Practice'." in printed["notes"]


def test_the_command_runs_every_setup_into_a_new_file(path, capsys):
    with Editing(path) as book:
        book.book.copy_worksheet(book.setup).title = "Northern setup"
        book.setup = book.book["Northern setup"]
        book.type("Region", "North", "Keep only")
    before = path.read_bytes()
    assert main(["run", str(path), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {name: each["summary"]["lottery"] for name, each in printed.items()} == {
        "Lottery setup": index_of(SURVEY),
        "Northern setup": index_of(SURVEY[:3]),
    }
    assert main(["run", str(path)]) == main(["run", str(path)]) == 0
    names = openpyxl.load_workbook(path.with_name("book-results.xlsx")).sheetnames
    assert {"Lottery Summary", "Northern Summary"} <= set(names)
    assert path.with_name("book-results-2.xlsx").exists()
    assert path.read_bytes() == before


def test_the_command_refuses_without_writing(path, tmp_path, capsys):
    (tmp_path / "data.csv").write_text("a,b\n1,2\n")
    openpyxl.Workbook().save(tmp_path / "empty.xlsx")
    for arguments, complaint in [
        ([path, "-o", path], "never replaced"),
        ([tmp_path / "data.csv"], "not an .xlsx"),
        ([tmp_path / "empty.xlsx"], "no setup sheet"),
        ([tmp_path / "absent.xlsx"], "no file"),
    ]:
        assert main(["run", *map(str, arguments)]) == 2
        assert complaint in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 3


def test_a_setup_survives_being_saved_by_another_program(path, tmp_path, soffice):
    with Editing(path) as book:
        book.type("Practice", "010001", "Leave out")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [soffice, "--headless", profile, "--convert-to", "xlsx", "--outdir", tmp_path / "new"]
    subprocess.run([*command, path], check=True, capture_output=True)
    assert run(tmp_path / "new" / path.name).summary["lottery"] == index_of(
        [SURVEY[0], *SURVEY[2:]]
    )
