"""What a document is made of. Every renderer draws these and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from provstat.report.scorecard.parts import GridPage, ProviderPage
from provstat.report.values import Column, columns_of
from provstat.results.charts import Chart
from provstat.results.exhibits import Exhibit
from provstat.results.fields import Figure

Style = Literal[
    "title", "subtitle", "verdict", "heading", "prose", "quiet", "caution", "marked",
    "better", "worse", "higher", "lower",
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    style: Style = "prose"
    lead: str = ""  # opening words, in bold

    @property
    def whole(self) -> str:
        return f"{self.lead} {self.text}".strip()


@dataclass(frozen=True, slots=True)
class Figures:
    figures: Sequence[Figure]


@dataclass(frozen=True, slots=True)
class Facts:
    """Labels, each with its value in words."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    columns: Sequence[Column]
    caption: str = ""
    marked: Sequence[str] = ()  # the ids, in the column `provider`, of the rows to highlight
    grouped_by: int = 0  # how many of the first columns name a row's group

    @classmethod
    def of(cls, exhibit: Exhibit, marked: Sequence[str] = ()) -> "Table":
        return cls(exhibit.title, columns_of(exhibit), exhibit.caption, marked)

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @property
    def printed(self) -> list[Column]:
        return [column for column in self.columns if not column.folded]

    def shares(self) -> list[float]:
        """The part of a page's width that each printed column takes."""
        needs = [max(min(x.longest(), 60), min(len(x.label), 16)) + 3 for x in self.printed]
        return [each / sum(needs) for each in needs]

    def marked_rows(self) -> set[int]:
        ids = next((each.values for each in self.columns if each.name == "provider"), [])
        return {row for row, each in enumerate(ids) if each in self.marked}


@dataclass(frozen=True, slots=True)
class Plot:
    """A chart, with what is known of the providers in it. All are keyed by id."""

    chart: Chart
    names: Mapping[str, str] = field(default_factory=dict)
    marked: Sequence[str] = ()
    labelled: Sequence[str] = ()  # those to name where there is room, most important first


Block = Text | Figures | Facts | Table | Plot


@dataclass(frozen=True, slots=True)
class Section:
    """A sheet of prose and charts in a workbook, and a new page in print."""

    name: str
    blocks: Sequence[Block]
    unprinted: Sequence[Block] = ()
    one_page: bool = False


@dataclass(frozen=True, slots=True)
class Listing:
    """A table that has a sheet to itself, and may be of any length."""

    name: str
    table: Table


Part = Section | Listing | GridPage | ProviderPage


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    parts: Sequence[Part]
