"""The terms of each outcome's equation: covariates, their squares and their provider means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Names, provider_means
from provstat.declaration import EVERY
from provstat.errors import InputError, counted, listing
from provstat.inputs.covariate_gaps import with_gaps_filled
from provstat.inputs.covariates import (
    Design,
    check_separation,
    design_matrix,
    identified,
)
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.regression_calibration import Imputed
from provstat.tables import Table

Covariates = dict[str, list[str]]
"""Each outcome's covariates, by header."""


@dataclass(frozen=True, slots=True)
class Terms:
    """`matrix` (p, rows) is the intercept and then the centred terms. `uses` is (K, p)."""

    names: list[str]
    matrix: Floats
    uses: Bools
    columns: list[str]  # the header behind each term
    indicators: Bools
    imputed: Imputed | None  # its terms leave out the intercept

    def design(self, used: Bools) -> Design:
        """Without the intercept."""
        every = Design(self.matrix[1:].T, self.names[1:], self.columns[1:], self.indicators[1:])
        return every.only(used[1:])

    def plus(self, name: str, values: Floats) -> "Terms":
        """With one more term, in every equation."""
        uses = np.column_stack([self.uses, np.ones(len(self.uses), dtype=bool)])
        matrix, indicators = (
            np.vstack([self.matrix, values - values.mean()]),
            np.append(self.indicators, False),
        )
        return Terms(
            [*self.names, name], matrix, uses, [*self.columns, name], indicators, self.imputed
        )


@dataclass(frozen=True, slots=True)
class _Term:
    name: str
    header: str
    values: Floats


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
        table, design_matrix(table, headers), provider, lambda: outcomes
    )
    centred = design.matrix.T
    centred -= centred.mean(axis=1, keepdims=True)
    terms = list(map(_Term, design.terms, design.columns, centred))
    plain = terms.copy()
    for header in among(table, "squares", settings.squares, headers):
        if table.is_categorical(header):
            raise InputError(f"'{header}' holds categories, so it cannot be in `squares`.")
        place = design.columns.index(header)
        squares = plain[place].values ** 2
        if imputed:
            squares += imputed.variances @ (imputed.terms == place)
        terms.append(_Term(f"{header}, squared", header, squares - squares.mean()))
    averaged = among(table, "provider_means", settings.provider_means, headers)
    for term in plain:
        if term.header in averaged:
            means = provider_means(term.values, provider)[1][provider]
            terms.append(_Term(f"{term.name}, provider mean", term.header, means))
    return Terms(
        ["Intercept", *(term.name for term in terms)],
        np.array([np.ones(len(table)), *(term.values for term in terms)]),
        np.array([[True, *(term.header in own for term in terms)] for own in covariates.values()]),
        ["", *(term.header for term in terms)],
        np.array([False, *(table.is_categorical(term.header) for term in terms)]),
        imputed,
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
        used[own] = identified(table, terms.design(used), name, rows)
    return replace(terms, uses=uses)


def check_events(
    table: Table, terms: Terms, k: int, name: str, events: Floats, totals: Floats | float
) -> None:
    """Separation in the equation of binary outcome `k`. `events` has NaN for a gap."""
    design = terms.design(terms.uses[k])
    check_separation(table, design, name, events > 0, events < totals)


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
