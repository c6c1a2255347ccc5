"""One run of SCORECARD."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from provstat.analyses.scorecard import Scorecard, exhibits, wording
from provstat.analyses.scorecard.charts import chart
from provstat.analyses.scorecard.fitting import NO_VALUE, Judged, for_everyone, judge_each
from provstat.analyses.scorecard.reading import Measure, read_measures
from provstat.analyses.scorecard.reading.long import name_finder
from provstat.analyses.scorecard.reading.per_indicator import Entry, PerIndicator
from provstat.errors import InputError, listing
from provstat.inputs.results.reading import read_results
from provstat.results.findings import Findings
from provstat.results.notes import Note
from provstat.tables import Table

_OWN_JUDGEMENT = ("benchmark", "targets", "multipliers", "directions", "better", "per", "titles")


def findings(settings: Scorecard, table: Table) -> Findings:
    if settings.names_indicator:
        table = table.drop_gaps(settings.provider)
        judged, used = _of_indicators(settings, table)
    else:
        judged, used = _of_results(settings, table), len(table)
    providers = table.ids(settings.provider).in_order().names
    sections = list(dict.fromkeys(each.section for each in judged))
    judged = [
        replace(x, comparison=for_everyone(x.comparison, providers, _missing(settings, x)))
        for x in sorted(judged, key=lambda each: sections.index(each.section))
    ]
    for caution in wording.cautions(judged):
        table.caution(caution)
    if settings.by and settings.benchmark:
        table.caution(wording.GROUPS_AND_BENCHMARK)
    return Findings(
        verdict=wording.verdict(judged),
        figures=exhibits.figures(judged),
        exhibits=exhibits.tables(judged),
        measures=[each.comparison for each in judged],
        rows_used=used,
        charts=[chart(judged)],
        method=wording.method(judged, from_results=not settings.names_indicator),
    )


def _missing(settings: Scorecard, judged: Judged) -> str:
    if judged.failure:
        return "The indicator could not be analysed"
    return NO_VALUE + ", or too few patients to show" * bool(settings.hide_below)


def _of_indicators(settings: Scorecard, table: Table) -> tuple[list[Judged], int]:
    measures = read_measures(settings, table)
    if not measures:
        raise InputError("No row has both a provider and an indicator. Check `measure`.")
    if repeated := [x for x, times in Counter(x.name for x in measures).items() if times > 1]:
        raise InputError(f"`titles` gives several indicators the name {listing(repeated)}.")
    judged = list(judge_each(measures))
    if all(each.failure for each in judged):
        first = judged[0].failure
        text = f"No indicator could be analysed. For '{measures[0].name}': {first}"
        raise InputError(text, cell=first.cell if first else None) from first
    _pass_on_notes(table, measures)
    return judged, _pass_on_exclusions(table, measures)


def _of_results(settings: Scorecard, table: Table) -> list[Judged]:
    parts = read_results(table)
    for name in (*_OWN_JUDGEMENT, "higher", "lower", "neither"):
        if getattr(settings, name):
            raise InputError(f"Results keep their own verdicts, so leave `{name}` out.")
    if any(isinstance(each, list) and each for each in (settings.units, settings.sections)):
        raise InputError("With results, give `units` and `sections` as INDICATOR=VALUE.")
    entries = [Entry(each.measure, (each.measure,), table) for each in parts]
    own = PerIndicator(settings, name_finder(table, [(each.name,) for each in entries]))
    return [
        Judged(comparison=part, unit=own.text("units", entry), section=own.text("sections", entry))
        for part, entry in zip(parts, entries, strict=True)
    ]


def _pass_on_notes(table: Table, measures: Sequence[Measure]) -> None:
    """A note that several indicators share is given once, with their names."""
    owners: dict[Note, list[str]] = {}
    for each in measures:
        for note in each.table.remarks:
            owners.setdefault(note, []).append(each.name)
    for note, names in owners.items():
        whose = "" if len(names) == len(measures) else f"{listing(names, 4)}: "
        table.ledger.note(replace(note, text=whose + note.text))


def _pass_on_exclusions(table: Table, measures: Sequence[Measure]) -> int:
    """Gives the rows used. In a wide table, a row is left out only if no indicator uses it."""
    used = np.zeros(len(table.whole.row_numbers), bool)
    for each in measures:
        own = np.zeros_like(used)
        own[each.table.rows] = True
        own[each.table.dropped.rows] = False
        used |= own
    for each in measures:
        for rows, reason in each.table.ledger.exclusions:
            if not used[rows].all():
                table.ledger.exclusions.append((rows[~used[rows]], reason))
    return int(used.sum())
