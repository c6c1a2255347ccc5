"""The table of providers: name, verdict, estimate and interval, with the rest folded away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from provstat.report.blocks import Table
from provstat.report.scorecard.pages import has_grid
from provstat.report.values import Column, columns_of, plain, suited, verdict_label
from provstat.results.comparisons import UNKNOWN, Comparison
from provstat.results.fields import NUMBER, PEOPLE, RANK, Quantity
from provstat.results.findings import Run

_MEASURES_IN_FULL = 2
_MEASURES_WITH_ESTIMATES = 5


def provider_table(run: Run) -> Table:
    exhibit = run.exhibits["providers"]
    if has_grid(run):  # which shows the verdicts
        return Table.of(exhibit, run.highlight)
    own = columns_of(exhibit)
    named = {column.name: column for column in own}
    headers = len(run.groups[0].values) if run.groups else 0
    by = [x for x in own if x.name not in ("provider", "label")][:headers]
    who = [*by, *(named[name] for name in ("label", "provider") if name in named)]
    keys = list(zip(*(each.values for each in [*by, named["provider"]]), strict=True))
    who += [named[name] for name in run.decision if name in named]
    rest = [column for column in own if all(column is not each for each in who)]

    leading = _measures(run.leading, keys)
    lead: list[Column] = []
    for measure in leading:
        lead += measure.columns(len(leading), run.unit)
    if run.overall:
        judged = {each.measure for each in run.overall}
        parts = [each for each in run.measures if each.measure not in judged]
        lead += [x for each in _measures(parts, keys) for x in each.verdict(each.name)]
    lead = [_as_named_by_analysis(each, rest, alone=len(leading) == 1) for each in lead]
    asked = [each for name in run.printed for each in rest if each.name == name]
    reasons, caption = _reasons(leading, len(keys))
    reasons = [_as_named_by_analysis(each, rest, alone=True) for each in reasons]
    folded = [replace(x, folded=bool(lead)) for x in rest if all(x is not y for y in asked)]
    asked = [each for each in asked if any(each is x for x in rest)]
    caption = " ".join(filter(None, [_key(leading, run.unit), caption, exhibit.caption]))
    columns = [*who, *lead, *asked, *reasons, *folded]
    if len(leading) == 1 and not run.decision and (order := _by_rank(leading[0], keys)) is not None:
        columns = [each.reordered(order) for each in columns]
    return Table(exhibit.title, columns, caption, run.highlight, headers)


@dataclass(frozen=True, slots=True)
class _Measure:
    """One measure in every `by` group, lined up with the rows of the table."""

    parts: Sequence[Comparison]
    rows: Any  # for each row of the table, its place among the parts' providers, or −1

    @property
    def name(self) -> str:
        names = {each.measure for each in self.parts}
        return names.pop() if len(names) == 1 else ""

    def gathered(self, lists: Sequence[Any], gap: Any = np.nan) -> Any:
        kind = float if isinstance(gap, float) else object
        return np.concatenate([np.asarray(each, kind) for each in [*lists, [gap]]])[self.rows]

    def of_each_part(self, values: Sequence[Any], gap: Any) -> list[Any]:
        lists = [[x] * len(each.providers) for x, each in zip(values, self.parts, strict=True)]
        return list(self.gathered(lists, gap))

    def verdict(self, label: str) -> Iterator[Column]:
        words = self.gathered([each.verdicts for each in self.parts], UNKNOWN)
        if (words != UNKNOWN).any():
            yield Column("verdict", label, None, [*map(verdict_label, words)], verdicts=True)

    def numbers(self, name: str, label: str, quantity: Quantity | None = None) -> Iterator[Column]:
        values = self.gathered([getattr(each, name) for each in self.parts])
        scales = [quantity or suited(each.quantity, each.estimate) for each in self.parts]
        by_row = self.of_each_part(scales, NUMBER) if len(set(scales)) > 1 else []
        if not np.isnan(values).all():
            yield Column(name, label, scales[0], plain(pd.Series(values)), by_row=by_row)

    def columns(self, measures: int, unit: str) -> Iterator[Column]:
        """The more measures share the page, the less is said of each."""
        if measures > 1:
            verdict = list(self.verdict(f"{self.name}: verdict"))
            yield from verdict
            if measures <= _MEASURES_WITH_ESTIMATES or not verdict:
                yield from self.numbers("estimate", self.name)
            if measures <= _MEASURES_IN_FULL:
                yield from self.numbers("low", f"{self.name}: 95% interval from")
                yield from self.numbers("high", f"{self.name}: 95% interval to")
            return
        yield from self.verdict("Verdict")
        if not self.name:
            names = self.of_each_part([each.measure for each in self.parts], "")
            yield Column("measure", "Measure", None, names)
        yield from self.numbers("estimate", (self.name or "Estimate") + f" ({unit})" * bool(unit))
        yield from self.numbers("low", "95% interval from")
        yield from self.numbers("high", "95% interval to")
        if not self.benchmark():
            yield from self.numbers("benchmark", "Benchmark")
        yield from self.numbers("size", "Size", PEOPLE)
        yield from self.numbers("rank", "Rank", RANK)

    def benchmark(self) -> str:
        """The one that every provider shares, if there is one."""
        every = np.concatenate([each.benchmark for each in self.parts])
        first, known = self.parts[0], np.unique(every[~np.isnan(every)])
        return suited(first.quantity, first.estimate).text(known[0]) if len(known) == 1 else ""


def _measures(comparisons: Sequence[Comparison], keys: list[tuple[Any, ...]]) -> list[_Measure]:
    # Groups that have one measure each share its columns, whatever it is called in each.
    one_each = len({tuple(each.group.values()) for each in comparisons}) == len(comparisons)
    slots: dict[str, list[Comparison]] = {}
    for each in comparisons:
        slots.setdefault("" if one_each else each.measure, []).append(each)
    measures = []
    for parts in slots.values():
        own = ((*each.group.values(), x) for each in parts for x in each.providers)
        places = {key: place for place, key in enumerate(own)}
        measures.append(_Measure(parts, np.array([places.get(key, -1) for key in keys], int)))
    return measures


def _by_rank(measure: _Measure, keys: list[tuple[Any, ...]]) -> list[int] | None:
    """The order of the rows within each group, unless the analysis has ranked them either way."""
    ranks = measure.gathered([each.rank for each in measure.parts])
    places: dict[tuple[Any, ...], int] = {}
    groups = np.array([places.setdefault(key[:-1], len(places)) for key in keys], int)
    steps = np.diff(ranks)[np.diff(groups) == 0]
    if not (steps > 0).any() or not (steps < 0).any():
        return None
    return list(map(int, np.lexsort([ranks, groups])))


def _as_named_by_analysis(column: Column, rest: list[Column], *, alone: bool) -> Column:
    """A column that the analysis also gives is shown once, under the heading that users know."""
    for place, each in enumerate(rest):
        if each.values == column.values and (alone or each.label == column.label):
            del rest[place]
            return replace(column, name=each.name, label=each.label)
    taken = any(each.label == column.label for each in rest)
    return replace(column, label=f"{column.label} (as judged)") if taken else column


def _reasons(measures: Sequence[_Measure], rows: int) -> tuple[list[Column], str]:
    """A column of them or, where every provider has the same, a sentence."""
    lists = [each.gathered([x.reason for x in each.parts], "") for each in measures]
    texts = ["; ".join(filter(None, dict.fromkeys(row))) for row in zip(*lists, strict=True)]
    if len(set(texts)) > 1:
        return [Column("reason", "Note", None, [each or None for each in texts])], ""
    return [], f"{texts[0].rstrip('.')}." if rows and texts and texts[0] else ""


def _key(measures: Sequence[_Measure], unit: str) -> str:
    if all(np.isnan(part.sides).all() for each in measures for part in each.parts):
        return ""
    # Zero is the benchmark of a difference, and says nothing.
    telling = len(measures) == 1 and measures[0].parts[0].benchmark.any()
    benchmark = measures[0].benchmark() if telling else ""
    against = " ".join(filter(None, ["the benchmark of", benchmark, unit]))
    return (
        f"Verdicts are against {against if benchmark else 'the benchmark'}; Similar means that "
        "the evidence of a difference is not strong enough."
    )
