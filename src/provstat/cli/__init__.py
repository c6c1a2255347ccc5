"""The command line. Nothing heavy is imported until a command runs, so that help is instant."""

import atexit
import errno
import gc
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Container, Sequence

from provstat import ANALYSES, InputError, __version__
from provstat.cli import analysis, demo, inspection, output, workbooks

_BAD_INPUT, _INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    write_utf8()
    arguments = sys.argv[1:] if arguments is None else arguments
    return run(parser(arguments), arguments)


def write_utf8() -> None:
    """Windows gives a pipe its code page, which lacks many letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def parser(named: Container[str] = ANALYSES) -> ArgumentParser:
    """Only the analyses that are `named` get their flags, since there are hundreds in all."""
    top = ArgumentParser(
        prog="provstat",
        description="Defensible comparisons of hospitals, practices, plans and physicians.",
        epilog="`provstat COMMAND --help` describes a command.",
    )
    top.add_argument("--version", action="version", version=f"provstat {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, declaration in ANALYSES.items():
        command = analysis.add_command(commands, declaration)
        if name in named:
            analysis.add_flags(command, declaration)
    inspection.add_command(commands)
    workbooks.add_commands(commands)
    demo.add_command(commands)
    return top


def run(parser: ArgumentParser, arguments: Sequence[str] | None) -> int:
    """Call the chosen command's `action`. Bad input gets its message and no traceback."""
    parsed = parser.parse_args(arguments)
    # Imports and workbook cells are many small objects that live to the end, so collect seldom.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        code = int(parsed.action(parsed) or 0)
        sys.stdout.flush()
        return code
    except InputError as error:
        return _fail(parser, str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if error.filename is not None:
            return _fail(parser, f"'{error.filename}' could not be used: {error.strerror}.")
        # Python would otherwise try the same write again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if _is_closed_pipe(error):
            return 0
        return _fail(parser, f"The output could not be written: {error.strerror or error}.")


def _fail(parser: ArgumentParser, message: str) -> int:
    output.say(f"{parser.prog}: {message}", sys.stderr)
    return _BAD_INPUT


def _is_closed_pipe(error: OSError) -> bool:
    """The reader, such as `head`, has all that it wants. Windows says "invalid argument"."""
    return error.errno in (errno.EPIPE, errno.EINVAL)
