import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from provstat import InputError
from provstat.declaration import Analysis
from provstat.setup_sheet.roles import guess_roles
from provstat.tables import Grid, describe, read_table


def test_one_id_however_it_is_typed(column_of):
    ids = column_of([101, 101.0, "101", "101.0", " 101\u00a0", "rrf. ", "RRF", "RRF"]).ids("x")
    assert ids.names == ["101", "RRF"]
    assert ids.codes.tolist() == [0, 0, 0, 0, 0, 1, 1, 1]


def test_the_spelling_of_an_id_does_not_depend_on_row_order(column_of):
    assert column_of(["abc", "ABC"]).ids("x").names == column_of(["ABC", "abc"]).ids("x").names


def test_ids_that_look_like_numbers_stay_as_they_are(from_text):
    ids = ["010001", "10001", "15E", "05E123", "1/2", "=1+1", "12345678901234567890", "z"]
    table = from_text("id,x\n" + "\n".join(f"{each},1" for each in ids), provider="id")
    assert table.ids("id").names == ids


def test_ids_that_excel_has_rounded_are_refused(column_of):
    with pytest.raises(InputError, match=r"has rounded.*'1.23E\+11' in cell B3"):
        column_of(["100", "1.23E+11"], provider="x").ids("x")


def test_provider_numbers_are_not_codes():
    frame = pd.DataFrame({"id": [1, 2, 3, 9] * 5})
    assert read_table(frame, provider="id").ids("id").names == ["1", "2", "3", "9"]


@pytest.mark.parametrize(("other", "names"), [("NA", ["GB", "FR"]), ("", ["GB", "NA", "FR"])])
def test_na_is_a_gap_only_where_the_numbers_use_it(from_text, other, names):
    table = from_text(f"id,x\nGB,1\nNA,2\nFR,{other}\n")
    assert table.ids("id").names == names
    assert "'NA' in 'id' was read as" in table.notes[0]
    assert len(table.drop_gaps("id")) == len(names)


def test_a_band_is_not_a_suppressed_count(column_of):
    assert column_of(["<5", "5-9", "*", "10+"]).ids("x").codes.tolist() == [0, 1, -1, 2]


def test_combinations():
    table = read_table(pd.DataFrame({"a": ["x", "x", "y", None, "x"], "b": [1, 2, 1, 1, 1]}))
    ids = table.ids("a", "b")
    assert (ids.codes.tolist(), ids.names) == ([0, 1, 2, -1, 0], ["x | 1", "x | 2", "y | 1"])
    assert table.take([2, 0]).ids("a").names == ["y", "x"]


def test_matches(column_of):
    table = column_of(["a  b", 101.0, None, "0.50", "0101", datetime.datetime(2024, 1, 31)])
    for row, value in enumerate(["A B", "101.0", "", 0.5, "0101", "2024-01-31"]):
        assert np.flatnonzero(table.matches("x", [value])).tolist() == [row]


def test_tables_share_a_ledger(column_of):
    table = column_of([1.0, "*", 3.0, 4.0])
    kept = table.drop_gaps("x").drop([False, False, True], "Too large")
    assert (len(table), kept.row_numbers.tolist()) == (4, [2, 4])
    assert table.excluded.to_numpy().tolist() == [[3, "No value in 'x' (*)"], [5, "Too large"]]
    assert table.dropped.ids("id").names == ["P1", "P3"]
    assert (kept.afresh().notes, len(kept.afresh().excluded)) == ([], 0)


def test_a_frame_is_never_changed_through_its_table():
    frame = pd.DataFrame({"x": [1.0, 2.0]})
    table = read_table(frame)
    table.numbers("x")[0] = 7
    assert table.numbers("x")[0] == frame["x"][0] == 1


def test_frames_of_every_type():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([1, None], dtype="Int64"),
            "category": pd.Categorical(["78%", None]),
            "mixed": ["5", pd.NA],
            "flag": pd.array([True, None], dtype="boolean"),
            7: [2.5, np.nan],
        },
        index=pd.Index(["010001", "15E"], name="Code"),
    )
    table = read_table(frame)
    assert table.ids("code").names == ["010001", "15E"]
    for name, value in {"nullable": 1, "category": 0.78, "mixed": 5, "flag": 1, "7": 2.5}.items():
        assert_array_equal(table.numbers(name), [value, np.nan])


def test_a_frames_rows_go_by_its_index():
    with pytest.raises(InputError, match="'1O5' in row 30") as caught:
        read_table(pd.DataFrame({"x": [1, 2, "1O5"]}, index=[10, 20, 30])).numbers("x")
    assert caught.value.cell is None


def test_naming_a_column():
    headers = ["Provider  Code", "Q10", "Count", "County", "Deaths", "deaths"]
    table = read_table(Grid.from_rows([headers, ["A", 1, 2, "x", 3, 4]], left=26))
    assert table.header("provider_code") == table.header("PROV") == "Provider Code"
    assert table.header("count") == "Count"
    assert (table.numbers("col:AE")[0], table.letter("Q10")) == (4, "AA")
    with pytest.raises(InputError, match=r"more than one column.*col:AD or col:AE"):
        table.header("Deaths")
    with pytest.raises(InputError, match="no column 'Q1'"):
        table.header("Q1")
    with pytest.raises(InputError, match="Did you mean 'Provider Code'"):
        table.header("Provder code")


@pytest.mark.parametrize(
    "settings",
    [{"missing": {"y": [9]}}, {"categorical": ["y"]}, {"sheet": "A"}, {"header_rows": 1}],
)
def test_a_setting_that_cannot_apply_is_refused(settings):
    with pytest.raises(InputError, match=r"no column 'y'|does not apply"):
        read_table(pd.DataFrame({"x": [1]}), **settings)


def test_a_live_range_is_read_only_where_needed():
    rows = [["id", "a", "b", "c"], *([float(at), 0.5, 2.0, 3.0] for at in range(5000))]
    columns, crossed = [], []

    def read_rows(start, stop):
        crossed.append(stop - start)
        return rows[start:stop]

    def read_column(index):
        columns.append(index)
        return [row[index] for row in rows]

    formats = ["000000", "0%", None, None]
    table = read_table(Grid(len(rows), 4, read_rows, read_column, formats.__getitem__))
    assert table.ids("id").names[12] == "000012"
    assert table.holds_percentages("a")
    assert table.numbers("a")[0] == 0.5
    assert (columns, sum(crossed) < 200) == ([0, 1], True)


def test_full_width_letters_and_loose_accents_are_the_same_id(column_of):
    ids = column_of(["MD1", "\uff2d\uff24\uff11", "MD1", "Zoë", "Zoe\u0308.", "Zoe"]).ids("x")
    assert (ids.codes.tolist(), ids.names[0]) == ([0, 0, 0, 1, 1, 2], "MD1")


def test_a_header_matches_however_its_accent_is_written():
    table = read_table(pd.DataFrame({"Cou\u0302t": [1], "Âge": [2]}))
    assert [table.numbers(name)[0] for name in ("Coût", "A\u0302ge")] == [1, 2]


def test_describing_and_guessing(from_text):
    table = from_text(
        "Region code,Practice.Code,Practice name,Rate\nN,A1,Elm,5%\nS,A2,Oak,*\nS,A3,Ash,7%"
    )
    rate = describe(table)[3]
    assert (rate.letter, rate.kind, rate.samples) == ("D", "percentages", ["5%", "7%"])
    assert rate.gaps == {"*": 1}
    assert guess_roles(Analysis, table) == {"Practice.Code": "provider", "Practice name": "label"}
    assert table.notes == []


def test_the_name_of_a_region_is_not_guessed_to_be_the_providers(from_text):
    rows = [f"A{number},{'North' if number % 2 else 'South'}" for number in range(9)]
    table = from_text("\n".join(["Practice code,CCG name", *rows]))
    assert guess_roles(Analysis, table) == {"Practice code": "provider"}


@pytest.mark.parametrize(
    ("ids", "names"), [(["10", "", "9"], ["9", "10"]), (["9", "", "10F"], ["10F", "9"])]
)
def test_ids_in_order(ids, names):
    labels = read_table(pd.DataFrame({"id": ids, "cases": 1})).ids("id").in_order()
    assert labels.names == names
    assert labels.text.tolist() == ids


def test_generated_ids_that_differ_only_in_case_are_kept_apart(cases):
    path = cases / "case-sensitive-ids.csv"
    sizes = pd.DataFrame({"Physician": ["0015000000Gv7qj"], "Size": [5]})
    table = read_table(path, provider="Physician", join=[sizes])
    assert table.ids("Physician").sizes().tolist() == [40] * 6
    assert np.flatnonzero(table.matches("Physician", ["0015000000Gv7qj"]))[0] == 40
    assert np.nansum(table.numbers("Size")) == 5 * 40


@pytest.mark.parametrize(
    "ids",
    [
        ["St Mary's", "ST MARY'S", "st Mary's", "Leeds"] * 9,
        ["McKay", "MCKAY", "Mckay", "DrSmith"] * 9,
        ["MD1", "MD2"] * 20 + ["md1"] * 5,
        ["MD1", "MD2", "md1", "md2"] * 9,
    ],
)
def test_names_and_codes_typed_in_varied_case_are_one(column_of, ids):
    assert len(column_of(ids, provider="x").ids("x").names) == 2


def test_question_one_is_not_question_ten(cases, column_of):
    table = read_table(cases / "question-numbers.csv")
    first, tenth = (table.matches("Question", [each]) for each in ("1.1", "1.10"))
    assert (first.sum(), tenth.sum(), (first & tenth).any()) == (60, 60, False)
    assert not column_of(["1.9", "1.10"]).matches("x", [1.1]).any()
    assert not column_of(["1.1", "1.2"]).matches("x", ["1.10"]).any()
    assert column_of(["0.25", "0.50"]).matches("x", [0.5]).tolist() == [False, True]
    assert column_of(["2.5%", "50%"]).matches("x", [0.5]).tolist() == [False, True]


def test_a_name_that_is_part_of_several_headers_is_refused(cases):
    table = read_table(cases / "cost-centre.csv")
    with pytest.raises(InputError, match="more than one column: 'Cost centre' and 'Total cost'"):
        table.header("Cost")
    assert table.header("Total") == table.whole.found["Total"].header == "Total cost"


def test_a_few_cells_read_alone_are_as_in_the_whole_column():
    rows = [["id", "code"], ["a", 7.0], [None, None], ["b", "All"], ["c", 42.0], ["d", None]]
    formats = [None, None, None, None, "0000", None]
    grid = replace(Grid.from_rows(rows, top=5), read_format=lambda _: formats)
    column = read_table(grid).whole.column("code")
    assert column.text_at(np.array([2, 0, 3])).text.tolist() == ["0042", "7", ""]
    assert "cells" not in vars(column)
    assert column.labels.text.tolist() == ["7", "All", "0042", ""]
