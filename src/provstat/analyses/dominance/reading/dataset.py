"""The input once it has been read and checked, whether it came by patient or by provider."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.fitting.choice import ChoiceFit
from provstat.methods.dominance.fitting.summary_fit import Summaries
from provstat.methods.dominance.model.patients import Patients
from provstat.methods.regression_calibration import Imputed
from provstat.results.fields import NUMBER, SHARE, Better, Quantity
from provstat.tables import Table

T = TypeVar("T")

_FEWEST_PROVIDERS = 5
FEWEST_EVENTS = 5
_MOST_OUTCOMES = 12


@dataclass(frozen=True, slots=True)
class Outcome:
    """`log_offset` is what was added before taking logarithms, if they were taken.

    A count has its `least` possible value, and a time its share that is `censored`.
    """

    name: str
    higher_is_better: bool
    binary: bool
    log_offset: float | None = None
    least: float | None = None
    censored: float | None = None

    @property
    def kind(self) -> str:
        """The setting that made it an outcome known by intervals, if any did."""
        return "counts" if self.least is not None else "censored" * (self.censored is not None)

    @property
    def better(self) -> Better:
        return "higher" if self.higher_is_better else "lower"

    @property
    def quantity(self) -> Quantity:
        return SHARE if self.binary else NUMBER


@dataclass(frozen=True, slots=True)
class Names:
    """The outcomes' names, and `spell`, which gives the full name for what a user typed."""

    outcomes: list[str]
    higher: list[str]
    spell: Callable[[str], str]

    def among(self, setting: str, typed: Iterable[str]) -> list[str]:
        names = [self.spell(name) for name in typed]
        if strangers := [name for name in names if name not in self.outcomes]:
            raise InputError(
                f"`{setting}` names {listing(strangers)}, which is not an outcome. "
                f"The outcomes are {listing(self.outcomes, _MOST_OUTCOMES)}."
            )
        return names

    def keyed(self, setting: str, typed: Mapping[str, T]) -> dict[str, T]:
        names = self.among(setting, typed)
        if len(set(names)) < len(names):
            raise InputError(f"`{setting}` names one outcome in two ways. Spell it one way.")
        return dict(zip(names, typed.values(), strict=True))


@dataclass(frozen=True, slots=True)
class Dataset:
    """`provider` gives each row of `table` its place in `providers`, which are sorted.

    `counts` and `observed` are (K, J): a provider's patients with each outcome, NaN where that is
    not known, and its unadjusted mean, NaN where it has none.
    """

    table: Table
    provider: Ints
    providers: list[str]
    names: Names
    outcomes: list[Outcome]
    terms: list[str]
    data: Patients | Summaries
    counts: Floats
    observed: Floats
    unadjusted: list[str]
    choice: ChoiceFit | None = None
    covariates: Sequence[str] = ()  # the patients'
    imputed: Imputed | None = None
    recorded: Floats | None = None  # patients' outcomes (K, N) in their own units, after any cap
    suppressed: int = 0  # counts that the publisher hid for being small

    @property
    def directions(self) -> Floats:
        return np.array([1.0 if each.higher_is_better else -1.0 for each in self.outcomes])

    @property
    def lacking(self) -> Bools:
        """The outcomes (K, J) on which a provider has no data."""
        return np.asarray(np.isnan(self.observed))

    @property
    def patients(self) -> Floats | None:
        if isinstance(self.data, Patients):
            return np.bincount(self.provider).astype(float)
        return None


def outcome_names(
    higher: Sequence[str], lower: Sequence[str], spell: Callable[[str], str]
) -> Names:
    ups, downs = (list(dict.fromkeys(map(spell, typed))) for typed in (higher, lower))
    if both := [name for name in ups if name in downs]:
        raise InputError(f"{listing(both)} is in both `higher` and `lower`. Choose one direction.")
    if len(ups + downs) > _MOST_OUTCOMES:
        raise InputError(
            f"There are {len(ups + downs)} outcomes, and the limit is {_MOST_OUTCOMES}: hardly "
            "anyone is better on so many at once. Choose fewer, or combine some with `composite`."
        )
    return Names(ups + downs, ups, spell)


def refuse_too_few_providers(number: int, what: str, remedy: str) -> None:
    if number < _FEWEST_PROVIDERS:
        who = f"Only {counted(number, 'provider')}" if number else "No provider"
        raise InputError(
            f"{who} {'have' if number > 1 else 'has'} {what}, and the model needs at least "
            f"{_FEWEST_PROVIDERS}. {remedy}"
        )


def refuse_unjudgeable(dataset: Dataset) -> None:
    """With a handful of events, an outcome would be judged wholly from the other outcomes."""
    for outcome, rates, totals in zip(
        dataset.outcomes, dataset.observed, dataset.counts, strict=True
    ):
        for kind, shares in (("event", rates), ("non-event", 1 - rates)):
            if outcome.binary and (number := round(np.nansum(shares * totals))) < FEWEST_EVENTS:
                raise InputError(
                    f"The outcome '{outcome.name}' has only {counted(number, kind)}, which cannot "
                    "tell providers apart. Leave it out, or add more data."
                )
    if np.isnan(dataset.observed).any(axis=0).all():
        raise InputError(
            f"No provider has data on all of {listing(dataset.names.outcomes, _MOST_OUTCOMES)}. "
            "Leave out the outcomes that few providers have."
        )


def provider_means(values: Floats, provider: Ints) -> tuple[Floats, Floats]:
    """How many values each provider has, and their mean. NaNs are gaps."""
    seen = ~np.isnan(values)
    counts = np.bincount(provider, seen).astype(float)
    sums = np.bincount(provider, np.where(seen, values, 0))
    return counts, sums / np.where(counts > 0, counts, np.nan)
