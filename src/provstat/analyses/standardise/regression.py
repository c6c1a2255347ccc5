"""Expected events from a risk model: which rows and terms it is fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from provstat.analyses.standardise import Standardise
from provstat.analyses.standardise.reading import Events
from provstat.arguments import as_text
from provstat.errors import FitError, listing
from provstat.inputs.covariate_gaps import with_gaps_filled
from provstat.inputs.covariates import SparseDesign, identified, sparse_design
from provstat.methods.arrays import Floats, Ints
from provstat.methods.complete_cases import error_factors
from provstat.methods.midrange.counts import Counts
from provstat.methods.standardise.performance import Performance, performance
from provstat.methods.standardise.risk_model import RiskModel, fit_risk_model, informative
from provstat.tables import Table

_FEWEST_EACH = 6
_EVENTS_PER_TERM = 10


@dataclass(frozen=True, slots=True)
class Regression:
    """`risks` are for every row, and `references` name the category that terms are set against."""

    terms: list[str]
    references: list[str]
    model: RiskModel
    risks: Floats
    performance: Performance
    design_effects: Floats  # (providers,): the factor on each variance, for imputed covariates


def fit_regression(settings: Standardise, data: Events) -> Regression:
    table = data.table.as_categories(list(map(data.table.header, settings.stratum)))
    headers = list(dict.fromkeys(map(table.header, [*settings.stratum, *settings.covariates])))
    risks = _certain_risks(table, headers, data.counts, data.order)
    counts, rows, order = data.counts, np.flatnonzero(np.isnan(risks)), data.order
    if len(rows) < len(table):
        table, counts, order = table.take(order[rows]), counts.take(rows), np.arange(len(rows))
    if not (len(rows) and informative(counts).any()):
        raise FitError(
            f"The providers and {listing(headers)} settle who has the event, so nothing is left "
            "to compare. Leave out any of the `covariates` that records the outcome."
        )
    design, effects = sparse_design(table, headers), np.ones(data.counts.providers)
    imputed = None
    if not (settings.total or settings.exposure):
        provider, events = np.empty(len(order), np.intp), np.empty(len(order))
        provider[order], events[order] = counts.provider, counts.least
        design, imputed = with_gaps_filled(table, design, provider, lambda: events)
        if imputed:
            effects[data.counts.provider[rows[counts.starts]]] = imputed.design_effects(events)
    if len(rows) < len(risks):  # which can leave a column, such as a flag, with one value
        design = design.only(design.matrix.ranges > 0)
    design = design.only(identified(table, design))
    categorical = [x for x in headers if table.is_categorical(x) or _categories(table, x)]
    counts = replace(counts, covariates=design.matrix[order])
    model = fit_risk_model(counts, categories=np.isin(design.columns, categorical))
    _check(table, design, model, counts)
    model = replace(model, errors=model.errors * error_factors(imputed, design.terms))
    risks[rows] = model.risks
    fit = performance(risks, data.counts.least, data.counts.size)
    return Regression(design.terms, _references(table, design), model, risks, fit, effects)


def _certain_risks(table: Table, headers: list[str], counts: Counts, order: Ints) -> Floats:
    """0 in a category with no events, 1 in one with nothing else, and NaN for rows to be fitted.

    These are the limits that the fit would run towards without ever arriving.
    """
    risks = np.where(counts.size > 0, np.nan, 0.0)
    found = {header: _categories(table, header) for header in headers}
    columns = {header: (each[0][order], each[1]) for header, each in found.items() if each}
    certain: list[str] = []
    while True:  # setting one category aside can settle another
        before, sizes = len(certain), counts.size * np.isnan(risks)
        events = np.flatnonzero(counts.least * sizes)
        for header, (codes, names) in columns.items():
            had = np.bincount(codes[events], counts.least[events], len(names))
            of = np.bincount(codes, sizes, len(names))
            sure = (of > 0) & ((had == 0) | ((had == of) & (counts.link == "logit")))
            if sure.any():
                rows = sure[codes] & (sizes > 0)
                risks[rows] = had[codes[rows]] > 0
                certain += [f"{header}: {names[each]}" for each in np.flatnonzero(sure)]
        if len(certain) == before:
            break
    if certain:
        text = f"Nobody or everybody has the event in {listing(certain)}, and that is expected."
        table.note(text, "model")
    return risks


def _categories(table: Table, header: str) -> tuple[Ints, list[str]] | None:
    """A flag counts as two, be it 0 and 1 or any other pair of numbers."""
    if table.is_categorical(header):
        labels = table.ids(header)
        return labels.codes + 1, ["(no value)", *labels.names]
    flags = table.peek(header)
    low, high = flags.min(), flags.max()
    if not ((flags == low) | (flags == high)).all():
        return None
    return (flags > low).astype(np.intp), [as_text(low), as_text(high)]


def _references(table: Table, design: SparseDesign) -> list[str]:
    found = {}
    for header in dict.fromkeys(np.array(design.columns, object)[design.indicators]):
        levels = [x for x in table.ids(header).names if f"{header}: {x}" not in design.terms]
        found[header] = listing(sorted(levels), quote=False, last="or") or "(no value)"
    return [found.get(header, "One unit less") for header in design.columns]


def _check(table: Table, design: SparseDesign, model: RiskModel, counts: Counts) -> None:
    if model.unbounded.any():
        raise FitError(
            f"The effect of {listing(np.array(design.terms)[model.unbounded])} cannot be told from "
            "that of the providers, or it parts the events from the rest. Case mix must vary "
            "within providers. Group rare categories, or leave the column out of `covariates`."
        )
    if model.restrained.any():
        table.note(
            f"Within providers, {listing(np.array(design.terms)[model.restrained])} parts the "
            "events from the rest, so its effect was kept finite by a weak prior.",
            "model",
        )
    is_share, events = counts.link == "logit", counts.least.sum()
    if is_share and model.rows_each < _FEWEST_EACH:
        table.caution(
            f"Providers have about {model.rows_each:.0f} patients each. With so few, the model "
            "overstates the effects of case mix."
        )
    rarer = min(events, counts.size.sum() - events) if is_share else events
    if rarer < _EVENTS_PER_TERM * len(design.terms):
        table.caution(
            f"The model has {len(design.terms):,} terms and only {rarer:,.0f} events to fit them "
            "to, so it partly fits chance, and its C statistic flatters it."
        )
