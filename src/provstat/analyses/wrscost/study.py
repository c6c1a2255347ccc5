"""What an optional study adds to the findings."""

from dataclasses import dataclass, field

from provstat.results.exhibits import Exhibit
from provstat.results.fields import Figure


@dataclass(frozen=True, slots=True)
class Study:
    figures: dict[str, Figure] = field(default_factory=dict)
    exhibits: dict[str, Exhibit] = field(default_factory=dict)
    method: list[str] = field(default_factory=list)
