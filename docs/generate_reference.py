"""Write reference.md from the declarations: `python docs/generate_reference.py`."""

from pathlib import Path

from provstat import ANALYSES
from provstat.declaration import Analysis, File, Parameter, Role
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.report.packs import Folder
from provstat.setup_sheet.filling import shown
from provstat_addin.formulas.wrappers import formula_name

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Reference

Generated from the declarations by `python docs/generate_reference.py`.

A setting has one name in every door: `min_episodes` in Python and in a formula's options, and
`--min-episodes` on the command line. A setup sheet words it, but takes the name too. Outside
Python, a list is given by repeating the name, and an entry of a mapping is `KEY=VALUE`."""
INDICATOR = (
    "These say how an indicator is given: as counts, patients' scores or published estimates."
)


def page() -> str:
    common = [each for each in Analysis.parameters().values() if each.common]
    indicator = [each for each in _own(IndicatorAnalysis) if each.name != "provider"]
    parts = [INTRODUCTION, "## Every analysis", _table(common)]
    parts += ["## Indicator settings", INDICATOR, _table(indicator)]
    tabled: dict[str, list[Parameter]] = {}
    for name, analysis in ANALYSES.items():
        own = _own(analysis)
        arguments = ", ".join(["data", *analysis.about.formula, "show", "options"])
        call = f"={formula_name(analysis)}({arguments})"
        parts += [f"## {name}", analysis.description()]
        formula = f"`{call}` shows `{analysis.about.shows}` by default."
        if twin := next((other for other, its in tabled.items() if its == own), None):
            parts.append(f"{formula}\nThe settings are those of [{twin}](#{twin}).")
        elif issubclass(analysis, IndicatorAnalysis):
            parts.append(f"{formula}\nIt takes the [indicator settings](#indicator-settings), and:")
            parts.append(_table([each for each in own if each not in indicator]))
        else:
            parts += [formula, _table(own)]
        tabled[name] = own
    return "\n\n".join(parts) + "\n"


def _own(analysis: type[Analysis]) -> list[Parameter]:
    return [each for each in analysis.parameters().values() if not each.common]


def _table(parameters: list[Parameter]) -> str:
    rows = [f"| `{x.name}` | {_takes(x)} | {_default(x)} | {x.help} |" for x in parameters]
    return "\n".join(["| Setting | Takes | Default | Meaning |", "|---|---|---|---|", *rows])


def _takes(parameter: Parameter) -> str:
    kinds = {bool: "yes or no", int: "whole number", float: "number", str: "text"}
    item = {Role: "column", File: "file", Folder: "folder"}.get(type(parameter.kind)) or kinds[
        parameter.item
    ]
    item = ", ".join(f"`{each}`" for each in parameter.choices) or item
    if parameter.keys_optional:
        return f"{item} (list, or lists by key)"
    shapes = {"list": " (list)", "mapping": " (by key)", "mapping of lists": " (lists by key)"}
    return item + shapes.get(parameter.shape, "")


def _default(parameter: Parameter) -> str:
    default = parameter.default
    if parameter.required or default is None or default == {}:
        return "required" if parameter.required else ""
    return ", ".join(map(shown, default)) if isinstance(default, list) else shown(default)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
