"""From the table to the findings."""

from provstat.analyses.lottery import Compqual, Lottery, wording
from provstat.analyses.lottery.charts import charts
from provstat.analyses.lottery.exhibits import against_everyone, exhibits
from provstat.analyses.lottery.figures import figures
from provstat.analyses.lottery.fitting import fitted
from provstat.analyses.lottery.maps import maps
from provstat.analyses.lottery.reading.survey import Survey, read_survey
from provstat.errors import InputError, listing
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Lottery, table: Table) -> Findings:
    survey, ranking = read_survey(table, settings), isinstance(settings, Compqual)
    if ranking or settings.pairs or settings.good_from is not None or settings.collapse:
        _require_direction(survey, settings)
    fit = fitted(survey, settings)
    wording.add_notes(fit)
    pictures, unmatched = ([], {}) if settings.map is None else maps(fit)
    judged = against_everyone(fit)
    return Findings(
        verdict=wording.compqual_verdict(fit) if ranking else wording.lottery_verdict(fit),
        figures=figures(fit),
        exhibits=exhibits(fit, unmatched),
        measures=[judged],
        rows_used=len(survey.table),
        charts=[*charts(fit, judged, ranking_first=ranking), *pictures],
        method=list(wording.method(fit)),
    )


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
