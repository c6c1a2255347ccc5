"""The command of each analysis, generated from its declaration."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from functools import partial
from pathlib import Path
from typing import Any

from provstat.arguments import as_text, from_entries
from provstat.cli import output
from provstat.declaration import Analysis, File, Parameter, Role
from provstat.report.packs import Folder


def add_command(commands: Any, analysis: type[Analysis]) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(
        analysis.name(),
        help=_escaped(analysis.question()),
        description=analysis.description(),
        epilog="Repeat a flag to give a list. Name a column by its header, by a unique\n"
        "start of it, or by its letter, as col:AJ.",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    return command


def add_flags(command: ArgumentParser, analysis: type[Analysis]) -> None:
    _add_file(command)
    output.add_flags(command)
    sections = {
        title: command.add_argument_group(title) for title in ("roles", "settings", "any analysis")
    }
    for parameter in analysis.parameters().values():
        own = "roles" if isinstance(parameter.kind, Role) else "settings"
        _add_flag(sections["any analysis" if parameter.common else own], parameter)
    command.set_defaults(action=partial(_run, analysis))


def add_reading_flags(command: ArgumentParser) -> None:
    """For a command that reads a table without analysing it."""
    parameters = Analysis.parameters()
    _add_file(command)
    command.add_argument("--sheet", help=parameters["sheet"].help)
    command.add_argument(
        "--header-rows", type=int, metavar="NUMBER", help=parameters["header_rows"].help
    )


def _add_file(command: ArgumentParser) -> None:
    command.add_argument("data", metavar="FILE", type=Path, help="A CSV, Excel or Parquet file.")


def _add_flag(section: Any, parameter: Parameter) -> None:
    default = parameter.default
    suffix = " Required." if parameter.required else ""
    if parameter.shape == "one" and default is not None and default is not False:
        suffix = f" Default: {as_text(default)}."
    section.add_argument(
        f"--{parameter.name.replace('_', '-')}",
        dest=parameter.name,
        action="append",
        metavar=_placeholder(parameter),
        help=_escaped(parameter.help + suffix),
        **({"nargs": "?", "const": "yes"} if parameter.item is bool else {}),
    )


def _placeholder(parameter: Parameter) -> str:
    if parameter.item is bool:
        return "yes|no"
    value = "|".join(parameter.choices) or ("NUMBER" if parameter.item in (int, float) else "VALUE")
    value = {Role: "COLUMN", File: "FILE", Folder: "FOLDER"}.get(type(parameter.kind), value)
    keyed = parameter.shape.startswith("mapping") and not parameter.keys_optional
    return f"KEY={value}" if keyed else value


def _escaped(help: str) -> str:
    return help.replace("%", "%%")


def _run(analysis: type[Analysis], flags: Namespace) -> None:
    entries = [(name, x) for name in analysis.parameters() for x in getattr(flags, name) or []]
    settings = from_entries(analysis, entries)
    output.check_flags(flags, [flags.data])

    from provstat.pipeline import analyse

    with output.progress_bar():
        result = analyse(settings, flags.data)
    output.deliver(result, flags)
