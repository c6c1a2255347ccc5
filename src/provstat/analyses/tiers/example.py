"""The worked example."""

from provstat.analyses.midrange.hospitals import SETTINGS, readmissions
from provstat.declaration import Example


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
