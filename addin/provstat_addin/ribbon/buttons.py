"""The ribbon's buttons. A button's id is the action that `macros.run` is given."""

from dataclasses import dataclass

from provstat.catalogue import ANALYSES

SETUP, EXAMPLE = "setup_", "example_"  # followed by an analysis's name


@dataclass(frozen=True, slots=True)
class Button:
    action: str
    label: str
    icon: str  # an Office imageMso name
    tip: str
    new_workbook: bool = False  # it makes one, so needs none to be open


RUNNING = (
    Button(
        "run",
        "Run",
        "MacroPlay",
        "Run this setup sheet. Its results refresh the sheets of its last run, unless you have "
        "written on them.",
    ),
    Button("run_all", "Run all", "RefreshAll", "Run every setup sheet in this workbook."),
    Button(
        "insert_formula",
        "Insert formula",
        "FunctionWizard",
        "Put the live formula for this setup on a new sheet. Formulas need Excel for Windows.",
    ),
)
SHARING = (
    Button(
        "freeze",
        "Freeze to values",
        "PasteValues",
        "Replace every provstat formula in this workbook with its values, for a reader who has no "
        "add-in.",
    ),
    Button(
        "repair_links",
        "Repair links",
        "HyperlinkInsert",
        "Make provstat formulas that were written on another computer work on this one.",
    ),
)
EXAMPLES = Button(
    "examples",
    "Examples",
    "FileOpen",
    "Open a worked example on synthetic data, in a new workbook.",
)
SUPPORT = (
    Button("help", "Help", "Help", "Open a short guide in a new workbook.", True),
    Button(
        "self_test",
        "Self-test",
        "AcceptInvitation",
        "Check every formula and a report in this Excel, on synthetic data, and write a pass or "
        "fail sheet to send back.",
        True,
    ),
)


def setup_buttons() -> list[Button]:
    how = "Click a cell of your table first. This adds a setup sheet."
    return [
        Button(SETUP + name, name.upper(), each.about.icon, f"{each.question()} {how}")
        for name, each in ANALYSES.items()
    ]


def example_buttons() -> list[Button]:
    return [
        Button(EXAMPLE + name, each.about.title, each.about.icon, each.question(), True)
        for name, each in ANALYSES.items()
    ]
