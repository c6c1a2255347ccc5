"""`hide_below`: protect the table, analyse that, and publish only what is known to be safe."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from provstat.errors import InputError, counted, listing
from provstat.inputs.providers import provider_ids
from provstat.inputs.roles import headers
from provstat.methods.disclosure import is_small
from provstat.pipeline.hiding.counts import protect_events, protect_levels
from provstat.pipeline.hiding.overlap import exposed_rows
from provstat.pipeline.hiding.patients import as_counts, protect_patients, units_of
from provstat.pipeline.hiding.protection import NO_COUNTS, Protection, columns, outcomes
from provstat.pipeline.hiding.publishing import TOO_FEW, frame, listed, restated, widened
from provstat.result import Result
from provstat.results.fields import Field
from provstat.results.findings import Findings
from provstat.results.notes import Note
from provstat.tables import Labels, Table


def screened(table: Table, settings: Any) -> Table:
    """Before any run: without the file's own text and totals, or rows that overlap gives away."""
    name = listing([Path(each).name for each in table.files], quote=False) or "The table given"
    source = replace(table.whole, description=name, notes=(), skipped=())
    table = replace(table.afresh(), whole=source, total_rows=np.arange(0))
    if settings.by:
        exposed = exposed_rows(table.afresh(), _protected(settings, table)[1], settings.hide_below)
        if names := listing(provider_ids(table.afresh().take(exposed), settings.provider).names):
            why = "Left out of a group, as its difference from another group could be a small count"
            table.caution(f"{why}: {names}.", "left_out")
        table = table.take(~exposed)
    return table


def run_protected(settings: Any, table: Table, threshold: int) -> tuple[Findings, list[Note]]:
    """The analysis sees only tables that `found` has rebuilt."""
    table, found = _protected(replace(settings, highlight=[]), table, reduce=True)
    if found.withheld.all():
        raise InputError(NO_COUNTS)
    own = found.settings.run(protected := found.table(found.likely))
    ids = provider_ids(table, settings.provider).in_order()
    trials, reasons = _trials(found, ids), _reasons(found, ids)
    whole, parts = found.complete and not trials, []
    for part in [*own.overall, *own.measures]:
        rows = frame(part) if whole else widened(part, trials, threshold).sort_index()
        if not found.complete:  # rows may be claim lines, and a reason may hold a count
            few = is_small(part.size, threshold) & (part.size % 1 == 0)
            reasons[reasons.index.isin(frame(part).index[few])], rows["reason"] = TOO_FEW, ""
        parts.append(restated(part, rows, reasons))
    text = f"Counts of people under {threshold:,} are hidden, and the results allow for that."
    if whole:
        own = replace(own, overall=parts[: len(own.overall)], measures=parts[len(own.overall) :])
    else:
        own = listed(settings, own, parts, safe=found.complete)
        text += " Sizes are rounded, and other tables are left out." + bool(trials) * (
            " A likely value stands in for each hidden count, so figures and ranks are "
            "approximate. Intervals and verdicts cover its whole range."
        )
    notes = protected.remarks if found.complete else []
    return _with_everyone(own), [Note(text, "left_out", "caution"), *notes]


def without_row_counts(result: Result) -> Result:
    """Rows can be patients, and the rows read less the rows analysed can be few."""
    notes = [note for note in result.remarks if note.kind != "gaps"]
    return replace(result, excluded=result.excluded.iloc[:0].copy(), rows=None, remarks=notes)


def _protected(settings: Any, table: Table, *, reduce: bool = False) -> tuple[Table, Protection]:
    table, events, threshold = (
        table.afresh(),
        getattr(settings, "events", None),
        settings.hide_below,
    )
    if not outcomes(settings, table):
        settings.run(table)  # its refusal names the column or role that is wrong
    if not (len(table) and outcomes(settings, table)) or headers(settings, table, "error", "limit"):
        raise InputError(NO_COUNTS)
    if getattr(settings, "levels", None):
        return table, protect_levels(settings, table, threshold)
    totals = columns(settings, table, "total", "totals", "responses")
    sizes = columns(settings, table, "exposure", "expected", "expected_rate")
    patients = settings.provider and not any((table.peek(each) > 1).any() for each in totals)
    if patients and events and sizes and getattr(settings, "event", None) is None:
        patients = table.holds_binary(events) and len(table) > 3 * len(
            set(units_of(settings, table))
        )
    plain = events and not sizes and not headers(settings, table, "covariate")
    if patients and reduce and plain and hasattr(settings, "suppressed"):
        (settings, table), patients = as_counts(settings, table), False
    return table, (protect_patients if patients else protect_events)(settings, table, threshold)


def _trials(found: Protection, ids: Labels) -> list[list[Findings]]:
    """Half the providers go up while half go down, so that the benchmark does not follow them."""
    hidden, up = found.high > found.low, np.zeros((len(found.low), 1), bool)
    up[found.units, 0] = ids.codes % 2
    ends = [np.where(each, found.high, found.low) for each in (up, ~up)]
    return [
        [found.settings.run(found.table(np.where(moved, end, found.likely))) for end in ends]
        for kind in np.eye(hidden.shape[1], dtype=bool)
        if (moved := hidden & kind).any()
    ]


def _reasons(found: Protection, ids: Labels) -> pd.Series:
    rows = {"withheld": found.withheld, "hidden": (found.high > found.low).any(axis=1)}
    share = pd.DataFrame(rows).take(found.units).groupby(ids.text).mean().reindex(ids.names)
    cases = [share["withheld"] == 1, share["withheld"] > 0, share["hidden"] > 0]
    texts = [TOO_FEW, "Part of it is too small to show", "Approximate: a small count is hidden"]
    return pd.Series(np.select(cases, texts, ""), share.index, object)


def _with_everyone(findings: Findings) -> Findings:
    """Providers with no result are listed last, and counted in the verdict."""
    table = findings.exhibits["providers"]
    results = pd.concat(map(frame, [*findings.overall, *findings.measures]))[["estimate", "sides"]]
    hidden = sorted(set(results.index) - set(results.dropna(how="all").index))
    rows = table.frame.drop(hidden, errors="ignore")
    rows = rows.assign(hidden=False).reindex([*rows.index, *hidden])
    rows["hidden"] = rows["hidden"].isna()
    table = replace(table, frame=rows, fields={**table.fields, "hidden": Field("Hidden")})
    lost = f" No result is shown for {counted(len(hidden), 'provider')}." * bool(hidden)
    exhibits = {**findings.exhibits, "providers": table}
    return replace(findings, verdict=findings.verdict + lost, exhibits=exhibits)
