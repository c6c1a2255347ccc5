"""`by`: one run for each part of the table, stacked into one set of findings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from provstat import progress
from provstat.declaration import Analysis
from provstat.errors import InputError, counted, listing
from provstat.inputs.code_names import names_of_codes
from provstat.inputs.periods import in_natural_order
from provstat.methods.arrays import Ints
from provstat.pipeline.outcome import Outcome, exclusion_notes, run_once
from provstat.results.exhibits import Exhibit, group_column
from provstat.results.fields import COUNT, NUMBER, Field, Figure
from provstat.results.findings import Findings, Group
from provstat.results.notes import Note
from provstat.results.standouts import names_of, standouts, with_standouts
from provstat.tables import Table, limits


@dataclass(frozen=True, slots=True)
class _Part:
    values: dict[str, str]  # by header
    outcome: Outcome | None
    failure: InputError | None
    name: str


def run_by(settings: Analysis, table: Table) -> Outcome:
    headers = list(dict.fromkeys(map(table.header, settings.by)))
    parts = list(_run_parts(settings, table, headers))
    done = [(part, part.outcome) for part in parts if part.outcome]
    if not done:
        raise _nothing_ran(parts, headers)
    if settings.hide_below:
        # A refusal may quote a count.
        unstated = InputError("Run it without `hide_below` to see why.")
        parts = [replace(part, failure=part.failure and unstated) for part in parts]
    charts = [
        replace(chart, title=f"{part.name}: {chart.title}")
        for part, outcome in done
        for chart in outcome.findings.charts
    ]
    left_out = [] if settings.hide_below else exclusion_notes(table.excluded)
    notes = [*_failures(parts), *table.remarks, *left_out, *_notes(done)]
    groups = [
        Group(x.values, x.name, x.outcome.findings if x.outcome else None, str(x.failure or ""))
        for x in parts
    ]
    findings = Findings(
        verdict=_verdict(groups),
        figures={
            "by_groups": Figure(len(done), "Groups analysed", COUNT, headline=True),
            "by_groups_failed": Figure(
                len(parts) - len(done), "Groups not analysed", COUNT, headline=True
            ),
        },
        exhibits={"by": _summaries(parts), **_stacked(done)},
        measures=[replace(x, group=part.values) for part, y in done for x in y.findings.measures],
        overall=[replace(x, group=part.values) for part, y in done for x in y.findings.overall],
        rows_used=sum(outcome.findings.rows_used for _, outcome in done),
        charts=charts,
        decision=list(dict.fromkeys(x for _, each in done for x in each.findings.decision)),
        printed=list(dict.fromkeys(x for _, outcome in done for x in outcome.findings.printed)),
        groups=groups,
        method=list(dict.fromkeys(x for _, outcome in done for x in outcome.findings.method)),
    )
    excluded = pd.concat([table.excluded, *(outcome.excluded for _, outcome in done)])
    filtered_out = table.filtered_out + sum(outcome.filtered_out for _, outcome in done)
    return Outcome(findings, excluded.sort_values("row", ignore_index=True), filtered_out, notes)


def _run_parts(settings: Analysis, table: Table, headers: list[str]) -> Iterator[_Part]:
    deciding = settings.deciding_rows(table)
    groups = deciding.ids(*headers)
    limits.refuse_over(
        limits.BY_GROUPS, len(groups.names), "`by` groups", "Use fewer `by` columns."
    )
    if groups.gaps.any():
        followers = table.take(groups.gaps).drop_gaps(*headers)
        followers.drop(np.ones(len(followers), bool), "It goes with a row that has no `by` value")
        table, deciding = table.take(~groups.gaps), deciding.take(~groups.gaps)
        groups = groups.take(~groups.gaps)
    columns = {header: in_natural_order(deciding.ids(header)) for header in headers}
    called = {header: names_of_codes(deciding, header) for header in headers}
    order = np.lexsort([ids.codes for ids in reversed(columns.values())])
    ends = np.flatnonzero(np.diff(groups.codes[order], append=-1)) + 1
    on_step = progress.stage("Groups", len(ends))
    for step, rows in enumerate(np.split(order, ends)[:-1], start=1):
        values = {header: ids.names[ids.codes[rows[0]]] for header, ids in columns.items()}
        name = ", ".join(called[header].get(value, value) for header, value in values.items())
        try:
            yield _Part(values, run_once(settings, _group(table, rows, values)), None, name)
        except InputError as failure:
            table.take(rows).drop(np.ones(len(rows), bool), "its `by` group was not analysed")
            yield _Part(values, None, failure, name)
        on_step(step)


def _group(table: Table, rows: Ints, values: dict[str, str]) -> Table:
    """Its rows, with a ledger and totals of their own."""
    totals = table.totals
    if len(totals):
        totals = totals.take(np.all([totals.matches(x, [y]) for x, y in values.items()], axis=0))
    return replace(table.take(rows).afresh(), total_rows=np.asarray(totals.rows))


def _nothing_ran(parts: list[_Part], headers: list[str]) -> InputError:
    if not parts:
        return InputError(f"No row has a value in {listing(headers)}. Choose another `by` column.")
    failure = parts[0].failure
    if failure and all(str(part.failure) == str(failure) for part in parts):
        return failure
    return InputError(f"No `by` group could be analysed. For '{parts[0].name}': {failure}")


def _verdict(groups: list[Group]) -> str:
    done = [group.findings for group in groups if group.findings]
    verdict = (
        f"The analysis ran separately for {counted(len(done), 'group')} of "
        f"{listing(groups[0].values)}, and providers are compared only within their group."
    )
    if any(not np.isnan(x.sides).all() for each in done for x in each.leading):
        some = sum(any(map(standouts, each.leading)) for each in done)
        verdict += f" Providers stand out in {f'{some:,}' if some else 'none'} of them."
    failed = [group.name for group in groups if not group.findings]
    which = listing(failed) if len(failed) <= 2 else f"{len(failed):,} other groups"
    return verdict + (f" It could not run for {which}." if failed else "")


def _failures(parts: list[_Part]) -> list[Note]:
    """One caution for each reason."""
    names: dict[str, list[str]] = {}
    for part in (part for part in parts if part.failure):
        names.setdefault(str(part.failure), []).append(part.name)
    return [
        Note(
            f"{names_of(own, 4)} {'was' if len(own) == 1 else 'were'} not analysed. {why}",
            "left_out",
            "caution",
        )
        for why, own in names.items()
    ]


def _notes(done: list[tuple[_Part, Outcome]]) -> list[Note]:
    """A note that every group shares is given once; another names its groups."""
    groups: dict[Note, list[str]] = {}
    for part, outcome in done:
        for note in outcome.notes:
            groups.setdefault(note, []).append(part.name)
    return [
        note
        if len(names) == len(done)
        else replace(note, text=f"{listing(names, quote=False)}: {note.text}")
        for note, names in groups.items()
    ]


def _summaries(parts: list[_Part]) -> Exhibit:
    findings = [part.outcome.findings if part.outcome else None for part in parts]
    figures = [each.figures if each else {} for each in findings]
    frame = pd.DataFrame([{name: x.value for name, x in each.items()} for each in figures])
    frame["verdict"] = [with_standouts(each) if each else None for each in findings]
    frame["reason"] = [str(part.failure) if part.failure else None for part in parts]
    fields = _shared([{name: Field(x.label, x.quantity) for name, x in y.items()} for y in figures])
    fields |= {"verdict": Field("Verdict"), "reason": Field("Why it was not analysed")}
    return Exhibit("Each group", _with_values(frame, parts, [1] * len(parts)), fields)


def _stacked(done: list[tuple[_Part, Outcome]]) -> dict[str, Exhibit]:
    pieces: dict[str, list[tuple[_Part, Exhibit]]] = {}
    for part, outcome in done:
        for name, exhibit in outcome.findings.exhibits.items():
            pieces.setdefault(name, []).append((part, exhibit))
    return {name: _stack(*map(list, zip(*each, strict=True))) for name, each in pieces.items()}


def _stack(parts: list[_Part], exhibits: list[Exhibit]) -> Exhibit:
    frames = [exhibit.frame for exhibit in exhibits]
    frame = pd.concat(frames, ignore_index=frames[0].index.names == [None])
    captions = {exhibit.caption for exhibit in exhibits}
    return Exhibit(
        exhibits[0].title,
        _with_values(frame, parts, [len(each) for each in frames]),
        _shared([exhibit.fields for exhibit in exhibits]),
        captions.pop() if len(captions) == 1 else "",
        list(dict.fromkeys(name for exhibit in exhibits for name in exhibit.shaded)),
    )


def _shared(groups: list[Mapping[str, Field]]) -> dict[str, Field]:
    """Where the groups mean different things by a column, no one group's heading speaks for all."""
    every: dict[str, list[Field]] = {}
    for fields in groups:
        for name, field in fields.items():
            every.setdefault(name, []).append(field)
    shared = {}
    for name, own in every.items():
        label, quantity = own[0].label, own[0].quantity
        if any(each.label != label for each in own):
            label = f"{name.replace('_', ' ').capitalize()} (in each group's own terms)"
        if any(each.quantity != quantity for each in own):
            alike = all(each.quantity.meaning == quantity.meaning for each in own)
            finest = max((each.quantity for each in own), key=lambda each: each.decimals or 0)
            quantity = finest if alike else NUMBER
        shared[name] = replace(own[0], label=label, quantity=quantity)
    return shared


def _with_values(frame: pd.DataFrame, parts: list[_Part], lengths: list[int]) -> pd.DataFrame:
    for place, header in enumerate(parts[0].values):
        values = np.repeat([part.values[header] for part in parts], lengths)
        frame.insert(place, group_column(header, [*frame.columns, *frame.index.names]), values)
    return frame
