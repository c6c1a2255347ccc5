"""An indicator that has been read and checked, and how its values are shown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from provstat.errors import counted
from provstat.inputs.estimates import Estimates
from provstat.methods.arrays import Floats, Ints
from provstat.methods.implied_counts import Scale
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_natural
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.regression_calibration import Imputed
from provstat.results.exhibits import Columns, Exhibit, exhibit, provider_index
from provstat.results.fields import COUNT, NUMBER, PEOPLE, Field, Figure, Quantity, number, share

Kind = Literal["proportion", "rate", "ratio", "score", "estimate"]

_TELLING_SHARE = 0.02  # of rows; fewer suppressed counts cannot bias the average much
_NOUNS = {"proportion": "rate", "ratio": "ratio", "score": "mean score", "estimate": "value"}


@dataclass(frozen=True, slots=True)
class Units:
    """Values are multiplied by `per` when shown. `typical` sets the number of decimals.

    `out_of` names what events are counted against, and is empty for other values.
    """

    header: str
    kind: Kind
    per: float
    percent: bool
    typical: float
    out_of: str = ""

    @property
    def noun(self) -> str:
        return _NOUNS.get(self.kind, self.kind)

    @property
    def title(self) -> str:
        if self.kind == "ratio":
            return f"{self.header}: observed / expected" + _per(self.per, " ×")
        if self.kind == "estimate":
            return self.header
        if self.out_of and self.per == 1:
            return f"{self.header} / {self.out_of}"
        return self.header + _per(self.per, " per")

    @property
    def quantity(self) -> Quantity:
        return (share if self.percent else number)(self._decimals(self.per))

    def words(self, *values: float) -> str:
        """A value or a range for a sentence. A tiny rate gets a multiplier that suits it."""
        per = self.per
        if self.kind == "rate" and per == 1 and 0 < self.typical < 0.01:
            per = 1e3 if self.typical >= 1e-3 else 1e5 if self.typical >= 1e-6 else 1e9
        style = f"z,.{self._decimals(per)}{'%' if self.percent else 'f'}"
        numbers = " to ".join(format(value * per, style) for value in values)
        return numbers + ("" if self.kind in ("ratio", "estimate") else _per(per, " per"))

    def _decimals(self, per: float) -> int:
        shown = self.typical * per * (100 if self.percent else 1)
        # Doubled, so that the number of decimals does not change between 0.99 and 1.01.
        return min(max(2 - math.floor(math.log10(2 * shown or 1)), 1), 12)


@dataclass(frozen=True, kw_only=True)
class Indicator:
    """`providers` are the ids behind the codes in `data`, and `terms` name its covariates.

    `lost_to_suppression` counts the rows left out because their counts were hidden. `names`
    are the providers' by id, where `label` gives them.

    `published` has estimates as they were given, in the units shown. By their `scale`, their `data`
    may be the counts that they imply, which are never shown. `shrunken` ones vary less than their
    errors allow. `overall` is the value of the file's own national row. A ratio whose patients'
    risks are known has the `trials` (providers,) of a binomial with their variance. `predicted`
    scores have had their predictions taken off, and the mean prediction added.
    """

    providers: list[str]
    positions: Ints | None = None  # of each one's first row in the source, if it was read from one
    data: Counts | Measurements
    terms: list[str]
    units: Units
    published: Estimates | None = None
    scale: Scale | None = None
    shrunken: bool = False
    overall: float | None = None
    trials: Floats | None = None
    design_effects: Floats | None = None  # on counts' variances, for imputed covariates
    imputed: Imputed | None = None
    predicted: bool = False
    lost_to_suppression: int = 0
    names: Mapping[str, str] = field(default_factory=dict)
    rows: int

    @property
    def has_real_counts(self) -> bool:
        return isinstance(self.data, Counts) and self.published is None

    @cached_property
    def observed(self) -> Floats:
        """Each provider's own value. A suppressed count is taken at the middle of its range."""
        data = self.data
        if self.published:
            return self.published.values / self.units.per
        if isinstance(data, Counts):
            return data.sums(data.events) / data.sums(data.size)
        return to_natural(data.link, data.sums(data.values) / data.sizes)

    @cached_property
    def hidden(self) -> Floats:
        """NaN for a provider with a suppressed count and 0 for another: add it to blank a value."""
        if isinstance(self.data, Measurements):
            return np.zeros(len(self.providers))
        return np.where(self.data.sums(self.data.most - self.data.least) > 0, np.nan, 0.0)

    @property
    def adjustment(self) -> str:
        if self.terms or self.predicted or self.units.kind == "ratio":
            return "adjusted for case mix"
        return "as published" if self.units.kind == "estimate" else "unadjusted"

    def caveats(self, *, own_average: bool = True) -> list[str]:
        """What a verdict must say about the input. Each analysis words `shrunken` for itself.

        Suppression biases the providers' `own_average`, but not a target or a national figure.
        """
        unadjusted = self.adjustment == "unadjusted"
        if not (self.lost_to_suppression >= _TELLING_SHARE * self.rows and own_average):
            return ["The figures are unadjusted, so case mix may explain differences."] * unadjusted
        one_row_each = len(self.data.provider) == len(self.providers)
        lost = counted(self.lost_to_suppression, "provider" if one_row_each else "row")
        return [
            f"The figures are {'unadjusted for case mix, and ' * unadjusted}biased by leaving out "
            f"{lost} with suppressed small counts: the average is likely too high, and the spread "
            "and the low end are misjudged."
        ]

    def sameness(self) -> str:
        """The start of a sentence about data that are constant."""
        header, providers = self.units.header, f"{len(self.providers):,} providers"
        if isinstance(self.data, Measurements):
            return f"'{header}' is the same for every patient of the {providers}"
        if self.published:
            return f"'{header}' is the same for all {providers}"
        if self.data.least.any():
            return f"Every patient of the {providers} had the event in '{header}'"
        unsuppressed = " that are not suppressed" * bool(self.data.most.any())
        return f"The {providers} have no events in '{header}'{unsuppressed}"

    def size_figures(self) -> dict[str, Figure]:
        ranged, lost = int(np.isnan(self.hidden).sum()), self.lost_to_suppression
        return {
            "provider_count": Figure(len(self.providers), "Providers", COUNT, headline=True),
            "suppressed_used": Figure(ranged, "Providers with a suppressed count, used", COUNT),
            "suppressed_left_out": Figure(
                lost, "Suppressed counts left out", COUNT, headline=lost > 0
            ),
        }

    def value_field(self, label: str) -> Field:
        return Field(label, self.units.quantity)

    @property
    def size_name(self) -> str:
        names = {"proportion": "total", "rate": "exposure", "ratio": "expected"}
        return names.get(self.units.kind, "patients")

    @property
    def sizes(self) -> Floats | None:
        """The patients, exposure or expected events behind each value. Estimates have none."""
        data = self.data
        if self.published:
            return None
        return data.sums(data.size) if isinstance(data, Counts) else data.sizes.astype(float)

    def size_columns(self) -> Columns:
        """What each provider's value rests on."""
        data = self.data
        if self.published:
            return {}
        if isinstance(data, Measurements):
            return {"patients": (data.sizes.astype(int), Field("Patients", PEOPLE))}
        size, is_total = self.size_name, data.link == "logit"
        events = Field("Events", PEOPLE)
        columns: Columns = {
            "events": (data.sums(data.least) + self.hidden, events),
            size: (data.sums(data.size), Field(size.capitalize(), PEOPLE if is_total else NUMBER)),
        }
        if np.isnan(self.hidden).any():
            ranges = zip(data.sums(data.least), data.sums(data.most), strict=True)
            text = [f"{least:g} to {most:g}" if most > least else "" for least, most in ranges]
            columns["suppressed"] = text, Field("Suppressed events")
        return columns

    def exhibit(
        self, title: str, columns: Columns, caption: str = "", order: Ints | None = None
    ) -> Exhibit:
        """A table with a row for each provider, or for those that `order` picks."""
        return exhibit(title, provider_index(self.providers), columns, caption, order=order)


def _per(per: float, word: str) -> str:
    return "" if per == 1 else f"{word} {per:,.12g}"
