import contextlib
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from provstat import InputError
from provstat.tables import Grid, describe, limits, read_table, sheet_grids

ROWS = [["Provider", "Cost"], ["Hôpital Évry", 1.5], ["St Mary’s", 2.0]]
TEXT = "Provider,Cost\nHôpital Évry,1.5\nSt Mary’s,2\n"


def assert_clean(table):
    assert table.ids("Provider").names == ["Hôpital Évry", "St Mary’s"]
    assert table.numbers("Cost").tolist() == [1.5, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_as_it_is_saved(from_text, encoding, separator, ending):
    assert_clean(from_text(TEXT.replace(",", separator).replace("\n", ending).encode(encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zoë", "£5", "€", "Ynys Môn", "São João", "Mary’s", "±", "É"])
def test_one_or_two_accents_in_a_short_file(from_text, encoding, name):
    assert from_text(f"id,n\n{name},1\n".encode(encoding)).ids("id").names == [name]
    assert from_text(f"n,id\n1,{name}".encode(encoding)).ids("id").names == [name]
    assert from_text(f"id,{name}\nA,1\n".encode(encoding)).headers == ["id", name]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_end_a_long_file(from_text, encoding):
    text = "id,n\n" + "A01,22\n" * 200_000 + "Zoë,1\n"
    assert from_text(text.encode(encoding)).ids("id").names == ["A01", "Zoë"]


def test_letters_that_cannot_be_decoded_do_not_merge_two_ids(from_text):
    with pytest.raises(InputError, match="CSV UTF-8"):
        from_text(b"id,n\nA\x81,1\nA\x8f,2\n")


def test_decimal_commas(from_text):
    assert_clean(from_text("Provider;Cost\nHôpital Évry;1,5\nSt Mary’s;2,0\n"))
    assert_clean(from_text('Provider,Cost\nHôpital Évry,"1,5"\nSt Mary’s,"2,0"\n'))
    assert_clean(from_text("Costs, 2024\nProvider;Cost\nHôpital Évry;1,5\nSt Mary’s;2,0\n"))


def test_line_feeds_inside_quotes(from_text):
    table = from_text('Provider,"Cost\n(£)"\n"Hôpital\r\nÉvry",1.5\nSt Mary’s,2\n')
    assert_clean(table)
    assert table.row_numbers.tolist() == [2, 3]


@pytest.mark.parametrize(
    "text", ['x,id\n1,A\n2,"B\n3,C\n', 'id,x\nA,1\n"B,2\nC,3\n"D,4\n', 'id,x\nA,1\n"B,2\nC,3\n']
)
def test_an_open_quote_does_not_swallow_rows(from_text, text):
    with pytest.raises(InputError, match="quotation mark on line 3"):
        from_text(text)


@pytest.mark.parametrize("row", ["B,1,200,7", "B,1,200,", "B,7"])
def test_a_row_whose_cells_have_shifted_is_refused(from_text, row):
    with pytest.raises(InputError, match=r"Row 3 has \d cells and the header has 3"):
        from_text(f"id,n,x\nA,900,5\n{row}\nC,800,\nD,700,4\n")


def test_parquet(tmp_path):
    pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(tmp_path / "costs.parquet")
    table = read_table(tmp_path / "costs.parquet")
    assert_clean(table)
    assert table.source.startswith("costs.parquet")


def saved_as(kind, path, soffice):
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    command = [soffice, "--headless", profile, "--convert-to", kind, "--outdir", path.parent]
    subprocess.run([*command, path], check=True, capture_output=True)
    return path.with_suffix(f".{kind}")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_workbooks(workbook, soffice, kind):
    assert_clean(read_table(saved_as(kind, workbook({"Data": ROWS}), soffice)))


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_digits_that_may_be_raised_are_refused_where_formats_are_unread(
    cases, tmp_path, soffice, kind
):
    table = read_table(
        saved_as(kind, Path(shutil.copy(cases / "superscript.xlsx", tmp_path)), soffice)
    )
    assert len(table.numbers("Bed days")) == 10
    with pytest.raises(
        InputError, match=r"footnote mark: '432' in cell Sheet1!B5\. Save .* \.xlsx"
    ):
        table.numbers("Falls")


def test_a_cover_sheet_is_passed_over(workbook):
    path = workbook({"Cover": [["Costs"], ["Contact", "The team"]], "Empty": [], "Data": ROWS})
    table = read_table(path)
    assert_clean(table)
    assert (table.source, table.files) == ("book.xlsx, Data!A1:B3", (str(path.resolve()),))
    assert list(sheet_grids(path)) == ["Cover", "Empty", "Data"]


def test_two_sheets_of_data_need_a_choice(workbook):
    path = workbook({"2023": ROWS, "2024": ROWS})
    with pytest.raises(InputError, match=r"'2023' and '2024'. Name one in `sheet`"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet, table or range '2025'"):
        read_table(path, sheet="2025")


@pytest.mark.parametrize("name", ["costs", "Costs[#All]", "Mine", "'Bob''s data'!$C$3:$D$5"])
def test_tables_names_and_ranges(workbook, name):
    def finish(book):
        columns = [{"header": "Provider", "total_string": "Total"}, {"header": "Cost"}]
        options = {"name": "Costs", "columns": columns, "data": ROWS[1:], "total_row": True}
        book.worksheets()[0].add_table("C3:D6", options)
        book.define_name("Mine", "='Bob''s data'!$C$3:$D$5")

    table = read_table(workbook({"Bob's data": [[1, 2]] * 9}, finish), sheet=name)
    assert_clean(table)
    assert table.letter("Cost") == "D"


def test_formats_give_leading_zeros_and_percentages(workbook):
    def finish(book):
        sheet = book.worksheets()[0]
        sheet.write_column("A2", [10001, 670128], book.add_format({"num_format": "000000"}))
        sheet.write_column("B2", [0.76, 0.81], book.add_format({"num_format": 9}))
        sheet.write("C2", 0.76, book.add_format({"num_format": "0.0%"}))
        sheet.write("C3", 81)

    table = read_table(workbook({"Data": [["id", "rate", "mixed"]]}, finish))
    assert table.ids("id").names == ["010001", "670128"]
    assert (table.numbers("rate").tolist(), table.holds_percentages("rate")) == ([0.76, 0.81], True)
    with pytest.raises(InputError, match="among percentages: '81' in cell Data!C3"):
        table.numbers("mixed")


def test_merged_cells(workbook):
    def finish(book):
        for cells, text in {"A1:A2": "id", "B1:C1": "Hips", "A3:A4": "RRF"}.items():
            book.worksheets()[0].merge_range(cells, text)

    rows = [[], [None, "Deaths", "Cases"], [None, 1, 20], [None, 3, 40], ["RL1", 5, 60]]
    table = read_table(workbook({"Data": rows}, finish))
    assert table.ids("id").text.tolist() == ["RRF", "RRF", "RL1"]
    assert table.numbers("Hips cases").tolist() == [20, 40, 60]


def test_a_merged_number_is_an_id_where_it_leads_its_row(workbook, soffice):
    def finish(book):
        sheet = book.worksheets()[0]
        sheet.merge_range("A2:A3", 10001, book.add_format({"num_format": "000000"}))
        sheet.merge_range("C2:C3", 30)

    rows = [["Id", "Deaths", "Cases"], [None, 1], [None, 3], [20002, 5, 60]]
    path = workbook({"Data": rows}, finish)
    assert read_table(path).ids("Id").text.tolist() == ["010001", "010001", "20002"]
    for table in (read_table(path), read_table(saved_as("xls", path, soffice))):
        assert table.ids("Id").codes.tolist() == [0, 0, 1]
        assert table.gaps("Cases").text.tolist() == ["", "blank", ""]


@pytest.mark.parametrize(
    ("cell", "message"), [("#DIV/0!", "error value"), ("=1+1", "no saved value")]
)
def test_errors_and_uncalculated_formulas_are_not_gaps(tmp_path, cell, message):
    book = openpyxl.Workbook()
    for row in [*ROWS, ["Leeds", cell]]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=f"{message}.* Sheet!B4"):
        read_table(tmp_path / "book.xlsx").numbers("Cost")


def test_the_zero_that_stands_in_for_an_uncalculated_formula_is_no_value(workbook):
    def finish(book):
        book.worksheets()[0].write_formula("B2", "=3/2", None, 1.5)

    table = read_table(workbook({"Data": [*ROWS, ["Leeds", "=1+1"]]}, finish))
    assert table.take([0, 1]).numbers("Cost").tolist() == [1.5, 2]
    with pytest.raises(InputError, match=r"no saved value.* Data!B4"):
        table.numbers("Cost")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n ,\n", "is empty"),
        (b"id,x\n", "no rows of data"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "a password"),
        (b'\xef\xbb\xbf\n<HTML><table border="1">', "is a web page"),
        ("<table><tr>".encode("utf-16"), "is a web page"),
        (b'<?xml version="1.0"?><Workbook>', "is an XML document"),
        (b"%PDF-1.7", "is a PDF"),
        (b"PAR1 cut short", "damaged"),
        (b"%PDF\x00\x01\x02", "not a text file"),
    ],
)
def test_files_that_hold_no_table(from_text, content, message):
    with pytest.raises(InputError, match=message):
        from_text(content)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("cell", ["XFD3001", "XFD2", "A5000", "XFD1048576"])
def test_a_stray_cell_is_passed_over_with_a_note(workbook, cell):
    table = read_table(workbook({"Data": ROWS}, lambda book: book.worksheets()[0].write(cell, 1)))
    assert_clean(table)
    assert table.notes == [f"Stray cells far from the table were not read: {cell}."]
    assert 3 + len(table.whole.skipped) == max(3, int(cell.lstrip("AXFD")))


def test_a_vast_and_nearly_empty_sheet_is_refused_before_it_is_read(workbook):
    def finish(book):
        book.worksheets()[0].write_column("XFD2981", range(20))

    with pytest.raises(InputError, match="between A1 and XFD3000"):
        read_table(workbook({"Data": ROWS}, finish))


@pytest.mark.parametrize("name", ["zip-times", "odd-dimension"])
def test_flaws_that_a_spreadsheet_overlooks(cases, name):
    events = read_table(cases / f"{name}.xlsx").numbers("Events")
    assert (len(events), events[0], events[-1]) == (12, 44, 35)


def test_a_damaged_part_is_named_as_damage(cases):
    with pytest.raises(InputError, match=r"damaged\.xlsx is damaged"):
        read_table(cases / "damaged.xlsx")


def test_cells_need_no_addresses(workbook, tmp_path):
    def finish(book):
        book.worksheets()[0].write("B3", 0.5, book.add_format({"num_format": "0%"}))

    whole = workbook({"Data": [["id", "x"], ["A", "25%"], ["B"]]}, finish)
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "bare.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb' r="\w+"|<dimension[^>]*>', b"", old.read(name)))
    assert read_table(tmp_path / "bare.xlsx").written("x").names == ["25%", "50%"]


def test_a_raised_footnote_mark_is_no_digit(cases):
    table = read_table(cases / "superscript.xlsx")
    assert table.numbers("Falls")[3] == 43
    assert "'Falls' has 1 number with a footnote mark" in table.notes[-1]


@pytest.mark.parametrize("inline", [False, True])
def test_raised_text(tmp_path, inline):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"constant_memory": inline}) as book:
        sheet, up = book.add_worksheet(), book.add_format({"font_script": 1})
        sheet.write_row(0, 0, ["id", "x"])
        cells = [(["U1", up, "2"], ["4.5", up, "1,2"]), (["1", up, "st"], [up, "a", "17"])]
        for row, (name, value) in enumerate(cells, 1):
            sheet.write_rich_string(row, 0, *name)
            sheet.write_rich_string(row, 1, *value)
        sheet.write_row(3, 0, ["U3", 8])
    table = read_table(tmp_path / "book.xlsx")
    assert table.ids("id").names == ["U1²", "1st", "U3"]
    assert table.numbers("x").tolist() == [4.5, 17, 8]


def test_a_table_in_a_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "costs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("data/costs.csv", "__MACOSX/data/._costs.csv", "README.txt"):
            archive.writestr(name, TEXT if name.startswith("data") else "Notes")
    assert_clean(read_table(tmp_path / "costs.zip"))
    with zipfile.ZipFile(tmp_path / "costs.zip", "a") as archive:
        archive.writestr("more.csv", TEXT)
    with pytest.raises(InputError, match=r"zip archive of .*'more\.csv'\. Unzip it"):
        read_table(tmp_path / "costs.zip")


def test_a_workbook_is_sized_before_it_is_unpacked(workbook, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked workbook, and the limit is 1,000"):
        read_table(workbook({"Data": ROWS}))


def read_everything(data):
    with contextlib.suppress(InputError):
        table = read_table(data)
        assert len(describe(table)) == len(set(table.headers))
        for header in table.headers:
            for read in (table.ids, table.numbers, table.counts, table.binary, table.drop_gaps):
                with contextlib.suppress(InputError):
                    read(header)
            assert len(table.gaps(header).codes) == len(table)
        assert len(table.excluded) <= len(table)
        assert len(set(table.notes)) == len(table.notes)


PIECES = ["a", "B1", "1", "9", "0", "-97", "1.234", "5%", "NA", "*", " ", "é", "#N/A", "col:A", "_"]
CELLS = (
    st.none()
    | st.booleans()
    | st.floats()
    | st.dates()
    | st.sampled_from(PIECES)
    | st.text(max_size=3)
)


@settings(max_examples=100)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=6))
def test_any_cells_are_read_or_refused(rows):
    read_everything(Grid.from_rows(rows))
    read_everything(pd.DataFrame(Grid.from_rows(rows).rows(), dtype=object))


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*PIECES, *',,,,;\t"\n\n\n\r']), max_size=40), st.binary(max_size=3)
)
def test_any_text_is_read_or_refused(tmp_path_factory, pieces, start):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(start + "".join(pieces).encode())
    read_everything(path)


@given(st.integers(0, 100), st.integers(0, 10_000), st.binary(max_size=3))
def test_any_damaged_workbook_is_read_or_refused(tmp_path_factory, part, place, damage):
    whole, damaged = (tmp_path_factory.getbasetemp() / name for name in ("a.xlsx", "b.xlsx"))
    if not whole.exists():
        pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_excel(whole)
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(damaged, "w") as new:
        for at, name in enumerate(old.namelist()):
            xml = old.read(name)
            cut = place % len(xml)
            hit = at == part % len(old.namelist())
            new.writestr(name, xml[:cut] + damage + xml[cut + 2 :] if hit else xml)
    read_everything(damaged)
