"""The grid, the provider page and the packs."""

import subprocess
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import provstat
from provstat import InputError, progress
from provstat.report.packs.writing import file_stem
from provstat.report.scorecard.grid import verdict_grid
from provstat_addin.formulas.reading import read_settings
from tests.setup_sheet.books import run, write_book

EXAMPLE = provstat.ANALYSES["scorecard"].example()
# Names that MATCH would confuse, and one that would be a formula.
NAMES = ["Oak*", "Oaks", "=1+1", "Elm <b>", "Yew", "Fir"]


def scorecard(frame=EXAMPLE.data, **changes):
    return provstat.scorecard(frame, **{**EXAMPLE.settings, **changes})


def few():
    frame = EXAMPLE.data[EXAMPLE.data["Hospital"] <= "Hospital 06"]
    numbers = frame["Hospital"].str[-2:].astype(int) - 1
    return frame.assign(Hospital=np.array(NAMES)[numbers]).drop(index=1)


def rows(path, sheet):
    return list(openpyxl.load_workbook(path, data_only=True)[sheet].values)


def whole_text(path):
    if path.suffix == ".html":
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as parts:
        return "".join(parts.read(name).decode() for name in parts.namelist())


def test_the_grid_marks_verdicts_and_doubles_outliers(tmp_path):
    result = scorecard()
    result.to_excel(tmp_path / "a.xlsx")
    marks = {row[0]: row[1:7] for row in rows(tmp_path / "a.xlsx", "Grid")[4:]}
    words = {"+": "better", "−": "worse", "·": "similar"}
    assert [[words[x[0]] for x in own] for own in marks.values()] == (
        result.tables["grid"].to_numpy().tolist()
    )
    assert marks["Hospital 07"][0] == "−−"
    front = " ".join(str(row[0]) for row in rows(tmp_path / "a.xlsx", "Summary"))
    assert "Hospital 07: worse on Died within 30 days" in front


def test_the_spine_puts_better_on_the_right():
    frame = pd.DataFrame({"id": list("ABCDE"), "x": [2.0, 4, 6, 8, 14], "se": 1})
    result = provstat.scorecard(
        frame, provider="id", lower="x", standard_error="se", targets={"x": 6}
    )
    grid = verdict_grid(result)
    assert grid.place[:, 0].tolist() == [0.5, 0.25, 0, -0.25, -1]
    assert grid.spines[1].tolist() == [14, 2, -1, -0.25, 0.25, 0.5]


@pytest.mark.parametrize("by", [None, "Kind"])
def test_libreoffice_follows_the_list(tmp_path, soffice, by):
    """Choosing a provider gives the page that is written for it, chart data included."""
    frame = few().assign(Kind=lambda x: np.where(x["Hospital"] == "Oak*", "a", "b"))
    frame = pd.concat([frame, frame[frame["Kind"] == "a"].assign(Hospital="Ash", Events=30)])
    scorecard(frame, by=by, highlight="Oaks").to_excel(tmp_path / "first.xlsx")
    for number, name in enumerate(["Oak*", None]):
        book = openpyxl.load_workbook(tmp_path / "first.xlsx")
        assert book["Provider page"].data_validations.dataValidation[0].sqref == "A2"
        book["Provider page"]["A2"] = name
        book.save(tmp_path / f"{number}.xlsx")  # with no values, so they must be calculated
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, "0.xlsx", "1.xlsx"], cwd=tmp_path, check=True, timeout=180)
    scorecard(frame, by=by, highlight="Oak*").to_excel(tmp_path / "wanted.xlsx")
    first, wanted, found, nobody = (
        [cell or None for row in rows(tmp_path / name, "Provider page")[:28] for cell in row[:22]]
        for name in ("first.xlsx", "wanted.xlsx", "out/0.xlsx", "out/1.xlsx")
    )
    assert found == pytest.approx(wanted)
    assert first != wanted
    assert not {"Better", "Worse", "Similar"} & set(nobody)
    assert not [each for each in nobody if str(each).startswith("#")]


@pytest.mark.parametrize("form", ["xlsx", "html"])
def test_a_pack_names_nobody_else(tmp_path, form):
    frame = EXAMPLE.data.assign(Name=lambda x: "Saint " + x["Hospital"].str[-2:])
    frame.loc[0, ["Hospital", "Name"]] = ["Hospital 02", "Saint 02"]  # a refusal will name it
    steps = []
    with progress.listening(lambda *news: steps.append(news)):
        scorecard(
            frame,
            label="Name",
            exclude={"Hospital": "Hospital 24"},
            highlight="Hospital 07",
            packs=tmp_path / "new" / "packs",
            pack_format=form,
        )
    paths = sorted((tmp_path / "new" / "packs").iterdir())
    assert len(paths) == 23
    assert ("Writing packs", 23, 23) in steps
    for own, path in enumerate(paths, start=1):
        text = whole_text(path)
        for word in ("Hospital", "Saint"):
            assert [x for x in range(1, 25) if f"{word} {x:02}" in text] == [own]


def test_a_pack_is_the_provider_s_page_and_does_not_depend_on_who_the_others_are(tmp_path):
    frame = EXAMPLE.data.copy()
    scorecard(frame, highlight="Hospital 07", packs=tmp_path / "a").to_excel(tmp_path / "all.xlsx")
    name = f"scorecard-{file_stem('Hospital 07')}.xlsx"
    pack, page = (
        rows(tmp_path / "a" / name, "Scorecard"),
        rows(tmp_path / "all.xlsx", "Provider page"),
    )
    for own, chosen in zip(pack[2:13], page[2:13], strict=True):
        assert own[:8] == pytest.approx(chosen[:8])
    assert pack[5][7] == 0.0308  # another provider's rate, which in full would show its counts
    frame.loc[[0, 1], "Hospital"] = ["Hospital 02", "Hospital 01"]
    scorecard(frame, packs=tmp_path / "b")
    flat = [[x for row in rows(tmp_path / y / name, "Scorecard") for x in row] for y in "ab"]
    assert flat[0] == pytest.approx(flat[1])


def test_a_hidden_count_is_in_no_pack(tmp_path):
    contents = set()
    for count in (1, 9):
        frame = few()
        frame.loc[0, "Events"] = count
        scorecard(frame, hide_below=11, packs=tmp_path / str(count))
        contents.add(tuple(map(whole_text, sorted((tmp_path / str(count)).iterdir()))))
    assert len(contents) == 1


def test_every_id_gets_a_file_of_its_own_inside_the_folder(tmp_path):
    ids = [
        "../up",
        "/abs",
        "C:\\x",
        "a/b",
        "a:b",
        "a b",
        "CON",
        "..\\up",
        "x" * 300,
        "x" * 301,
        "é",
    ]
    frame = pd.DataFrame({"id": ids, "n": range(20, 31), "of": 100})
    provstat.scorecard(frame, provider="id", lower="n", total="of", packs=tmp_path / "packs")
    files = [each for each in tmp_path.rglob("*") if each.is_file()]
    assert len({each.name.lower() for each in files}) == len(ids)
    assert {each.parent for each in files} == {tmp_path / "packs"}
    assert file_stem("AB1").lower() != file_stem("ab1").lower()


def test_packs_never_replace_an_input_or_go_into_a_file(tmp_path):
    frame = pd.DataFrame({"id": list("ABC"), "n": [20, 25, 30], "of": 100})
    frame.to_excel(data := tmp_path / "scorecard-B.xlsx", index=False)
    for folder, message in ((tmp_path, "never replaced"), (data, "which is a file")):
        with pytest.raises(InputError, match=message):
            provstat.scorecard(data, provider="id", lower="n", total="of", packs=folder)
    assert list(tmp_path.iterdir()) == [data]


def test_a_setup_sheet_writes_packs_beside_its_workbook(tmp_path):
    table = [["id", "n", "of"], ["A", 20, 100], ["B", 25, 100], ["C", 30, 100]]
    settings = {"provider": "id", "lower": "n", "total": "of", "packs": "Data"}
    run(write_book(tmp_path / "book.xlsx", provstat.ANALYSES["scorecard"], table, settings))
    assert sorted(x.stem for x in (tmp_path / "Data").iterdir()) == [
        f"scorecard-{x}" for x in "ABC"
    ]


def test_a_formula_cannot_write_packs():
    with pytest.raises(InputError, match="a formula may not"):
        read_settings(provstat.ANALYSES["scorecard"], ["id", "", "n", "of"], (("packs", "out"),))


def test_many_outliers_are_named_under_their_indicator():
    frame = pd.DataFrame({"id": range(200), "n": [300] * 13 + [100] * 187, "of": 1000})
    text = str(provstat.scorecard(frame, provider="id", lower="n", total="of"))
    assert "Worse on n: 0; 1; 10; 11; 12; and 8 more." in text


def test_one_outlier_does_not_displace_whoever_is_worse_most_often():
    spread = np.linspace(850, 1150, 12).round()
    frame = pd.DataFrame({"id": list("ABCDEFGHIJKL"), "a": spread, "b": spread, "of": 10_000})
    frame["c"] = [1000] * 5 + [700] + [1000] * 6
    text = str(provstat.scorecard(frame, provider="id", lower=["a", "b", "c"], total="of"))
    assert text.index("F: better on c") < text.index("K: worse on 2 of the 3 indicators judged.")


def test_names_stay_text_in_a_web_page(tmp_path):
    scorecard(few(), highlight="Elm <b>").to_html(tmp_path / "a.html")
    text = whole_text(tmp_path / "a.html")
    assert "<h1>Elm &lt;b&gt;</h1>" in text
    assert "Elm <b>" not in text
