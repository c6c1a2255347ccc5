"""The two parts of a document that show a grid, and what their renderers share."""

from collections.abc import Sequence
from dataclasses import dataclass

from provstat.report.scorecard.grid import VerdictGrid
from provstat.report.theme import TONES

HEADINGS = (
    *("Indicator", "Value", "95% interval, or note", "Benchmark", "Verdict"),
    *("Worst or lowest", "All providers", "Best or highest"),
)
KEY = (
    "The marker is this provider, and the upright line is the benchmark, or the median where there "
    "is none. The pale bar is the range of all providers, and the darker bar their middle half; "
    "with under five there are no bars. Similar means that it does not stand out from the "
    "benchmark."
)
# The two bars are one tint, darker where they overlap. Excel draws a chart's last series on top and
# LibreOffice its first, so an opaque bar would hide the markers in one of them.
BAR, OPACITY = "#3D4F66", (0.14, 0.24)
REACH = 1.08  # of the spine's axis, leaving room for a marker at either end
MARKERS = {  # colour and shape, by the verdict's first word
    "Better": TONES["good"],
    "Worse": TONES["bad"],
    "Higher": TONES["accent"],
    "Lower": ("#5B6BBF", "diamond"),
    "Similar": ("#404040", "circle"),
    "Not": TONES["reference"],
}


@dataclass(frozen=True, slots=True)
class GridPage:
    name: str
    grid: VerdictGrid
    marked: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class ProviderPage:
    """A workbook opens at the first of `shown`, and has a list to choose any other from.

    A web page has no script, so it has a page for each of `shown`.
    """

    name: str
    title: str
    grid: VerdictGrid
    shown: Sequence[str]
    method: Sequence[str] = ()
