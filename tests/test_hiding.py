"""`hide_below`, tested by changing what is hidden and looking for any change in what is shown."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest

import provstat
from provstat import ANALYSES, InputError
from provstat.analyses.funnel.findings import findings as funnel_findings
from provstat.arguments import from_keywords
from provstat.inputs.roles import Roles, headers
from provstat.pipeline import analyse
from provstat.results.exhibits import exhibit
from provstat.results.fields import SHARE, Field, Figure
from provstat.tables import read_table

SMALL = (1, 4, 10)
COUNTS = {"provider": "id", "events": "n", "total": "of"}
LEVELS = {"provider": "id", "levels": ["Poor", "Fair", "Good"]}


def everything(result):
    """All that any door can show."""
    tables = {name: (x.flat().to_csv(), x.caption) for name, x in result.every_exhibit().items()}
    words = result.verdict, result.notes, result.method, result.provenance, result.rows
    with np.printoptions(threshold=10**9, precision=17):
        return repr((tables, words, result.figures, result.charts, result.overall))


def outputs(name, tables, **settings):
    return {everything(getattr(provstat, name)(x, **settings, hide_below=11)) for x in tables}


def changed(frame, row, **cells):
    frame = frame.copy()
    for header, value in cells.items():
        frame.loc[row, header] = value
    return frame


def row_of(result, provider):
    table = result.comparisons
    return table[table["provider"] == provider].iloc[0]


@pytest.fixture
def deaths():
    sizes = [90, 70, 45, 99, 120, 300, 143, 210]
    return pd.DataFrame({"id": list("ABCDEFGH"), "n": [25, 19, 3, 40, 50, 60, 0, 30], "of": sizes})


@pytest.fixture
def survey():
    counts = {"Poor": [3, 11, 35, 20, 0, 45], "Fair": [30, 25, 7, 40, 33, 70]}
    return pd.DataFrame({"id": list("ABCDEF"), **counts, "Good": [70, 42, 260, 21, 90, 130]})


@cache
def example(name):
    found = ANALYSES[name].example()
    settings = {x: y for x, y in found.settings.items() if x != "highlight"}
    return found.data, settings, from_keywords(ANALYSES[name], settings), read_table(found.data)


def versions(name):
    """The example, with each value in turn of one small count, and whose if rows are patients."""
    data, _, settings, table = example(name)
    roles = Roles.of(settings, table)
    sizes = [getattr(settings, x, None) for x in ("total", "exposure", "expected", "weight")]
    total = next(iter(getattr(settings, "totals", [])), None)
    outcomes = [x for x in roles.counts + roles.values if x not in [*sizes, total]]
    units = data.groupby([roles.provider, *roles.strata]).ngroup()
    # Counts may be split over several rows, such as age bands.
    if units.is_unique or (any(sizes[:2]) and data[outcomes[0]].max() > 1):
        header = outcomes[0]
        row = pd.to_numeric(data[sizes[0] or total or header], errors="coerce").idxmax()
        points = 1 if header in roles.counts or not total else 100 / data.loc[row, total]
        return [changed(data, row, **{header: x * points}) for x in SMALL], None
    rows = data.index[units == units.value_counts().idxmax()]
    who = str(data.loc[rows[0], roles.provider])
    header = min(outcomes, key=lambda each: data[each].nunique())
    if data[header].nunique() > 8:  # only the patients themselves can be counted
        return [data.drop(rows[x:]) for x in range(1, 11)], who
    common, *_, rare = data.loc[rows, header].value_counts().index
    rows = rows[data.loc[rows, header].isin([common, rare])]
    cleared = changed(data, rows, **{header: common})
    return [changed(cleared, rows[:x], **{header: rare}) for x in range(1, 11)], who


def possible(run, tables, who, count, **settings):
    """Solve for a count as a reader would who knew every other row: try each, and see which fit.

    Not knowing which patients they were, the reader must allow 2% of an interval's width.
    """
    found = [run(each, **settings).comparisons for each in tables]
    found = [x.loc[x["provider"] == who, ["estimate", "low", "high", "size"]] for x in found]
    shown = found[count - 1]
    assert len(shown)
    slack = 0.02 * (shown["high"] - shown["low"]).fillna(0).to_numpy()[:, None] * [1, 1, 1, 0]
    fits = [np.allclose(x, shown, rtol=0, atol=slack, equal_nan=True) for x in found]
    return (np.flatnonzero(fits) + 1).tolist()


@pytest.mark.parametrize("name", ANALYSES)
def test_no_analysis_gives_a_hidden_count_away(name):
    data, keywords, settings, table = example(name)
    run, roles = getattr(provstat, name), Roles.of(settings, table)
    if headers(settings, table, "error", "limit") or (
        not roles.counts and not data.duplicated([roles.provider, *roles.strata]).any()
    ):
        with pytest.raises(InputError, match="does not apply"):
            run(data, **keywords, hide_below=11)
        return
    tables, who = versions(name)
    if who is None:
        assert len({everything(run(x, **keywords)) for x in tables[:2]}) == 2
        assert len(outputs(name, tables, **keywords)) == 1
        return
    assert len(possible(run, tables, who, 3, **keywords, hide_below=11)) >= 5
    assert possible(run, tables, who, 3, **keywords) == [3]


@pytest.mark.parametrize("name", ["funnel", "midrange"])
@pytest.mark.parametrize(
    "cells",
    [
        [{"n": x} for x in SMALL],
        [{"n": 45 - x} for x in SMALL],
        [{"n": x, "of": 12} for x in (1, 6, 11)],
        [{"n": 0, "of": 1}, {"n": 3, "of": 4}, {"n": 10, "of": 10}],
    ],
    ids=["events", "survivors", "both", "size"],
)
def test_every_kind_of_small_count_leaves_no_trace(name, cells, deaths):
    assert len(outputs(name, [changed(deaths, 2, **each) for each in cells], **COUNTS)) == 1


@pytest.mark.parametrize("size", ["exposure", "expected"])
def test_rates_and_ratios_leave_no_trace(deaths, size):
    tables = [changed(deaths, 2, n=each) for each in SMALL]
    assert len(outputs("funnel", tables, provider="id", events="n", **{size: "of"})) == 1


def test_a_hidden_count_is_analysed_as_a_suppressed_one(deaths):
    result = provstat.midrange(deaths, **COUNTS, hide_below=11)
    marked = provstat.midrange(changed(deaths.astype(object), 2, n="<11"), **COUNTS)
    assert result.summary == pytest.approx(marked.summary, nan_ok=True)
    assert result.providers.loc["G", "events"] == 0


def test_a_small_count_in_an_earlier_period_leaves_no_trace(deaths):
    later = deaths.assign(n=deaths["n"] + 15)
    tables = [stacked(**{"2023": changed(deaths, 2, n=x), "2024": later}) for x in SMALL]
    assert len(outputs("midrange", tables, **COUNTS, period="part")) == 1


def test_a_mistyped_column_is_named(deaths):
    with pytest.raises(InputError, match="no column 'died'"):
        provstat.funnel(deaths, **COUNTS | {"events": "died"}, hide_below=11)


def test_a_national_row_does_not_give_it_back(deaths):
    tables = [changed(deaths, 2, n=each) for each in SMALL]
    tables = [changed(x, 8, id="England", n=x["n"].sum(), of=x["of"].sum()) for x in tables]
    assert len(outputs("funnel", tables, **COUNTS)) == 1


@pytest.mark.parametrize("role", [{"responses": "Total"}, {"weight": "Total"}, {"levels": None}])
def test_a_total_beside_the_levels_does_not_give_it_back(survey, role):
    tables = [changed(survey, 0, Poor=each) for each in SMALL]
    tables = [x.assign(Total=x[LEVELS["levels"]].sum(axis=1)) for x in tables]
    assert len(outputs("compqual", tables, **LEVELS | role)) == 1


def test_shares_with_their_responses_leave_no_trace(survey):
    tables = [changed(survey, 0, Poor=each).set_index("id") for each in SMALL]
    tables = [x.div(x.sum(axis=1), axis=0).assign(n=x.sum(axis=1)).reset_index() for x in tables]
    assert len(outputs("compqual", tables, **LEVELS, responses="n")) == 1
    with pytest.raises(InputError, match="does not apply"):
        provstat.compqual(tables[0], **LEVELS, hide_below=11)


def test_events_on_several_outcomes_leave_no_trace():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.binomial(200, rng.uniform(0.1, 0.3, (30, 2))), columns=["a", "b"])
    tables = [changed(frame.assign(id=range(30), of=200), 0, a=x, b=200 - x) for x in SMALL]
    assert len(outputs("dominance", tables, provider="id", lower=["a", "b"], totals="of")) == 1


def test_intervals_and_verdicts_hold_whatever_was_hidden(survey):
    shown = provstat.compqual(survey, **LEVELS, hide_below=11).comparisons.set_index("provider")
    assert {"better", "worse"} <= set(shown["verdict"])
    for first in range(1, 11):
        for second in (1, 10):
            frame = changed(changed(survey, 0, Poor=first), 2, Fair=second)
            true = provstat.compqual(frame, **LEVELS).comparisons.set_index("provider")
            assert (true["low"] >= shown["low"] - 0.001).all()
            assert (true["high"] <= shown["high"] + 0.001).all()
            assert ((true["verdict"] == shown["verdict"]) | (shown["verdict"] == "similar")).all()


def test_with_nothing_to_hide_the_report_is_whole(survey):
    frame = changed(changed(survey, 0, Poor=13), 2, Fair=17)
    plain, result = (provstat.compqual(frame, **LEVELS, hide_below=each) for each in (None, 11))
    pd.testing.assert_frame_equal(result.providers.drop(columns="hidden"), plain.providers)
    assert result.summary == plain.summary


def test_a_provider_too_small_to_show_is_listed_with_the_reason(deaths):
    result = provstat.funnel(changed(deaths, 2, of=9), **COUNTS, hide_below=11)
    assert result.providers.index[result.providers["hidden"]].tolist() == ["C"]
    assert row_of(result, "C")[["verdict", "reason"]].tolist() == [
        "unknown",
        "Too few patients to show",
    ]


@pytest.mark.parametrize("role", ["events", "score"])
def test_deaths_by_patient_leave_no_trace(cases, role):
    frame = pd.read_csv(cases / "patient-deaths.csv")
    rows = frame.index[frame["Hospital"] == "A"]
    tables = [changed(changed(frame, rows, Died=0), rows[-x:], Died=1) for x in SMALL]
    assert len(outputs("funnel", tables, provider="Hospital", **{role: "Died"})) == 1


@pytest.mark.parametrize(("who", "rare", "count"), [("A", 1, 3), ("F", 0, 4)])
def test_adjusted_deaths_cannot_be_solved_for(cases, who, rare, count):
    frame = pd.read_csv(cases / "patient-deaths.csv")
    roles = {"provider": "Hospital", "events": "Died", "covariates": "Age"}
    rows = frame.index[frame["Hospital"] == who]
    rows = frame.loc[rows].sort_values("Died", ascending=not rare, kind="stable").index
    cleared = changed(frame, rows, Died=1 - rare)
    tables = [changed(cleared, rows[:x], Died=rare) for x in range(1, 11)]
    assert possible(provstat.funnel, tables, who, count, **roles) == [count]
    assert len(possible(provstat.funnel, tables, who, count, **roles, hide_below=11)) >= 5


def test_nothing_is_published_of_a_treatment_set(cases):
    roles = {"provider": "Physician", "cost": "Cost", "treatment_set": "Condition"}
    result = provstat.wrscost(cases / "small-sets.csv", **roles, hide_below=11)
    assert set(result.tables) == {"providers", "comparisons"}
    assert not [x for x in result.providers if "cost" in x or "sum" in x]
    assert (result.comparisons["size"] % 10 == 0).all()
    assert "Diabetes" not in everything(result)


def test_the_workbook_quotes_nothing_from_the_file(cases, tmp_path):
    roles = {"provider": "Hospital", "events": "Deaths", "total": "Cases"}
    result = provstat.funnel(cases / "count-in-footnote.csv", **roles, hide_below=11)
    result.to_excel(tmp_path / "report.xlsx")
    text = str([list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "report.xlsx")])
    assert "1 to 10" in text
    assert not [each for each in ("3 deaths", "review", "row 11", "C11") if each in text]


@pytest.mark.parametrize("by", [[], ["Sex"]])
def test_patients_who_were_left_out_cannot_be_counted(tmp_path, by):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"id": list("ABC") * 80, "x": rng.normal(size=240), "Sex": "F"})
    frame.loc[120:, "Sex"] = "M"
    gaps = pd.DataFrame({"id": ["A", None, "B"], "x": ["*", 1, "*"], "Sex": ["F", "F", None]})
    found = set()
    for each in SMALL:
        pd.concat([frame, *[gaps] * each]).to_csv(tmp_path / "rows.csv", index=False)
        found |= outputs("funnel", [tmp_path / "rows.csv"], provider="id", score="x", by=by)
    assert len(found) == 1


def stacked(**parts):
    return pd.concat(parts, names=["part"]).reset_index(level=0).reset_index(drop=True)


def test_a_group_inside_another_does_not_give_their_difference(deaths):
    planned = deaths.assign(n=[14, 19, 3, 25, 30, 45, 0, 15], of=[60, 70, 30, 60, 70, 200, 99, 150])
    tables = [stacked(All=deaths, Planned=changed(planned, 4, n=50 - x, of=90)) for x in SMALL]
    assert len(outputs("funnel", tables, **COUNTS, by="part")) == 1
    table = provstat.funnel(tables[0], **COUNTS, by="part", hide_below=11).comparisons
    assert table.groupby("part")["provider"].sum().to_dict() == {
        "All": "ABCDEFGH",
        "Planned": "ABCDFGH",
    }


def test_a_group_that_is_the_total_of_others_is_refused(deaths):
    men = deaths.assign(n=deaths["n"] + 20, of=deaths["of"] + 50)
    both = deaths.assign(n=deaths["n"] + men["n"], of=deaths["of"] + men["of"])
    frame = stacked(Female=deaths, Male=men, Persons=both)
    with pytest.raises(InputError, match='"part=Persons"'):
        provstat.funnel(frame, **COUNTS, by="part", hide_below=11)
    result = provstat.funnel(frame, **COUNTS, by="part", exclude={"part": "Persons"}, hide_below=11)
    assert len(result.comparisons) == 16


@dataclass(frozen=True, kw_only=True)
class Talkative(ANALYSES["funnel"]):
    """An analysis whose author never thought of hiding."""

    def run(self, table):
        own = funnel_findings(self, table)
        secret = int((table.numbers("Age") > 200).sum())
        table.caution(f"{secret} patients are very old.")
        columns = {"old": ([secret], Field("Old"))}
        providers = own.exhibits["providers"]
        providers = replace(
            providers,
            frame=providers.frame.assign(old=secret),
            fields={**providers.fields, "old": Field("Old")},
        )
        return replace(
            own,
            verdict=f"{secret} are old.",
            method=[f"{secret} were old."],
            figures={**own.figures, "old": Figure(secret / 100, "Old", SHARE, headline=True)},
            exhibits={"providers": providers, "old": exhibit("Old", None, columns)},
            measures=[replace(x, reason=[str(secret)] * len(x.providers)) for x in own.measures],
            charts=[replace(x, title=str(secret)) for x in own.charts],
        )


def test_what_nobody_listed_as_safe_is_left_out(cases):
    frame = pd.read_csv(cases / "patient-deaths.csv")
    tables = [changed(frame, range(each), Age=201) for each in SMALL]
    for threshold, different in ((None, 3), (11, 1)):
        settings = Talkative(provider="Hospital", score="Died", hide_below=threshold)
        assert len({everything(analyse(settings, x)) for x in tables}) == different


def useful(result, providers):
    table = result.comparisons
    assert (table["verdict"] != "unknown").sum() >= 0.8 * providers
    assert result.providers["compqual"].count() >= 0.8 * providers
    assert {"better", "worse"} <= set(table["verdict"])
    assert result.charts
    assert result.summary["lottery"] > 0


def test_most_providers_keep_their_result_in_the_lottery_example():
    data, settings, *_ = example("lottery")
    useful(provstat.lottery(data, **settings, hide_below=11), 60)


def test_most_providers_keep_their_result_in_the_hip_survey(real_data):
    item = "Post-Op Q Satisfaction"
    roles = {"provider": "Provider Code", "score": item, "better": "lower", "missing": {item: 9}}
    useful(provstat.lottery(real_data / "nhs-proms-hip-1819.csv", **roles, hide_below=11), 273)
