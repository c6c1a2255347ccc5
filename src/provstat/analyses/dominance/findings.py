"""From the table to the findings."""

from provstat.analyses.dominance import Dominance, descriptives, sensitivity, wording
from provstat.analyses.dominance.charts import charts
from provstat.analyses.dominance.exhibits import exhibits
from provstat.analyses.dominance.exhibits.providers import on_each_outcome, on_every_outcome
from provstat.analyses.dominance.figures import figures
from provstat.analyses.dominance.fitting import assess
from provstat.analyses.dominance.reading import chosen, read
from provstat.analyses.dominance.reading.criteria import read_criteria
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Dominance, table: Table) -> Findings:
    # Every setting is checked before the fit, which is the slow part.
    dataset = read(settings, table)
    criteria = read_criteria(settings, dataset)
    compared = chosen.compared(settings, dataset)
    described = chosen.describe_providers(dataset, settings.characteristics)
    mine = [x for name in settings.highlight for x in chosen.place_of(settings, dataset, name)]
    types, smoothed = chosen.provider_types(settings, dataset), chosen.smoothed(settings, dataset)

    found = assess(settings, dataset, criteria)
    wording.add_notes(found, table)
    shifted = {}
    if settings.missing_shift is not None:
        shifted = sensitivity.if_not_at_random(found, settings.missing_shift, settings.seed)
        wording.add_sensitivity(table, settings.missing_shift, sensitivity.changed(found, shifted))
    drawn = charts(found, list(dict.fromkeys(mine + compared)), types)
    drawn += descriptives.forms(found, smoothed)
    if dataset.recorded is not None:
        drawn += map(descriptives.distribution, dataset.outcomes, dataset.recorded)
    return Findings(
        verdict=wording.verdict(found),
        figures=figures(found),
        exhibits=exhibits(found, compared, described, shifted),
        measures=on_each_outcome(found),
        overall=[on_every_outcome(found)],
        printed=["held_back_by"] if len(dataset.outcomes) > 1 else [],
        rows_used=len(dataset.table),
        charts=drawn,
        method=list(wording.method(found)),
    )
