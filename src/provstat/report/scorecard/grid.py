"""A run's comparisons, laid out as providers by measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from provstat.errors import listing
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.report.values import suited, verdict_label
from provstat.results.comparisons import UNKNOWN, Comparison
from provstat.results.fields import Quantity
from provstat.results.findings import Run

MARKS = {"better": "+", "worse": "−", "higher": "↑", "lower": "↓", "similar": "·", UNKNOWN: ""}

_FEWEST_FOR_A_RANGE = 5  # with fewer, the range and quartiles amount to a list of the others


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    section: str
    unit: str
    quantity: Quantity

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True, kw_only=True, eq=False)
class VerdictGrid:
    """Arrays are (providers, measures), and NaN is not known.

    A place is on a spine from −1 to 1, with the benchmark at 0 and better or higher to the right.
    `spines` (comparisons + 1, 6) has the values at its left and right ends, and then the places of
    the left end, the quartiles and the right end. `spine` indexes it, and row 0 is for no spine.
    """

    ids: Sequence[str]
    names: Sequence[str]
    groups: Sequence[str]  # each provider's peer group, or ""
    measures: Sequence[Measure]
    against: str
    estimate: Floats
    low: Floats
    high: Floats
    benchmark: Floats
    place: Floats
    verdict: Any
    reason: Any
    outlier: Bools
    spine: Ints
    spines: Floats

    def label(self, row: int) -> str:
        name, own = self.names[row], self.ids[row]
        return name if name == own else f"{name} ({own})"

    def marks(self, row: int) -> list[str]:
        pairs = zip(self.verdict[row], self.outlier[row].tolist(), strict=True)
        return [MARKS[word] * (1 + far) for word, far in pairs]

    def key(self) -> str:
        found = set(self.verdict.ravel())
        marks = [f"{mark} {word}" for word, mark in MARKS.items() if mark and word in found]
        return (
            f"Against {self.against}: {';  '.join([*marks, 'blank, not judged'])}."
            + " A doubled mark is an outlier, beyond the usual differences between providers."
            * bool(self.outlier.any())
        )

    def summary(self, row: int) -> str:
        counts = {word: int((self.verdict[row] == word).sum()) for word in MARKS}
        unknown, far = counts.pop(UNKNOWN), int(self.outlier[row].sum())
        parts = [f"{word} on {count:,}" for word, count in counts.items() if count]
        parts += [f"not judged on {unknown:,}"] * bool(unknown)
        among = f"Within {self.groups[row]}, and against" if self.groups[row] else "Against"
        outliers = f" An outlier on {far:,}." * bool(far)
        return f"{among} {self.against}: {listing(parts, quote=False)}.{outliers}"

    def words(self, row: int, column: int) -> tuple[str, str]:
        """A cell's verdict, and its interval with any caution."""
        word, text = self.verdict[row, column], self.measures[column].quantity.text
        low, high = text(self.low[row, column]), text(self.high[row, column])
        notes = [f"{low} to {high}" if low and high else "", self.reason[row, column]]
        verdict = verdict_label(word) + ", outlier" * bool(self.outlier[row, column])
        return verdict, ". ".join(filter(None, notes))

    def lines(self) -> list[int | str]:
        """A provider's page from the top: each section's heading, and each measure's index."""
        lines: list[int | str] = []
        for column, each in enumerate(self.measures):
            if each.section != (self.measures[column - 1].section if column else ""):
                lines.append(each.section or "Other")
            lines.append(column)
        return lines


def verdict_grid(run: Run) -> VerdictGrid:
    """An anonymous provider, whose id is "", counts in the ranges but has no row."""
    parts, facts, far = run.measures, _facts(run), _outliers(run)
    names, groups = _providers(parts)
    peers = all(len(each) == 1 for each in groups.values())
    ids = sorted(names, key=lambda x: (min(groups[x]) * peers, names[x].casefold(), x))
    titles = [", ".join([x.measure, *([] if peers else x.group.values())]) for x in parts]
    measures: dict[str, Measure] = {}
    for title, part in zip(titles, parts, strict=True):
        own, quantity = facts.get(_key(part), {}), suited(part.quantity, part.estimate)
        unit = own.get("unit") or run.unit
        measures.setdefault(title, Measure(title, own.get("section", ""), unit, quantity))
    sections = list(dict.fromkeys(each.section for each in measures.values()))
    order = sorted(measures, key=lambda title: sections.index(measures[title].section))
    against = dict.fromkeys(facts.get(_key(each), {}).get("against") for each in parts)
    shape = len(ids), len(order)
    numbers = ("estimate", "low", "high", "benchmark")
    grid = VerdictGrid(
        ids=ids,
        names=[names[each] for each in ids],
        groups=[min(groups[each]) * peers for each in ids],
        measures=[measures[title] for title in order],
        against=listing(filter(None, against), quote=False, last="or") or "the benchmark",
        **{name: np.full(shape, np.nan) for name in (*numbers, "place")},
        verdict=np.full(shape, UNKNOWN, object),
        reason=np.full(shape, "No value", object),
        outlier=np.zeros(shape, bool),
        spine=np.zeros(shape, np.intp),
        spines=np.full((len(parts) + 1, 6), np.nan),
    )
    rows = {each: row for row, each in enumerate(ids)}
    for number, (title, part) in enumerate(zip(titles, parts, strict=True), start=1):
        named = [at for at, each in enumerate(part.providers) if each]
        cells = [rows[part.providers[at]] for at in named], order.index(title)
        for name in numbers:
            getattr(grid, name)[cells] = getattr(part, name)[named]
        places, grid.spines[number] = _spine(part)
        grid.place[cells], grid.spine[cells] = places[named], number
        grid.verdict[cells] = part.verdicts[named]
        grid.reason[cells] = [part.reason[at] for at in named]
        grid.outlier[cells] = [(*_key(part), part.providers[at]) in far for at in named]
    return grid


def _providers(parts: Sequence[Comparison]) -> tuple[dict[str, str], dict[str, set[str]]]:
    """By id, each one's name and the `by` groups that it is in."""
    names: dict[str, str] = {}
    groups: dict[str, set[str]] = {}
    for part in parts:
        group = ", ".join(part.group.values())
        for own, name in zip(part.providers, part.names or part.providers, strict=True):
            if own:
                names[own] = name
                groups.setdefault(own, set()).add(group)
    return names, groups


def _spine(part: Comparison) -> tuple[Floats, Floats]:
    """Each provider's place, and the comparison's row of `spines`."""
    known, nothing = np.isfinite(part.estimate), np.full(6, np.nan)
    if not known.any():
        return np.full(len(known), np.nan), nothing
    values, sign = part.estimate[known], -1 if part.better == "lower" else 1
    centre = np.where(np.isnan(part.benchmark), np.median(values), part.benchmark)
    gaps = np.where(known, sign * (part.estimate - centre), np.nan)
    places = (gaps / (np.abs(gaps[known]).max() or 1)).round(3)
    if len(values) < _FEWEST_FOR_A_RANGE:
        return places, nothing
    # Rounded, since a pack holds these, and a rate in full gives away whose counts it came from.
    shown = suited(part.quantity, part.estimate)
    decimals = (shown.decimals or 0) + 2 * (shown.meaning == "share")
    ends = np.round([values.min(), values.max()][::sign], decimals)
    return places, np.append(ends, np.percentile(places[known], [0, 25, 75, 100]).round(3))


def _key(part: Comparison) -> tuple[str, ...]:
    return (*part.group.values(), part.measure)


def _keys(run: Run, frame: pd.DataFrame) -> list[tuple[str, ...]]:
    """A table's `by` columns come first, after any names."""
    by = frame.columns.drop("label", errors="ignore")[: len(run.measures[0].group)]
    return list(zip(*(frame[each] for each in [*by, "measure"]), strict=True))


def _facts(run: Run) -> dict[tuple[str, ...], dict[str, Any]]:
    """Where counts are hidden, the tables of measures and of outliers may have been left out."""
    if "measures" not in run.exhibits:
        return {}
    frame = run.exhibits["measures"].frame
    rows = frame[["section", "unit", "against"]].to_dict("records")
    return dict(zip(_keys(run, frame), rows, strict=True))


def _outliers(run: Run) -> set[tuple[str, ...]]:
    if "outliers" not in run.exhibits:
        return set()
    frame = run.exhibits["outliers"].frame
    return {(*key, own) for key, own in zip(_keys(run, frame), frame.index, strict=True)}
