"""One run of TREND."""

from provstat.analyses.trend import Trend, exhibits, wording
from provstat.analyses.trend.charts import charts
from provstat.analyses.trend.figures import figures
from provstat.analyses.trend.fitting import TrendFit
from provstat.analyses.trend.reading import read
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Trend, table: Table) -> Findings:
    fit = TrendFit.of(settings, read(settings, table))
    names = table.names
    for caution in wording.cautions(fit, names):
        table.caution(caution)
    change = exhibits.compared(fit)
    return Findings(
        verdict=wording.verdict(fit, names),
        figures=figures(fit),
        exhibits=exhibits.tables(fit),
        measures=[change],
        printed=["trend"] if fit.is_alone else ["own_change", "alarm", "alarm_period"],
        front=["persistent"] * bool(len(fit.persistent)),
        rows_used=fit.history.indicator.rows,
        charts=list(charts(fit, change, names)),
        method=list(wording.method(fit)),
    )
