"""From the table to the findings."""

from provstat.analyses.wrscost import Wrscost, wording
from provstat.analyses.wrscost.charts import charts
from provstat.analyses.wrscost.episodes import episode_exhibits
from provstat.analyses.wrscost.exhibits import Supplement, against_peers, exhibits
from provstat.analyses.wrscost.figures import figures
from provstat.analyses.wrscost.fitting import fitted
from provstat.analyses.wrscost.reading.checks import check_settings
from provstat.analyses.wrscost.reading.claims import Claims, read_claims
from provstat.analyses.wrscost.stability import stability_study
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Wrscost, table: Table) -> Findings:
    check_settings(settings, table)
    claims, cost = read_claims(settings, table), table.header(settings.cost)
    fit = fitted(settings, claims)
    wording.add_notes(table, fit)
    summary, tables, method = figures(fit), exhibits(fit), wording.method(fit, table)
    for supplement in _supplements(settings, claims):
        summary |= supplement.figures
        tables |= supplement.exhibits
        method += supplement.method
    return Findings(
        verdict=wording.verdict(fit, cost, summary),
        figures=summary,
        exhibits=tables | episode_exhibits(fit, table),
        measures=[against_peers(fit, cost)],
        rows_used=claims.rows,
        charts=charts(fit, cost),
        method=method,
    )


def _supplements(settings: Wrscost, claims: Claims) -> list[Supplement]:
    found = [stability_study(settings, claims)] if settings.stability or settings.period else []
    if settings.panel_sizes:
        from provstat.analyses.wrscost.null_simulation import null_simulation  # needs scipy.stats

        found.append(null_simulation(settings, claims))
    return found
