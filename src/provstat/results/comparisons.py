"""Providers against a benchmark, in the one form that every analysis gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.ranks import league_ranks
from provstat.results.exhibits import Columns, Exhibit, exhibit, group_column
from provstat.results.fields import MONEY, NUMBER, PEOPLE, RANK, Better, Field, Quantity

UNKNOWN = "unknown"

_PER_PROVIDER = ("estimate", "low", "high", "benchmark", "size", "rank", "sides", "reason")

# Beyond the judgement, what another analysis needs to build on it.
SHRUNKEN = Field("Already shrunken")
COST_FIELDS = {
    "cost": Field("Cost", MONEY),
    "expected_cost": Field("Expected cost", MONEY),
}
IMPUTATION_ERROR = Field("Error from imputation", NUMBER)


class Cost(NamedTuple):
    """One provider's totals, in money."""

    cost: float
    expected_cost: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """One measure, in natural units. Each array is (providers,), and NaN is not known.

    `sides` is −1 for a provider clearly below the benchmark, 1 for one clearly above, 0 for one
    that cannot be told from it, and NaN for one that cannot be judged, which needs a `reason`.
    """

    measure: str
    quantity: Quantity
    better: Better | None
    providers: Sequence[str]
    estimate: Floats
    low: Floats
    high: Floats
    benchmark: Floats
    size: Floats
    rank: Floats
    sides: Floats
    reason: Sequence[str]
    shrunken: bool = False  # estimates and intervals are posterior, so must not be shrunk again
    costs: Mapping[str, Cost] = field(default_factory=dict)  # by id, where the measure is a cost
    # By id: the part of the interval's standard error that is due to imputing missing values.
    imputation_errors: Mapping[str, float] = field(default_factory=dict)
    # The pipeline adds these.
    names: Sequence[str] = ()
    group: Mapping[str, str] = field(default_factory=dict)

    @property
    def verdicts(self) -> Any:
        return verdicts(self.sides, self.better)

    def take(self, rows: Ints | Bools) -> "Comparison":
        lists = ["providers", *(["names"] if self.names else [])]
        parts: dict[str, Any] = {
            name: np.asarray(getattr(self, name))[rows] for name in _PER_PROVIDER
        }
        texts = {name: np.array(getattr(self, name), object)[rows].tolist() for name in lists}
        return replace(self, **(parts | texts))


def comparison(
    measure: str,
    quantity: Quantity,
    providers: Sequence[str],
    estimate: Floats,
    *,
    better: Better | None,
    sides: Floats | float,
    benchmark: Floats | float,
    interval: tuple[Floats, Floats] | None = None,
    size: Floats | Ints | None = None,
    rank: Floats | Ints | float | None = None,
    reason: Any = "",
    shrunken: bool = False,
    costs: Mapping[str, Cost] | None = None,
    imputation_error: Floats | None = None,
) -> Comparison:
    """One value may stand for every provider. Rank 1 is the best, or else the highest.

    Unless `rank` is given, the providers that could be judged are ranked by their estimates.
    """

    def each(values: Any) -> Floats:
        return np.array(
            np.broadcast_to(np.nan if values is None else values, len(providers)), float
        )

    sides = each(sides)
    if rank is None:
        rank, ranked = each(None), ~np.isnan(sides) & ~np.isnan(estimate)
        rank[ranked] = league_ranks(estimate[ranked] * (-1 if better == "lower" else 1))
    low, high = interval or (None, None)
    errors = each(imputation_error)
    return Comparison(
        measure=measure,
        quantity=quantity,
        better=better,
        providers=providers,
        estimate=each(estimate),
        low=each(low),
        high=each(high),
        benchmark=each(benchmark),
        size=each(size),
        rank=each(rank),
        sides=sides,
        reason=np.broadcast_to(np.asarray(reason, object), len(providers)).tolist(),
        shrunken=shrunken,
        costs=costs or {},
        imputation_errors={providers[x]: errors[x] for x in np.flatnonzero(errors >= 0).tolist()},
    )


def sides_of_interval(low: Floats, high: Floats, benchmark: Floats | float) -> Floats:
    """Which side of the benchmark an interval lies on: 0 if it holds it, NaN if any is unknown."""
    sides = (low > benchmark).astype(float) - (high < benchmark)
    return np.where(np.isnan(low) | np.isnan(high) | np.isnan(benchmark), np.nan, sides)


def side_words(better: Better | None) -> tuple[str, str]:
    """For a provider below the benchmark, and for one above."""
    if better is None:
        return "lower", "higher"
    return ("better", "worse") if better == "lower" else ("worse", "better")


def verdicts(sides: Floats, better: Better | None, unknown: str = UNKNOWN) -> Any:
    below, above = side_words(better)
    words = np.array([below, "similar", above, unknown], dtype=object)
    return words[np.nan_to_num(sides + 1, nan=3).astype(int)]


def comparisons_exhibit(parts: Sequence[Comparison]) -> Exhibit:
    """A row for each provider, measure and `by` group."""
    lengths = [len(part.providers) for part in parts]

    def joined(name: str) -> Floats:
        return np.concatenate([np.empty(0), *(getattr(part, name) for part in parts)])

    def text(lists: Sequence[Sequence[str]]) -> Any:
        return pd.array([each for own in lists for each in own], dtype="str")

    def repeated(values: Sequence[str]) -> Any:
        return pd.array(values, dtype="str").repeat(lengths)

    quantities = {part.quantity for part in parts}
    quantity = quantities.pop() if len(quantities) == 1 else NUMBER
    who: Columns = {
        "provider": (text([part.providers for part in parts]), Field("Provider")),
        "name": (text([part.names or part.providers for part in parts]), Field("Name")),
    }
    what: Columns = {
        "measure": (repeated([part.measure for part in parts]), Field("Measure")),
        "estimate": (joined("estimate"), Field("Estimate", quantity)),
        "low": (joined("low"), Field("95% interval from", quantity)),
        "high": (joined("high"), Field("95% interval to", quantity)),
        "benchmark": (joined("benchmark"), Field("Benchmark", quantity)),
        "size": (joined("size"), Field("Size", PEOPLE)),
        "rank": (joined("rank"), Field("Rank", RANK)),
        "better": (repeated([part.better or "" for part in parts]), Field("Which is better")),
        "verdict": (text([part.verdicts for part in parts]), Field("Verdict")),
        "reason": (text([part.reason for part in parts]), Field("Reason or caution")),
        "shrunken": (repeated(["yes" if part.shrunken else "no" for part in parts]), SHRUNKEN),
    }
    costs = np.full((sum(lengths), len(COST_FIELDS)), np.nan)
    imputed = np.full(sum(lengths), np.nan)
    if any(part.imputation_errors for part in parts):
        imputed[:] = [x.imputation_errors.get(y, np.nan) for x in parts for y in x.providers]
    if any(part.costs for part in parts):
        costs[:] = [part.costs.get(x, (np.nan,) * 2) for part in parts for x in part.providers]
    what |= {name: (costs[:, at], each) for at, (name, each) in enumerate(COST_FIELDS.items())}
    what["imputation_error"] = imputed, IMPUTATION_ERROR
    groups: Columns = {
        group_column(header, [*who, *what]): (
            repeated([part.group.get(header, "") for part in parts]),
            Field(header),
        )
        for header in dict.fromkeys(header for part in parts for header in part.group)
    }
    return exhibit("Comparisons", None, who | groups | what)
