"""From the table to the findings."""

from provstat.analyses.lottery import Compqual, Lottery, wording
from provstat.analyses.lottery.change import read_two_periods, with_change
from provstat.analyses.lottery.charts import charts
from provstat.analyses.lottery.exhibits import against_everyone, exhibits
from provstat.analyses.lottery.figures import figures
from provstat.analyses.lottery.fitting import Fit, fitted
from provstat.analyses.lottery.indicators import side_by_side
from provstat.analyses.lottery.maps import maps
from provstat.analyses.lottery.reading.indicators import each_indicator, read_common_sample
from provstat.analyses.lottery.reading.survey import Survey, read_survey
from provstat.analyses.lottery.scorings import with_scorings
from provstat.errors import InputError, listing
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Lottery, table: Table) -> Findings:
    indicators = each_indicator(table, settings)
    _refuse_together(settings, several=len(indicators) > 1)
    if len(indicators) > 1:
        fits = list(map(_fitted, read_common_sample(table, indicators), indicators))
        return side_by_side(fits, [_of_one(fit, several=True) for fit in fits])
    (settings,) = indicators
    if settings.period:
        periods = read_two_periods(table, settings, settings.period)
        fit = _fitted(list(periods.values())[-1], settings)
        found = with_change(_of_one(fit), fit, periods)
    else:
        fit = _fitted(read_survey(table, settings), settings)
        found = _of_one(fit)
    return with_scorings(found, fit) if settings.scorings or settings.points else found


def _refuse_together(settings: Lottery, *, several: bool) -> None:
    """Direct standardisation chooses its own rows, and hiding protects one set of ratings."""
    many = "several indicators"
    asked = {many: several, "`scorings` or `points`": settings.scorings or settings.points}
    asked |= {
        f"`{x}`": getattr(settings, x) for x in ("period", "stratum", "covariates", "hide_below")
    }
    for first, second in (
        *((many, x) for x in ("`period`", "`stratum`", "`scorings` or `points`", "`hide_below`")),
        *(("`stratum`", x) for x in ("`period`", "`covariates`", "`hide_below`")),
        ("`period`", "`hide_below`"),
    ):
        if asked[first] and asked[second]:
            raise InputError(f"One run cannot take both {first} and {second}. Leave out one.")


def _fitted(survey: Survey, settings: Lottery) -> Fit:
    ranks = isinstance(settings, Compqual) or settings.pairs or settings.scorings or settings.points
    if ranks or settings.good_from is not None or settings.collapse:
        _require_direction(survey, settings)
    return fitted(survey, settings)


def _of_one(fit: Fit, *, several: bool = False) -> Findings:
    survey, settings, ranking = fit.survey, fit.settings, isinstance(fit.settings, Compqual)
    wording.add_notes(fit)
    pictures, unmatched = ([], {}) if settings.map is None else maps(fit, named=several)
    judged = against_everyone(fit)
    return Findings(
        verdict=wording.compqual_verdict(fit) if ranking else wording.lottery_verdict(fit),
        figures=figures(fit),
        exhibits=exhibits(fit, unmatched, several=several),
        measures=[judged],
        rows_used=len(survey.table),
        charts=[*charts(fit, judged, ranking_first=ranking), *pictures],
        method=list(wording.method(fit)),
    )


def _require_direction(survey: Survey, settings: Lottery) -> None:
    if survey.scale.directed:
        return
    if settings.score:
        subject, higher = f"'{survey.subject}'", "larger values (or yes) are"
    else:
        subject, higher = listing(survey.scale.names), "later columns are"
    raise InputError(
        f"It is not known which way is better in {subject}. "
        f"Set `better` to higher if {higher} better, or else to lower."
        + " Of several scores, name each in `higher` or `lower`."
        * bool(settings.score)
    )
