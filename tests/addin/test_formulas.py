"""How a formula takes its arguments and gives its answer; LOTTERY stands for them all."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import provstat
from provstat_addin.formulas import values
from tests.addin.harness import CellError
from tests.addin.harness.formulas import assert_same_table, formula_for
from tests.addin.harness.machine import Machine

LOTTERY, COMPQUAL = provstat.ANALYSES["lottery"], provstat.ANALYSES["compqual"]
VALUE = CellError("#VALUE!")
SKIP = "," * len(LOTTERY.about.formula)  # the roles, left out
RATINGS = [
    ["Provider", "Poor", "Fair", "Good"],
    [101, 40, 10, 50],
    ["010001", 30, 30, 40],
    ["=1+1", 10, 20, 70],
    ["#N/A!", 25, 50, 25],
]
FRAME = pd.DataFrame(RATINGS[1:], columns=RATINGS[0])


@pytest.fixture
def ratings(excel):
    excel.write("A1", RATINGS)
    return excel


def lottery(frame=FRAME, **settings):
    return provstat.lottery(frame, provider="Provider", levels=RATINGS[0][1:], **settings)


def index(frame=FRAME, **settings):
    return [[pytest.approx(lottery(frame, **settings).summary["lottery"])]]


def test_the_papers_first_figure_from_an_array(excel):
    table = '{"Provider","Poor","Fair","Good";"A",0.4,0.1,0.5;"B",0.3,0.3,0.4}'
    assert excel.formula(f"=LOTTERY({table})") == [[pytest.approx(0.01)]]


@pytest.mark.parametrize("data", ["A1:D5", "B1:D5", "A:D", "A1:H200", "Ratings[#All]", "Ratings"])
def test_any_way_of_naming_the_table_gives_the_same_number(ratings, data):
    ratings.vba('ActiveSheet.ListObjects.Add(xlSrcRange, Range("A1:D5"), , xlYes).Name = "Ratings"')
    assert ratings.formula(f"=LOTTERY({data})") == index()


def test_ids_come_back_as_the_text_that_they_were(ratings):
    ids = {row[0] for row in ratings.formula("=COMPQUAL(A1:D5)")[1:]}
    assert ids == {"101", "010001", "=1+1", "#N/A!"}


def test_options_may_be_cells_in_any_spelling_and_a_blank_is_the_default(ratings):
    options = [
        ["--Exclude", "Provider=101"],
        [None, None],
        ["seed", None],
        ["Provider", "provider"],
    ]
    ratings.write("F1", options)
    expected = index(exclude={"Provider": "101"})
    assert ratings.formula(f"=LOTTERY(A1:D5{SKIP},K1,F1:G4)") == expected
    assert ratings.formula(f'=LOTTERY(A1:D5{SKIP},"",F:G)') == expected
    assert ratings.formula(f"=LOTTERY(A1:D5{SKIP},K1,K1)") == index()


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('"providers",{"sede",2}', "Did you mean 'seed'?"),
        ('"providers",{"seed",2,"by","x"}', "a name and then a value"),
        ('"providers",{"","x"}', "a name and then a value"),
        ('"providers","seed"', "two columns"),
        ('"providers",{"seed",#REF!}', "`options` holds the error #REF!"),
        ('{"seed",2}', "`options` comes after it"),
        ("NA()", "`show` holds the error #N/A"),
        ('"lotery"', "no 'lotery' to show with these settings. Choose from 'lottery'"),
    ],
)
def test_a_bad_argument_is_explained(ratings, rest, message):
    (error, explanation), *_ = ratings.formula(f"=LOTTERY(A1:D5{SKIP},{rest})")
    assert error == VALUE
    assert message in explanation


@pytest.mark.parametrize("code", ["#DIV/0!", "#SPILL!"])
def test_an_error_cell_gives_a_real_error_whose_notes_name_the_cell(ratings, code):
    ratings.write("C3", [[CellError(code)]])
    assert ratings.formula("=LOTTERY(A1:D5)") == [[VALUE]]
    assert ratings.formula('=IFERROR(LOTTERY(A1:D5),"caught")') == [["caught"]]
    ((explanation,),) = ratings.formula(f'=LOTTERY(A1:D5{SKIP},"notes")')
    assert "C3" in explanation
    assert code in explanation
    assert ratings.formula("=COMPQUAL(A1:D5)") == [[VALUE, explanation]]


@pytest.mark.parametrize("data", ["X1:Y9", "X:Y"])
def test_an_empty_range_is_called_empty(ratings, data):
    ((error, explanation),) = ratings.formula(f"=COMPQUAL({data})")
    assert (error, "is empty" in explanation) == (VALUE, True)


def test_rows_that_were_left_out_are_listed_by_their_sheet_row(excel):
    excel.write("C11", [*RATINGS, ["E", None, None, None]])
    (header, (row, _)) = excel.formula(f'=LOTTERY(C11:F16{SKIP},"excluded")')
    assert (header, row) == (["row", "reason"], 16)
    assert "1 row left out" in str(excel.formula(f'=LOTTERY(C11:F16{SKIP},"Notes")'))


def test_with_by_a_figure_has_a_row_for_each_group(excel):
    frame = FRAME.assign(Region=["North", "South"] * 2)
    data = excel.write_frame("A1", frame)
    settings = {"provider": "Provider", "levels": RATINGS[0][1:], "by": "Region"}
    by = lottery(frame, by="Region").tables["by"]
    assert_same_table(
        excel.formula(formula_for(LOTTERY, data, settings)), by[["Region", "lottery"]]
    )
    assert_same_table(excel.formula(formula_for(LOTTERY, data, settings, "summary")), by)


def returned(excel, cells):
    with mock.patch("provstat_addin.door.answer", return_value=cells):
        return excel.formula("=LOTTERY(A1)")


def test_every_kind_of_value_crosses_back_as_a_plain_cell(excel):
    odd = [np.nan, None, pd.NA, np.inf, np.bool_(True), np.int64(2015), np.float32(0.5), "x" * 300]
    cells = values.table(pd.DataFrame({"odd": pd.Series(odd, dtype=object)}))
    plain = ["odd", "", "", "", CellError("#NUM!"), True, 2015.0, 0.5, "x" * 254 + "…"]
    assert excel.inside(returned, cells) == [[cell] for cell in plain]
    assert excel.inside(returned, [[values.figure(np.nan)]]) == [[CellError("#N/A")]]


def test_a_long_explanation_runs_on_below_with_no_word_lost(excel):
    words = [f"word{number}" for number in range(100)]
    errors, text = zip(
        *excel.inside(returned, values.explained_error(" ".join(words))), strict=True
    )
    assert errors == (VALUE, "", "")
    assert " ".join(text).split() == words


def test_a_table_too_long_for_a_formula_is_refused_not_cut():
    with pytest.raises(provstat.InputError, match="65,536 rows"):
        values.table(pd.DataFrame({"x": np.zeros(65_536)}))


def with_a_bug(excel):
    with mock.patch("provstat_addin.formulas.answers.fitted", side_effect=KeyError("planted")):
        return excel.formula("=LOTTERY(A1:D5)")


def test_a_bug_or_a_broken_installation_is_an_error_too(ratings):
    ((error, explanation),) = ratings.inside(with_a_bug)
    assert (error, "planted" in explanation) == (VALUE, True)
    machine = Machine()
    machine.files = {path: text for path, text in machine.files.items() if ".dll" not in path}
    ratings.restart(machine)
    ((error, explanation),) = ratings.formula("=LOTTERY(A1:D5)")
    assert error == CellError("#N/A")
    assert "doctor" in explanation
    assert "Could not load xlwings64" in explanation


def calls_to_python(excel, setting):
    excel.model.application.in_wizard = setting == "wizard"
    excel.model.workbook.sheets_[0].uncalculated = {(5, 4)} if setting == "uncalculated" else ()
    excel.crossings()
    return excel.formula("=LOTTERY(A1:D5)")[0][0], len(excel.crossings())


def test_nothing_is_fitted_in_the_wizard_or_before_the_data_are_calculated(ratings):
    ratings.vba('Range("D5").Formula = "=5*5"')
    for setting in ("wizard", "uncalculated"):
        assert ratings.inside(calls_to_python, setting) == (CellError("#N/A"), 0)
    assert ratings.inside(calls_to_python, "") == (index()[0][0], 1)
