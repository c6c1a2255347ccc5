"""The VBA function behind each formula, and its help in the function wizard."""

import textwrap

from provstat.catalogue import ANALYSES
from provstat.declaration import Analysis
from provstat_addin.vba import literal

_LONGEST_HELP = 255
_BUILT_IN = {"TREND"}  # Excel's own function would hide an add-in's of the same name

# VBA's constant Mac is 1, so that `Not Mac` would be true on a Mac too.
# Excel refuses help while no workbook is visible, as at start-up, and help is never worth an error.
_OPENING = """\
' Generated from the declarations of the analyses.
Option Explicit

#If Mac = 0 Then
Public Sub Auto_Open()
    On Error Resume Next
    Application.OnTime Now + TimeSerial(0, 0, 3), "'" & ThisWorkbook.Name & "'!DescribeFormulas"
End Sub

Public Sub DescribeFormulas()
    Dim tips() As String
    If ActiveWorkbook Is Nothing Then
        Auto_Open
        Exit Sub
    End If
    On Error Resume Next
{descriptions}
End Sub
#End If
"""

_FUNCTION = """\
Public Function {formula}({signature}) As Variant
    {formula} = FormulaResult(Array("{name}", {arguments}))
End Function
"""


def formulas_vba() -> str:
    descriptions = "\n".join(_description(analysis) for analysis in ANALYSES.values())
    opening = _OPENING.format(descriptions=textwrap.indent(descriptions, "    "))
    return "\n".join([opening, *map(_function, ANALYSES.values())])


def formula_name(analysis: type[Analysis]) -> str:
    name = analysis.name().upper()
    return f"PROV{name}" if name in _BUILT_IN else name


def argument_help(analysis: type[Analysis]) -> dict[str, str]:
    """The formula's arguments in order, each with its help."""
    parameters = analysis.parameters()
    return {
        "data": "The table, with its header row: a range, whole columns, a Table or an array.",
        **{name: parameters[name].help for name in analysis.about.formula},
        "show": 'What to give: the name of a figure or a table, "summary", "verdict", "notes" or '
        f'"excluded". If left out, "{analysis.about.shows}".',
        "options": "Further settings: a range or array of two columns, with a name and a value in "
        'each row, such as {"where","Sex=Female"}. Repeat a name to give a list.',
    }


def _function(analysis: type[Analysis]) -> str:
    data, *others = argument_help(analysis)
    signature = [f"{data} As Variant", *(f"Optional {name} As Variant" for name in others)]
    return _FUNCTION.format(
        formula=formula_name(analysis),
        signature=", ".join(signature),
        name=analysis.name(),
        arguments=", ".join([data, *others]),
    )


def _description(analysis: type[Analysis]) -> str:
    formula, tips = formula_name(analysis), argument_help(analysis).values()
    lines = [
        f"ReDim tips(1 To {len(tips)})",
        *(f"tips({place}) = {_help(tip)}" for place, tip in enumerate(tips, 1)),
        f'Application.MacroOptions Macro:="\'" & ThisWorkbook.Name & "\'!{formula}", _',
        f"    Description:={_help(analysis.question())}, _",
        '    Category:="provstat", ArgumentDescriptions:=tips',
    ]
    return "\n".join(lines)


def _help(text: str) -> str:
    return literal(textwrap.shorten(text, _LONGEST_HELP, placeholder="..."))
