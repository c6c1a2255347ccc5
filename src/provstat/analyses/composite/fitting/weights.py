"""Each composite's formula under every weighting scheme that the data allow."""

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import InputError, listing
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.weights import (
    Formula,
    measure_reliability,
    percentage_formula,
    standard_formula,
)

SCHEMES = {
    "provider_sd": "one over the SD of providers' values",
    "respondent_sd": "one over the SD of respondents' answers",
    "reliability": "reliability over the SD of providers' values",
    "equal": "equal, on percentages or else on standardised values",
    "own": "the say that each measure was given, over the SD of providers' values",
}
_NEEDS = {
    "respondent_sd": "a row per respondent, or percentages",
    "reliability": "`standard_errors`, `totals` or intervals",
}


def chosen_scheme(settings: Composite) -> str:
    if settings.weights and settings.weighting != Composite.weighting:
        raise InputError("Give either `weights` or `weighting`, not both.")
    return "own" if settings.weights else settings.weighting


def formulas(
    measures: Measures, members: Bools, own: Floats, chosen: str, *, percentage: bool
) -> dict[str, Formula]:
    """By scheme, with the chosen one first."""
    schemes = _weights(measures, own, percentage=percentage)
    lacking = measures.named(members & np.isnan(schemes[chosen]))
    if lacking and chosen == "own":
        raise InputError(f"`weights` gives none for {listing(lacking)}. Give every measure one.")
    if lacking:
        raise InputError(
            f"Weighting by '{chosen}' needs {_NEEDS[chosen]}, and there are none for "
            f"{listing(lacking)}. Choose another `weighting`."
        )
    possible = {
        scheme: np.where(members, schemes[scheme], 0)
        for scheme in dict.fromkeys([chosen, *schemes])
        if not np.isnan(schemes[scheme][members]).any()
    }
    return {
        scheme: percentage_formula(weights, measures.signs)
        if percentage
        else standard_formula(weights, measures.signs, measures.centre, measures.spread)
        for scheme, weights in possible.items()
    }


def _weights(measures: Measures, own: Floats, *, percentage: bool) -> dict[str, Floats]:
    spread, respondent_sd = measures.spread, measures.respondent_sd
    if respondent_sd is None:
        # A percentage is taken as the share of people who answer yes.
        rates = np.where([unit.percentage for unit in measures.units], measures.centre, np.nan)
        respondent_sd = np.sqrt(rates * (100 - rates))
    # Measures in different units can be weighted alike only once they are standardised.
    common = np.ones(len(spread)) if percentage else 1 / spread
    return {
        "provider_sd": 1 / spread,
        "respondent_sd": 1 / respondent_sd,
        "reliability": measure_reliability(measures.values, measures.sampling.variances) / spread,
        "equal": common,
        "own": own / spread,
    }
