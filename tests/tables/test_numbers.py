import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from provstat import InputError
from provstat.tables import read_table

NAN = np.nan


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("78%", 0.78),
        ("7.1 %", 0.071),
        ("$1,234.50", 1234.5),
        ("-£5", -5),
        ("$-5", -5),
        ("(12.00)", -12),
        ("($1,200)", -1200),
        ("$ (3.50)", -3.5),
        ("12.5-", -12.5),
        ("−3", -3),
        ("+3", 3),
        ("1,234", 1234),
        ("1.234", 1.234),
        ("1,234,567", 1234567),
        ("12,34,567", 1234567),
        ("1\u00a0234", 1234),
        ("1'234.5", 1234.5),
        ("1.234,5 €", 1234.5),
        ("0,125", 0.125),
        (" 42\u00a0", 42),
        ("\u200b42", 42),
        ("'42", 42),
        ('="042"', 42),
        ("1.5E-3", 0.0015),
        (".5", 0.5),
        ("CHF 1'234.50", 1234.5),
        ("CHF1'234.50", 1234.5),
        ("Fr. 120.–", 120),
        ("kr 120,-", 120),
        ("1 234,50 kr.", 1234.5),
        ("₹12,34,567", 1234567),
        ("R$ 1.234,50", 1234.5),
        ("-A$1,200", -1200),
        ("12,5 zł", 12.5),
        ("74 [note 1]", 74),
        ("1,200 (p)", 1200),
        ("19 p", 19),
        ("19r", 19),
        ("74 (1)", 74),
        ("Rs.500", 500),
        ("43²", 43),
        ("7.5%*", 0.075),
    ],
)
def test_numbers_as_people_write_them(column_of, text, value):
    assert column_of([text, 0.0]).numbers("x")[0] == value


@pytest.mark.parametrize(
    "typo",
    ["1O5", "1.2.3", "12 5", "1,23,4", "--5", "(5", "inf", "1e999", "nil", "No deaths", True],
)
def test_a_typo_is_refused_by_cell(column_of, typo):
    table = column_of([1.0, 2.0, typo, 4.0])
    assert table.holds_numbers("x")
    with pytest.raises(InputError, match=r"'x' has text .* in cell B4\. Correct") as caught:
        table.numbers("x")
    assert caught.value.cell == "B4"


def test_gaps_are_counted_by_kind(column_of):
    marks = ["*", ":", "z", "N/A", "Too Few to Report", "Plan too new to be measured ", "<5", None]
    table = column_of([1.0, "*", *marks])
    assert_array_equal(table.numbers("x"), [1] + [NAN] * 9)
    assert table.gaps("x").text.tolist() == ["", "*", *map(str.strip, marks[:-1]), "blank"]
    (note,) = table.notes
    assert note.startswith("'x' has 9 gaps: 2 marked '*', 1 marked ':'")
    assert "1 marked 'Too Few to Report'" in note


def test_gaps_are_counted_once_and_only_in_the_rows_analysed(column_of):
    table = column_of([1.0, "*", "*", ":"]).take([0, 1, 2])
    table.numbers("x")
    table.take([0, 1]).numbers("x")
    assert table.notes == ["'x' has 2 gaps: 2 marked '*'."]


@pytest.mark.parametrize("read", ["numbers", "ids", "binary"])
def test_an_error_cell_is_no_gap(column_of, read):
    with pytest.raises(InputError, match="error value: '#N/A' in cell B3"):
        getattr(column_of([1.0, "#N/A", 0.0]), read)("x")


def test_declared_codes_are_gaps(column_of):
    table = column_of([1.0, "#N/A", "CLOSED", "9.0", 9.0], missing={"X": ["#n/a", "closed", 9]})
    assert_array_equal(table.numbers("x"), [1, NAN, NAN, NAN, NAN])


def test_faults_in_rows_that_were_filtered_away_do_not_matter(column_of):
    table = column_of([1.0, 2.0, 1.0, 2.0, "1O5", "#REF!", -97.0])
    assert_array_equal(table.take([0, 1, 2, 3]).numbers("x"), [1, 2, 1, 2])


@pytest.mark.parametrize("cells", [["76%", "81", "70%"], ["76%", 81.0], ["0.7%", "0.5", "0.6%"]])
def test_bare_numbers_among_percentages_are_refused(column_of, cells):
    with pytest.raises(InputError, match=r"among percentages: .* in cell B3"):
        column_of(cells).numbers("x")


def test_fractions_and_zeros_may_sit_among_percentages(column_of):
    table = column_of(["76%", 0.81, "0"])
    assert table.holds_percentages("x")
    assert_array_equal(table.numbers("x"), [0.76, 0.81, 0])


def test_one_slip_does_not_turn_thousands_into_decimals(column_of):
    with pytest.raises(InputError, match="'12,34' in cell B4"):
        column_of(["1,234", "2,345", "12,34"]).numbers("x")


def test_another_column_can_show_the_decimal_mark(from_text):
    assert_array_equal(from_text("id;n;x\nA;1.234;0,5\nB;987;1,5").numbers("n"), [1234, 987])
    assert_array_equal(from_text("id;n;x\nA;1.234;0.5\nB;2;1.5").numbers("n"), [1.234, 2])


def test_a_mark_that_nothing_explains_is_refused(from_text):
    with pytest.raises(InputError, match=r"decimals or for thousands: '1\.234' in cell B2"):
        from_text("id;n\nA;1.234\nB;987").numbers("n")


def test_points_in_a_workbooks_text_may_be_thousands(column_of):
    with pytest.raises(InputError, match="decimals or for thousands"):
        column_of(["4.029", "18.353", "7.100", 987.0]).numbers("x")
    assert column_of(["4.029", "18.353", "7.100", "0.987"]).numbers("x")[0] == 4.029


def test_points_in_a_text_file_may_be_thousands(cases):
    with pytest.raises(InputError, match=r"decimals or for thousands: '1\.584' in cell B2"):
        read_table(cases / "thousands-points.txt").numbers("Cost")


@pytest.mark.parametrize("cells", ["1.584 791", "2.010 79 1.584", "€1.584 €791", "791 * 1.584"])
def test_other_points_that_may_be_thousands(from_text, cells):
    with pytest.raises(InputError, match="decimals or for thousands"):
        from_text("id,x\n" + "".join(f"A,{cell}\n" for cell in cells.split())).numbers("x")


@pytest.mark.parametrize("cells", ["1.584 2.010 1.1", "1.584 2.010 3.999", "87.125 100 3"])
def test_three_decimals_are_ordinary(from_text, cells):
    table = from_text("id,x\n" + "".join(f"A,{cell}\n" for cell in cells.split()))
    assert table.numbers("x").tolist() == list(map(float, cells.split()))


def test_decimal_commas_elsewhere_put_points_in_doubt(from_text):
    table = from_text("id\tx\ty\nA\t1.584\t0,5\nB\t2.791\t0,7\nC\t3.111\t0,7")
    assert table.numbers("y").tolist() == [0.5, 0.7, 0.7]
    with pytest.raises(InputError, match="decimals or for thousands"):
        table.numbers("x")


def test_flagged_numbers_are_read_with_a_note(cases):
    table = read_table(cases / "flagged-numbers.csv")
    assert table.counts("Events")[[2, 5]].tolist() == [74, 19]
    assert "'Events' has 2 numbers with a footnote mark" in table.notes[0]


def test_what_only_looks_like_a_flag(column_of):
    for text in ("5 k", "74 (12%)", "74 (30)", "15E", "CHF1"):
        with pytest.raises(InputError, match="has text"):
            column_of([1.0, 2.0, text]).numbers("x")
    assert not column_of(["1*", "2*", "3*"]).holds_numbers("x")
    with pytest.raises(InputError, match="'19 p' in cell B4"):
        column_of(["£1.20", "£3", "19 p"]).numbers("x")
    assert_array_equal(column_of(["0*", "0", "4"], missing={"x": ["0*"]}).numbers("x"), [NAN, 0, 4])


def test_a_list_of_footnotes_does_not_make_decimal_commas(from_text):
    table = from_text('id,n,notes\nA,"1,234","5,7"\nB,987,"1,2"')
    with pytest.raises(InputError, match="decimals or for thousands"):
        table.numbers("n")


def test_counts_are_never_negative(column_of):
    with pytest.raises(InputError, match="negative count: '-3' in cell B3"):
        column_of([5.0, -3.0, 80.0]).counts("x")
    with pytest.raises(InputError, match="'-97' in cell B3"):
        column_of([500.0, -97.0, 800.0], missing={"x": []}).counts("x")


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([1, 2, 3, 4, 5] * 3 + [9], 9),
        ([1, 2] * 3 + [9], 9),
        ([1] * 3 + [9] * 30, 9),
        ([0, 1] * 10 + [7, 9], 7),
        ([1, 2, 3, 4, 5, 6, 7] * 10 + [9] * 6, 9),
        ([*range(101), 999], 999),
        ([*range(49), 99, 99], 99),
        ([*range(11), 98, 99], 98),
        ([*range(50), -97], -97),
        ([-0.5, 0.2, 0.8, 1, -99], -99),
        ([1, 2, 3] * 5 + [-1] * 3, -1),
        ([1, 2, 3, 4, 5] * 9 + [-1, -2, -3] * 3, -3),
        ([1, 2, 3, 4, 5, -1, -8, -9] * 9, -9),
        ([0, 25, 50, 75, 100, 999] * 9, 999),
    ],
)
@pytest.mark.parametrize("read", ["numbers", "ids"])
def test_a_code_that_stands_apart_must_be_declared(values, code, read):
    frame = pd.DataFrame({"x": values})
    with pytest.raises(InputError, match=f'stands apart .*"x={code}"'):
        getattr(read_table(frame), read)("x")
    assert_array_equal(read_table(frame, missing={"x": []}).numbers("x"), values)


@pytest.mark.parametrize(
    "values",
    [
        [0] * 500 + [1] * 200 + [2] * 60 + [3] * 10 + [4, 4, 5, 9],
        [*range(10)] * 3,
        [*range(18, 95), 99, 99],
        [120, 450, 80, 700, 999],
        [100, 200, 300, 400, 2_000_000],
        [0] * 99 + [1],
        [-1, 0, 1] * 10,
        [-1, 1] * 10,
        [-9, -4, -1, 0, 3, 8],
        [-0.594, 0.1, 0.883] + [1] * 50,
        [9] * 10,
        [19, 250, 499, 999] * 9,
        [100, 250, 500, 999] * 9,
        [19, 49, 199, 999] * 9,
        [-5, -4, -3, -2, -1, -1, -1, 1, 2, 2, 5, 6],
    ],
)
def test_tails_ceilings_and_flags_are_real(values):
    assert_array_equal(read_table(pd.DataFrame({"x": values})).numbers("x"), values)


def test_nine_events_are_just_nine():
    assert read_table(pd.DataFrame({"x": [0, 1, 2] * 5 + [9]})).counts("x")[-1] == 9


def test_a_code_may_stand_apart_within_one_measure():
    table = read_table(pd.DataFrame({"x": [1, 2, 3, 9] * 5 + [*range(100)]}))
    assert len(table.numbers("x")) == 120
    with pytest.raises(InputError, match="stands apart"):
        table.take(range(20)).numbers("x")


def test_declaring_one_code_does_not_excuse_another():
    frame = pd.DataFrame({"x": [*range(50), -97, -98]})
    with pytest.raises(InputError, match='"x=-98"'):
        read_table(frame, missing={"x": [-97]}).numbers("x")


@pytest.mark.parametrize(
    "cells", [[1.0, 0.0, None], [True, False, None], [" YES", "no ", "N/A"], ["y", "False", "*"]]
)
def test_yes_and_no(column_of, cells):
    table = column_of(cells)
    assert table.holds_binary("x")
    assert_array_equal(table.binary("x"), [1, 0, NAN])
    assert_array_equal(table.numbers("x"), [1, 0, NAN])
    assert_array_equal(table.binary("x", event="No"), [0, 1, NAN])


def test_other_codes_need_an_event(column_of):
    cells = [1.0, 2.0, 2.0, 1.0, 9.0]
    table = column_of(cells, missing={"x": [9]})
    assert not table.holds_binary("x")
    assert_array_equal(table.binary("x", "1"), [1, 0, 0, 1, NAN])
    with pytest.raises(InputError, match=r"'2' in cell B3.*`event`"):
        table.binary("x")
    with pytest.raises(InputError, match="stands apart"):
        column_of(cells).binary("x", 1)
    with pytest.raises(InputError, match="never holds the event's code, '3'"):
        table.binary("x", 3)


@pytest.mark.parametrize("cells", [["Yes", "No", "Yse"], ["Yes", "No", "Yse"] + ["No"] * 20])
def test_a_mistyped_yes_is_not_a_no(column_of, cells):
    with pytest.raises(InputError, match="'Yse' in cell B4"):
        column_of(cells).binary("x", "yes")


def test_an_event_among_several_outcomes_is_noted(column_of):
    table = column_of(["Home", "died", "Rehab"])
    assert_array_equal(table.binary("x", "Died"), [0, 1, 0])
    assert "'Home' and 'Rehab' count as no event" in table.notes[0]


def test_a_sex_is_not_yes_or_no(column_of):
    assert not column_of(["F"] * 20 + ["M"]).holds_binary("x")


def test_amounts_in_two_currencies_are_refused(column_of):
    table = column_of(["$5", "USD 7", 8.0, "A$9"])
    assert table.take([0, 1, 2]).numbers("x").tolist() == [5, 7, 8]
    with pytest.raises(InputError, match=r"more than one currency: 'A\$9' in cell B5"):
        table.numbers("x")
