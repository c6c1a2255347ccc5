"""The summary figures, and the table of every index (the paper's table 1)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from provstat.analyses.lottery.computing import Numbers
from provstat.analyses.lottery.planning import AT_CUT, COLLAPSED
from provstat.methods.intervals import Z_95
from provstat.methods.kendall import tau_a
from provstat.methods.lottery.indices import variance_split
from provstat.methods.lottery.study import FULL, Key
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, P_VALUE, SHARE, Field, Figure, number

_SCALES = {FULL: "full scale", AT_CUT: "good or not", COLLAPSED: "collapsed scale"}
_COMPARISONS = {"overall": "", "within": "within groups", "between": "between groups"}
_MEASURES = {
    "raw": "Lottery index",
    "standardised": "Index expected from case mix alone",
    "residual": "Residual (raw less expected)",
}


@dataclass(frozen=True, slots=True)
class _Index:
    key: Key
    comparison: str
    value: float
    error: float | None


def figures(numbers: Numbers) -> dict[str, Figure]:
    found: dict[str, Figure] = {}
    for index in _indices(numbers):
        scale, measure, link = index.key
        if measure == "raw" or (scale == FULL and link == numbers.plan.links[0]):
            found |= _index_figures(index)
    found |= _chance(numbers) | _junk(numbers) | _spread(numbers) | _cut(numbers)
    found["providers_compared"] = Figure(
        len(numbers.survey.providers), "Providers", COUNT, headline=True
    )
    if numbers.survey.groups:
        found["groups_compared"] = Figure(len(numbers.survey.groups), "Groups", COUNT)
    return found


def indices_exhibit(numbers: Numbers) -> Exhibit:
    indices = list(_indices(numbers))
    frame = pd.DataFrame(
        {
            "comparison": [_COMPARISONS[each.comparison] or "all providers" for each in indices],
            "scale": [_SCALES[each.key[0]] for each in indices],
            "measure": [each.key[1] for each in indices],
            **({"model": [each.key[2] for each in indices]} if numbers.plan.links else {}),
            "lottery": [each.value for each in indices],
        }
    )
    if numbers.errors:
        frame["se"] = [each.error for each in indices]
        least = np.where(frame["measure"] == "residual", -1, 0)
        frame["low"] = np.maximum(frame["lottery"] - Z_95 * frame["se"], least)
        frame["high"] = np.minimum(frame["lottery"] + Z_95 * frame["se"], 1)
    labels = {"lottery": "Index", "se": "Standard error", "low": "95% low", "high": "95% high"}
    fields = {name: Field(labels.get(name, name.capitalize())) for name in frame}
    fields |= {name: Field(label, number(4)) for name, label in labels.items()}
    caption = "A residual is the raw index less the standardised one: a difference, not an index."
    return Exhibit("Lottery indices", frame, fields, caption if numbers.plan.links else "")


def _indices(numbers: Numbers) -> Iterator[_Index]:
    for comparison in _COMPARISONS if numbers.survey.groups else ["overall"]:
        for key, found in numbers.study.indices.items():
            error = getattr(numbers.errors[key], comparison) if numbers.errors else None
            yield _Index(key, comparison, getattr(found, comparison), error)


def _index_figures(index: _Index) -> dict[str, Figure]:
    scale, measure, _ = index.key
    comparison = _COMPARISONS[index.comparison]
    parts = ["lottery", measure.removeprefix("raw"), comparison, scale.removeprefix(FULL)]
    name = "_".join(" ".join(parts).split())
    qualifiers = [comparison, "" if scale == FULL else _SCALES[scale]]
    label = ", ".join(filter(None, [_MEASURES[measure], *qualifiers]))
    headline = scale == FULL and (measure == "raw" or name == "lottery_standardised")
    found = {name: Figure(index.value, label, number(3), headline=headline)}
    if index.error is not None:
        found[f"{name}_se"] = Figure(index.error, f"{label}: standard error", number(4))
    return found


def _chance(numbers: Numbers) -> dict[str, Figure]:
    if numbers.floor is None:
        return {}
    floor = numbers.floor.index
    beyond = math.sqrt(max(numbers.raw.overall**2 - floor**2, 0))
    found = {
        "lottery_by_chance": Figure(
            floor, "Index that chance alone would give", number(3), headline=True
        ),
        "lottery_without_noise": Figure(beyond, "Rough index without noise, √(index² − chance²)"),
    }
    if numbers.p_value is not None:
        found["p_value"] = Figure(
            numbers.p_value, "p-value against chance alone", P_VALUE, headline=True
        )
    return found


def _junk(numbers: Numbers) -> dict[str, Figure]:
    found = {}
    for comparison in _COMPARISONS if numbers.survey.groups else ["overall"]:
        raw, words = getattr(numbers.raw, comparison), _COMPARISONS[comparison]
        if numbers.junk and raw > 0:
            name = "_".join(["junk_share", *words.split()])
            label = ", ".join(
                filter(None, ["Share that meaningless covariates would explain", words])
            )
            found[name] = Figure(getattr(numbers.junk, comparison) / raw, label, SHARE)
    return found


def _spread(numbers: Numbers) -> dict[str, Figure]:
    sample = numbers.survey.sample
    within, between = variance_split(numbers.raw.compqual, sample.provider_weights, sample.groups)
    total = within + between
    found = {"compqual_sd": Figure(math.sqrt(total), "SD of the comparative quality index")}
    if numbers.survey.groups and total > 1e-24:
        for place, variance in (("within", within), ("between", between)):
            label = f"Share of its variance that is {place} groups"
            found[f"variance_{place}_groups"] = Figure(variance / total, label, SHARE)
    return found


def _cut(numbers: Numbers) -> dict[str, Figure]:
    if AT_CUT not in numbers.plan.scales:
        return {}
    cut, sample = numbers.study.indices[AT_CUT, "raw", None], numbers.survey.sample
    spread = math.sqrt(sum(variance_split(cut.compqual, sample.provider_weights, sample.groups)))
    found = {"compqual_sd_at_cut": Figure(spread, "SD of the comparative index, good or not")}
    for name, units, full, coarse in (
        ("tau_a_at_cut", "providers", numbers.raw.compqual, cut.compqual),
        ("tau_a_groups_at_cut", "groups", numbers.raw.group_compqual, cut.group_compqual),
    ):
        if len(full) >= 3:
            tau, label = tau_a(full, coarse), f"Agreement of the two rankings of {units} (tau-a)"
            found[name] = Figure(tau.value, label)
            found[f"{name}_low"] = Figure(tau.low, f"{label}: 95% low")
            found[f"{name}_high"] = Figure(tau.high, f"{label}: 95% high")
    return found
