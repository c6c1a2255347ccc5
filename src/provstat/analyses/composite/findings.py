"""The steps of the analysis, in order."""

from provstat.analyses.composite import Composite, wording
from provstat.analyses.composite.charts import charts
from provstat.analyses.composite.exhibits import exhibits
from provstat.analyses.composite.exhibits.providers import against_mean
from provstat.analyses.composite.figures import figures
from provstat.analyses.composite.fitting import fit
from provstat.analyses.composite.reading import read
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Composite, table: Table) -> Findings:
    given = read(settings, table)
    found = fit(given)
    for caution in wording.cautions(given, found):
        table.caution(caution)
    for note, kind in wording.details(given, found):
        table.note(note, kind)
    compared = [against_mean(given.measures, each) for each in found.scores]
    return Findings(
        verdict=wording.verdict(given, found),
        figures=figures(given.measures, found),
        exhibits=exhibits(given, found),
        measures=compared,
        overall=compared[:1] if found.overall else (),
        front=() if settings.composites else ["contents"],
        rows_used=given.layout.rows_of(given.measures.providers),
        charts=charts(settings, given.measures, found),
        method=wording.method(given, found),
    )
