"""The command line. Nothing heavy is imported until a command runs, so that help is instant."""

import errno
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from provstat import ANALYSES, InputError, __version__
from provstat.cli import analysis, demo, inspection, workbooks
from provstat.cli.quick_start import start_quickly

_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    write_utf8()
    return run(parser(), arguments)


def write_utf8() -> None:
    """Windows gives a pipe its code page, which lacks many letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="provstat",
        description="Defensible comparisons of hospitals, practices, plans and physicians.",
        epilog="`provstat COMMAND --help` describes a command.",
    )
    top.add_argument("--version", action="version", version=f"provstat {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for declaration in ANALYSES.values():
        analysis.add_command(commands, declaration)
    inspection.add_command(commands)
    workbooks.add_commands(commands)
    demo.add_command(commands)
    return top


def run(parser: ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Call the chosen command's `action`. Bad input gets its message and no traceback."""
    parsed = parser.parse_args(arguments)
    start_quickly()
    try:
        code = int(parsed.action(parsed) or 0)
        sys.stdout.flush()
        return code
    except InputError as error:
        message = "".join(x if x.isprintable() or x == "\n" else " " for x in str(error))
        print(f"{parser.prog}: {message}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _is_closed_pipe(error: OSError) -> bool:
    """The reader, such as `head`, has all that it wants. Windows says "invalid argument"."""
    return error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None
