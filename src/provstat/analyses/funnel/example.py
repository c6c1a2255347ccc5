"""The worked example."""

from provstat.analyses.midrange.hospitals import SETTINGS, readmissions
from provstat.declaration import Example, KnownAnswer


def example() -> Example:
    return Example(
        readmissions(seed=1, sd=0.3, outliers=(1.1, -0.9)),
        SETTINGS,
        (
            "These synthetic data give the operations and readmissions of 48 hospitals.",
            "The funnel narrows to the right, because chance moves a large hospital's rate less.",
            "A hospital outside the 99.8% limits is flagged as better or worse than average.",
            "The second chart widens the limits to allow for the ordinary differences between "
            "hospitals, which are called overdispersion.",
            "A hospital that is outside those limits too is the first to look into.",
        ),
    )


def known_answer() -> KnownAnswer:
    """The limits are about 53 ± 15."""
    columns = {"Events": [50] * 9 + [80], "Total": 100}
    settings = {"events": "Events", "total": "Total"}
    return KnownAnswer("Outliers by hand", columns, settings, "outside", 1.0)
