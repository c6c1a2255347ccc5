"""The tables, and each provider against everyone."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from provstat.analyses.lottery.figures import COMPARISONS, SCALES, every_index
from provstat.analyses.lottery.fitting import AT_CUT, RAW, Fit
from provstat.arguments import as_text
from provstat.errors import InputError, suggestion
from provstat.inputs.rating_scales import shortened
from provstat.inputs.ratings import Scale
from provstat.methods.arrays import Floats, Ints
from provstat.methods.intervals import normal_interval
from provstat.methods.lottery.estimates import FULL
from provstat.methods.lottery.indices import pairs
from provstat.methods.lottery.precision import Precision
from provstat.methods.lottery.sample import dense
from provstat.methods.ranks import league_ranks
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.exhibits import Columns, Exhibit, exhibit, provider_index
from provstat.results.fields import COUNT, NUMBER, P_VALUE, PEOPLE, RANK, SHARE, Field, number

MOST_LEVELS_SHOWN = 12
_MOST_PAIRED, _MOST_CHOSEN = 20, 200
_INDEX, _FINE = number(3), number(4)
_ERROR = Field("Index, bootstrap standard error", _FINE)


def exhibits(fit: Fit, unmatched: dict[str, str], *, several: bool) -> dict[str, Exhibit]:
    survey = fit.survey
    found = {"providers": _providers(fit)}
    if survey.groups:
        found["groups"] = _groups(fit)
    if several or len(fit.estimates.indices) > 1 or fit.errors:
        found["indices"] = _indices(fit)
    if unmatched:
        found["unmatched_areas"] = _unmatched(unmatched)
    if survey.scale.directed and (fit.settings.pairs or len(survey.providers) <= _MOST_PAIRED):
        found["pairwise"] = _pairwise(fit)
    if fit.case_mix:
        found["coefficients"] = _coefficients(fit, fit.case_mix.design.terms)
    return found


def against_everyone(fit: Fit) -> Comparison:
    survey, known, directed = fit.survey, fit.precision, fit.survey.scale.directed
    reason = (
        "The number of responses is not known" if directed else "Which way is better is not known"
    )
    return comparison(
        f"{survey.subject}: comparative quality",
        _INDEX,
        survey.providers,
        fit.raw.compqual + (0 if directed else np.nan),
        better="higher" if directed else None,
        sides=sides_of_interval(known.low, known.high, 0) if known else np.nan,
        benchmark=0,
        interval=(known.low, known.high) if known else None,
        size=survey.responses,
        rank=fit.ranks if directed else np.nan,
        reason="" if known else reason,
    )


def level_names(scale: Scale) -> list[str]:
    if scale.values is None:
        return shortened(scale.names)
    return list(map(as_text, scale.values.tolist()))


def level_shares(fit: Fit) -> Floats:
    amounts = dense(fit.profiles)
    return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))


def _providers(fit: Fit) -> Exhibit:
    survey, sample = fit.survey, fit.survey.sample
    columns = _comparative(fit, "compqual", fit.ranks, fit.precision)
    if fit.errors and survey.scale.directed and sample.pools_rows:
        columns["compqual_se"] = fit.errors[RAW].compqual, _ERROR
    if survey.groups:
        columns["group"] = np.array(survey.groups, dtype=object)[sample.groups], Field("Group")
    if survey.responses is not None:
        columns["responses"] = survey.responses, Field("Responses", PEOPLE)
    weight = Field("Weight", PEOPLE if fit.settings.weight else NUMBER)
    columns["weight"] = sample.provider_weights, weight
    if len(survey.scale) <= MOST_LEVELS_SHOWN:
        for name, shares in zip(level_names(survey.scale), level_shares(fit).T, strict=True):
            columns[f"share: {name}"] = shares, Field(f"Share: {name}", SHARE)
    caption = (
        "The index is the chance that a patient of this provider does better than a patient from "
        "anywhere, less the chance that they do worse."
        if survey.scale.directed
        else "Indices and ranks are left out, because it is not known which way is better."
    )
    return _ranked("Providers", provider_index(survey.providers), columns, caption)


def _groups(fit: Fit) -> Exhibit:
    survey, errors, groups = fit.survey, fit.errors.get(RAW), fit.survey.sample.groups
    ranks, known = league_ranks(fit.raw.group_compqual), fit.group_precision
    columns = _comparative(fit, "group_compqual", ranks)
    if errors and survey.scale.directed:
        columns["compqual_se"] = errors.group_compqual, _ERROR
    columns |= _index_interval(known) if known else {}
    columns["lottery"] = fit.raw.group_lottery, Field("Lottery index within the group", _INDEX)
    if errors:
        low, high = np.clip(normal_interval(fit.raw.group_lottery, errors.group_lottery), 0, 1)
        columns |= {
            "lottery_se": (errors.group_lottery, Field("Lottery index, standard error", _FINE)),
            "lottery_low": (low, Field("Lottery index, 95% low", _INDEX)),
            "lottery_high": (high, Field("Lottery index, 95% high", _INDEX)),
        }
    if fit.standardised:
        field = Field("Lottery index expected from case mix", _INDEX)
        columns["lottery_standardised"] = fit.standardised.group_lottery, field
    columns["providers"] = np.bincount(groups), Field("Providers", COUNT)
    columns["weight"] = np.bincount(groups, survey.sample.provider_weights), Field("Weight")
    columns |= _rank_interval(known) if known else {}
    caption = "A group with one provider has no lottery index of its own."
    return _ranked("Groups", pd.Index(survey.groups, name="group"), columns, caption)


def _comparative(fit: Fit, part: str, ranks: Ints, known: Precision | None = None) -> Columns:
    """The columns that need a direction, for providers or for groups."""
    if not fit.survey.scale.directed:
        return {}
    raw = getattr(fit.raw, part)
    columns: Columns = {
        "compqual": (raw, Field("Comparative quality index", _INDEX)),
        "rank": (ranks, Field("Rank (1 is best)", RANK)),
    }
    if known:
        columns |= _index_interval(known) | _rank_interval(known)
    if fit.standardised:
        expected = getattr(fit.standardised, part)
        columns["compqual_standardised"] = expected, Field("Index expected from case mix", _INDEX)
        columns["compqual_residual"] = raw - expected, Field("Index less expected", _INDEX)
    if AT_CUT in fit.plan.scales:
        coarse = getattr(fit.estimates.indices[AT_CUT, "raw", None], part)
        columns["compqual_at_cut"] = coarse, Field("Index, good or not", _INDEX)
        columns["rank_at_cut"] = league_ranks(coarse), Field("Rank, good or not", RANK)
    return columns


def _index_interval(known: Precision) -> Columns:
    return {
        "compqual_low": (known.low, Field("Index, 95% low", _INDEX)),
        "compqual_high": (known.high, Field("Index, 95% high", _INDEX)),
    }


def _rank_interval(known: Precision) -> Columns:
    return {
        "rank_low": (known.best_rank, Field("Best likely rank", RANK)),
        "rank_high": (known.worst_rank, Field("Worst likely rank", RANK)),
    }


def _ranked(title: str, index: pd.Index, columns: Columns, caption: str) -> Exhibit:
    order = None
    if "rank" in columns:  # ties stay in order, which a stable sort is three times slower to do
        order = np.sort(columns["rank"][0] * len(index) + np.arange(len(index))) % len(index)
    return exhibit(title, index, columns, caption, order=order)


def _indices(fit: Fit) -> Exhibit:
    """The paper's table 1."""
    indices = list(every_index(fit))
    scales, measures, links = zip(*(each.key for each in indices), strict=True)
    among = [COMPARISONS[each.comparison] or "all providers" for each in indices]
    values = np.array([each.value for each in indices])
    columns: Columns = {
        "comparison": (among, Field("Comparison")),
        "scale": ([SCALES[each] for each in scales], Field("Scale")),
        "measure": (measures, Field("Measure")),
        **({"model": (links, Field("Model"))} if fit.plan.links else {}),
        "lottery": (values, Field("Index", _FINE)),
    }
    if fit.errors:
        errors = np.array([each.error for each in indices])
        least = np.where(np.array(measures) == "residual", -1, 0)
        low, high = np.clip(normal_interval(values, errors), least, 1)
        columns |= {
            "se": (errors, Field("Standard error", _FINE)),
            "low": (low, Field("95% low", _FINE)),
            "high": (high, Field("95% high", _FINE)),
        }
    caption = "A residual is the raw index less the standardised one: a difference, not an index."
    return exhibit("Lottery indices", None, columns, caption if fit.plan.links else "")


def _unmatched(problems: dict[str, str]) -> Exhibit:
    columns: Columns = {
        "area": (list(problems), Field("Area")),
        "problem": (list(problems.values()), Field("Problem")),
    }
    return exhibit("Unmatched areas", None, columns)


def _pairwise(fit: Fit) -> Exhibit:
    chosen = _chosen(fit)
    chosen = chosen[np.argsort(-fit.raw.compqual[chosen], kind="stable")]
    found = pairs(fit.profiles[chosen])
    first, second = np.nonzero(~np.eye(len(chosen), dtype=bool))
    names = np.array(fit.survey.providers, dtype=object)[chosen]
    win, lose = found.win[first, second], found.win[second, first]
    sides = [found.dominates[first, second], found.dominates[second, first]]
    dominance = np.select(sides, ["dominates", "dominated"], "neither")
    columns: Columns = {
        "against": (names[second], Field("Against")),
        "win": (win, Field("Win", SHARE)),
        "lose": (lose, Field("Lose", SHARE)),
        "tie": (found.tie[first, second], Field("Tie", SHARE)),
        "difference": (win - lose, Field("Win less lose", _INDEX)),
        "dominance": (dominance, Field("First-order dominance")),
    }
    caption = (
        "The chances that a patient of the provider does better than, worse than or the same as a "
        "patient of the other. A provider dominates if it leads wherever the scale is cut."
    )
    return exhibit("Pairs of providers", pd.Index(names[first], name="provider"), columns, caption)


def _chosen(fit: Fit) -> Ints:
    providers, table, column = fit.survey.providers, fit.survey.table, fit.settings.provider
    places, wanted = {name: place for place, name in enumerate(providers)}, []
    for name in fit.settings.pairs:
        if name in places:
            wanted.append(places[name])
            continue
        # Any other spelling is the table's to match, as it alone knows whether case counts.
        found = table.take(table.matches(column, [name])).ids(column).names if column else []
        if len(found) != 1 or found[0] not in places:
            advice = suggestion(name, providers)
            raise InputError(f"`pairs` names '{name}', which is not a provider here. {advice}")
        wanted.append(places[found[0]])
    chosen = np.unique(wanted or range(len(providers)))
    if not 2 <= len(chosen) <= _MOST_CHOSEN:
        raise InputError(f"`pairs` takes from 2 to {_MOST_CHOSEN} providers, not {len(chosen)}.")
    return chosen


def _coefficients(fit: Fit, terms: list[str]) -> Exhibit:
    links, scale = fit.plan.links, fit.survey.scale
    cuts = np.array(level_names(scale))[np.flatnonzero(np.diff(fit.plan.rounding))]
    model, cut, term = (each.ravel() for each in np.meshgrid(links, cuts, terms, indexing="ij"))
    slopes = np.ravel([fit.estimates.fits[FULL, link].slopes.T for link in links])
    errors = np.ravel([fit.slope_errors[link].T for link in links])
    errors[errors == 0] = np.nan  # nobody is on one side of the cut
    freedom = len(fit.survey.providers) - 1
    reach = stdtrit(freedom, 0.975) * errors
    columns: Columns = {
        "model": (model, Field("Model")),
        "cut": (cut, Field("Share at or below" if scale.directed else "Share up to")),
        "term": (term, Field("Term")),
        "coefficient": (slopes, Field("Coefficient")),
        "se": (errors, Field("Standard error")),
        "low": (slopes - reach, Field("95% low")),
        "high": (slopes + reach, Field("95% high")),
        "p_value": (2 * stdtr(freedom, -np.abs(slopes / errors)), Field("p-value", P_VALUE)),
    }
    caption = "A positive coefficient puts more patients at the worse, or lower, end of the scale."
    return exhibit("Distribution regression", None, columns, caption)
