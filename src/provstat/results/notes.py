"""What a reader should know beside the findings."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["reading", "gaps", "left_out", "model"]
"""How the input was understood, what it lacked, what was not used, or how the method fared."""

Weight = Literal["caution", "detail"]
"""A caution could change a decision, and goes on the first page. A detail goes at the back."""


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    kind: Kind = "reading"
    weight: Weight = "detail"
