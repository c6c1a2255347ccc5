"""`provstat inspect`: what was read from a file, before any analysis."""

import sys
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from provstat import ANALYSES
from provstat.cli.analysis import add_reading_flags
from provstat.declaration import Analysis
from provstat.errors import counted

if TYPE_CHECKING:
    from provstat.tables import Profile

_MARKS_SHOWN = 3


def add_command(commands: Any) -> None:
    about = "Show what is read from a file: its header, columns, types, gaps and likely roles."
    command = commands.add_parser("inspect", help=about, description=about)
    add_reading_flags(command)
    command.add_argument(
        "--analysis", choices=ANALYSES, help="Suggest the roles of this analysis alone."
    )
    command.add_argument("--json", action="store_true", help="Print everything as JSON.")
    command.set_defaults(action=_run)


def _run(flags: Namespace) -> None:
    from provstat.setup_sheet.roles import guess_roles
    from provstat.tables import describe, limits, read_tables

    analyses: list[Any] = (
        [ANALYSES[flags.analysis]] if flags.analysis else [Analysis, *ANALYSES.values()]
    )
    with limits.within_memory():
        table, others = read_tables(flags.data, sheet=flags.sheet, header_rows=flags.header_rows)
        profiles = describe(table)
    guesses = [guess_roles(analysis, table, profiles) for analysis in analyses]
    roles = {
        header: list(dict.fromkeys(each[header] for each in guesses if header in each))
        for header in table.headers
    }
    facts = {
        "source": table.source,
        "rows": len(table),
        "header_row": table.header_row,
        "other_sheets": others,
        "notes": table.notes,
    }
    if flags.json:
        import json

        columns = [asdict(each) | {"roles": roles[each.header]} for each in profiles]
        print(json.dumps(facts | {"columns": columns}))
    else:
        _print(facts, profiles, roles)


def _print(facts: dict[str, Any], profiles: "list[Profile]", roles: dict[str, list[str]]) -> None:
    from rich.console import Console

    from provstat.report.terminal import literal, ruled_table

    console = Console(width=None if sys.stdout.isatty() else 160)
    size = f"{counted(facts['rows'], 'row')} and {counted(len(profiles), 'column')}"
    header = f", under a header that ends on row {facts['header_row']}" * bool(facts["header_row"])
    console.print(literal(facts["source"], "bold"), literal(f"{size}{header}.\n"), sep="\n")
    table = ruled_table()
    for title in ("Col", "Header", "Holds", "Distinct", "Values", "Gaps", "Likely role"):
        table.add_column(title, justify="right" if title == "Distinct" else "left", overflow="fold")
    for each in profiles:
        values = ", ".join(text if len(text) < 20 else f"{text[:18]}…" for text in each.samples)
        cells = [each.letter, each.header, each.kind, f"{each.distinct:,}", values, _gaps(each)]
        table.add_row(*map(literal, [*cells, ", ".join(roles[each.header])]))
    console.print(table)
    for note in facts["notes"]:
        console.print(literal(f"Note: {note}"))
    if facts["other_sheets"]:
        console.print(literal(f"Other sheets, for --sheet: {', '.join(facts['other_sheets'])}"))


def _gaps(profile: "Profile") -> str:
    kinds = [f"{size:,} × {mark}" for mark, size in profile.gaps.items()]
    if len(kinds) > _MARKS_SHOWN:
        kinds[_MARKS_SHOWN:] = [f"{sum([*profile.gaps.values()][_MARKS_SHOWN:]):,} others"]
    doubts = [f"{code}? (declare it)" for code in profile.codes]
    faults = [f"{text}? (not a number)" for text in profile.faults]
    return ", ".join(kinds + doubts + faults)
