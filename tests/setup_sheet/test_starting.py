import numpy as np
import pytest

import provstat
from provstat.cli import main
from provstat.setup_sheet import SavedWorkbook, prepare, read_setup, run_setup
from provstat.tables import read_table
from tests.setup_sheet.books import Editing

FILES = {
    "points": 'Ward,Share,Cost,Code\n010001,78%,"1,273",1.10\n05E123,7.5%,<5,1.1\n=A1,*,2.50,3\n',
    "commas": "Ward;Share;Cost;Code\n010001;78,5%;1.273,5;7\n02;7%;0,25;8\nC;9,25%;1.500;9\n",
}


@pytest.mark.parametrize("text", FILES.values(), ids=list(FILES))
def test_the_copy_reads_as_the_file_does(tmp_path, text):
    (tmp_path / "data.csv").write_text(text)
    assert main(["setup", "funnel", str(tmp_path / "data.csv")]) == 0
    file, copy = (
        read_table(tmp_path / "data.csv"),
        read_table(tmp_path / "data-funnel.xlsx", sheet="Data"),
    )
    assert copy.headers == file.headers
    assert copy.holds_percentages("Share")
    for header in ("Ward", "Code"):
        assert copy.ids(header).names == file.ids(header).names
    for header in ("Share", "Cost"):
        np.testing.assert_allclose(copy.numbers(header), file.numbers(header), rtol=1e-12)


def test_a_filled_in_setup_gives_the_answer_of_the_file(tmp_path):
    rows = "".join(f"H{n},{20 + n * n},{40_000 + n}\n" for n in range(9))
    file, path = tmp_path / "data.csv", tmp_path / "book.xlsx"
    file.write_text(f"Hospital,Cases,Residents\n{rows}")
    assert main(["setup", "funnel", str(file), "-o", str(path)]) == 0
    with Editing(path) as book:
        book.setup = book.book["Funnel setup"]
        labels = {cell.value: cell.row for cell in book.setup["A"]}
        assert not book.setup.row_dimensions[labels["Target"]].hidden
        book.type("Cases", "Events", "Role")
        book.type("Residents", "Population or time at risk", "Role")
        book.type("Rate per", "100,000")
        book.type("Providers to highlight", "H1; H8")
    saved = SavedWorkbook(path)
    setup = read_setup(saved.sheet("Funnel setup"))
    assert prepare(saved, setup)[0].highlight == ["H1", "H8"]
    direct = provstat.funnel(
        file, provider="Hospital", events="Cases", exposure="Residents", per=100_000
    )
    assert run_setup(saved, setup).verdict == direct.verdict


def test_the_data_file_is_never_replaced(cases, tmp_path, capsys):
    path = tmp_path / "data.xlsx"
    path.write_bytes(content := next(iter(sorted(cases.glob("banner*.xlsx")))).read_bytes())
    assert main(["setup", "funnel", str(path), "-o", str(path)]) == 2
    assert "is an input" in capsys.readouterr().err
    assert path.read_bytes() == content
