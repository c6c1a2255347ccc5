"""Charts described as data. `report` draws them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from provstat.results.fields import NUMBER, Quantity

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Tone = Literal["main", "muted", "good", "bad", "accent", "reference"]
"""What a series means. Tones differ in marker as well as colour, and avoid red against green."""

SHAPES = ("circle", "triangle", "square", "diamond")


@dataclass(frozen=True, slots=True)
class Series:
    """Points or a line. A NaN breaks a line. `low` and `high` are the ends of vertical bars."""

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["points", "line", "dashed"] = "points"
    tone: Tone = "main"
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    providers: Sequence[str] | None = None  # whose each point is, to highlight or hide it
    labels: Sequence[str] | None = None  # written beside the points
    shape: str | None = None  # one of SHAPES, in place of the tone's own


@dataclass(frozen=True, slots=True)
class Axis:
    title: str
    quantity: Quantity = NUMBER
    log: bool = False
    minimum: float | None = None
    maximum: float | None = None
    numbered: bool = field(default=True, kw_only=True)
    # Along the foot of a chart, names to show in place of the numbers, which count steps.
    names: Mapping[float, str] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True, slots=True)
class XYChart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]


@dataclass(frozen=True, slots=True)
class Bars:
    """One value per category. As a line, it is drawn over upright bars."""

    name: str
    values: ArrayLike
    style: Literal["bars", "line"] = "bars"
    tone: Tone = "main"


@dataclass(frozen=True, slots=True)
class BarChart:
    """Stacked series are the steps of an ordered scale, worst first, and are shaded as such."""

    title: str
    category_title: str
    categories: Sequence[str]
    values: Axis
    series: Sequence[Bars]
    layout: Literal["upright", "horizontal", "histogram", "stacked"] = "upright"
    providers: Sequence[str] | None = None  # whose each category is, to highlight or hide it


@dataclass(frozen=True, slots=True)
class Picture:
    """For what Excel cannot draw, such as a map."""

    title: str
    png: bytes


Chart = XYChart | BarChart | Picture
