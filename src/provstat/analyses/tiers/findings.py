"""One run of TIERS."""

from provstat.analyses.tiers import Tiers, exhibits, wording
from provstat.analyses.tiers.charts import charts
from provstat.analyses.tiers.figures import figures
from provstat.analyses.tiers.fitting import fit
from provstat.analyses.tiers.reading import read
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Tiers, table: Table) -> Findings:
    given = read(settings, table)
    found, from_results = fit(settings, given), not settings.names_indicator
    for caution in [*wording.cautions(found, from_results=from_results), *given.caveats]:
        table.caution(caution)
    summary = figures(found)
    return Findings(
        verdict=wording.verdict(found, summary),
        figures=summary,
        exhibits={"providers": exhibits.providers(found), "tiers": exhibits.tiers(found)},
        measures=exhibits.comparisons(found),
        overall=exhibits.overall(found),
        decision=["tier", "p_tier"],
        named=exhibits.named(found),
        printed=["quality", "distance"] if found.gate else ["distance"],
        front=["tiers"] if found.tiered.any() else [],
        rows_used=given.rows,
        charts=charts(found),
        method=wording.method(found, from_results=from_results),
    )
