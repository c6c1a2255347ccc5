"""The same providers in two periods: has the lottery index changed?"""

from dataclasses import replace

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.charts import LOTTERY_AXIS
from provstat.analyses.lottery.fitting import Fit
from provstat.analyses.lottery.reading.survey import Survey, read_survey, usable_rows
from provstat.errors import InputError, listing
from provstat.inputs.periods import current_of_two, read_periods, without_overlap
from provstat.methods.arrays import Floats
from provstat.methods.lottery.chance import bands
from provstat.methods.lottery.change import Change, changes
from provstat.methods.lottery.indices import indices
from provstat.methods.lottery.sample import dense
from provstat.results.charts import BarChart, Bars
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import P_VALUE, Field, Figure, number
from provstat.results.findings import Findings
from provstat.tables import Table

_INDEX = number(3)
_METHOD = (
    "The like-for-like change gives each provider one weight in both periods, and thins its larger "
    "sample to the size of its smaller. Its interval and test come from leaving each provider, or "
    "group, out of both periods in turn."
)


def read_two_periods(table: Table, settings: Lottery, period: str) -> dict[str, Survey]:
    """By name, the earlier first, with only the providers that have a result in both."""
    if not settings.provider:
        raise InputError("`period` needs `provider`, to follow each from one period to the next.")
    table = table.drop_gaps(period)
    names = list(read_periods(table, period).names)
    current_of_two(table, period, names, "period", None)
    without_overlap(table, period)
    whole = [table.take(read_periods(table, period).codes == at) for at in (0, 1)]
    usable = [usable_rows(each, settings) for each in whole]
    ids = [each.ids(settings.provider) for each in usable]
    both = set(ids[0].names) & set(ids[1].names)
    if len(both) < 2:
        raise InputError(
            f"Fewer than two providers have a result in both {listing(names)}. "
            "Check that `provider` has the same ids in each."
        )
    found = {}
    for name, everyone, rows, own in zip(names, whole, usable, ids, strict=True):
        alone = np.array([each not in both for each in own.names])[own.codes]
        matched = rows.drop(alone, "Its provider has a result in only one period")
        found[name] = read_survey(matched, settings, everyone=everyone)
    return found


def with_change(found: Findings, fit: Fit, periods: dict[str, Survey]) -> Findings:
    """`found` and `fit` are of the later period, whose groups hold for both."""
    (first, earlier), (second, later) = periods.items()
    places = {name: at for at, name in enumerate(earlier.providers)}
    order, groups = np.array([places[name] for name in later.providers]), later.sample.groups
    before, after = indices(earlier.sample.profiles()[order], groups), fit.raw
    sizes = None
    if earlier.responses is not None and later.responses is not None:
        sizes = np.array([earlier.responses[order], later.responses])
    elif fit.settings.levels or later.sample.pools_rows:
        later.table.caution(
            "The numbers of responses are not known. If they fell, that alone would raise the "
            "index, and the test of its change cannot allow for it."
        )
    tests = changes([_banded(earlier)[order], _banded(later)], sizes, groups, fit.settings.seed)
    ends = np.array([[each.overall, each.between][: len(tests)] for each in (before, after)])
    among = ["All providers", "Between groups"][: len(tests)]
    subjects = [f"the unadjusted lottery index of the {len(order):,} providers in both periods"]
    subjects += [f"the index between their {len(later.groups):,} groups"]
    # With one score each, providers overlap only in ties, so that only groups can be compared.
    lead = len(tests) - 1 if fit.settings.score and not later.sample.pools_rows else 0
    sentences = [
        f"{subject} went from {old:.3f} in {first} to {new:.3f} in {second}{_judgement(test)}."
        for subject, old, new, test in zip(subjects, *ends, tests, strict=False)
    ]
    if lead:
        sentences = [
            sentences[1].replace("index between their", "unadjusted lottery index between")
        ]
    verdict = [f"On '{later.subject}', {sentences[0]}", *(f"T{x[1:]}" for x in sentences[1:])]
    providers = found.exhibits["providers"]
    if later.scale.directed:
        providers = _with_earlier(providers, later.providers, before.compqual, first)
    bars = [Bars(among[lead], ends[:, lead])]
    title = f"{later.subject}: lottery index in each period (unadjusted)"
    verdict.append(
        f"The index runs from 0 (all alike) to 1 (no overlap); other results are for {second}."
    )
    return replace(
        found,
        verdict=" ".join(verdict),
        figures=_figures(ends[0], tests, first) | dict(found.figures),
        exhibits={
            **found.exhibits,
            "providers": providers,
            "change": _table(among, list(periods), ends, tests),
        },
        rows_used=found.rows_used + len(earlier.table),
        charts=[BarChart(title, "Period", list(periods), LOTTERY_AXIS, bars), *found.charts],
        method=[*found.method, _METHOD],
        front=["change", *found.front],
    )


def _banded(survey: Survey) -> Floats:
    return dense(survey.sample.on_scale(bands(survey.sample.population())).profiles())


def _judgement(test: Change) -> str:
    if np.isnan(test.p_value):
        return ", but they are too few to test the change"
    words = "the differences have widened" if test.value > 0 else "the differences have narrowed"
    return (
        f": {words if test.p_value <= 0.05 else 'no clear change'} ({test.value:+.3f} like for "
        f"like, 95% interval {test.low:+.3f} to {test.high:+.3f})"
    )


def _figures(before: Floats, tests: list[Change], first: str) -> dict[str, Figure]:
    found = {}
    for words, old, test in zip(("", " between groups"), before, tests, strict=False):
        suffix, label = words.replace(" ", "_"), f"Like-for-like change{words}"
        found[f"lottery_before{suffix}"] = Figure(old, f"Lottery index{words} in {first}")
        found[f"lottery_change{suffix}"] = Figure(test.value, label, headline=True)
        found[f"p_value_change{suffix}"] = Figure(test.p_value, f"{label}: p-value", P_VALUE)
    return found


def _table(among: list[str], names: list[str], ends: Floats, tests: list[Change]) -> Exhibit:
    columns: Columns = {
        "comparison": ([each.lower() for each in among], Field("Comparison")),
        "before": (ends[0], Field(names[0], _INDEX)),
        "after": (ends[1], Field(names[1], _INDEX)),
        "change": ([each.value for each in tests], Field("Like-for-like change", _INDEX)),
        "low": ([each.low for each in tests], Field("95% low", _INDEX)),
        "high": ([each.high for each in tests], Field("95% high", _INDEX)),
        "p_value": ([each.p_value for each in tests], Field("p-value", P_VALUE)),
    }
    caption = "Like for like holds each provider's weight and its number of responses steady."
    return exhibit("Change in the lottery index", None, columns, caption)


def _with_earlier(table: Exhibit, providers: list[str], before: Floats, name: str) -> Exhibit:
    earlier = table.frame.index.map(dict(zip(providers, before, strict=True)))
    field = Field(f"Comparative quality index in {name}", _INDEX)
    frame = table.frame.assign(compqual_before=earlier)
    return replace(table, frame=frame, fields={**table.fields, "compqual_before": field})
