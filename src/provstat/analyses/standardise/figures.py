"""The summary."""

import numpy as np

from provstat.analyses.standardise.fitting import Fit
from provstat.results.comparisons import Comparison, side_words
from provstat.results.fields import COUNT, PEOPLE, Figure, number


def figures(fit: Fit, compared: Comparison) -> dict[str, Figure]:
    units, observed, direct = fit.data.units, fit.observed.sum(), bool(fit.data.standard)
    per, external = f", per {units.per:,.12g}" * (units.per != 1), fit.data.external is not None
    crude = observed / fit.sizes.sum() * units.per
    rate = "Rate expected" if external else "Standardised rate of all providers"
    found = {
        "rate": Figure(fit.rate.benchmark, rate + per, units.quantity, headline=direct or external),
        "crude_rate": Figure(crude, f"Crude rate{per}", units.quantity, headline=True),
    }
    words = side_words(compared.better)
    for name, side, word in zip(["below", "above"], [-1, 1], words, strict=True):
        count = (compared.sides == side).sum()
        found[name] = Figure(count, f"Providers clearly {word}", COUNT, headline=True)
    if fit.regression and fit.is_share:
        label = "C statistic (0.5 is guessing, 1 is perfect)"
        found["c_statistic"] = Figure(fit.regression.performance.c_statistic, label, headline=True)
    unrated = np.isnan(compared.estimate).sum()
    ratio = observed / fit.expected.sum()
    return found | {
        "provider_count": Figure(len(fit.sizes), "Providers", COUNT, headline=True),
        "unrated": Figure(unrated, "Providers with no rate", COUNT),
        "observed": Figure(observed, "Events", PEOPLE),
        "ratio": Figure(ratio, "Observed / expected, in all", number(2), headline=external),
    }
