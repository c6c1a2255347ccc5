"""The verdict, the cautions and the method."""

import numpy as np

from provstat.analyses.funnel.wording import lie_outside, usual_intervals, widened
from provstat.analyses.standardise.fitting import Fit
from provstat.errors import counted, listing
from provstat.methods.standardise.direct import FEWEST_EVENTS
from provstat.results.comparisons import Comparison

_FEW_EXPECTED = 5
_MISFIT_ERRORS, _MISFIT_SHARE = 3.5, 0.1  # a group of risk that is off both clearly and by much


def verdict(fit: Fit, compared: Comparison, case_mix: list[str]) -> str:
    funnel = fit.judged.funnel
    sentences = [_measured(fit, listing(case_mix)), _finding(fit, compared)]
    # The usual differences cannot be told from the few providers that have a rate.
    if funnel and 2 * len(funnel.values) > len(compared.sides):
        sentences.append(widened(funnel))
    return " ".join(filter(None, sentences))


def _measured(fit: Fit, case_mix: str) -> str:
    data, units = fit.data, fit.data.units
    if data.standard:
        ages = f" at ages {data.standard.ages}" * bool(data.standard.ages)
        rate = units.words(fit.rate.benchmark / units.per)
        whose = "overall" if data.external is None else "at the external rates"
        return (
            f"Standardised for {case_mix} to {data.standard.name}, the rate of '{units.header}'"
            f"{ages} is {rate} {whose}."
        )
    start = f"'{units.header}' was compared with the number expected from {case_mix}"
    if data.external is None:
        return f"{start}, where the overall rate is {units.words(data.counts.pooled_rate)}."
    ratio = fit.observed.sum() / fit.expected.sum()
    return f"{start} at the external rates, and is {ratio:.2f} times that in all."


def _finding(fit: Fit, compared: Comparison) -> str:
    judged = int((~np.isnan(compared.sides)).sum())
    if not judged:
        return "There is only one provider." if fit.is_alone else "No provider can be given a rate."
    counts = [int((compared.sides == side).sum()) for side in (-1, 1)]
    whom = counted(judged, "provider") + " with a result" * (judged < len(compared.sides))
    limits = "the 99.8% limits of chance"
    if not any(counts):
        return f"Of {whom}, none lies outside {limits}."
    return f"Of {whom}, {sum(counts):,} {lie_outside(limits, counts, compared.better)}."


def cautions(fit: Fit, compared: Comparison) -> list[str]:
    notes, unrated = [], np.isnan(compared.estimate)
    if unrated.any() and fit.data.standard:
        notes.append(
            f"No rate is given for {unrated.sum():,} of {counted(len(unrated), 'provider')}, as "
            f"direct standardisation needs {FEWEST_EVENTS} events and somebody in every stratum. "
            "They are judged by observed against expected events, and have no rank. Small "
            "providers with low rates are the likeliest to be among them."
        )
    few = int((fit.expected < _FEW_EXPECTED).sum())
    if 2 * few > len(unrated):
        notes.append(
            f"Fewer than {_FEW_EXPECTED} events are expected for {few:,} of "
            f"{counted(len(unrated), 'provider')}. Only a very large difference could show there, "
            "so similar is weak reassurance, and their ranks mean little."
        )
    if fit.regression:
        groups = fit.regression.performance
        allowed = np.maximum(
            _MISFIT_ERRORS * np.sqrt(groups.expected + 1), _MISFIT_SHARE * groups.expected
        )
        if (off := np.abs(groups.observed - groups.expected) > allowed).any():
            notes.append(
                f"Events are well off those expected in {off.sum()} of the {len(off)} groups of "
                "risk. Either the model lacks a term, or providers with such patients really "
                "differ. See the calibration chart."
            )
    return notes


def method(fit: Fit) -> list[str]:
    data, sentences = fit.data, []
    if data.standard:
        sentences.append(
            f"Rates are directly standardised to {data.standard.name}, over "
            f"{counted(len(data.strata.names), 'stratum', 'strata')}, with Dobson's intervals."
        )
        sentences.append(
            f"A provider that expects fewer than {FEWEST_EVENTS} events has a rate only when its "
            "count is high, so its lower limit is reduced to allow for that."
        )
        if data.standard.is_shared_out:
            sentences.append("Each age band's weight is shared equally among its strata.")
    if fit.regression:
        sentences.append(
            f"Expected events come from a {'logistic' if fit.is_share else 'Poisson'} regression. "
            "It has an effect for each provider, so that quality is not mistaken for case mix. "
            "Those effects are then replaced by one, at which expected and observed events agree."
        )
    else:
        whose = "the rates of all providers together" if data.external is None else "external rates"
        sentences.append(f"Expected events apply {whose} to each provider's own strata.")
    if not data.standard:
        sentences.append(
            "The indirectly standardised rate is observed over expected events, times the average "
            "expected rate. Each provider is measured on its own case mix, so it compares better "
            "with the benchmark than with another provider."
        )
    intervals = usual_intervals(fit.is_share)
    return [
        *sentences,
        f"The intervals of ratios are {intervals}. Verdicts follow a funnel plot's 99.8% limits, "
        "which about 1 provider in 500 would cross if none really differed.",
    ]
