"""What a Python caller gets back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from provstat.results.findings import Run

if TYPE_CHECKING:
    from os import PathLike

    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(Run):
    """The answer of any analysis.

    Besides the properties below it has `verdict` (the answer in words), `notes` (a list of
    sentences), `excluded` (a DataFrame of the rows left out, with reasons) and `rows` (how many
    rows were read, used, filtered out and left out).
    """

    @property
    def summary(self) -> dict[str, float]:
        """The overall figures by name. One that cannot be known is NaN."""
        return {name: figure.value for name, figure in self.figures.items()}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """A copy of every table, by name."""
        every = self.every_exhibit()
        return {name: each.frame.copy() for name, each in every.items() if name != "excluded"}

    @property
    def providers(self) -> pd.DataFrame:
        """The analysis's own table of providers, indexed by id."""
        return self.exhibits["providers"].frame.copy()

    @property
    def comparisons(self) -> pd.DataFrame:
        """A row for each provider, measure and `by` group, alike in every analysis."""
        return self.every_exhibit()["comparisons"].frame

    def to_excel(self, path: str | PathLike[str]) -> None:
        """Write the report as an .xlsx workbook."""
        from provstat.report.document import document
        from provstat.report.files import save_workbook

        save_workbook(document(self), path, self.inputs)

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the report as one self-contained .html file."""
        from provstat.report.document import document
        from provstat.report.files import save_web_page

        save_web_page(document(self), path, self.inputs)

    def __repr__(self) -> str:
        from provstat.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from provstat.report.document import document
        from provstat.report.web_page import as_fragment

        return as_fragment(document(self))
