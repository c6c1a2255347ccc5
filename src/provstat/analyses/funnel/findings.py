"""One run of FUNNEL."""

import numpy as np

from provstat.analyses.funnel import Funnel, exhibits
from provstat.analyses.funnel.charts import funnel_chart
from provstat.analyses.funnel.comparison import Comparison, compare
from provstat.errors import InputError, counted, listing
from provstat.inputs.indicator.reading import read_indicator
from provstat.methods.funnel.limits import TAIL_95, TAIL_998
from provstat.results.comparisons import side_words
from provstat.results.fields import COUNT, Figure, number
from provstat.results.findings import Findings
from provstat.tables import Table

_LIMITS = {
    "proportion": "exact binomial, and overdispersion is measured on the arcsine scale",
    "rate": "exact Poisson, and overdispersion is measured on the square-root scale",
    "normal": "normal",
    "lognormal": "normal on the log scale",
}


def find(settings: Funnel, table: Table) -> Findings:
    indicator = read_indicator(settings, table)
    if settings.covariates and settings.per is not None:
        raise InputError("With `covariates` a funnel shows observed / expected. Leave `per` out.")
    comparison = compare(settings, indicator)
    centre = "average" if settings.target is None else "target"
    for note in [*comparison.indicator.cautions(), *_notes(settings, comparison)]:
        table.note(note)
    views = [False, True] if comparison.overdispersion.variance else [False]
    return Findings(
        verdict=" ".join([_finding(settings, comparison, centre), *indicator.caveats()]),
        figures=_figures(settings, comparison, centre),
        exhibits=exhibits.tables(comparison, settings.better),
        measures=[exhibits.against_centre(comparison, settings.better)],
        rows_used=indicator.rows,
        charts=[funnel_chart(comparison, settings.better, centre, widened=x) for x in views],
        method=_method(settings, comparison),
    )


def _outside(comparison: Comparison, tail: float, *, widened: bool) -> tuple[int, int]:
    """How many providers are below the limits, and how many above."""
    sides = comparison.bands[tail, widened].sides
    return int((sides == -1).sum()), int((sides == 1).sum())


def _finding(settings: Funnel, comparison: Comparison, centre: str) -> str:
    indicator = comparison.indicator
    if indicator.data.is_constant and settings.target is None:
        return f"{indicator.sameness()}, so none stands out."
    providers = f"{len(indicator.providers):,} providers"
    limits = (
        f"the 99.8% limits round the {centre} of {indicator.units.words(comparison.funnel.target)}"
    )
    counts = _outside(comparison, TAIL_998, widened=False)
    if not any(counts):
        return f"None of the {providers} lies outside {limits}."
    words = side_words(settings.better)
    sides = " and ".join(f"{n:,} {word}" for n, word in zip(counts, words, strict=True) if n)
    verb = "lies" if sum(counts) == 1 else "lie"
    finding = f"{sum(counts):,} of the {providers} {verb} outside {limits}: {sides}"
    if not comparison.overdispersion.variance:
        return f"{finding}."
    remain = sum(_outside(comparison, TAIL_998, widened=True))
    return (
        f"{finding}. Once the limits allow for the usual differences between providers, "
        f"{f'{remain:,}' if remain else 'none'} {'stand' if remain > 1 else 'stands'} out."
    )


def _figures(settings: Funnel, comparison: Comparison, centre: str) -> dict[str, Figure]:
    units, excess = comparison.indicator.units, comparison.overdispersion
    target = comparison.funnel.target * units.per
    figures = {
        "target": Figure(
            target, f"{centre.capitalize()} {units.noun}", units.quantity, headline=True
        )
    }
    for suffix, (tail, widened) in exhibits.BANDS.items():
        counts = _outside(comparison, tail, widened=widened)
        limits = f"the {exhibits.LEVELS[tail]} limits" + ", allowing for overdispersion" * widened
        figures[f"outside{suffix}"] = Figure(
            sum(counts), f"Outside {limits}", COUNT, headline=tail != TAIL_95
        )
        for side, count, word in zip(
            ["below", "above"], counts, side_words(settings.better), strict=True
        ):
            label = f"{side.capitalize()} {limits}" + f" ({word})" * bool(settings.better)
            figures[f"{side}{suffix}"] = Figure(count, label, COUNT)
    return figures | {
        "phi": Figure(
            excess.phi,
            "Overdispersion factor (above 1 is more than chance)",
            number(2),
            headline=True,
        ),
        "tau": Figure(excess.variance**0.5, "SD allowed for, on the transformed scale", number(5)),
        **comparison.indicator.size_figures(),
    }


def _notes(settings: Funnel, comparison: Comparison) -> list[str]:
    notes = []
    target, units = comparison.funnel.target, comparison.indicator.units
    if units.kind == "ratio" and settings.target is None and abs(target - 1) > 0.01:
        notes.append(
            f"There are {target:.2f} times as many events as expected in all, and the funnel is "
            f"centred on that. To compare with the expectation itself, set target={units.per:g}."
        )
    if unrated := np.isnan(comparison.bands[TAIL_998, False].sides).sum():
        notes.append(
            f"{counted(unrated, 'provider')} could not be rated, because a suppressed count could "
            "lie on either side of a 99.8% limit."
        )
    return notes


def _method(settings: Funnel, comparison: Comparison) -> list[str]:
    kind, terms = comparison.funnel.kind, comparison.indicator.terms
    sentences = [
        f"The limits are {_LIMITS[kind]}. By chance alone, at most 1 provider in 20 falls outside "
        "the 95% limits, and 1 in 500 outside the 99.8% limits.",
        "Overdispersion follows Spiegelhalter's additive model, with "
        f"{settings.winsorise * 100:g}% of z-scores winsorised at each end. Winsorising makes "
        "those limits narrower than their nominal level.",
    ]
    if kind in ("proportion", "rate"):
        usual = "Wilson's" if kind == "proportion" else "Byar's, or exact below 10 events"
        method = "exact" if settings.intervals == "exact" else usual
        sentences.append(f"Providers' own intervals are {method}.")
    if terms:
        sentences.append(f"Values are adjusted by regression for {listing(terms, 12)}.")
    return sentences
