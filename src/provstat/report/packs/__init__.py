"""What an analysis declares, to write a short file for each provider."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from provstat.declaration import Analysis, File, Option

if TYPE_CHECKING:
    from provstat.report.blocks import Document
    from provstat.results.findings import Run


class Folder(File):
    """A folder to write into. As with any file, a formula may not name one."""


@dataclass(frozen=True, kw_only=True)
class PackedAnalysis(Analysis):
    """The pipeline writes its packs once the result is final. List it last among the bases."""

    pack_tables: ClassVar[tuple[str, ...]] = ()  # the tables that `pack` reads

    packs: Annotated[
        object, Folder("A folder in which to write a file for each provider, naming no other.")
    ] = None
    packs_for: Annotated[
        list[str], Option("The providers to write packs for, by id or name. All, if left out.")
    ] = field(default_factory=list)
    pack_format: Annotated[
        Literal["xlsx", "html"], Option("Whether packs are workbooks or web pages.")
    ] = "xlsx"

    @abstractmethod
    def pack(self, run: "Run", provider: str) -> "Document":
        """One provider's document, from a run in which the others are anonymous."""
