"""The worked example."""

from provstat.analyses.midrange.hospitals import SETTINGS, readmissions
from provstat.declaration import Example, KnownAnswer


def example() -> Example:
    return Example(
        readmissions(seed=1, sd=0.2),
        SETTINGS,
        (
            "These synthetic data give the operations and readmissions of 48 hospitals.",
            "Small hospitals swing widely by chance, so the observed rates overstate how much the "
            "hospitals differ.",
            "The verdict gives the range that holds 95% of true rates, beside the observed one.",
            "Each hospital's shrunken rate is pulled towards the average, the more so the lower "
            "its reliability.",
            "Look at the range of plausible ranks before trusting a league table.",
        ),
    )


def known_answer() -> KnownAnswer:
    columns = {"Events": [0] * 300 + [1] * 400 + [2] * 300, "Total": 2}
    settings = {"events": "Events", "total": "Total"}
    return KnownAnswer("Abel and Elliott, box 1", columns, settings, "sd", 1.11)
