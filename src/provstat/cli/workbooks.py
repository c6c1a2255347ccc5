"""`provstat setup`, `run` and `examples`: workbooks that hold setup sheets."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from provstat import ANALYSES, InputError, Result
from provstat.cli import output
from provstat.cli.analysis import add_reading_flags
from provstat.errors import counted
from provstat.report.saving import check_target


def add_commands(commands: Any) -> None:
    about = "Write a workbook with a copy of your data and a setup sheet, with no Excel."
    setup = commands.add_parser("setup", help=about, description=about)
    setup.add_argument("analysis", choices=ANALYSES)
    add_reading_flags(setup)
    setup.add_argument(
        "-o", "--output", type=Path, metavar="NEW.xlsx", help="If left out, beside the file."
    )
    setup.set_defaults(action=_setup)

    about = "Run every setup sheet of a workbook, with no Excel, into a new file."
    run = commands.add_parser("run", help=about, description=about)
    run.add_argument("workbook", metavar="BOOK.xlsx", type=Path, help="It is never changed.")
    run.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="NEW.xlsx",
        help="Where to write the reports. If left out, beside the workbook.",
    )
    run.add_argument(
        "--json", action="store_true", help="Print the results as JSON, by setup sheet."
    )
    run.set_defaults(action=_run)

    about = "Write an example workbook for each analysis, from synthetic data."
    examples = commands.add_parser("examples", help=about, description=about)
    examples.add_argument("folder", metavar="FOLDER", type=Path)
    examples.add_argument("--csv", action="store_true", help="Write just the data, as CSV files.")
    examples.add_argument(
        "--replace", action="store_true", help="Write over files of the same names."
    )
    examples.set_defaults(action=_examples)


def _setup(flags: Namespace) -> None:
    from provstat.report.book import new_book
    from provstat.setup_sheet.starting import add_data_and_setup
    from provstat.tables import limits, read_table

    path = flags.data.expanduser()
    target = flags.output or output.free_path(path.parent / f"{path.stem}-{flags.analysis}.xlsx")
    with limits.within_memory():
        table = read_table(path, sheet=flags.sheet, header_rows=flags.header_rows)
        with new_book(target, [path]) as book:
            add_data_and_setup(book, ANALYSES[flags.analysis], table)
    if skipped := len(table.whole.skipped):
        output.say(f"Not copied: {counted(skipped, 'row')} of titles, notes or blanks.")
    output.say(f'Fill in the setup sheet and save it, then give: provstat run "{target}"')


def _run(flags: Namespace) -> None:
    path = flags.workbook.expanduser()
    target = flags.output
    if target is None and not flags.json:
        target = output.free_path(path.with_name(f"{path.stem}-results.xlsx"))
    if target:
        check_target(target, [path])
    results = _results(path)
    if target:
        _save(results, target)
    if flags.json:
        import json

        from provstat.report.records import as_records

        print(json.dumps({name: as_records(x) for name, x in results.items()}, allow_nan=False))
        return
    for name, result in results.items():
        output.say(f"{name}: {result.verdict}\n")
    output.say(f"Report written to {target}")


def _results(path: Path) -> dict[str, Result]:
    from provstat.setup_sheet import SavedWorkbook, is_setup, read_setup, run_setup

    book = SavedWorkbook(path)
    sheets = filter(is_setup, map(book.sheet, book.sheet_names()))
    setups = [read_setup(sheet) for sheet in sheets]
    if not setups:
        raise InputError(
            f"{path.name} has no setup sheet. Make one with a button of the provstat tab, or "
            "with `provstat setup`."
        )
    with output.progress_bar():
        return {setup.sheet: run_setup(book, setup) for setup in setups}


def _save(results: dict[str, Result], target: Path) -> None:
    from provstat.report.book import new_book
    from provstat.report.workbook import add_report
    from provstat.setup_sheet.running import results_prefix

    with new_book(target, [file for each in results.values() for file in each.inputs]) as book:
        for name, result in results.items():
            add_report(book, result, results_prefix(name) if len(results) > 1 else "")


def _examples(flags: Namespace) -> None:
    from provstat.examples import example_csv, example_workbook
    from provstat.report.saving import save_whole

    try:
        flags.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{flags.folder}': {error.strerror}.") from None
    for name, analysis in ANALYSES.items():
        path = flags.folder / f"{name}.{'csv' if flags.csv else 'xlsx'}"
        content = example_csv(analysis) if flags.csv else example_workbook(analysis)
        if path.exists() and not flags.replace and path.read_bytes() != content:
            raise InputError(
                f"'{path}' exists, and may hold your work. Choose another folder, or add --replace."
            )
        if not flags.csv:
            check_target(path)
        save_whole(path, content)
        output.say(str(path))
