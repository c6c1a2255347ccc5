"""The tables with a row for each provider, or several."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.assessment import DOMINANT, DOMINATED, NON_COMPARABLE, Assessment
from provstat.analyses.dominance.study import Study
from provstat.errors import InputError, suggestion
from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance import probabilities
from provstat.methods.intervals import normal_interval
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.exhibits import Exhibit
from provstat.results.fields import NUMBER, PEOPLE, SHARE, Field, number, share

_MOST_COMPARED = 100


def best_first(found: Assessment) -> Ints:
    """Providers that lack an outcome come last."""
    balance = found.chances.dominant - found.chances.dominated
    return np.lexsort((-balance.round(6), ~found.complete))


def held_back_by(found: Assessment) -> np.ndarray:
    """The outcome on which each provider is least likely to beat the benchmark."""
    names = found.study.names.outcomes
    return np.array([names[k] for k in found.leads.argmin(axis=0)], dtype=object)


def balances(found: Assessment) -> Floats:
    """The chance of being better less the chance of being worse, (K, J), where there are data."""
    return np.where(np.isnan(found.study.observed), np.nan, 2 * ndtr(found.leads) - 1)


def providers(found: Assessment) -> Exhibit:
    study, chances, cautious = found.study, found.chances, found.cautious.chances
    columns = {
        "p_dominant": chances.dominant,
        "p_dominated": chances.dominated,
        "status": found.status,
        "p_non_comparable": chances.non_comparable,
        "p_dominant_cautious": cautious.dominant,
        "p_dominated_cautious": cautious.dominated,
        "status_cautious": found.status_by(cautious),
        "held_back_by": np.where(found.status == DOMINANT, "", held_back_by(found)),
    }
    if study.patients is not None:
        columns["patients"] = study.patients.astype(int)
    fields = {
        "p_dominant": Field("Chance dominant", SHARE),
        "p_dominated": Field("Chance dominated", SHARE),
        "status": Field("Status"),
        "p_non_comparable": Field("Chance neither", SHARE),
        "p_dominant_cautious": Field("Cautious chance dominant", SHARE),
        "p_dominated_cautious": Field("Cautious chance dominated", SHARE),
        "status_cautious": Field("Cautious status"),
        "held_back_by": Field("Held back by"),
        "patients": Field("Patients", PEOPLE),
    }
    estimates = np.where(np.isnan(study.observed), np.nan, found.reported(found.posterior.mean))
    for outcome, own in zip(study.outcomes, estimates, strict=True):
        name = f"estimate: {outcome.name}"
        columns[name] = own
        fields[name] = Field(f"Estimate: {outcome.name}", SHARE if outcome.binary else NUMBER)
    for k in np.flatnonzero(study.data.binary):
        name, totals = study.outcomes[k].name, study.counts[k]
        columns[f"events: {name}"] = (study.observed[k] * totals).round(6)
        columns[f"total: {name}"] = totals
        fields[f"events: {name}"] = Field(f"Events: {name}", PEOPLE, out_of=f"total: {name}")
        fields[f"total: {name}"] = Field(f"Out of: {name}", PEOPLE)
    caption = (
        "Dominant is better than the benchmark on every outcome, and dominated is worse on every "
        "one. The cautious chances also allow for the model itself being an estimate."
    )
    return Exhibit("Providers", _by_provider(found, columns), fields, caption)


def profiles(found: Assessment) -> Exhibit:
    names = [f"lead: {name}" for name in found.study.names.outcomes]
    columns = {"status": found.status, **dict(zip(names, balances(found), strict=True))}
    fields = {"status": Field("Status")}
    fields |= {name: Field(name.removeprefix("lead: "), number(2)) for name in names}
    caption = (
        "On each outcome, the chance of being better than the benchmark less the chance of being "
        "worse: +1 is surely better and −1 surely worse. The lowest holds the provider back."
    )
    return Exhibit("Profiles", _by_provider(found, columns), fields, caption, shaded=names)


def estimates(found: Assessment) -> Exhibit:
    study, posterior = found.study, found.posterior
    low, high = normal_interval(found.cautious.means, found.cautious.sds)
    binary = study.data.binary[:, None]
    columns = {
        "patients": study.counts,
        "observed_mean": np.where(binary, np.nan, study.observed),
        "observed_rate": np.where(binary, study.observed, np.nan),
        "estimate": found.reported(posterior.mean),
        "low": found.reported(low),
        "high": found.reported(high),
        "p_better": ndtr(found.leads),
    }
    fields = {
        "outcome": Field("Outcome"),
        "patients": Field("Patients", PEOPLE),
        "observed_mean": Field("Observed mean"),
        "observed_rate": Field("Observed rate", SHARE, out_of="patients"),
        "estimate": Field("Estimate", number(3)),
        "low": Field("95% low", number(3)),
        "high": Field("95% high", number(3)),
        "p_better": Field("Chance better than benchmark", SHARE),
    }
    caption = (
        "An estimate is the mean or rate that the provider would have with everybody's case mix, "
        "shrunk towards the average. With no data, it is inferred from the other outcomes. "
        "The limits allow for the model itself being an estimate."
    )
    if any(outcome.log_offset is not None for outcome in study.outcomes):
        caption += " For an outcome modelled as a logarithm, it is a geometric mean."
    return Exhibit("Estimates by outcome", _by_outcome(found, columns), fields, caption)


def on_each_outcome(found: Assessment) -> list[Comparison]:
    study, cautious = found.study, found.cautious
    lacking = np.isnan(study.observed)
    values, low, high = (
        np.where(lacking, np.nan, found.reported(each))
        for each in (found.posterior.mean, *normal_interval(cautious.means, cautious.sds))
    )
    benchmarks = found.reported(found.benchmark[:, None])
    return [
        comparison(
            outcome.name,
            SHARE if outcome.binary else NUMBER,
            study.providers,
            values[k],
            better="higher" if outcome.higher_is_better else "lower",
            sides=sides_of_interval(low[k], high[k], benchmarks[k]),
            benchmark=benchmarks[k],
            interval=(low[k], high[k]),
            size=study.counts[k],
            reason=np.where(lacking[k], "No data on this outcome", ""),
        )
        for k, outcome in enumerate(study.outcomes)
    ]


def on_every_outcome(found: Assessment) -> Comparison:
    status = found.status
    sides = np.select(
        [status == x for x in (DOMINATED, NON_COMPARABLE, DOMINANT)], [-1, 0, 1], np.nan
    )
    return comparison(
        "Chance of being better on every outcome, less that of being worse on every one",
        share(0),
        found.study.providers,
        np.where(found.complete, found.chances.dominant - found.chances.dominated, np.nan),
        better="higher",
        sides=sides,
        benchmark=0,
        size=found.study.patients,
        reason=np.where(found.complete, "", "It lacks an outcome"),
    )


def posteriors(found: Assessment) -> Exhibit:
    posterior = found.posterior
    columns = {"mean": posterior.mean, "sd": posterior.sds}
    fields = {"outcome": Field("Outcome"), "mean": Field("Mean"), "sd": Field("SD")}
    for name, own in zip(found.study.names.outcomes, posterior.covariance, strict=True):
        columns[f"covariance: {name}"] = own
        fields[f"covariance: {name}"] = Field(f"Covariance with {name}", NUMBER)
    caption = "Provider effects on the model's scales (probit for yes/no), signs as in the data."
    return Exhibit("Posterior means and covariances", _by_outcome(found, columns), fields, caption)


def pairs(found: Assessment, chosen: Sequence[int]) -> Exhibit:
    names = np.array(found.study.providers, dtype=object)
    if len(chosen) == 1:
        matches = [(chosen[0], other) for other in best_first(found) if other != chosen[0]]
    else:
        matches = list(permutations(chosen, 2))
    own, other = np.array(matches).T
    chances = probabilities.chances(
        probabilities.over_others(found.posterior, own, other), found.rays
    )
    columns = {
        "other": names[other],
        "p_dominates": chances.dominant,
        "p_dominated": chances.dominated,
        "p_non_comparable": chances.non_comparable,
    }
    fields = {
        "other": Field("Compared with"),
        "p_dominates": Field("Chance it dominates", SHARE),
        "p_dominated": Field("Chance it is dominated", SHARE),
        "p_non_comparable": Field("Chance neither", SHARE),
    }
    frame = pd.DataFrame(columns, index=pd.Index(names[own], name="provider"))
    return Exhibit("Providers compared in pairs", frame, fields)


def compared(settings: Dominance, study: Study) -> list[int]:
    """The places of the providers in `compare`. With `by`, each is in only some of the groups."""
    if len(settings.compare) > _MOST_COMPARED:
        raise InputError(f"`compare` takes at most {_MOST_COMPARED} providers.")
    chosen = []
    for name in settings.compare:
        places = place_of(settings, study, name)
        if not places and not settings.by:
            raise InputError(
                f"`compare` names '{name}', which is not among the providers analysed. "
                f"{suggestion(name, study.providers)}"
            )
        if not places:
            study.table.note(f"'{name}' was not analysed here, so it was not compared.")
        chosen += places
    return list(dict.fromkeys(chosen))


def place_of(settings: Dominance, study: Study, name: str) -> list[int]:
    """The provider's place, if it was analysed."""
    rows = study.table.matches(str(settings.provider), [name])
    return [int(place) for place in study.provider[rows][:1]]


def _by_provider(found: Assessment, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    order = best_first(found)
    index = pd.Index(found.study.providers, name="provider")[order]
    return pd.DataFrame({name: values[order] for name, values in columns.items()}, index=index)


def _by_outcome(found: Assessment, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """A row for each provider and outcome, from arrays (K, J)."""
    order, names = best_first(found), found.study.names.outcomes
    index = pd.Index(found.study.providers, name="provider")[order].repeat(len(names))
    flat = {name: values.T[order].ravel() for name, values in columns.items()}
    return pd.DataFrame({"outcome": names * len(order), **flat}, index=index)
