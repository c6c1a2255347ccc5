"""One run of MIDRANGE."""

from provstat.analyses.midrange import Midrange, exhibits, wording
from provstat.analyses.midrange.charts import charts
from provstat.analyses.midrange.figures import figures
from provstat.analyses.midrange.fitting import Model
from provstat.analyses.midrange.periods import two_periods, with_periods
from provstat.errors import InputError, listing
from provstat.inputs.indicator.reading import read_indicator
from provstat.results.findings import Findings
from provstat.tables import Table


def findings(settings: Midrange, table: Table) -> Findings:
    ends = _ends(settings.centiles)
    if settings.period:
        models = two_periods(settings, table)
        current = _findings(settings, list(models.values())[-1], ends, table)
        return with_periods(current, models, table)
    if settings.current is not None:
        raise InputError("`current` needs `period`: name the column that holds the two periods.")
    return _findings(settings, Model.of(read_indicator(settings, table)), ends, table)


def _ends(centiles: list[float]) -> list[float]:
    """The centiles that bound the midrange. A lone one is paired with its mirror image."""
    asked = sorted(set(centiles)) or [2.5]
    ends = sorted([asked[0], asked[-1] if asked[1:] else 100 - asked[0]])
    if not 0 < ends[0] < ends[1] < 100 or ends[1] < 1:
        raise InputError(
            f"`centiles` cannot be {listing((f'{x:g}' for x in asked), quote=False)}. Give two or "
            "more percentages between 0 and 100, such as 25 and 75."
        )
    return ends


def _findings(settings: Midrange, model: Model, ends: list[float], table: Table) -> Findings:
    indicator = model.indicator
    wording.add_notes(model, table)
    # Each group of estimates has its own scale, but their figures share one row of headings.
    any_scale = bool(settings.by and settings.estimate)
    if any_scale:
        table.note(f"Units of the mean and SD: {wording.SCALES[model.fit.link]}.", "model")
    ranks = exhibits.ranks(model, settings.better)
    tables = {
        "providers": exhibits.providers(model, settings.better, ranks),
        "centiles": exhibits.centiles(model, [*settings.centiles, *ends]),
    }
    if indicator.has_real_counts and not model.is_constant:
        tables["chance"] = exhibits.chance(model, ends)
    if indicator.terms and not model.is_constant:
        tables["coefficients"] = exhibits.coefficients(model)
    return Findings(
        verdict=wording.verdict(model, ends),
        figures=figures(model, ends, any_scale=any_scale),
        exhibits=tables,
        measures=[exhibits.against_median(model, settings.better, ranks)],
        printed=["observed", "reliability"],
        rows_used=indicator.rows,
        charts=charts(model),
        method=wording.method(model),
    )
