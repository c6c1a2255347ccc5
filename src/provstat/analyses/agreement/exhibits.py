"""The tables, and each provider's place on each indicator."""

import numpy as np
import pandas as pd

from provstat.analyses.agreement.fitting import Fit, Pair
from provstat.analyses.agreement.reading import Indicator
from provstat.methods.arrays import Ints
from provstat.methods.cross_tables import concordance
from provstat.results.comparisons import Comparison, comparison
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, RANK, SHARE, Field, number

_FIFTHS = ["Highest", "2nd", "3rd", "4th", "Lowest"]
_REVERSED = "An indicator on which lower is better is reversed first."


def exhibits(fit: Fit, ids: list[str]) -> dict[str, Exhibit]:
    pairs = _names(fit.pairs, 1) | agreement_columns(fit.pairs)
    return {
        "pairs": exhibit("Agreement of each pair", None, pairs),
        "providers": _providers(fit, ids),
        "quintiles": _quintiles(fit.pairs),
    }


def agreement_columns(pairs: list[Pair]) -> Columns:
    taus = [pair.tau for pair in pairs]
    same = [concordance(pair.fifths) for pair in pairs]
    return {
        "tau_a": ([tau.value for tau in taus], Field("Kendall's tau-a", number(3))),
        "tau_a_se": ([tau.error for tau in taus], Field("Standard error", number(3))),
        "tau_a_low": ([tau.low for tau in taus], Field("95% low", number(3))),
        "tau_a_high": ([tau.high for tau in taus], Field("95% high", number(3))),
        "same_quintile": (same, Field("In the same fifth", SHARE)),
    }


def against_median(indicator: Indicator, ids: list[str], ranks: Ints) -> Comparison:
    return comparison(
        indicator.header,
        indicator.quantity,
        ids,
        indicator.values,
        better=indicator.better,
        sides=np.nan,
        benchmark=float(np.median(indicator.values)),
        rank=ranks,
        reason="Rankings are compared here, and no provider is tested",
    )


def _names(pairs: list[Pair], rows_each: int) -> Columns:
    first, second = np.repeat([(pair.first, pair.second) for pair in pairs], rows_each, axis=0).T
    return {
        "first": (first, Field("First indicator")),
        "second": (second, Field("Second indicator")),
    }


def _providers(fit: Fit, ids: list[str]) -> Exhibit:
    places = {f"Rank: {name}": each for name, each in fit.ranks.items()}
    places |= {f"Fifth: {name}": each + 1 for name, each in fit.fifths.items()}
    columns: Columns = {label: (each, Field(label, RANK)) for label, each in places.items()}
    index = pd.Index(ids, name="provider")
    return exhibit(
        "Providers", index, columns, f"1 is the highest. {_REVERSED}", order=index.argsort()
    )


def _quintiles(pairs: list[Pair]) -> Exhibit:
    columns = _names(pairs, len(_FIFTHS))
    columns["quintile"] = _FIFTHS * len(pairs), Field("Fifth on the first")
    for name, counts in zip(_FIFTHS, np.vstack([pair.fifths for pair in pairs]).T, strict=True):
        columns[name] = counts, Field(f"{name} on the second", COUNT)
    return exhibit("Providers in each pair of fifths", None, columns, _REVERSED)
