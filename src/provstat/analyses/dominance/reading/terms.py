"""The terms of each outcome's equation: covariates, their squares and their provider means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Names, provider_means
from provstat.declaration import EVERY
from provstat.errors import InputError, counted, listing
from provstat.inputs.covariate_gaps import with_gaps_filled
from provstat.inputs.covariates import SparseDesign, check_separation, identified, sparse_design
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.dominance.model.regressors import extended
from provstat.methods.regression_calibration import Imputed
from provstat.tables import Table, limits

Covariates = dict[str, list[str]]
"""Each outcome's covariates, by header."""


@dataclass(frozen=True, slots=True)
class Terms:
    """`uses` (K, p) and `names` have the intercept first. `design` and `imputed` leave it out."""

    design: SparseDesign
    uses: Bools
    imputed: Imputed | None

    @property
    def names(self) -> list[str]:
        return ["Intercept", *self.design.terms]

    def plus(self, name: str, values: Floats) -> "Terms":
        """With one more term, in every equation."""
        uses = np.column_stack([self.uses, np.ones(len(self.uses), dtype=bool)])
        return Terms(_with(self.design, [_Term(name, name, values, False)]), uses, self.imputed)


class _Term(NamedTuple):
    name: str
    header: str
    values: Floats
    of_category: bool


def covariates_of(settings: Dominance, table: Table, names: Names) -> Covariates:
    given = settings.covariates
    keyed = dict(given) if isinstance(given, dict) else {EVERY: given}
    shared = keyed.pop(EVERY, [])
    own = names.keyed("covariates", keyed)
    covariates = {
        name: list(dict.fromkeys(map(table.header, [*shared, *own.get(name, [])])))
        for name in names.outcomes
    }
    if clashes := [header for header in headers_of(covariates) if header in names.outcomes]:
        raise InputError(
            f"{listing(clashes)} is both an outcome and a covariate. The model already allows "
            "for the links between outcomes, so leave it out of `covariates`."
        )
    return covariates


def headers_of(covariates: Covariates) -> list[str]:
    return list(dict.fromkeys(header for each in covariates.values() for header in each))


def build_terms(
    settings: Dominance, table: Table, covariates: Covariates, provider: Ints, outcomes: Floats
) -> Terms:
    headers = headers_of(covariates)
    _refuse_provider_in_disguise(table, headers, provider)
    design, imputed = with_gaps_filled(
        table, sparse_design(table, headers), provider, lambda: outcomes
    )
    added = []
    for header in among(table, "squares", settings.squares, headers):
        if table.is_categorical(header):
            raise InputError(f"'{header}' holds categories, so it cannot be in `squares`.")
        place = design.columns.index(header)
        squares = _centred(design, place) ** 2
        if imputed:
            squares += imputed.variances @ (imputed.terms == place)
        added.append(_Term(f"{header}, squared", header, squares, False))
    averaged = among(table, "provider_means", settings.provider_means, headers)
    places = [place for place, header in enumerate(design.columns) if header in averaged]
    remedy = "Group the categories, or leave the column out of `provider_means`."
    limits.refuse_over(
        limits.DESIGN_CELLS, len(places) * len(table), "rows × provider means", remedy
    )
    for place in places:
        name, header = f"{design.terms[place]}, provider mean", design.columns[place]
        means = provider_means(_centred(design, place), provider)[1][provider]
        added.append(_Term(name, header, means, design.indicators[place]))
    design = _with(design, added) if added else design
    uses = [[True, *(header in own for header in design.columns)] for own in covariates.values()]
    return Terms(design, np.array(uses), imputed)


def _centred(design: SparseDesign, place: int) -> Floats:
    values = design.matrix @ (1.0 * (np.arange(len(design.terms)) == place))
    return np.asarray(values - values.mean())


def _with(design: SparseDesign, terms: Sequence[_Term]) -> SparseDesign:
    names, headers, values, indicators = zip(*terms, strict=True)
    return SparseDesign(
        extended(design.matrix, np.array(values)),
        [*design.terms, *names],
        [*design.columns, *headers],
        np.append(design.indicators, indicators),
    )


def identified_terms(table: Table, terms: Terms, outcomes: Sequence[str], observed: Bools) -> Terms:
    """Each equation is judged on the rows that have its outcome."""
    uses = terms.uses.copy()
    for name, used, seen in zip(outcomes, uses, observed, strict=True):
        own, rows = np.flatnonzero(used)[1:], np.flatnonzero(seen)
        if len(rows) < len(own) + 3:
            raise InputError(
                f"'{name}' has {counted(len(rows), 'value')} for {counted(len(own), 'covariate')}, "
                "counting each category. Use fewer `covariates`."
            )
        used[own] = identified(table, terms.design.only(used[1:]), name, rows)
    return replace(terms, uses=uses)


def check_events(
    table: Table, terms: Terms, names: Names, binary: Bools, events: Floats, totals: Floats
) -> None:
    """Separation in the equations of the binary outcomes. `events` (K, rows) has NaN for a gap."""
    for k in np.flatnonzero(binary):
        design = terms.design.only(terms.uses[k, 1:])
        check_separation(table, design, names.outcomes[k], events[k] > 0, events[k] < totals[k])


def among(table: Table, setting: str, typed: Sequence[str], headers: Sequence[str]) -> list[str]:
    wanted = list(dict.fromkeys(map(table.header, typed)))
    if strangers := [header for header in wanted if header not in headers]:
        raise InputError(f"`{setting}` names {listing(strangers)}. Add it to `covariates` too.")
    return wanted


def _refuse_provider_in_disguise(table: Table, headers: Sequence[str], provider: Ints) -> None:
    providers = provider.max() + 1
    for header in filter(table.is_categorical, headers):
        labels = table.ids(header)
        if len(labels.names) == providers == len(np.unique(labels.codes * providers + provider)):
            raise InputError(
                f"The covariate '{header}' names the provider, so it would adjust away every "
                "difference. Leave it out of `covariates`."
            )
