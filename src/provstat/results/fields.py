"""What a number means. Each renderer decides how to draw it."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal

Better = Literal["higher", "lower"]
Meaning = Literal["number", "count", "people", "rank", "row", "share", "money", "p_value"]

SMALLEST_P_VALUE = 0.0001


@dataclass(frozen=True, slots=True)
class Quantity:
    """A share is held as 0.12 and shown as 12%. With no `decimals`, they suit the values."""

    meaning: Meaning = "number"
    decimals: int | None = None
    is_change: bool = False  # a change in a share is in points

    def text(self, value: float) -> str:
        """The value for a sentence or a screen. NaN gives ""."""
        if math.isnan(value):
            return ""
        if self.meaning == "p_value" and value < SMALLEST_P_VALUE:
            return f"<{SMALLEST_P_VALUE}"
        if self.decimals is None:
            return f"{value:z,.6g}"
        if self.is_change and self.meaning == "share":
            return f"{100 * value:+z.{self.decimals}f} points"
        grouping = "" if self.meaning == "row" else ","
        return f"{value:z{grouping}.{self.decimals}{'%' if self.meaning == 'share' else 'f'}}"


def number(decimals: int) -> Quantity:
    return Quantity("number", decimals)


def share(decimals: int) -> Quantity:
    """`decimals` are those of the percentage."""
    return Quantity("share", decimals)


NUMBER = Quantity()
COUNT = Quantity("count", 0)  # of providers, measures or anything else that is not people
PEOPLE = Quantity("people", 0)  # patients, events, episodes or responses
RANK = Quantity("rank", 0)
ROW = Quantity("row", 0)
SHARE = share(1)
MONEY = Quantity("money", 2)
P_VALUE = Quantity("p_value", 4)


@dataclass(frozen=True, slots=True)
class Field:
    """A column of a table. One that holds text ignores its `quantity`."""

    label: str
    quantity: Quantity = NUMBER


@dataclass(frozen=True, slots=True)
class Figure:
    """One number of the summary. Headline figures open the report."""

    value: float
    label: str
    quantity: Quantity = Quantity("number", 3)
    _: KW_ONLY
    headline: bool = False

    def __post_init__(self) -> None:
        # A NumPy scalar would reach JSON and Excel as it is.
        object.__setattr__(self, "value", getattr(self.value, "item", lambda: self.value)())

    @property
    def text(self) -> str:
        return self.quantity.text(self.value) or "not available"
