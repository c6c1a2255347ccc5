"""From the table to the findings."""

from provstat.analyses.agreement import Agreement, wording
from provstat.analyses.agreement.charts import charts
from provstat.analyses.agreement.exhibits import against_median, exhibits
from provstat.analyses.agreement.figures import figures
from provstat.analyses.agreement.fitting import fitted
from provstat.analyses.agreement.reading import read_indicators
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Agreement, table: Table) -> Findings:
    ids, indicators = read_indicators(table, settings)
    fit = fitted(indicators)
    return Findings(
        verdict=wording.verdict(fit.pairs, len(ids)),
        figures=figures(fit.pairs, len(ids)),
        exhibits=exhibits(fit, ids),
        measures=[against_median(each, ids, fit.ranks[each.header]) for each in indicators],
        rows_used=len(ids),
        charts=charts(fit, ids),
        method=wording.METHOD,
    )
