"""`hide_below`: a report that can be published, because it gives no small count away.

A provider with any small count is hidden whole. Blanking one cell would not do, because its rate,
interval, z-score and rank each lead back to it.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from provstat.declaration import Analysis
from provstat.errors import counted
from provstat.methods.arrays import Floats
from provstat.methods.disclosure import is_small
from provstat.pipeline.hiding.charts import shown_charts
from provstat.pipeline.hiding.counts import is_about_people
from provstat.pipeline.hiding.rounding import rounded
from provstat.pipeline.hiding.rows import Hiding
from provstat.pipeline.hiding.text import without_counts, without_names
from provstat.result import Result
from provstat.results.comparisons import Comparison
from provstat.results.exhibits import Exhibit
from provstat.results.fields import PEOPLE, Figure
from provstat.results.findings import Findings
from provstat.results.notes import Note
from provstat.tables import Table

_LAST_ROW = re.compile(r"(?<=\d:)(\$?[A-Z]{1,3})\$?\d+|(?<=end at row )[\d,]*\d")


def screened(table: Table, settings: Analysis) -> Table:
    """Without the notes made in reading, which quote the file."""
    return table.afresh()


def hide_small_counts(
    findings: Findings, notes: list[Note], threshold: int
) -> tuple[Findings, list[Note]]:
    hiding = Hiding.of(findings.exhibits, threshold)
    hidden, names = hiding.labels, hiding.names
    main = findings.exhibits["providers"]
    people = main.frame.filter(
        [name for name, each in main.fields.items() if is_about_people(each)]
    )
    values = people.to_numpy(dtype=float, na_value=np.nan)
    exhibits = {name: hiding.without_rows(each) for name, each in findings.exhibits.items()}
    exhibits["providers"] = hiding.with_blank_rows(main)
    summary = (
        f"{counted(len(hidden['provider']), 'provider')} hidden, for a count under {threshold:,} "
        "or so that no total gives one away. The overall figures include every provider, but "
        "ranks are among those shown. Rows that were left out are not listed or counted."
    )
    shown = replace(
        findings,
        verdict=without_names(without_counts(findings.verdict, threshold), names),
        figures=_shown_figures(findings.figures, np.nansum(values, axis=0), threshold),
        exhibits={name: _without_revealing(each) for name, each in exhibits.items()},
        measures=[_without_providers(each, names) for each in findings.measures],
        overall=[_without_providers(each, names) for each in findings.overall],
        charts=shown_charts(findings.charts, names),
        method=[without_names(without_counts(each, threshold), names) for each in findings.method],
    )
    kept = (replace(note, text=without_names(note.text, names)) for note in notes)
    return rounded(shown), [Note(summary, "left_out", "caution"), *(x for x in kept if x.text)]


def without_row_counts(result: Result) -> Result:
    """Rows can be patients, and the rows read less the rows analysed can be few."""

    def vague(text: str) -> str:
        return without_counts(_LAST_ROW.sub(r"\1[hidden]", text))

    return replace(
        result,
        excluded=result.excluded.iloc[:0].copy(),
        remarks=list(dict.fromkeys(replace(x, text=vague(x.text)) for x in result.remarks)),
        rows=None,
        provenance=[(name, vague(value)) for name, value in result.provenance],
    )


def _without_providers(measure: Comparison, hidden: set[str]) -> Comparison:
    shown = measure.take(~np.isin(measure.providers, list(hidden)))
    return replace(shown, rank=np.full(len(shown.rank), np.nan))


def _shown_figures(
    figures: Mapping[str, Figure], totals: Floats, threshold: int
) -> dict[str, Figure]:
    """Without a count that is small or close to a total, or a figure that leads back to one."""
    known, shown = [0, *totals], {}
    for name, figure in figures.items():
        small = (
            figure.quantity == PEOPLE
            and is_small(np.subtract(known, figure.value), threshold).any()
        )
        if small or figure.revealing:
            figure = replace(figure, value=np.nan, label=f"{figure.label} (hidden)", headline=False)
        elif figure.quantity == PEOPLE:
            known.append(figure.value)
        shown[name] = figure
    return shown


def _without_revealing(exhibit: Exhibit) -> Exhibit:
    fields = {
        name: replace(field, label=f"{field.label} (hidden)")
        for name, field in exhibit.fields.items()
        if field.revealing
    }
    frame = exhibit.frame.assign(**dict.fromkeys(fields, np.nan))
    return replace(exhibit, frame=frame, fields={**exhibit.fields, **fields})
