"""From the table to the findings."""

from provstat.analyses.lottery import Lottery, wording
from provstat.analyses.lottery.charts import charts
from provstat.analyses.lottery.computing import Numbers, compute
from provstat.analyses.lottery.exhibits import against_everyone, exhibits
from provstat.analyses.lottery.figures import figures
from provstat.analyses.lottery.maps import maps
from provstat.analyses.lottery.reading import Survey, read_survey
from provstat.errors import InputError, listing
from provstat.results.findings import Findings
from provstat.tables import Table


def lottery_findings(table: Table, settings: Lottery) -> Findings:
    survey = read_survey(table, settings)
    if settings.pairs or settings.good_from is not None or settings.collapse:
        _require_direction(survey, settings)
    numbers = compute(survey, settings)
    return _findings(numbers, wording.lottery_verdict(numbers))


def compqual_findings(table: Table, settings: Lottery) -> Findings:
    survey = read_survey(table, settings)
    _require_direction(survey, settings)
    numbers = compute(survey, settings)
    return _findings(numbers, wording.compqual_verdict(numbers))


def _require_direction(survey: Survey, settings: Lottery) -> None:
    if survey.scale.directed:
        return
    if settings.score:
        subject, higher = f"'{survey.table.header(settings.score)}'", "larger values (or yes) are"
    else:
        subject, higher = listing(survey.scale.names), "later columns are"
    raise InputError(
        f"It is not known which way is better in {subject}. "
        f"Set `better` to higher if {higher} better, or else to lower."
    )


def _findings(numbers: Numbers, verdict: str) -> Findings:
    for note in wording.notes(numbers):
        numbers.survey.table.note(note)
    pictures, unmatched = ([], {}) if numbers.settings.map is None else maps(numbers)
    return Findings(
        verdict=verdict,
        figures=figures(numbers),
        exhibits=exhibits(numbers) | unmatched,
        measures=[against_everyone(numbers)],
        rows_used=len(numbers.survey.table),
        charts=[*charts(numbers), *pictures],
        method=list(wording.method(numbers)),
    )
