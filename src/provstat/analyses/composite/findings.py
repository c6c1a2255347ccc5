"""The steps of the analysis, in order."""

import numpy as np

from provstat.analyses.composite import Composite, wording
from provstat.analyses.composite.charts import charts
from provstat.analyses.composite.filling import fill
from provstat.analyses.composite.gap_exhibits import gap_exhibits
from provstat.analyses.composite.grouping import choose_composites, propose
from provstat.analyses.composite.layout import Layout, lay_out
from provstat.analyses.composite.measure_exhibits import measure_exhibits
from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.provider_exhibits import against_mean, provider_exhibits
from provstat.analyses.composite.reading import read_measures, refuse_unless_grouped
from provstat.analyses.composite.scoring import is_percentage, score
from provstat.analyses.composite.selection import select, with_data
from provstat.analyses.composite.weighting import own_weights
from provstat.methods.composite.factors import chance_eigenvalues
from provstat.results.findings import Findings
from provstat.tables import Table


def analyse(settings: Composite, table: Table) -> Findings:
    layout = lay_out(settings, table)
    every = read_measures(layout)
    read = with_data(every)
    measures = select(layout, every)
    _check_withheld(layout, measures)
    own = own_weights(layout, read, measures)
    # A fixed stream, so that the seed cannot change the number of factors in complete data.
    chance = chance_eigenvalues(measures.missing, np.random.default_rng(0))
    filling = fill(layout, read, measures, chance)
    correlation = filling.imputations.correlation()
    structure = propose(settings, measures, correlation, chance)
    groups = {
        name: measures.among(members)
        for name, members in choose_composites(layout, measures, structure).items()
    }
    bounded = np.any(
        [each & is_percentage(settings, measures, each) for each in groups.values()], axis=0
    )
    imputations = filling.imputations.within(
        np.where(bounded, 0, -np.inf), np.where(bounded, 100, np.inf)
    )
    composites = [
        score(settings, name, members, measures, imputations, structure.correlation, own)
        for name, members in groups.items()
    ]
    for note in [*wording.notes(settings, measures, composites), *wording.gap_notes(every)]:
        table.note(note)
    return Findings(
        verdict=wording.verdict(settings, measures, composites),
        figures=wording.figures(measures, structure, composites),
        exhibits={
            **provider_exhibits(read, measures, composites),
            **measure_exhibits(measures, structure, composites),
            **gap_exhibits(every, read, measures, imputations),
        },
        measures=[against_mean(measures, each) for each in composites],
        rows_used=layout.rows_of(measures.providers),
        charts=charts(settings, measures, structure, composites),
        method=wording.method(settings, measures, filling, structure),
    )


def _check_withheld(layout: Layout, measures: Measures) -> None:
    for setting in ("penalty", "families"):
        if getattr(layout.settings, setting) and not measures.withheld.any():
            refuse_unless_grouped(
                layout,
                f"`{setting}` applies to measures that were withheld, and no gap in the scores is "
                "marked as not reported. Give the file's phrase for that in `not_reported`.",
            )
