"""One run of WRSCOST, from the table to the findings."""

import numpy as np

from provstat import progress
from provstat.analyses.wrscost import Wrscost, wording
from provstat.analyses.wrscost.charts import charts
from provstat.analyses.wrscost.checks import check_settings
from provstat.analyses.wrscost.drill_down import driver_exhibit, set_exhibit
from provstat.analyses.wrscost.providers import against_peers, provider_exhibit
from provstat.analyses.wrscost.reading import Claims, read_claims
from provstat.analyses.wrscost.stability import stability_study
from provstat.analyses.wrscost.study import Study
from provstat.errors import counted, listing
from provstat.methods.wrscost.profiles import Caseloads, Profiles, caseloads, profiles
from provstat.results.findings import Findings
from provstat.tables import Table

_FEWEST_EPISODES = 10  # for the normal approximation


def findings(settings: Wrscost, table: Table) -> Findings:
    check_settings(settings, table)
    claims = read_claims(settings, table)
    loads = caseloads(claims.compared, settings.min_episodes)
    found = profiles(claims.compared, loads, progress.stage("Rank sums", len(loads.panels)))
    _note_p_values(table, claims, loads, found)

    providers = provider_exhibit(settings, claims.providers, loads, found)
    figures = wording.figures(providers.frame, loads, found)
    exhibits = {
        "providers": providers,
        "drivers": driver_exhibit(claims, loads, found, settings.drivers),
        "treatment_sets": set_exhibit(claims, loads),
    }
    method = wording.method(settings)
    for study in _studies(settings, claims):
        figures |= study.figures
        exhibits |= study.exhibits
        method += study.method
    return Findings(
        verdict=wording.verdict(settings, claims, figures),
        figures=figures,
        exhibits=exhibits,
        measures=[against_peers(table.header(settings.cost), providers.frame)],
        rows_used=claims.rows,
        charts=charts(providers.frame, adjusted=bool(settings.treatment_set)),
        method=method,
    )


def _note_p_values(table: Table, claims: Claims, loads: Caseloads, found: Profiles) -> None:
    rated, one_fee = np.flatnonzero(loads.rated), found.percentiles.one_fee
    few = loads.with_peers[rated] < _FEWEST_EPISODES
    for marked, note in [
        (
            few & ~one_fee,
            f"P-values are rough for {{}} with fewer than {_FEWEST_EPISODES} episodes",
        ),
        (one_fee, "Nearly all costs are equal in the sets of {}, so `p_value` allows for that"),
    ]:
        if names := [claims.providers[code] for code in rated[marked]]:
            table.note(f"{note.format(counted(len(names), 'provider'))}: {listing(names, 20)}.")


def _studies(settings: Wrscost, claims: Claims) -> list[Study]:
    studies = [stability_study(settings, claims)] if settings.stability or settings.period else []
    if settings.panel_sizes:
        from provstat.analyses.wrscost.simulation import null_simulation  # needs scipy.stats

        studies.append(null_simulation(settings, claims))
    return studies
