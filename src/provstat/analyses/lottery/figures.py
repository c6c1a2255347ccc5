"""The summary figures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from provstat.analyses.lottery.fitting import AT_CUT, COLLAPSED, Fit
from provstat.methods.kendall import tau_a
from provstat.methods.lottery.estimates import FULL, Key
from provstat.methods.lottery.indices import variance_split
from provstat.results.fields import COUNT, P_VALUE, SHARE, Figure, number

SCALES = {FULL: "full scale", AT_CUT: "good or not", COLLAPSED: "collapsed scale"}
COMPARISONS = {"overall": "", "within": "within groups", "between": "between groups"}
_MEASURES = {
    "raw": "Lottery index",
    "standardised": "Index expected from case mix alone",
    "residual": "Residual (raw less expected)",
}


@dataclass(frozen=True, slots=True)
class Index:
    key: Key
    comparison: str
    value: float
    error: float | None


def figures(fit: Fit) -> dict[str, Figure]:
    found: dict[str, Figure] = {}
    for index in every_index(fit):
        scale, measure, link = index.key
        if measure == "raw" or (scale == FULL and link == fit.plan.links[0]):
            found |= _index_figures(index)
    found |= _chance(fit) | _permuted(fit) | _spread(fit) | _cut(fit)
    if fit.unadjusted is not None:
        label = "Lottery index before direct standardisation"
        found["lottery_unadjusted"] = Figure(fit.unadjusted, label, headline=True)
    found["providers_compared"] = Figure(
        len(fit.survey.providers), "Providers", COUNT, headline=True
    )
    if fit.survey.groups:
        found["groups_compared"] = Figure(len(fit.survey.groups), "Groups", COUNT)
    return found


def every_index(fit: Fit) -> Iterator[Index]:
    for comparison in COMPARISONS if fit.survey.groups else ["overall"]:
        for key, found in fit.estimates.indices.items():
            error = getattr(fit.errors[key], comparison) if fit.errors else None
            yield Index(key, comparison, getattr(found, comparison), error)


def _index_figures(index: Index) -> dict[str, Figure]:
    scale, measure, _ = index.key
    comparison = COMPARISONS[index.comparison]
    parts = ["lottery", measure.removeprefix("raw"), comparison, scale.removeprefix(FULL)]
    name = "_".join(" ".join(parts).split())
    qualifiers = [comparison, "" if scale == FULL else SCALES[scale]]
    label = ", ".join(filter(None, [_MEASURES[measure], *qualifiers]))
    headline = scale == FULL and (measure == "raw" or name == "lottery_standardised")
    found = {name: Figure(index.value, label, number(3), headline=headline)}
    if index.error is not None:
        found[f"{name}_se"] = Figure(index.error, f"{label}: standard error", number(4))
    return found


def _chance(fit: Fit) -> dict[str, Figure]:
    found = {}
    if fit.chance:
        floor = fit.chance.floor.index
        beyond = math.sqrt(max(fit.raw.overall**2 - floor**2, 0))
        label = "Index that chance alone would give"
        found["lottery_by_chance"] = Figure(floor, label, headline=True)
        label = "Rough index without noise, √(index² − chance²)"
        found["lottery_without_noise"] = Figure(beyond, label)
    if fit.chance_between:
        floor, label = fit.chance_between.floor.index, "Index between groups formed at random"
        found["lottery_by_chance_between_groups"] = Figure(floor, label, headline=True)
    for name, against, chance in (
        ("p_value", "chance alone", fit.chance),
        ("p_value_between_groups", "groups formed at random", fit.chance_between),
    ):
        if chance and chance.p_value is not None:
            found[name] = Figure(
                chance.p_value, f"p-value against {against}", P_VALUE, headline=True
            )
    return found


def _permuted(fit: Fit) -> dict[str, Figure]:
    found = {}
    for comparison in COMPARISONS if fit.survey.groups else ["overall"]:
        raw, words = getattr(fit.raw, comparison), COMPARISONS[comparison]
        if fit.permuted and raw > 0:
            name = "_".join(["junk_share", *words.split()])
            label = ", ".join(
                filter(None, ["Share that meaningless covariates would explain", words])
            )
            found[name] = Figure(getattr(fit.permuted, comparison) / raw, label, SHARE)
    return found


def _spread(fit: Fit) -> dict[str, Figure]:
    sample = fit.survey.sample
    within, between = variance_split(fit.raw.compqual, sample.provider_weights, sample.groups)
    total = within + between
    found = {"compqual_sd": Figure(math.sqrt(total), "SD of the comparative quality index")}
    if fit.survey.groups and total > 1e-24:
        for place, variance in (("within", within), ("between", between)):
            label = f"Share of its variance that is {place} groups"
            found[f"variance_{place}_groups"] = Figure(variance / total, label, SHARE)
    return found


def _cut(fit: Fit) -> dict[str, Figure]:
    if AT_CUT not in fit.plan.scales:
        return {}
    cut, sample = fit.estimates.indices[AT_CUT, "raw", None], fit.survey.sample
    spread = math.sqrt(sum(variance_split(cut.compqual, sample.provider_weights, sample.groups)))
    found = {"compqual_sd_at_cut": Figure(spread, "SD of the comparative index, good or not")}
    for name, units, full, coarse in (
        ("tau_a_at_cut", "providers", fit.raw.compqual, cut.compqual),
        ("tau_a_groups_at_cut", "groups", fit.raw.group_compqual, cut.group_compqual),
    ):
        if len(full) >= 3:
            tau, label = tau_a(full, coarse), f"Agreement of the two rankings of {units} (tau-a)"
            found[name] = Figure(tau.value, label)
            found[f"{name}_low"] = Figure(tau.low, f"{label}: 95% low")
            found[f"{name}_high"] = Figure(tau.high, f"{label}: 95% high")
    return found
