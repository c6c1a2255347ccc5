"""What happens round every analysis, whichever door it came through."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from provstat.arguments import as_text, spelled, to_entries
from provstat.declaration import GRID, Analysis, File, Role
from provstat.errors import InputError, counted, suggestion
from provstat.inputs.preparing import all_code_problems, filtered, prepared
from provstat.inputs.results import ResultsAnalysis
from provstat.inputs.results.reading import results_table
from provstat.inputs.roles import names_columns
from provstat.pipeline.hiding import screened, without_row_counts
from provstat.pipeline.outcome import Outcome, run_once
from provstat.pipeline.providers import highlighted
from provstat.pipeline.scope import title_and_scope
from provstat.pipeline.stacking import run_by
from provstat.report.packs import PackedAnalysis
from provstat.result import Result
from provstat.results.findings import Findings, RowAccount
from provstat.results.notes import Note
from provstat.results.standouts import with_standouts
from provstat.showing import table_names
from provstat.tables import Grid, Table, limits, read_table
from provstat.version import __version__


def analyse(settings: Analysis, data: Any) -> Result:
    """Run an analysis on a DataFrame, a file or a grid of cells."""
    with limits.within_memory():
        if not isinstance(settings, PackedAnalysis) or (
            settings.packs is None and not settings.packs_for
        ):
            return _analyse(settings, data)
        from provstat.report.packs.writing import pack_folder, write_packs

        folder, result = pack_folder(settings), _analyse(settings, data)
        packs = counted(write_packs(settings, result), "pack was", "packs were")
        note = Note(f"{packs} written to the folder '{folder.resolve().name}'.")
        return replace(result, remarks=[note, *result.remarks])


def _analyse(settings: Analysis, data: Any) -> Result:
    more_tables = _more_tables(settings)
    unfiltered = _read(settings, data)
    table = filtered(unfiltered, settings)
    settings = settings.completed(table)
    with all_code_problems(table, settings):
        table = prepared(table, settings)
    settings = replace(settings, highlight=highlighted(table, settings))
    if settings.hide_below:
        table = screened(table, settings)
    outcome = run_by(settings, table) if settings.by else run_once(settings, table)
    excluded = _with_skipped_rows(outcome.excluded, table)
    findings = _as_reported(outcome.findings, settings)
    title, scope = title_and_scope(settings, unfiltered)
    result = Result(
        **{each.name: getattr(findings, each.name) for each in fields(Findings)},
        title=title,
        analysis=settings.about.title,
        answer=outcome.findings.verdict,
        scope=scope,
        unit=settings.unit or "",
        excluded=excluded,
        remarks=outcome.notes,
        rows=(rows := _account(table, outcome, excluded)),
        provenance=list(_provenance(settings, table, rows)),
        highlight=settings.highlight,
        more_tables=more_tables,
        inputs=[str(Path(each).resolve()) for each in [*table.files, *_other_files(settings)]],
    )
    return without_row_counts(result) if settings.hide_below else result


def _read(settings: Analysis, data: Any) -> Table:
    results = results_table(settings, data) if isinstance(settings, ResultsAnalysis) else None
    if results is not None:
        return results
    return read_table(
        data,
        sheet=settings.sheet,
        header_rows=settings.header_rows,
        missing=settings.missing,
        categorical=settings.categorical,
        provider=settings.provider,
        keep=settings.keep,
        join=settings.join,
        join_on=settings.join_on,
    )


def _more_tables(settings: Analysis) -> list[str]:
    known = [*table_names(type(settings)), "all"]
    names = [spelled(name) for name in settings.tables]
    for name in names:
        if name not in known:
            raise InputError(f"`tables` cannot be '{name}'. {suggestion(name, known)}")
    return names + [GRID] * settings.about.has_grid


def _as_reported(findings: Findings, settings: Analysis) -> Findings:
    """With the most important tables first, and a verdict that names who stands out."""
    order = dict.fromkeys(["by", *settings.about.tables, *findings.exhibits])
    exhibits = {name: findings.exhibits[name] for name in order if name in findings.exhibits}
    verdict = (
        findings.verdict if findings.groups or settings.about.has_grid else with_standouts(findings)
    )
    return replace(findings, exhibits=exhibits, verdict=verdict)


def _with_skipped_rows(excluded: pd.DataFrame, table: Table) -> pd.DataFrame:
    if not table.whole.skipped:
        return excluded
    skipped = pd.DataFrame(table.whole.skipped, columns=["row", "reason"])
    return pd.concat([skipped, excluded]).sort_values("row", ignore_index=True)


def _account(table: Table, outcome: Outcome, excluded: pd.DataFrame) -> RowAccount:
    source = table.whole
    return RowAccount(
        source=source.header_rows + len(source.skipped) + len(source.row_numbers),
        header=source.header_rows,
        used=outcome.findings.rows_used,
        filtered_out=outcome.filtered_out,
        left_out=len(excluded),
    )


def _provenance(settings: Analysis, table: Table, rows: RowAccount) -> Iterator[tuple[str, str]]:
    parameters = settings.parameters()
    entries = to_entries(settings)
    given = dict(entries)
    defaults = [
        (name, each.default)
        for name, each in parameters.items()
        if name not in given and each.shape == "one" and each.default is not None
    ]
    yield "Source", table.source
    if not settings.hide_below:
        yield "Rows", str(rows)
    for name, value in entries + defaults:
        kind = parameters[name].kind
        if isinstance(kind, Role) and names_columns(settings, kind):
            yield name, _with_header(table, as_text(value))
        else:
            yield name, _file_name(value) if isinstance(kind, File) else as_text(value)
    yield "Version", f"provstat {__version__}, {settings.name().upper()}"
    yield "Citation", settings.about.citation


def _with_header(table: Table, entry: str) -> str:
    """COLUMN or KEY=COLUMN, with the column's header as the table has it."""
    key, sign, name = entry.partition("=")
    if sign and entry not in table.headers:
        with suppress(InputError):
            return key + sign + table.header(name)
    with suppress(InputError):
        return table.header(entry)
    return entry


def _other_files(settings: Analysis) -> list[str | Path]:
    parameters = settings.parameters()
    return [
        value
        for name, value in to_entries(settings)
        if isinstance(parameters[name].kind, File) and isinstance(value, str | Path)
    ]


def _file_name(value: object) -> str:
    if isinstance(value, Grid) and value.sheet:
        return f"the sheet '{value.sheet}'"
    # A report travels, and folders give away who made it.
    return Path(value).name if isinstance(value, str | Path) else "given in Python"
