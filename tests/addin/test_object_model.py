"""Every Excel member that the VBA names, against the type libraries in vba-reference."""

import re

import vba_reference
from xlwings import mac_dict

TYPES = {
    "Application": ("Application", "excel"),
    "ActiveWorkbook": ("Workbook", "excel"),
    "ThisWorkbook": ("Workbook", "excel"),
    "control": ("IRibbonControl", "office"),
    "Err": ("ErrObject", "vba"),
}
UNLISTED = {"CallUDF", "ExpandEnvironmentStrings", "DrawingObject"}  # the last is a hidden member


def exists(owner, name, arguments=()):
    """Whether the member takes these named arguments. With no known owner, any owner will do."""
    if owner in TYPES:
        members = [vba_reference.get_member(TYPES[owner][0], name, TYPES[owner][1])]
    else:
        members = (
            vba_reference.get_member(each.type, name, each.library)
            for each in vba_reference.find_members(name)
            if each.library in ("excel", "office", "vba", "scripting")
        )
    return name in UNLISTED or any(
        member and set(arguments) <= {parameter.name for parameter in member.parameters}
        for member in members
    )


def vba_members(source):
    code = re.sub(r"\"[^\"\n]*\"|'.*", "", source).replace("_\r\n", "")
    for line in code.splitlines():
        for statement in re.split(r" Then | Else ", line):
            members = re.findall(r"(\w*)\.(?=([A-Za-z]\w*))", statement)
            called = len(re.findall(r"\.[A-Za-z]", statement.partition(":=")[0])) - 1
            for place, (owner, name) in enumerate(members):
                named = re.findall(r"(\w+):=", statement) if place == called else ()
                yield owner, name, named


def unknown(members):
    return [member[1] for member in members if not exists(*member)]


def test_the_vba_names_only_real_members(modules):
    members = [member for source in modules.values() for member in vba_members(source)]
    assert ("Application", "MacroOptions") in [member[:2] for member in members]
    assert unknown(members) == []


def test_the_mac_runs_macros_by_a_real_applescript_command():
    arguments = next(each[2] for each in mac_dict.commands if each[0] == "run_VB_macro")
    assert {f"arg{place}" for place in range(1, 8)} <= {name for name, _ in arguments}


def test_a_planted_member_or_argument_is_caught():
    planted = "ThisWorkbook.StatusBar = 1\nApplication.OnTime When:=1\nx.Sheets(1).Valeu = 2"
    assert unknown(vba_members(planted)) == ["StatusBar", "OnTime", "Valeu"]
