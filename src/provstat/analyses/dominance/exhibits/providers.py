"""The tables with a row for each provider, or several, and the comparisons."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from provstat.analyses.dominance.fitting import DOMINANT, DOMINATED, NON_COMPARABLE, Assessment
from provstat.methods.arrays import Floats
from provstat.methods.dominance.inference.probabilities import Chances
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import PEOPLE, SHARE, Field, number, share


def providers(found: Assessment) -> Exhibit:
    dataset, paper, cautious = found.dataset, found.paper, found.cautious.chances
    weakest = np.where(found.status == DOMINANT, "", found.held_back_by)
    columns: Columns = {
        "p_dominant": (paper.dominant, Field("Paper's chance dominant", SHARE)),
        "p_dominated": (paper.dominated, Field("Paper's chance dominated", SHARE)),
        "status": (found.status, Field("Status")),
        "p_non_comparable": (paper.non_comparable, Field("Paper's chance neither", SHARE)),
        "p_dominant_cautious": (cautious.dominant, Field("Cautious chance dominant", SHARE)),
        "p_dominated_cautious": (cautious.dominated, Field("Cautious chance dominated", SHARE)),
        "status_cautious": (found.status_by(cautious), Field("Cautious status")),
        "held_back_by": (weakest, Field("Held back by")),
    }
    if dataset.patients is not None:
        columns["patients"] = (dataset.patients.astype(int), Field("Patients", PEOPLE))
    for outcome, own in zip(dataset.outcomes, found.where_observed(found.estimates), strict=True):
        name = outcome.name
        columns[f"estimate: {name}"] = (own, Field(f"Estimate: {name}", outcome.quantity))
    for k in np.flatnonzero(dataset.data.binary):
        name, totals = dataset.outcomes[k].name, dataset.counts[k]
        events = Field(f"Events: {name}", PEOPLE)
        columns[f"events: {name}"] = ((dataset.observed[k] * totals).round(6), events)
        columns[f"total: {name}"] = (totals, Field(f"Out of: {name}", PEOPLE))
    kind = "paper's" if found.by_paper else "cautious"
    caption = (
        "The net chance is that of being better on every outcome (dominant), less that of being "
        f"worse on every one (dominated). It and the status follow the {kind} chances."
    )
    return exhibit("Providers", _index(found), columns, caption, order=found.best_first)


def profiles(found: Assessment) -> Exhibit:
    outcomes = found.dataset.outcomes
    differences = found.where_observed(found.estimates - found.benchmark[:, None])
    leads: Columns = {
        f"lead: {each.name}": (own, Field(f"Lead, in SDs: {each.name}", number(2)))
        for each, own in zip(outcomes, found.standardised_leads, strict=True)
    }
    columns: Columns = {"status": (found.status, Field("Status")), **leads}
    for each, own in zip(outcomes, differences, strict=True):
        field = Field(f"Difference: {each.name}", each.quantity)
        columns[f"difference: {each.name}"] = (own, field)
    caption = (
        "A difference is the estimate less the benchmark, in the outcome's units or in percentage "
        "points. A lead is that gap in standard deviations between providers, and is positive "
        "where the provider is better."
    )
    return exhibit(
        "Profiles", _index(found), columns, caption, shaded=list(leads), order=found.best_first
    )


def estimates(found: Assessment) -> Exhibit:
    dataset, (low, high) = found.dataset, found.interval
    binary, observed = dataset.data.binary[:, None], dataset.observed
    rate = Field("Observed rate", SHARE)
    columns: Columns = {
        "patients": (dataset.counts, Field("Patients", PEOPLE)),
        "observed_mean": (np.where(binary, np.nan, observed), Field("Observed mean")),
        "observed_rate": (np.where(binary, observed, np.nan), rate),
        "estimate": (found.estimates, Field("Estimate", number(3))),
        "low": (low, Field("95% low", number(3))),
        "high": (high, Field("95% high", number(3))),
        "p_better": (found.p_better, Field("Chance better than benchmark", SHARE)),
    }
    shrunk = ", shrunk towards the average. With no data, it is inferred from the other outcomes"
    caption = (
        "An estimate is the mean or rate that the provider would have with everybody's case mix"
        f"{shrunk * found.draws.shrunken}. The limits allow for the model itself being an estimate."
    )
    return _by_outcome("Estimates by outcome", found, columns, caption)


def posteriors(found: Assessment) -> Exhibit:
    posterior = found.posterior
    columns: Columns = {"mean": (posterior.mean, Field("Mean")), "sd": (posterior.sds, Field("SD"))}
    for name, own in zip(found.dataset.names.outcomes, posterior.covariance, strict=True):
        columns[f"covariance: {name}"] = (own, Field(f"Covariance with {name}"))
    caption = "Provider effects on the model's scales (probit for yes/no), signs as in the data."
    return _by_outcome("Posterior means and covariances", found, columns, caption)


def pairs(found: Assessment, chosen: Sequence[int]) -> Exhibit:
    if len(chosen) == 1:
        matches = [(chosen[0], other) for other in found.best_first if other != chosen[0]]
    else:
        matches = list(permutations(chosen, 2))
    own, other = np.array(matches).T
    chances, names = found.against(own, other), _index(found)
    columns: Columns = {
        "other": (names[other].to_numpy(), Field("Compared with")),
        "p_dominates": (chances.dominant, Field("Chance it dominates", SHARE)),
        "p_dominated": (chances.dominated, Field("Chance it is dominated", SHARE)),
        "p_non_comparable": (chances.non_comparable, Field("Chance neither", SHARE)),
    }
    return exhibit("Providers compared in pairs", names[own], columns)


def sensitivity(found: Assessment, shifted: dict[str, Chances]) -> Exhibit:
    dataset = found.dataset
    gaps = 1 - dataset.counts.min(axis=0) / np.bincount(dataset.provider)
    columns: Columns = {
        "missing": (gaps, Field("Most missing on any outcome", SHARE)),
        "status": (found.status_by(found.cautious.chances), Field("Status")),
    }
    for way, own in shifted.items():
        columns[f"status_if_{way}"] = (found.status_by(own), Field(f"If {way}: status"))
        for name, chances in ((DOMINANT, own.dominant), (DOMINATED, own.dominated)):
            columns[f"p_{name}_if_{way}"] = (chances, Field(f"If {way}: chance {name}", SHARE))
    caption = "If the missing outcomes were worse, or better, than the model predicts."
    title = "Sensitivity to missing outcomes"
    return exhibit(title, _index(found), columns, caption, order=found.best_first)


def on_each_outcome(found: Assessment) -> list[Comparison]:
    dataset, sides = found.dataset, _sides(found)
    values, low, high = map(found.where_observed, (found.estimates, *found.interval))
    return [
        comparison(
            outcome.name,
            outcome.quantity,
            dataset.providers,
            values[k],
            better=outcome.better,
            sides=sides[k],
            benchmark=found.benchmark[k],
            interval=(low[k], high[k]),
            size=dataset.counts[k],
            reason=np.where(dataset.lacking[k], "No data on this outcome", ""),
            shrunken=found.draws.shrunken,
        )
        for k, outcome in enumerate(dataset.outcomes)
    ]


def on_every_outcome(found: Assessment) -> Comparison:
    status, gains = found.status, _sides(found) * found.dataset.directions[:, None]
    sides = np.select(
        [status == x for x in (DOMINATED, NON_COMPARABLE, DOMINANT)], [-1, 0, 1], np.nan
    )
    mixed = (status == NON_COMPARABLE) & (gains > 0).any(axis=0) & (gains < 0).any(axis=0)
    reasons = ["It lacks an outcome", "Mixed results"]
    return comparison(
        "Net chance of being better on all",
        share(0),
        found.dataset.providers,
        np.where(found.complete, found.net_chances, np.nan),
        better="higher",
        sides=sides,
        benchmark=0,
        size=found.dataset.patients,
        rank=found.ranks,
        reason=np.select([~found.complete, mixed], reasons, ""),
    )


def _sides(found: Assessment) -> Floats:
    return found.where_observed(sides_of_interval(*found.interval, found.benchmark[:, None]))


def _index(found: Assessment) -> pd.Index:
    return pd.Index(found.dataset.providers, name="provider")


def _by_outcome(title: str, found: Assessment, columns: Columns, caption: str) -> Exhibit:
    """A row for each provider and outcome, from arrays (K, J)."""
    order, names = found.best_first, found.dataset.names.outcomes
    flat: Columns = {"outcome": (names * len(order), Field("Outcome"))}
    flat |= {name: (values.T[order].ravel(), field) for name, (values, field) in columns.items()}
    return exhibit(title, _index(found)[order].repeat(len(names)), flat, caption)
