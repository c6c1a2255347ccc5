"""What an analysis declares, to take the results of other analyses as its data."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Self

from provstat.declaration import Analysis, File
from provstat.inputs.indicator import IndicatorAnalysis

if TYPE_CHECKING:
    from provstat.tables import Table


@dataclass(frozen=True, kw_only=True)
class ResultsAnalysis(IndicatorAnalysis):
    """Its data are an indicator's columns or, where no role names any, comparisons."""

    provider: Annotated[str, Analysis.parameters()["provider"].kind] = "provider"
    results: Annotated[
        list[object],
        File("Where the data are results, more of them: a saved report or a Comparisons sheet."),
    ] = field(default_factory=list)

    @property
    def names_indicator(self) -> bool:
        return bool(self.events or self.score or self.estimate)

    def completed(self, table: "Table") -> Self:
        from provstat.inputs.results.reading import holds_results

        if self.names_indicator or self.label or not holds_results(table):
            return self
        return self if table.matches("name", [""]).all() else replace(self, label="name")
