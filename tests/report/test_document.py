"""What a reader meets, in every renderer."""

import re
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import html

import provstat
from provstat import ANALYSES, InputError
from provstat.cli import main
from provstat.cli.demo import demo_result
from provstat.report.blocks import Plot
from provstat.report.book import Book
from provstat.report.document import document
from provstat.report.labelling import lay_out
from provstat.report.page_one import page_one
from provstat.report.web_page import as_page
from provstat.report.workbook import add_report
from provstat.results.charts import Axis, Series, XYChart
from provstat.results.notes import Note
from provstat.setting_labels import setting_label

CALL = {"provider": "Code", "label": "Name", "events": "Falls", "total": "Stays", "better": "lower"}
AWKWARD = "$5 <b>&$ Co"
demo = cache(lambda name: demo_result(ANALYSES[name]))


@pytest.fixture
def wards():
    """Synthetic: all near 10%, but for Oak at 30%, Elm at 20% and one at 2%."""
    names = ["Elm", "Oak", AWKWARD, *(f"Ward {n} of the hospital" for n in range(37))]
    falls = [200, 300, 20, *(95 + n % 11 for n in range(37))]
    codes = [f"W{n:02}" for n in range(40)]
    return pd.DataFrame({"Code": codes, "Name": names, "Falls": falls, "Stays": 1000, "Kind": "TB"})


def first_pages(result, folder):
    """The text of page one, as a workbook, a web page and terminal text."""
    result.to_excel(folder / "report.xlsx")
    result.to_html(folder / "report.html")
    sheet = openpyxl.load_workbook(folder / "report.xlsx")["Summary"]
    cells = sheet[sheet.print_area.partition("!")[2].replace("$", "")]
    page = html.fromstring((folder / "report.html").read_text("utf-8")).find(".//section")
    return [
        " ".join(str(cell.value) for row in cells for cell in row if cell.value),
        page.text_content(),
        " ".join(repr(result).split()),
    ]


def test_page_one_names_the_measure_and_the_outliers(wards, tmp_path):
    result = provstat.funnel(wards, **CALL, where={"Kind": "TB"}, title="Autumn", unit="of stays")
    assert result.verdict == f"{result.answer} Worse: Oak and Elm. Better: {AWKWARD}."
    for text in first_pages(result, tmp_path):
        for words in ("Autumn", "Kind: TB", "Falls", "(of stays)", f"1 better: {AWKWARD} (2.0%)"):
            assert words in text
        assert "2 worse: Oak (30.0%) and Elm (20.0%)." in text


def test_a_measure_picked_by_its_code_is_called_by_its_name(wards):
    parts = [wards.assign(IndicatorID=n, IndicatorName=x) for n, x in enumerate(["TB", "Flu"], 7)]
    result = provstat.funnel(pd.concat(parts), **CALL, where={"IndicatorID": 7})
    assert result.title == "TB: Funnel plot"


def test_highlight_takes_ids_and_names(wards, tmp_path):
    result = provstat.funnel(wards, **CALL, highlight=["oak", "W05"])
    assert result.highlight == ["W01", "W05"]
    for text in first_pages(result, tmp_path):
        assert re.search(r"Oak: Worse than .*? at 30\.0% .*? ranked 40 of 40", text)
        assert "Ward 2 of the hospital: Does not stand out" in text


def test_a_name_that_two_providers_share_is_refused(wards):
    wards.loc[0, "Name"] = "Oak"
    with pytest.raises(InputError, match="'W00' or 'W01'"):
        provstat.funnel(wards, **CALL, highlight="Oak")


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize("name", ANALYSES)
def test_at_most_six_sheets_each_legible_on_paper(name, crowded):
    book, result = Book(), demo(name)
    if crowded:
        cautions = [Note(f"Caution {n}. " * 20, weight="caution") for n in range(12)]
        result = replace(result, remarks=cautions, highlight=result.leading[0].providers[:20])
    assert len(sheets := add_report(book, result)) <= 6
    assert sheets[0].fit_height == 1
    for sheet in add_report(book, replace(result, more_tables=["all"]), "All "):
        used = range(sheet.dim_colmax + 1) if sheet.autofilter_ref else []
        # A4's width and Letter's length, less the margins, in pixels.
        paper = 96 * (7.27 if sheet.orientation else 10)
        width = sum(map(sheet._size_col, used)) or 768
        scale = min(paper / width, 1) if sheet.fit_page else sheet.print_scale / 100
        if sheet.fit_height:
            last = int(sheet.print_area_range.rpartition("$")[2])
            scale = min(scale, 96 * 9.7 / sum(map(sheet._size_row, range(last))))
        assert 11 * scale >= 8, sheet.name


@pytest.mark.parametrize("name", ANALYSES)
def test_a_reader_meets_no_code_name(name):
    result = replace(
        demo(name), charts=[], remarks=[Note("Set `hide_below`."), *demo(name).remarks]
    )
    page = html.fromstring(as_page(document(result)))
    text = " ".join(each.text_content() for each in page.iter("p", "dt", "th", "h2"))
    assert "Set “Hide counts below”." in text
    assert "`" not in text
    assert not [each for each in ANALYSES[name].parameters() if "_" in each and each in text]


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=list(ANALYSES))
def test_no_label_could_be_read_as_another_setting(analysis):
    names = list(analysis.parameters())
    spellings = [{x, setting_label(x).lower().replace(" ", "_")} for x in names]
    assert not [x & y for x, y in combinations(spellings, 2) if x & y]


def test_more_tables_come_when_asked_for_or_pointed_at():
    result = demo("dominance")
    last = list(result.exhibits)[-1]
    part = last.replace("_", " ").capitalize()

    def names(*arguments):
        return [each.name for each in document(*arguments).parts]

    assert part not in names(result)
    assert part in names(result, [part])
    assert part in names(replace(result, more_tables=[last]))
    with pytest.raises(InputError, match="Did you mean 'providers'"):
        provstat.funnel(pd.DataFrame(), **CALL, tables="provders")


def test_the_provider_table_leads_with_the_verdict_and_loses_no_column(wards):
    result = provstat.funnel(wards, **CALL)
    table = document(result).parts[1].table
    assert [each.name for each in table.columns[:3]] == ["label", "provider", "verdict"]
    verdicts = dict(zip(table.columns[0].values, table.columns[2].values, strict=True))
    assert [verdicts[x] for x in ("Oak", AWKWARD)] == ["Worse", "Better"]
    assert [table.columns[0].values[row] for row in (0, -2, -1)] == [AWKWARD, "Elm", "Oak"]
    assert set(result.providers) <= {each.name for each in table.columns}
    assert "z" not in [each.name for each in table.printed]


def test_groups_keep_their_own_verdicts_scales_and_failures(wards, tmp_path):
    mirrored = wards.assign(Kind="Other", Falls=wards["Falls"].to_numpy()[::-1])
    data = pd.concat([wards, mirrored, wards[:1].assign(Kind="Lone")])
    result = provstat.funnel(data, **CALL, by="Kind")
    parts = {each.name: each for each in document(result).parts}
    kind, _, ids, verdicts = (each.values for each in parts["Providers"].table.columns[:4])
    worse = {x[:2] for x in zip(kind, ids, verdicts, strict=True) if x[2] == "Worse"}
    assert worse == {("TB", "W00"), ("TB", "W01"), ("Other", "W38"), ("Other", "W39")}
    titles = [each.chart.title for each in parts["Charts"].blocks if isinstance(each, Plot)]
    assert {title.partition(":")[0] for title in titles} == {"TB", "Other"}
    for text in first_pages(result, tmp_path):
        assert re.search(r"Lone was not analysed\. .*at least 2", text)


def test_figures_on_different_scales_share_no_false_heading():
    from provstat.pipeline.stacking import _shared
    from provstat.results.fields import NUMBER, SHARE, Field

    field = _shared([{"ratio": Field("Odds ratio", SHARE)}, {"ratio": Field("Rate ratio")}])[
        "ratio"
    ]
    assert (field.label, field.quantity) == ("Ratio (in each group's own terms)", NUMBER)


def test_labels_are_names_and_never_overlap(wards):
    wards["Stays"] += np.arange(40)
    result = provstat.funnel(wards, **CALL, highlight=list(wards["Code"][3:]))
    (plot,) = (each for each in page_one(result).blocks if isinstance(each, Plot))
    layout = lay_out(plot, plot.chart)
    assert {"Oak", "Elm", "Ward 0 of the hospital"} <= {each.text for each in layout.labels}
    for a, b in combinations(map(layout.box, layout.labels), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def ranked(providers, name):
    places, ids = np.arange(providers), [f"P{each}" for each in range(providers)]
    series = []
    for at, x in enumerate(np.split(places, 8)):
        y, own = 4 * x / providers, [ids[each] for each in x]
        series.append(Series(name.format(at), x, y, low=y - 1.4, high=y + 1.4, providers=own))
    chart = XYChart("Ranked", Axis("Place"), Axis("Value"), series)
    return lay_out(Plot(chart, labelled=[ids[-1], ids[0]]), chart)


@pytest.mark.parametrize("providers", [40, 400])
def test_a_ranked_chart_names_both_its_ends(providers):
    labels = ranked(providers, "All").labels
    assert [(x.text, x.x) for x in labels] == [(f"P{at}", at) for at in (providers - 1, 0)]


def test_a_legend_of_two_rows_gets_room_under_the_axis():
    assert ranked(40, "All").height - ranked(40, "{} stars").height == pytest.approx(18)


def test_the_web_page_stands_alone_and_text_stays_text(wards, tmp_path):
    wards.to_csv(tmp_path / "data.csv", index=False)
    flags = [x for name, value in CALL.items() for x in (f"--{name}", value)]
    paths = [tmp_path / f"{'x' * 245}.html", tmp_path / "again.html"]
    for path in paths:
        assert main(["funnel", str(tmp_path / "data.csv"), *flags, "-o", str(path)]) == 0
    assert paths[0].read_bytes() == paths[1].read_bytes()
    page = html.fromstring(paths[0].read_text("utf-8"))
    assert not page.xpath(
        "//script | //link | //*[@src] | //*[@href][not(starts-with(@href, '#'))]"
    )
    chart = page.find(".//svg")
    assert AWKWARD in [each.text for each in chart.iter("text")]
    tips = {each.text: float(each.getparent().get("y")) for each in chart.iter("title")}
    assert len(tips) == 40
    assert (min(tips, key=tips.get), max(tips, key=tips.get)) == ("Oak: 30.0%", f"{AWKWARD}: 2.0%")


def test_page_one_names_who_is_outside_widened_limits_and_gives_changes_in_points():
    pages = {}
    for name in ("funnel", "trend"):
        example = ANALYSES[name].example()
        result = getattr(provstat, name)(example.data, **example.settings)
        pages[name] = " ".join(repr(result).split())
    assert "1 is still outside (Synthetic H01)" in pages["funnel"]
    assert "Worse than the benchmark, at -16.5 points" in pages["trend"]
