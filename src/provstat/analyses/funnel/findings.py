"""One run of FUNNEL."""

from provstat.analyses.funnel import Funnel, exhibits, wording
from provstat.analyses.funnel.charts import charts
from provstat.analyses.funnel.figures import figures
from provstat.analyses.funnel.fitting import LEVELS, fit_funnel
from provstat.analyses.funnel.reading import read
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Funnel, table: Table) -> Findings:
    indicator, exact = read(settings, table), settings.intervals == "exact"
    fit = fit_funnel(
        indicator,
        target=settings.target,
        levels=sorted(set(settings.limits)) or LEVELS,
        winsorise=settings.winsorise,
        exact_intervals=exact,
        shmi=settings.method == "shmi",
    )
    for caution in wording.cautions(fit):
        table.caution(caution)
    return Findings(
        verdict=wording.verdict(fit, settings.better, settings.title),
        figures=figures(fit, settings.better),
        exhibits=exhibits.tables(fit, settings.better),
        measures=[fit.comparison(settings.better)],
        rows_used=indicator.rows,
        charts=charts(fit, settings.better),
        method=wording.method(fit, exact_intervals=exact),
    )
