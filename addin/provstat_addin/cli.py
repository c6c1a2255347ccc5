"""The `provstat-addin` command."""

import argparse
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from provstat import InputError, __version__
from provstat.cli import write_utf8
from provstat_addin import builder, doctor, installer


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 1 if doctor finds a problem, and with 2 if a command is refused."""
    write_utf8()
    given = vars(_parser().parse_args(arguments))
    try:
        return int(given.pop("run")(**given))
    except InputError as error:
        _say(str(error), error=True)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="provstat-addin", description="The Excel add-in.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True)
    for name, run, summary in [
        ("install", _install, "Add it to this user's Excel, or bring it up to date."),
        ("uninstall", _uninstall, "Remove it from Excel."),
        ("doctor", _doctor, "Check the installation, and say what to do about any problem."),
        ("build", _build, "Write it to a file, without installing it."),
    ]:
        commands.add_parser(name, help=summary, description=summary).set_defaults(run=run)
    commands.choices["build"].add_argument("path", type=Path, help="An .xlam file, or its folder.")
    return parser


def _build(path: Path) -> int:
    _say(f"Wrote {builder.build(path)}")
    return 0


def _install() -> int:
    for path in installer.install():
        _say(f"Wrote {path}")
    _say("Restart Excel, and click Self-test on the provstat tab.")
    _say(f"If there is no such tab, run: {installer.command_line('doctor')}")
    return 0


def _uninstall() -> int:
    removed = [f"Removed {path}" for path in installer.uninstall()]
    _say("\n".join(removed) or "The add-in was not installed.")
    return 0


def _doctor() -> int:
    outcomes = set()
    for check in doctor.checks():
        outcomes.add(check.outcome)
        lines = textwrap.wrap(check.text, 90, break_long_words=False, break_on_hyphens=False)
        _say(f"{check.outcome:9}" + f"\n{'':9}".join(lines))
    return int("PROBLEM" in outcomes)


def _say(text: str, *, error: bool = False) -> None:
    print(text, file=sys.stderr if error else sys.stdout, flush=True)
