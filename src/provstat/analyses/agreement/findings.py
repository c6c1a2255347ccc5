"""Tau-a and a cross-table of fifths, for each pair of indicators."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from provstat.analyses.agreement import Agreement
from provstat.errors import InputError, counted
from provstat.inputs.providers import provider_ids, refuse_repeats
from provstat.inputs.ratings import drop_unrated, read_scores
from provstat.methods.arrays import Floats, Ints
from provstat.methods.cross_tables import bands_by_share, concordance, cross_table
from provstat.methods.kendall import Tau, tau_a
from provstat.methods.ranks import league_ranks
from provstat.results.charts import Axis, Series, XYChart
from provstat.results.comparisons import Comparison, comparison
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, NUMBER, SHARE, Field, Figure, number
from provstat.results.findings import Findings
from provstat.tables import Table

_MOST_INDICATORS, _MOST_CHARTS = 50, 6
_FIFTHS = ["Highest", "2nd", "3rd", "4th", "Lowest"]
_FIELDS = {
    "first": Field("First indicator"),
    "second": Field("Second indicator"),
    "tau_a": Field("Kendall's tau-a", number(3)),
    "tau_a_se": Field("Standard error", number(3)),
    "tau_a_low": Field("95% low", number(3)),
    "tau_a_high": Field("95% high", number(3)),
    "same_quintile": Field("In the same fifth", SHARE),
    "quintile": Field("Fifth on the first"),
    **{name: Field(f"{name} on the second", COUNT) for name in _FIFTHS},
}


@dataclass(frozen=True, slots=True)
class _Pair:
    first: str
    second: str
    tau: Tau
    fifths: Ints


def findings(table: Table, settings: Agreement) -> Findings:
    table, values = _read(table, settings)
    ids = provider_ids(table, settings.provider).names
    ranks = {name: league_ranks(each) for name, each in values.items()}
    fifths = {name: 4 - bands_by_share(x, [0.2, 0.4, 0.6, 0.8]) for name, x in values.items()}
    pairs = [
        _Pair(a, b, tau_a(values[a], values[b]), cross_table(fifths[a], fifths[b], 5))
        for a, b in combinations(values, 2)
    ]
    providers = pd.DataFrame(
        {f"Rank: {name}": each for name, each in ranks.items()}
        | {f"Fifth: {name}": each + 1 for name, each in fifths.items()},
        index=pd.Index(ids, name="provider"),
    )
    return Findings(
        verdict=_verdict(pairs, len(ids)),
        figures=_figures(pairs, len(ids)),
        exhibits={
            "pairs": Exhibit("Agreement of each pair", _pairs(pairs), _FIELDS),
            "quintiles": Exhibit("Providers in each pair of fifths", _quintiles(pairs), _FIELDS),
            "providers": Exhibit("Providers", providers.sort_index(), caption="1 is the highest."),
        },
        measures=[_comparison(table, name, ids, ranks[name]) for name in values],
        rows_used=len(ids),
        charts=[_chart(pair, ranks, ids) for pair in pairs[:_MOST_CHARTS]],
        method=[
            "Tau-a counts a tied pair as neither agreeing nor disagreeing, so ties hold it down.",
            "Its interval is the estimate ± 1.96 jackknife standard errors. Only providers with "
            "every indicator are compared, and tied providers share a fifth.",
        ],
    )


def _read(table: Table, settings: Agreement) -> tuple[Table, dict[str, Floats]]:
    lower = list(map(table.header, settings.lower))
    headers = list(dict.fromkeys([*map(table.header, settings.indicators), *lower]))
    if not 2 <= len(headers) <= _MOST_INDICATORS:
        raise InputError(f"Name from 2 to {_MOST_INDICATORS} columns in `indicators` and `lower`.")
    for header in headers:
        table = drop_unrated(table, header)
    if settings.provider:
        table = table.drop_gaps(settings.provider)
        refuse_repeats(table, settings.provider)
    if len(table) < 3:
        raise InputError(
            f"Only {counted(len(table), 'provider')} had every indicator, and three are needed."
        )
    values = {}
    for header in headers:
        levels, _ = read_scores(table, header, (), "lower" if header in lower else "higher")
        if not np.ptp(levels):
            raise InputError(f"'{header}' is the same for every provider. Leave it out.")
        values[header] = levels.astype(float)
    return table, values


def _comparison(table: Table, header: str, ids: list[str], ranks: Ints) -> Comparison:
    values = table.peek(header)
    return comparison(
        header,
        SHARE if table.holds_percentages(header) else NUMBER,
        ids,
        values,
        better=None,
        sides=np.nan,
        benchmark=float(np.median(values)),
        rank=ranks,
        reason="Rankings are compared here, and no provider is tested",
    )


def _verdict(pairs: list[_Pair], providers: int) -> str:
    strongest, weakest = (pick(pairs, key=lambda pair: pair.tau.value) for pick in (max, min))
    tau, several = strongest.tau, len(pairs) > 1
    verdict = (
        f"Across {providers:,} providers, '{strongest.first}' and '{strongest.second}' "
        f"{'agree most, with' if several else 'have'} a tau-a of {tau.value:.2f} (95% interval "
        f"{tau.low:.2f} to {tau.high:.2f}), where 1 is the same ranking, 0 is no relation and "
        f"−1 is the reverse. They put {concordance(strongest.fifths):.0%} of providers in the "
        "same fifth."
    )
    least = f" '{weakest.first}' and '{weakest.second}' agree least, at {weakest.tau.value:.2f}."
    return verdict + least * several


def _figures(pairs: list[_Pair], providers: int) -> dict[str, Figure]:
    count = {"providers_compared": Figure(providers, "Providers", COUNT, headline=True)}
    if len(pairs) > 1:
        mean = float(np.mean([pair.tau.value for pair in pairs]))
        return {"tau_a": Figure(mean, "Mean tau-a of the pairs", headline=True), **count}
    only = _pairs(pairs).iloc[0, 2:]
    return {
        name: Figure(value, _FIELDS[name].label, _FIELDS[name].quantity, headline=True)
        for name, value in only.items()
    } | count


def _pairs(pairs: list[_Pair]) -> pd.DataFrame:
    rows = [
        (x.first, x.second, x.tau.value, x.tau.error, x.tau.low, x.tau.high, concordance(x.fifths))
        for x in pairs
    ]
    return pd.DataFrame(rows, columns=list(_FIELDS)[: len(rows[0])])


def _quintiles(pairs: list[_Pair]) -> pd.DataFrame:
    rows = [
        (pair.first, pair.second, fifth, *counts)
        for pair in pairs
        for fifth, counts in zip(_FIFTHS, pair.fifths, strict=True)
    ]
    return pd.DataFrame(rows, columns=["first", "second", "quintile", *_FIFTHS])


def _chart(pair: _Pair, ranks: dict[str, Ints], ids: list[str]) -> XYChart:
    ends = [0, len(ids) + 1]
    x, y = (Axis(f"Rank on {name}", COUNT, False, *ends) for name in (pair.first, pair.second))
    series = [
        Series("Providers", ranks[pair.first], ranks[pair.second], providers=ids),
        Series("The same rank", ends, ends, "dashed", "reference"),
    ]
    return XYChart(f"{pair.first} against {pair.second}: tau-a {pair.tau.value:.2f}", x, y, series)
