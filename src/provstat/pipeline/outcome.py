"""One run of an analysis, with an account of what it left out."""

from dataclasses import dataclass, replace

import pandas as pd

from provstat.declaration import Analysis
from provstat.errors import counted
from provstat.inputs.preparing import all_code_problems
from provstat.pipeline.hiding import run_protected
from provstat.pipeline.omissions import omissions
from provstat.pipeline.providers import name_lost_providers, with_names, with_provider_names
from provstat.results.findings import Findings
from provstat.results.notes import Note
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class Outcome:
    findings: Findings
    excluded: pd.DataFrame
    filtered_out: int
    notes: list[Note]


def run_once(settings: Analysis, table: Table) -> Outcome:
    table = with_provider_names(table, settings)
    if settings.hide_below:
        with all_code_problems(table, settings):
            findings, notes = run_protected(settings, table, settings.hide_below)
        return Outcome(with_names(findings, table, settings), table.excluded, 0, notes)
    with all_code_problems(table, settings):
        findings = settings.run(table)
    if omitted := omissions(findings, table, settings.provider):
        findings = replace(findings, verdict=f"{findings.verdict} {omitted}")
    excluded = table.excluded
    if len(excluded) and settings.provider:
        lost = name_lost_providers(table, settings.provider)
        findings = replace(findings, exhibits={**findings.exhibits, **lost})
    notes = [*table.remarks, *exclusion_notes(excluded)]
    return Outcome(with_names(findings, table, settings), excluded, table.filtered_out, notes)


def exclusion_notes(excluded: pd.DataFrame) -> list[Note]:
    if not len(excluded):
        return []
    counts = excluded["reason"].value_counts(sort=False)
    return [
        Note(f"{counted(rows, 'row')} left out: {reason.rstrip('.')}.", "left_out")
        for reason, rows in counts[counts > 0].items()
    ]
