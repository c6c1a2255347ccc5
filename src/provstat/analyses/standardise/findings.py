"""One run of STANDARDISE."""

from provstat.analyses.standardise import Standardise, exhibits, wording
from provstat.analyses.standardise.charts import charts
from provstat.analyses.standardise.figures import figures
from provstat.analyses.standardise.fitting import fit_rates
from provstat.analyses.standardise.reading import read
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Standardise, table: Table) -> Findings:
    fit = fit_rates(settings, read(settings, table))
    compared = fit.comparison(settings.better)
    case_mix = list(dict.fromkeys(map(table.header, [*settings.stratum, *settings.covariates])))
    for caution in wording.cautions(fit, compared):
        table.caution(caution)
    return Findings(
        verdict=wording.verdict(fit, compared, case_mix),
        figures=figures(fit, compared),
        exhibits=exhibits.tables(fit),
        measures=[compared],
        printed=["observed", "crude_rate"] if fit.data.standard else ["observed", "expected"],
        rows_used=len(fit.data.table),
        charts=charts(fit, compared),
        method=wording.method(fit),
    )
