"""A run as one provider may see it. A pack is made from this alone, so it cannot name another."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from provstat.results.comparisons import Comparison
from provstat.results.exhibits import Exhibit
from provstat.results.findings import Run


def seen_by(run: Run, provider: str, tables: Collection[str]) -> Run:
    """Only the comparisons that it is in, and its own rows of `tables`.

    Verdicts, notes, charts and settings may all name others, and are left out.
    """
    return Run(
        title=run.title,
        analysis=run.analysis,
        unit=run.unit,
        method=run.method,
        measures=_among_others(run.measures, provider),
        overall=_among_others(run.overall, provider),
        exhibits={x: _own_rows(y, provider) for x, y in run.exhibits.items() if x in tables},
        highlight=[provider],
        verdict="",
        answer="",
        figures={},
        rows_used=0,
        excluded=run.excluded.iloc[:0],
        remarks=(),
        rows=None,
        provenance=(),
    )


def _among_others(parts: Sequence[Comparison], provider: str) -> list[Comparison]:
    return [_anonymous(each, provider) for each in parts if provider in each.providers]


def _anonymous(part: Comparison, provider: str) -> Comparison:
    """Its own row comes first. The others have the id "", and no size or interval to know them by.

    They are in order of value, so that their rows cannot be followed from measure to measure.
    """
    own = list(part.providers).index(provider)
    order = np.argsort(part.estimate, kind="stable")
    rows = np.append(own, order[order != own])
    blanks, unknown = [""] * (len(rows) - 1), np.full(len(rows) - 1, np.nan)
    numbers: dict[str, Any] = {
        **{x: getattr(part, x)[rows] for x in ("estimate", "benchmark", "rank", "sides")},
        **{x: np.append(getattr(part, x)[own], unknown) for x in ("low", "high", "size")},
    }
    # Built afresh, so that a field added to comparisons reaches no pack unless it is listed here.
    return Comparison(
        measure=part.measure,
        quantity=part.quantity,
        better=part.better,
        group=part.group,
        providers=[provider, *blanks],
        names=[(part.names or part.providers)[own], *blanks],
        reason=[part.reason[own], *blanks],
        costs={},
        **numbers,
    )


def _own_rows(exhibit: Exhibit, provider: str) -> Exhibit:
    frame = exhibit.frame
    if "provider" in frame.index.names:
        frame = frame[frame.index.get_level_values("provider") == provider]
    return replace(exhibit, frame=frame, caption="")
