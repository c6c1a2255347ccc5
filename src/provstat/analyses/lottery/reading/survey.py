"""The user's table as a sample of rows, providers and groups."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from provstat.analyses.lottery import Lottery
from provstat.analyses.lottery.reading.strata import standard_weights, with_enough_strata
from provstat.analyses.lottery.reading.weights import (
    made_up,
    refuse_two_values,
    row_responses,
    without_weightless,
)
from provstat.errors import InputError, counted, listing
from provstat.inputs.levels import (
    LevelColumns,
    drop_unanswered,
    hold_shares,
    implied_levels,
    level_amounts,
    read_scale,
    refuse_broken_shares,
)
from provstat.inputs.providers import provider_ids, refuse_repeats
from provstat.inputs.rating_scales import described
from provstat.inputs.ratings import Scale, drop_unrated, read_scores
from provstat.methods.arrays import Floats, Ints
from provstat.methods.lottery.sample import Answers, Sample, effective_sizes, no_covariates
from provstat.tables import Labels, Table

_ID_HEADER = re.compile(
    r"((.*[ _.])?(id|code|ccn|npi)|#|(provider|hospital|practice|facility|plan|physician|doctor"
    r"|clinic|site|unit|ward|area|trust|contract)[ _.]?(id|number|no\.?|#)?)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Survey:
    """The sample with its names. `groups` is empty where none were asked for."""

    table: Table  # the rows that were kept
    sample: Sample
    scale: Scale
    subject: str  # what was rated, in the table's own words
    providers: list[str]
    groups: list[str]
    responses: Floats | None  # (providers,), where known
    unadjusted: Sample | None = None  # where `sample` is directly standardised


@dataclass(frozen=True, slots=True)
class _Rows:
    table: Table
    answers: Answers
    scale: Scale
    responses: Floats | None  # (rows,)


def implied_roles(table: Table, settings: Lottery) -> dict[str, Any]:
    """The provider and the levels, where they were left for the table to show."""
    provider = settings.provider or _leading_ids(table, settings)
    if settings.score or settings.levels:
        return {"provider": provider}
    filters = map(table.header, [*settings.where, *settings.exclude])
    taken = {*_with_roles(table, settings, provider), *filters}
    return {"provider": provider, "levels": settings.order or implied_levels(table, taken)}


def usable_rows(table: Table, settings: Lottery) -> Table:
    """Of one indicator."""
    return _rows(table, settings).table


def read_survey(table: Table, settings: Lottery, everyone: Table | None = None) -> Survey:
    """Of one indicator. `everyone` is the table before any rows were left out, if some were."""
    provider, rows = settings.provider, _rows(table, settings)
    if settings.stratum:
        if not provider:
            raise InputError("`stratum` needs `provider`: name the column of provider ids.")
        weights = _weights_and_responses(rows, settings, rows.table.ids(provider).codes)[0]
        rows = _rows(with_enough_strata(rows.table, settings, provider, weights), settings)
    kept = rows.table
    ids = kept.ids(provider).in_order() if provider else provider_ids(kept, None)
    _refuse_too_few(ids.names)
    groups = kept.ids(settings.group).in_order() if settings.group else None
    if groups and settings.group:
        refuse_two_values(kept, settings.group, groups.codes, ids, "provider")
    ids, group_of = _group_by_group(ids, groups)

    weights, responses = _weights_and_responses(rows, settings, ids.codes)
    weights = made_up(weights, table if everyone is None else everyone, kept, settings)
    trials = 1.0 if responses is None else responses
    sample = Sample(rows.answers, weights, ids.codes, group_of, no_covariates(len(kept)), trials)
    subject = table.header(settings.score[0]) if settings.score else described(rows.scale.names)
    group_names = groups.names if groups else []
    survey = Survey(kept, sample, rows.scale, subject, ids.names, group_names, None)
    if settings.stratum:
        weights = standard_weights(weights, ids.codes, kept.ids(*settings.stratum).codes)
        survey = replace(survey, sample=replace(sample, weights=weights), unadjusted=sample)
    return _with_responses(survey, responses, settings)


def _rows(table: Table, settings: Lottery) -> _Rows:
    if settings.score:
        return _score_rows(table, settings, settings.provider, settings.score[0])
    return _level_rows(table, settings, settings.provider)


def _weights_and_responses(
    rows: _Rows, settings: Lottery, providers: Ints
) -> tuple[Floats, Floats | None]:
    table = rows.table
    if settings.weight:
        weights = table.counts(settings.weight)
    else:
        weights = np.ones(len(table)) if rows.responses is None else rows.responses
    if not settings.responses:
        return weights, rows.responses
    responses = table.counts(settings.responses)
    remedy = "Fill it in, or leave the row out with `exclude`."
    table.refuse(settings.responses, ~(responses > 0), "has no responses beside a result", remedy)
    if not settings.score:
        return weights, responses
    responses = row_responses(responses, providers, weights)
    return (weights if settings.weight else responses), responses


def _with_roles(table: Table, settings: Lottery, provider: str | None) -> list[str]:
    names = [provider, settings.label, settings.weight, settings.group, settings.responses]
    names += [settings.group_weight, settings.period]
    names += [*settings.covariates, *settings.stratum, *settings.by]
    return [table.header(name) for name in names if name]


def _leading_ids(table: Table, settings: Lottery) -> str | None:
    first = table.headers[0]
    roles = [*settings.score, settings.group, settings.weight, settings.responses, settings.period]
    roles += [*settings.levels, *settings.covariates, *settings.stratum, *settings.by]
    if first not in {table.header(name) for name in roles if name} and _holds_ids(table, first):
        table.note(f"The first column, '{first}', is the provider.")
        return first
    if settings.score:
        raise InputError("`score` needs `provider`: name the column that identifies the provider.")
    return None


def _holds_ids(table: Table, header: str) -> bool:
    """Ids that are numbers must not pass for counts."""
    if not table.holds_numbers(header) or _ID_HEADER.fullmatch(header):
        return True
    return any(re.match(r"0\d", name) for name in table.view(header).column.labels.names)


def _identified(table: Table, settings: Lottery, provider: str | None) -> Table:
    names = [name for name in (provider, settings.group, *settings.stratum) if name]
    weight = settings.weight or (settings.responses if settings.score else None)
    return without_weightless(table.drop_gaps(*names) if names else table, weight)


def _score_rows(table: Table, settings: Lottery, provider: str | None, score: str) -> _Rows:
    if settings.values or settings.pool:
        raise InputError("`values` and `pool` describe `levels`. Leave them out with `score`.")
    table = _identified(drop_unrated(table, score, settings.order), settings, provider)
    if not len(table):
        _refuse_too_few([])
    levels, scale = read_scores(table, score, settings.order, settings.better)
    # A weighted row stands for a list of patients, not for one person's answer.
    responses = None if settings.weight else np.ones(len(table))
    return _Rows(table, Answers.of_levels(levels, len(scale)), scale, responses)


def _level_rows(table: Table, settings: Lottery, provider: str | None) -> _Rows:
    columns = LevelColumns.of(table, settings.levels)
    if both := [each for each in _with_roles(table, settings, provider) if each in columns.levels]:
        raise InputError(f"'{both[0]}' is in `levels`, and has another role. Give it one role.")
    scale = read_scale(table, columns, settings.order, settings.better)
    table = _identified(drop_unanswered(table, scale), settings, provider)
    if not len(table):
        _refuse_too_few([])
    if provider and not settings.pool:
        refuse_repeats(
            table, [provider, *settings.stratum], "To add the rows together, set `pool`."
        )
    amounts = level_amounts(table, scale)
    if not settings.values:
        refuse_broken_shares(table, columns)
    shares = hold_shares(table, columns, settings.values)
    if shares:
        weighing = "" if settings.weight else " Providers weigh equally, as no `weight` was given."
        table.note(f"The levels hold shares, rescaled to add up to 100% in each row.{weighing}")
    responses = None if shares else amounts.sum(axis=1)
    return _Rows(table, Answers.of_table(amounts), scale, responses)


def _refuse_too_few(names: list[str]) -> None:
    if len(names) < 2:
        found = f"only {listing(names)} has" if names else "none has"
        raise InputError(
            f"A comparison needs two or more providers, but {found} a usable row. "
            "Check `provider`, the filters and the gaps."
        )


def _group_by_group(ids: Labels, groups: Labels | None) -> tuple[Labels, Ints]:
    """The providers renumbered group by group, and the group of each."""
    group_of = np.zeros(len(ids.names), dtype=np.intp)
    if groups is None:
        return ids, group_of
    group_of[ids.codes] = groups.codes
    order = np.argsort(group_of, kind="stable")
    names = [ids.names[code] for code in order.tolist()]
    return Labels(np.argsort(order)[ids.codes], names), group_of[order]


def _with_responses(survey: Survey, responses: Floats | None, settings: Lottery) -> Survey:
    table, sample = survey.table, survey.sample
    rows_each = np.bincount(sample.providers)
    if settings.score and not sample.pools_rows:
        if settings.responses:
            raise InputError(
                "Providers have one `score` each, which does not show how their `responses` were "
                "spread. Leave out `responses`, or give the count in each category as `levels`."
            )
        if repeated := [survey.providers[code] for code in np.flatnonzero(rows_each > 1)]:
            table.caution(
                f"Most providers have one row, but {counted(len(repeated), 'provider')} had more, "
                f"which were pooled with their weights added: {listing(repeated)}.",
                "reading",
            )
        responses = None  # one rating is not a sample
    if responses is None:
        _note_no_responses(survey, settings)
        return survey
    if rows_each.max() == 1:
        return replace(
            survey, responses=np.asarray(np.bincount(sample.providers, responses), float)
        )
    return replace(survey, responses=effective_sizes(sample.providers, sample.weights, responses))


def _note_no_responses(survey: Survey, settings: Lottery) -> None:
    note = (
        "The numbers of responses are not known (shares and weights do not give them), so "
        "there is no figure for what identical providers would show by chance."
    )
    if not settings.score:
        note += " Give `responses`."
    elif survey.sample.pools_rows:
        note += " If rows count the people who gave each score, give that as `responses`."
    if settings.score and survey.sample.pools_rows and not settings.bootstrap:
        note += " If rows are a sample, `bootstrap` gives intervals for providers and ranks."
    survey.table.note(note, "gaps")
