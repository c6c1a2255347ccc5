"""The back of a report: the method, the notes, and what was read and left out."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from provstat.errors import listing
from provstat.report.blocks import Block, Facts, Listing, Section, Table, Text
from provstat.results.exhibits import Columns, exhibit
from provstat.results.fields import COUNT, ROW, Field
from provstat.results.findings import Run
from provstat.setting_labels import setting_label, worded

_KINDS = {
    "model": "Notes on the method",
    "reading": "How the data were read",
    "gaps": "Gaps in the data",
    "left_out": "What was left out",
}
_YES_OR_NO = {"True": "yes", "False": "no"}


def back(run: Run, unmade: Sequence[str]) -> Section:
    """`unmade` names the tables that the report leaves out."""
    blocks: list[Block] = [Text("Method", "title"), *(Text(worded(x)) for x in run.method)]
    notes = {"Cautions": [note for note in run.remarks if note.weight == "caution"]}
    for kind, heading in _KINDS.items():
        notes[heading] = [x for x in run.remarks if (x.kind, x.weight) == (kind, "detail")]
    for heading, own in notes.items():
        blocks += [Text(heading, "heading"), *(Text(worded(x.text)) for x in own)] if own else []
    settings: dict[str, list[str]] = {}
    for name, value in run.provenance:
        settings.setdefault(setting_label(name), []).append(_YES_OR_NO.get(value, value))
    facts = [(label, "\n".join(values)) for label, values in settings.items()]
    blocks += [Text("Source and settings", "heading"), Facts(facts)]
    if unmade:
        names = listing([name.replace("_", " ") for name in unmade], 30, quote=False)
        more = f"The setting “{setting_label('tables')}” adds any of these, or all: {names}."
        blocks += [Text("Tables not shown", "heading"), Text(more)]
    return Section("Method", blocks)


def rows_left_out(run: Run) -> Iterator[Listing]:
    """Neighbouring rows that share a reason make one line."""
    excluded = run.excluded
    if not len(excluded):
        return
    follows = (excluded["row"].diff() == 1) & (excluded["reason"] == excluded["reason"].shift())
    starts = np.flatnonzero(~follows.to_numpy(dtype=bool))
    lengths = np.diff(starts, append=len(excluded))
    first = excluded["row"].to_numpy()[starts]
    reasons = pd.Series(excluded["reason"].iloc[starts].to_numpy())
    columns: Columns = {
        "first": (first, Field("From row", ROW)),
        "last": (first + lengths - 1, Field("To row", ROW)),
        "rows": (lengths, Field("Rows", COUNT)),
        "why": (reasons.map({x: worded(x) for x in reasons.unique()}), Field("Reason")),
    }
    yield Listing("Excluded", Table.of(exhibit("Rows left out", None, columns)))
