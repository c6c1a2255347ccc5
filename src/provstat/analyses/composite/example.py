"""Synthetic health plans: two kinds of quality, sampling error and two kinds of gap."""

from itertools import product

import numpy as np
import pandas as pd

from provstat.declaration import Example, KnownAnswer

_PLANS = 60
# Mean, SD between plans (negative where lower is better), and the kind of quality behind it.
_MEASURES = {
    "Breast screening": (74, 8, 0),
    "Bowel screening": (68, 9, 0),
    "Diabetic eye exam": (66, 10, 0),
    "Blood pressure controlled": (70, 8, 0),
    "Poor diabetes control": (27, -8, 0),
    "Getting care quickly": (76, 7, 1),
    "Doctor listens": (82, 5, 1),
    "Helpful office staff": (80, 6, 1),
    "Would recommend": (70, 8, 1),
}
_WALKTHROUGH = (
    "These 60 health plans are synthetic, and each has nine measures, given as percentages.",
    "They are grouped into clinical care and patient experience, and care counts double in the "
    "overall score. With no groups named, the factor analysis would propose the same two.",
    "'Poor diabetes control' is listed under lower, so it is reversed before it is combined.",
    "Gaps marked 'Too few to report' or 'Not reported' are filled from each plan's other measures, "
    "and widen its standard error.",
    "'Sample size' gives the sampling error, so each plan is rated against the average. One column "
    "for all measures means that they share their patients.",
    "A plan whose score is too imprecise or mostly imputed is rated unknown, not average.",
)


def example() -> Example:
    random = np.random.default_rng(2002)
    quality = random.multivariate_normal([0, 0], [[1, 0.25], [0.25, 1]], _PLANS, method="cholesky")
    sizes = random.integers(120, 600, _PLANS)
    sizes[random.choice(_PLANS, 5, replace=False)] = random.integers(30, 50, 5)
    data = pd.DataFrame({"Plan": [f"H{1001 + each}" for each in range(_PLANS)]})
    data["Sample size"] = sizes
    for name, (mean, sd, kind) in _MEASURES.items():
        true = mean + sd * (0.87 * quality[:, kind] + 0.5 * random.normal(size=_PLANS))
        rates = 100 * random.binomial(sizes, np.clip(true, 1, 99) / 100) / sizes
        cells = rates.round(1).astype(object)
        if kind == 0:
            cells[(sizes < 50) & (random.random(_PLANS) < 0.6)] = "Too few to report"
            cells[random.random(_PLANS) < np.where(quality[:, 0] < -0.4, 0.12, 0.01)] = (
                "Not reported"
            )
        data[name] = cells
    settings = {
        "provider": "Plan",
        "composites": {
            group: [name for name, (_, _, kind) in _MEASURES.items() if kind == place]
            for place, group in enumerate(["Clinical", "Experience"])
        },
        "overall": {"Clinical": 2, "Experience": 1},
        "lower": [name for name, (_, sd, _) in _MEASURES.items() if sd < 0],
        "totals": "Sample size",
    }
    return Example(data, settings, _WALKTHROUGH)


def known_answer() -> KnownAnswer:
    """Three measures that correlate by ½: 3 × ½ / (1 + 2 × ½)."""
    signs = pd.DataFrame(product([-1, 1], repeat=4))
    columns = {f"M{each}": signs[0] + signs[each] + 50 for each in (1, 2, 3)}
    settings = {"measures": ["M1", "M2", "M3"], "factors": 1}
    return KnownAnswer("Alpha by hand", columns, settings, "alpha_factor_1", 0.75)
