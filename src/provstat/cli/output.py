"""Where a command's result goes: the terminal, JSON or a file."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from provstat import progress
from provstat.report.saving import WEB_PAGES, check_target
from provstat.result import Result


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", type=Path, metavar="REPORT", help="Write the report, as .xlsx or .html."
    )
    printing = command.add_mutually_exclusive_group()
    printing.add_argument("--json", action="store_true", help="Print everything as JSON.")
    printing.add_argument("--show", metavar="NAME", help="Print one table in full, or one figure.")


def check_flags(flags: Namespace, inputs: list[Path]) -> None:
    """Refuse a bad target before a long run, not after it."""
    if flags.output:
        check_target(flags.output, inputs, (".xlsx", *WEB_PAGES))


def free_path(wanted: Path) -> Path:
    """The user did not name the file, so nothing of theirs is replaced."""
    path, copies = wanted, 1
    while path.exists():
        copies += 1
        path = wanted.with_stem(f"{wanted.stem}-{copies}")
    return path


def say(text: str, file: TextIO | None = None) -> None:
    """Print text that may come from the user's file, without its control characters."""
    print("".join(x if x.isprintable() or x == "\n" else " " for x in text), file=file)


def deliver(result: Result, flags: Namespace) -> None:
    from provstat.showing import shown

    part = shown(result, flags.show) if flags.show else None
    if flags.output:
        write = result.to_html if flags.output.suffix.lower() in WEB_PAGES else result.to_excel
        write(flags.output)
    if flags.json:
        import json

        from provstat.report.records import as_records

        print(json.dumps(as_records(result), allow_nan=False))
        return

    from rich.console import Console

    from provstat.report.terminal import literal, print_part, print_result

    console = Console(width=None if sys.stdout.isatty() else 100)
    if part is not None:
        print_part(part, console)
    else:
        print_result(result, console)
    if flags.output:
        console.print()
        console.print(literal(f"Report written to {flags.output}"), soft_wrap=True)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show long stages on a terminal's error stream, so that piped output stays clean."""
    with ExitStack() as stack:

        @cache
        def bar() -> Any:
            from rich.console import Console
            from rich.progress import Progress

            return stack.enter_context(Progress(console=Console(stderr=True), transient=True))

        task = cache(lambda stage: bar().add_task(stage, total=None))
        if sys.stderr.isatty():
            stack.enter_context(
                progress.listening(
                    lambda stage, done, steps: bar().update(
                        task(stage), completed=done, total=steps
                    )
                )
            )
        yield
