"""The worked example."""

from provstat.analyses.midrange.hospitals import SETTINGS, readmissions
from provstat.declaration import Example, KnownAnswer


def example() -> Example:
    return Example(
        readmissions(seed=3, sd=0.35),
        {**SETTINGS, "shares": [25, 50, 25], "names": ["Preferred", "Standard", "Review"]},
        (
            "These synthetic data give the operations and readmissions of 48 hospitals.",
            "The quarter with the lowest rates are Preferred, and the highest are for Review.",
            "A hospital whose rate is mostly chance gets no tier.",
            "The verdict says how many hospitals are expected to be in the wrong tier.",
            "Before acting on one hospital's tier, look at the chance that it truly belongs there.",
        ),
    )


def known_answer() -> KnownAnswer:
    """The one on the cut is as likely to be on either side, and the rest are certain."""
    columns = {"Value": [-20, -10, 0, 10, 20], "Error": 1}
    settings = {"estimate": "Value", "standard_error": "Error", "cuts": [0]}
    return KnownAnswer("Misplaced by hand", columns, settings, "misplaced", 0.1)
