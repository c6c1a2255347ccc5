"""The tables of providers, groups, pairs and coefficients."""

from typing import Any

import numpy as np
import pandas as pd

from provstat.analyses.lottery.computing import RAW, Numbers
from provstat.analyses.lottery.figures import indices_exhibit
from provstat.analyses.lottery.planning import AT_CUT
from provstat.arguments import as_text
from provstat.errors import InputError, suggestion
from provstat.inputs.rating_scales import shortened
from provstat.inputs.ratings import Scale
from provstat.methods.arrays import Floats, Ints
from provstat.methods.intervals import normal_interval
from provstat.methods.lottery.indices import pairs
from provstat.methods.lottery.sample import dense
from provstat.methods.lottery.study import FULL
from provstat.methods.ranks import league_ranks
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.exhibits import Exhibit
from provstat.results.fields import COUNT, NUMBER, PEOPLE, RANK, SHARE, Field, number

MOST_LEVELS_SHOWN = 12
_MOST_PAIRED, _MOST_CHOSEN = 20, 200

_FIELDS = {
    "compqual": Field("Comparative quality index", number(3)),
    "rank": Field("Rank (1 is best)", RANK),
    "compqual_low": Field("Index, 95% low", number(3)),
    "compqual_high": Field("Index, 95% high", number(3)),
    "rank_low": Field("Best likely rank", RANK),
    "rank_high": Field("Worst likely rank", RANK),
    "compqual_se": Field("Index, bootstrap standard error", number(4)),
    "compqual_standardised": Field("Index expected from case mix", number(3)),
    "compqual_residual": Field("Index less expected", number(3)),
    "compqual_at_cut": Field("Index, good or not", number(3)),
    "rank_at_cut": Field("Rank, good or not", RANK),
    "lottery": Field("Lottery index within the group", number(3)),
    "lottery_se": Field("Lottery index, standard error", number(4)),
    "lottery_low": Field("Lottery index, 95% low", number(3)),
    "lottery_high": Field("Lottery index, 95% high", number(3)),
    "lottery_standardised": Field("Lottery index expected from case mix", number(3)),
    "group": Field("Group"),
    "providers": Field("Providers", COUNT),
    "responses": Field("Responses", PEOPLE),
    "weight": Field("Weight"),
}


def exhibits(numbers: Numbers) -> dict[str, Exhibit]:
    survey = numbers.survey
    found = {"providers": _providers(numbers)}
    if survey.groups:
        found["groups"] = _groups(numbers)
    if len(numbers.study.indices) > 1 or numbers.errors:
        found["indices"] = indices_exhibit(numbers)
    if survey.scale.directed and (numbers.settings.pairs or len(survey.providers) <= _MOST_PAIRED):
        found["pairwise"] = _pairwise(numbers)
    if numbers.case_mix:
        found["coefficients"] = _coefficients(numbers, numbers.case_mix.design.terms)
    return found


def against_everyone(numbers: Numbers) -> Comparison:
    survey, sure = numbers.survey, numbers.precision
    directed, score = survey.scale.directed, numbers.settings.score
    known = sure if directed else None
    reason = (
        "The number of responses is not known" if directed else "Which way is better is not known"
    )
    return comparison(
        "Comparative quality" + (f": {survey.table.header(score)}" if score else ""),
        number(3),
        survey.providers,
        numbers.raw.compqual + (0 if directed else np.nan),
        better="higher" if directed else None,
        sides=sides_of_interval(known.low, known.high, 0) if known else np.nan,
        benchmark=0,
        interval=(known.low, known.high) if known else None,
        size=survey.responses,
        rank=league_ranks(numbers.raw.compqual) if directed else np.nan,
        reason="" if known else reason,
    )


def level_names(scale: Scale) -> list[str]:
    if scale.values is None:
        return shortened(scale.names)
    return list(map(as_text, scale.values.tolist()))


def level_shares(numbers: Numbers) -> Floats:
    amounts = dense(numbers.profiles)
    return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))


def _providers(numbers: Numbers) -> Exhibit:
    survey, sure = numbers.survey, numbers.precision
    columns = _comparative(numbers, "compqual")
    if sure:
        ends = {"compqual_low": sure.low, "compqual_high": sure.high}
        ends_of_rank = {"rank_low": sure.best_rank, "rank_high": sure.worst_rank}
        columns = (
            {name: columns[name] for name in ("compqual", "rank")} | ends | ends_of_rank | columns
        )
    if numbers.errors and survey.scale.directed and survey.sample.pools_rows:
        columns["compqual_se"] = numbers.errors[RAW].compqual
    if survey.groups:
        columns["group"] = np.array(survey.groups, dtype=object)[survey.sample.groups]
    if survey.responses is not None:
        columns["responses"] = survey.responses
    columns["weight"] = survey.sample.provider_weights
    fields = _FIELDS | {"weight": Field("Weight", PEOPLE if numbers.settings.weight else NUMBER)}
    if len(survey.scale) <= MOST_LEVELS_SHOWN:
        for name, shares in zip(level_names(survey.scale), level_shares(numbers).T, strict=True):
            columns[f"share: {name}"] = shares
            fields[f"share: {name}"] = Field(f"Share: {name}", SHARE, out_of="responses")
    caption = (
        "The index is the chance that a patient of this provider does better than a patient from "
        "anywhere, less the chance that they do worse."
        if survey.scale.directed
        else "Indices and ranks are left out, because it is not known which way is better."
    )
    return Exhibit("Providers", _ranked(columns, survey.providers, "provider"), fields, caption)


def _groups(numbers: Numbers) -> Exhibit:
    survey, errors = numbers.survey, numbers.errors.get(RAW)
    groups = survey.sample.groups
    columns = _comparative(numbers, "group_compqual")
    if errors and survey.scale.directed:
        columns |= _uncertain("compqual", numbers.raw.group_compqual, errors.group_compqual, -1)
    columns["lottery"] = numbers.raw.group_lottery
    if errors:
        columns |= _uncertain("lottery", numbers.raw.group_lottery, errors.group_lottery, 0)
    if numbers.standardised:
        columns["lottery_standardised"] = numbers.standardised.group_lottery
    columns["providers"] = np.bincount(groups)
    columns["weight"] = np.bincount(groups, survey.sample.provider_weights)
    caption = "A group with one provider has no lottery index of its own."
    return Exhibit("Groups", _ranked(columns, survey.groups, "group"), _FIELDS, caption)


def _comparative(numbers: Numbers, part: str) -> dict[str, Any]:
    """The columns that need a direction, for providers or for groups."""
    if not numbers.survey.scale.directed:
        return {}
    raw = getattr(numbers.raw, part)
    columns = {"compqual": raw, "rank": league_ranks(raw)}
    if numbers.standardised:
        expected = getattr(numbers.standardised, part)
        columns |= {"compqual_standardised": expected, "compqual_residual": raw - expected}
    if AT_CUT in numbers.plan.scales:
        coarse = getattr(numbers.study.indices[AT_CUT, "raw", None], part)
        columns |= {"compqual_at_cut": coarse, "rank_at_cut": league_ranks(coarse)}
    return columns


def _uncertain(name: str, values: Floats, errors: Floats, least: float) -> dict[str, Floats]:
    low, high = np.clip(normal_interval(values, errors), least, 1)
    return {f"{name}_se": errors, f"{name}_low": low, f"{name}_high": high}


def _ranked(columns: dict[str, Any], names: list[str], unit: str) -> pd.DataFrame:
    places = np.arange(len(names))
    order = np.argsort(columns.get("rank", 0) * len(names) + places)  # ties keep their order
    ordered = {name: values[order] for name, values in columns.items()}
    index = pd.Index(names, dtype=str, name=unit).take(order)
    return pd.DataFrame(ordered, index=index, copy=False)


def _pairwise(numbers: Numbers) -> Exhibit:
    chosen = _chosen(numbers)
    chosen = chosen[np.argsort(-numbers.raw.compqual[chosen], kind="stable")]
    found = pairs(numbers.profiles[chosen])
    first, second = np.nonzero(~np.eye(len(chosen), dtype=bool))
    names = np.array(numbers.survey.providers, dtype=object)[chosen]
    win, lose = found.win[first, second], found.win[second, first]
    sides = [found.dominates[first, second], found.dominates[second, first]]
    frame = pd.DataFrame(
        {
            "against": names[second],
            "win": win,
            "lose": lose,
            "tie": found.tie[first, second],
            "difference": win - lose,
            "dominance": np.select(sides, ["dominates", "dominated"], "neither"),
        },
        index=pd.Index(names[first], name="provider"),
    )
    fields = {name: Field(name.capitalize(), SHARE) for name in ("win", "lose", "tie")}
    fields |= {"against": Field("Against"), "difference": Field("Win less lose", number(3))}
    fields["dominance"] = Field("First-order dominance")
    caption = (
        "The chances that a patient of the provider does better than, worse than or the same as a "
        "patient of the other. A provider dominates if it leads wherever the scale is cut."
    )
    return Exhibit("Pairs of providers", frame, fields, caption)


def _chosen(numbers: Numbers) -> Ints:
    providers, wanted = numbers.survey.providers, numbers.settings.pairs
    places = {name.casefold(): place for place, name in enumerate(providers)}
    for name in wanted:
        if name.casefold() not in places:
            advice = suggestion(name, providers)
            raise InputError(f"`pairs` names '{name}', which is not a provider here. {advice}")
    chosen = np.unique([places[name.casefold()] for name in wanted] or range(len(providers)))
    if not 2 <= len(chosen) <= _MOST_CHOSEN:
        raise InputError(f"`pairs` takes from 2 to {_MOST_CHOSEN} providers, not {len(chosen)}.")
    return chosen


def _coefficients(numbers: Numbers, terms: list[str]) -> Exhibit:
    rounding, names = numbers.plan.rounding, np.array(level_names(numbers.survey.scale))
    cuts = names[np.flatnonzero(np.diff(rounding))]
    frames = [
        pd.DataFrame(
            {
                "model": link,
                "cut": np.repeat(cuts, len(terms)),
                "term": np.tile(terms, len(cuts)),
                "coefficient": numbers.study.fits[FULL, link].slopes.T.ravel(),
            }
        )
        for link in numbers.plan.links
    ]
    fields = {name: Field(name.capitalize()) for name in ("model", "term", "coefficient")}
    fields["cut"] = Field("Share at or below" if numbers.survey.scale.directed else "Share up to")
    caption = "A positive coefficient puts more patients at the worse, or lower, end of the scale."
    return Exhibit("Distribution regression", pd.concat(frames, ignore_index=True), fields, caption)
