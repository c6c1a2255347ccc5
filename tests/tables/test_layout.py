import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provstat import InputError
from provstat.tables import Grid, read_table

HEADER = "Provider,Deaths,Cases\n"
BODY = "A01,5,100\nB02,7,120\nC03,0,90\n"


def assert_clean(table, deaths="Deaths"):
    assert table.ids("Provider").names == ["A01", "B02", "C03"]
    assert table.numbers(deaths).tolist() == [5, 7, 0]
    assert len(table) == 3


@pytest.mark.parametrize(
    "above",
    [
        "Deaths by provider\n",
        "Deaths by provider,,\n,,\n",
        "\n\n",
        "Report\nPublished:,2024-01-31\n\n",
        "Year,2024\nRegion,North\n\n",
        "Year,2024\n",
        "Deaths, by provider, 2024\n",
        "Deaths, by provider, in the year, to March, final\n\n",
        "# exported\n# by hand\n",
        "sep=,\n",
        "A note\n" * 90,
        ",Outcome,\n",
    ],
)
def test_titles(from_text, above):
    table = from_text(above + HEADER + BODY)
    assert_clean(table)
    assert table.headers == ["Provider", "Deaths", "Cases"]
    assert table.row_numbers[0] == above.count("\n") + 2
    assert "titles and headers" in table.notes[0]


@pytest.mark.parametrize(
    "below",
    [
        "Source: NHS Digital\n",
        "Source: NHS Digital, 2019\n",
        ",,\nProvisional,,\n",
        "\nNotes\n1,Counts under five are hidden\n* see the guide\n",
        "Counts under five are hidden.,,\n",
        "(3 rows affected)\n",
        "\nNote: the total was 1,200\n",
        "\nData are for April, May and June\n",
        "\nGenerated,2024-01-31\n",
        "\n" + "A long list of notes\n" * 90,
    ],
)
def test_footers(from_text, below):
    table = from_text(HEADER + BODY + below)
    assert_clean(table)
    assert "The data end at row 4" in table.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "\n" + BODY + ",,\n" * 500,
        HEADER + BODY.replace("\n", "\n\n"),
        HEADER + BODY.replace("\n", "\n" + " ,,\n" * 30),
        HEADER + BODY.replace("B02", HEADER + "B02"),
        "".join(f",{line.replace(',', ',,', 1)},\n" for line in (HEADER + BODY).split()),
        HEADER + BODY.replace("\n", ",\n"),
        HEADER + BODY.replace("120", "120,,"),
        HEADER + ",(n),(n)\n" + BODY,
        "Provider,Outcome,\n,Deaths,Cases\n" + BODY,
    ],
)
def test_blank_rows_and_columns_and_further_headers(from_text, text):
    table = from_text(text)
    assert_clean(table)
    assert len(table.headers) == 3


def test_repeated_headers_are_told_apart_by_the_row_above(from_text):
    table = from_text(",2023,,2024,\nProvider,Deaths,Cases,Deaths,Cases\nA,1,20,3,40\nB,5,60,7,80")
    assert table.headers[1:] == ["2023 Deaths", "2023 Cases", "2024 Deaths", "2024 Cases"]
    assert table.numbers("2024 deaths").tolist() == [3, 7]


@pytest.mark.parametrize(
    "first",
    [
        "Z09,Closed,Closed",
        "Z09,1O5,2OO",
        "Z09,,",
        "Z09,*,Too Few to Report",
        "Leeds,closed,shut",
        ",4,80",
        "Z09,1,2",
        "Leeds,2019,2020",
    ],
)
@pytest.mark.parametrize("above", ["", "Title\n\n"])
def test_an_odd_first_row_is_still_data(from_text, above, first):
    assert len(from_text(f"{above}{HEADER}{first}\n{BODY}")) == 4
    assert len(from_text(f"{above}{HEADER}\n{first}\n{BODY}")) == 4


@pytest.mark.parametrize(
    "last",
    [
        "Z09,,",
        "\nZ09,4,80",
        "\nZ09,4,",
        "\nZ09,*,*",
        "Z09,closed,",
        "St Mary and St John Hospital,4,",
        "Key,4,80",
        "* Leeds,4,80",
        "1. Leeds,4,80",
        "End of Life Unit,4,80",
        "End of life: at home,4,80",
        "Key: urgent,4,",
        "Source: other,4,",
        "Note: provisional,4,80",
        "* Leeds,*,*",
    ],
)
def test_an_odd_last_row_is_still_data(from_text, last):
    assert len(from_text(HEADER + BODY + last)) == 4


@pytest.mark.parametrize(("name", "rows"), [("numbered-wards", 120), ("end-of-life", 36)])
def test_rows_that_are_worded_like_notes_are_data(cases, name, rows):
    table = read_table(cases / f"{name}.csv")
    assert (len(table), table.whole.skipped) == (rows, ())


@pytest.mark.parametrize(
    "text",
    [
        "Ward,Rating,Comment\n1. Eye,Good,Kind\n2. Ear,Poor,\n2. Ear,,\n2. Ear,,It was so cold",
        "Route,Cases\nSource: GP,4\nSource: dentist,9\nSource: self,7\nSource: other,1",
        "Ward,Rating,Comment\nEye,Good,a\nEar,Poor,b\nEar,Poor,c\n4. Oncology,Fair,",
        "Ward,Rating,Comment\nEye,Good,a\nEar,Poor,b\nEar,Poor,c\n\nEnd of life,Good,",
        "Site,Ward,Rating\nN,Eye,Good\nN,Ear,Poor\nS,Ear,Fair\n,2. Skin,Bad",
        "Ward,Rating\nEye,Good\nEar,Poor\nEar,Fair\nCopyright House,Poor",
        "Rating\n1. Good\n2. Poor\n1. Good\n3. Bad",
        "Ward,Rating\nEye,Good\nEar,Poor\n\nEnd of life,Good\nContact,Poor",
    ],
)
def test_other_rows_that_are_worded_like_notes(from_text, text):
    assert len(from_text(text)) == 4


def test_every_row_that_is_not_data_is_listed(from_text):
    body = BODY.replace("B02", "\n" + HEADER + "B02")
    source = from_text(f"3 deaths\n\n,Hips,\n{HEADER}\n{body}\nNote: 3 deaths\n\n\n").whole
    assert (source.header_rows, source.row_numbers.tolist()) == (2, [6, 9, 10])
    assert dict(source.skipped) == {
        1: "A title",
        **dict.fromkeys([2, 5, 7, 11], "A blank row"),
        8: "A repeated header",
        12: "A footnote",
    }
    assert "deaths" not in " ".join(source.notes)


def test_a_table_of_text_alone(from_text):
    table = from_text("Ratings, 2024\n\nArea,Practice,Rating\nNorth,Elm,Good\nSouth,Oak,Poor\n")
    assert (table.headers, len(table)) == (["Area", "Practice", "Rating"], 2)
    assert len(from_text("Area,Rating\nNorth,Good\n\nSouth,Requires some improvement\n")) == 2
    assert len(from_text("Rating\nGood\nPoor\n\nRequires some improvement\n")) == 3


@pytest.mark.parametrize(
    "header",
    [[1.0, 2.0, 3.0], [5, 4, 3], [2019, 2021, 2024], ["0", "1", "2+"], ["Poor", 2, "Good"]],
)
@pytest.mark.parametrize("lead", [[], ["Surgery"], [None]])
def test_headers_may_be_numbers(header, lead):
    rows = [[*lead, *header], *([*["A"] * len(lead), *row] for row in ([10, 25, 30], [8, 2, 7]))]
    table = read_table(Grid.from_rows(rows))
    assert table.numbers(table.headers[-1]).tolist() == [30, 7]


@pytest.mark.parametrize("text", [BODY, "10,25,30\n8,2,7\n", "A01,1,2\nB02,7,9\n"])
def test_a_first_row_of_data_is_never_taken_for_the_header(from_text, text):
    with pytest.raises(InputError, match=r"Row 1 looks like data.*`header_rows` to 1"):
        from_text(text)
    assert len(from_text(text, header_rows=1)) == text.count("\n") - 1


def test_header_rows_settles_a_doubt(from_text):
    text = HEADER + "Code,Number who died,Number treated\n" + BODY
    assert_clean(from_text(text, header_rows=2))
    with pytest.raises(InputError, match="no rows of data"):
        from_text(text, header_rows=9)


def test_a_range_gives_real_addresses():
    grid = Grid.from_rows(
        [["id", "x"], ["A", 1.0], ["B", 2.0], ["C", "l"]], sheet="My data", top=5, left=3
    )
    table = read_table(grid)
    assert table.source == "'My data'!C5:D8"
    with pytest.raises(InputError, match="cell 'My data'!D8"):
        table.numbers("col:D")


IDS = st.sampled_from(["A01", "B2", "7", "Leeds", "Trust", "Key", "St Mary and St John", None])
VALUES = st.sampled_from([1, 2, 3, 40, 2020, 0.5, "7%", "*", "Too few to report", None])


@settings(max_examples=200)
@given(
    st.sampled_from([[], [["Title"]], [["Title"], []], [["Year", 2024], []], [[None, "Hips"]]]),
    st.lists(st.tuples(IDS, VALUES, VALUES, VALUES) | st.just(()), min_size=1, max_size=6),
    st.sampled_from([[], [["Source: synthetic"]], [[], ["Provisional"]]]),
)
def test_no_row_that_holds_a_number_is_ever_passed_over(above, body, below):
    rows = [*above, ["Who", "a", "b", "c"], *body, *below]
    numbered = {
        len(above) + 2 + at
        for at, row in enumerate(body)
        if any(cell not in ("*", "Too few to report", None) for cell in row[1:])
    }
    if numbered:
        table = read_table(Grid.from_rows(rows))
        assert table.headers == ["Who", "a", "b", "c"]
        assert numbered <= set(table.row_numbers)
        last = max(at for at, row in enumerate(rows, 1) if any(row))
        listed = [*table.row_numbers, *dict(table.whole.skipped)]
        assert len(set(listed)) == len(listed) == last - table.whole.header_rows


def test_there_may_be_more_banners_than_names_beneath_them(cases):
    table = read_table(cases / "many-questions.xlsx")
    assert table.headers[:3] == ["Unit", "Question A Never", "Question A Rarely"]
    assert (len(table), table.numbers("Question B Base")[0]) == (8, 588)


def test_a_banner_does_not_rename_its_first_column(cases):
    table = read_table(cases / "banner-and-totals.xlsx")
    assert table.headers[5:8] == ["Share positive", "Very good", "Good"]
    assert table.letter("Answers given Very poor") == "K"


def test_names_lie_between_banners_and_units(from_text):
    banners = "".join(f",Q{at}," for at in range(5))
    text = f"{banners}\nUnit{',Poor,Good' * 5}\n{',n,n' * 5}\nA01{',4,7' * 5}\nB02{',8,3' * 5}"
    assert from_text(text).headers[:3] == ["Unit", "Q0 Poor", "Q0 Good"]
    table = from_text(",Deaths,Rate,Falls,Share\nUnit,n,%,n,%\nA01,4,2,7,3\nB02,9,5,1,8")
    assert table.headers == ["Unit", "Deaths", "Rate", "Falls", "Share"]
