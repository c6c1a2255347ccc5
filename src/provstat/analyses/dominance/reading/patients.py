"""A table with a row per patient."""

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.choice import fit_choices, place_columns
from provstat.analyses.dominance.reading import outcomes, terms
from provstat.analyses.dominance.reading.dataset import (
    Dataset,
    outcome_names,
    provider_means,
    refuse_too_few_providers,
)
from provstat.errors import InputError
from provstat.methods.arrays import Floats
from provstat.methods.dominance.model.patients import Patients
from provstat.methods.dominance.model.regressors import Regressors
from provstat.tables import Table


def read_patients(settings: Dominance, table: Table, column: str) -> Dataset:
    names = outcome_names(settings.higher, settings.lower, table.header)
    covariates = terms.covariates_of(settings, table, names)
    places = place_columns(settings)
    table = table.drop_gaps(column)
    _refuse_one_row_each(table, column)
    table = table.drop_gaps(*places, *filter(None, [settings.period]))
    values, binary = outcomes.read_outcomes(settings, table, names)
    table, values = _large_enough(settings, table, values, column)

    ids = table.ids(column).in_order()
    provider, providers = ids.codes, ids.names
    counts, observed = np.array([provider_means(own, provider) for own in values]).swapaxes(0, 1)
    outcomes.refuse_scarce(names, counts)
    read = outcomes.transformed(settings, table, names, values, binary)
    values, described = read.modelled, read.outcomes
    outcomes.refuse_constant(described, values, provider)

    equations = terms.build_terms(settings, table, covariates, provider, values)
    choice = fit_choices(settings, table, ids) if places else None
    first_stage = None
    if choice:
        equations = equations.plus("Choice residual", choice.residuals)
        first_stage = choice.sensitivities - choice.sensitivities.mean(axis=1, keepdims=True)
    equations = terms.identified_terms(table, equations, names.outcomes, ~np.isnan(values))
    design = Regressors.centred(equations.design.matrix, equations.design.indicators)
    outcomes.refuse_derived(described, values, design)
    terms.check_events(table, equations, names, np.array(binary), values, np.ones(len(values)))
    return Dataset(
        table=table,
        provider=provider,
        providers=providers,
        names=names,
        outcomes=described,
        terms=equations.names,
        data=Patients(
            values,
            np.array(binary),
            design,
            equations.uses,
            provider,
            first_stage,
            read.intervals,
        ),
        counts=counts,
        observed=observed,
        unadjusted=[name for name, own in covariates.items() if not own],
        choice=choice,
        covariates=terms.headers_of(covariates),
        imputed=equations.imputed,
        recorded=read.recorded,
    )


def _refuse_one_row_each(table: Table, column: str) -> None:
    if len(table) > 1 and len(table.ids(column).names) == len(table):
        raise InputError(
            f"Each provider in '{table.header(column)}' has one row, so these are not patients. "
            "For providers' results, give `standard_errors` or `totals` for each outcome."
        )


def _large_enough(
    settings: Dominance, table: Table, values: Floats, column: str
) -> tuple[Table, Floats]:
    """Without patients who have no outcome, and then without providers who have too few."""
    empty = np.isnan(values).all(axis=0)
    table, values = table.drop(empty, "No value for any outcome"), values[:, ~empty]
    ids, fewest = table.ids(column, *filter(None, [settings.period])), settings.min_patients
    small, when = ids.sizes()[ids.codes] < fewest, " in the period" * bool(settings.period)
    refuse_too_few_providers(
        len(np.unique(table.ids(column).codes[~small])),
        f"{fewest:,} or more patients with usable rows{when}",
        "Lower `min_patients`, or check `provider`. Providers' results need `standard_errors` or "
        "`totals`.",
    )
    reason = f"The provider has fewer than {fewest:,} patients{when}"
    return table.drop(small, reason), values[:, ~small]
