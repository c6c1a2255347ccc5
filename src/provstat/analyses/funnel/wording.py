"""The verdict, the cautions and the method."""

from collections.abc import Sequence

import numpy as np

from provstat.analyses.funnel.fitting import FunnelFit, Level
from provstat.errors import counted, listing
from provstat.results.comparisons import side_words
from provstat.results.fields import Better
from provstat.results.standouts import names_of

_FEWEST_FOR_SPREAD = 8
_MOST_NAMED = 3
_LIMITS = {
    "proportion": "exact binomial, and overdispersion is measured on the arcsine scale",
    "rate": "exact Poisson, and overdispersion is measured on the square-root scale",
    "normal": "normal",
    "lognormal": "normal on the log scale",
}
_BY_RISK = (
    "binomial, with the variance that the patients' risks give, and overdispersion is measured on "
    "the square-root scale"
)
_SHRUNKEN = (
    "These values vary less than their errors allow, so they are probably already shrunken towards "
    "the average, and a funnel will miss providers that differ."
)


def verdict(fit: FunnelFit, better: Better | None, title: str | None) -> str:
    """A `title` says what was measured better than a header such as Value does."""
    indicator = fit.indicator
    if indicator.data.is_constant and fit.centre == "average":
        return f"{indicator.sameness()}, so none stands out."
    caveats = indicator.caveats(own_average=fit.centre == "average")
    against = " against the number expected" * (indicator.units.kind == "ratio")
    finding = f"For '{title or indicator.units.header}'{against}, {_finding(fit, better)}."
    sentences = [finding, widened(fit), _SHRUNKEN * indicator.shrunken, *caveats]
    return " ".join(filter(None, sentences))


def _finding(fit: FunnelFit, better: Better | None) -> str:
    units, level = fit.indicator.units, fit.deciding
    counts, providers = fit.outside(level), len(fit.values)
    limits = (
        f"the {'widened ' * level.widened}{level.percent:g}% limits round the {fit.centre} of "
        f"{units.words(fit.funnel.target)}"
    )
    if not any(counts):
        return f"none of the {providers:,} providers lies outside {limits}"
    return f"{sum(counts):,} of the {providers:,} providers {lie_outside(limits, counts, better)}"


def lie_outside(limits: str, counts: Sequence[int], better: Better | None) -> str:
    """`counts` are of the providers below the limits, and above them."""
    sides = zip(counts, side_words(better), strict=True)
    each = " and ".join(f"{count:,} {word}" for count, word in sides if count)
    return f"{'lies' if sum(counts) == 1 else 'lie'} outside {limits}: {each}"


def widened(fit: FunnelFit) -> str:
    flagged = sum(fit.outside(fit.deciding))
    if fit.is_shmi or not flagged:
        return ""
    if not fit.overdispersion.variance:
        alike = fit.centre != "average" and 2 * flagged > len(fit.values) and _are_alike(fit)
        return "They are alike: they differ from one another no more than chance allows." * alike
    if len(fit.values) < _FEWEST_FOR_SPREAD:
        return "There are too few providers to say whether such differences are usual."
    rows = np.flatnonzero(np.abs(fit.bands[Level(fit.deciding.percent, True)].sides) == 1)
    who = f"{len(rows):,} {'is' if len(rows) == 1 else 'are'} still" if len(rows) else "none is"
    ids, names = fit.indicator.providers, fit.indicator.names
    named = names_of(sorted(names.get(ids[row], ids[row]) for row in rows), _MOST_NAMED)
    which = f" ({named})" if 0 < len(rows) <= _MOST_NAMED else ""
    return f"With limits widened for the usual differences between providers, {who} outside{which}."


def _are_alike(fit: FunnelFit) -> bool:
    """Winsorising hides a lone outlier, so this is asked without it."""
    return not fit.funnel.overdispersion(fit.imputed, fit.size, 0).variance


def cautions(fit: FunnelFit) -> list[str]:
    notes, target, units = [], fit.funnel.target, fit.indicator.units
    is_theirs = fit.centre in ("average", "overall figure")
    if units.kind == "ratio" and is_theirs and abs(target - 1) > 0.01:
        notes.append(
            f"There are {target:.2f} times as many events as expected in all, and providers are "
            f"compared with that. A target of {units.per:g} would compare them with the "
            "expectation itself."
        )
    if unrated := np.isnan(fit.bands[fit.deciding].sides).sum():
        notes.append(
            f"{counted(unrated, 'provider')} could not be rated, because a suppressed count could "
            f"lie on either side of a {fit.deciding.percent:g}% limit."
        )
    return notes


def method(fit: FunnelFit, *, exact_intervals: bool) -> list[str]:
    sentences = [*_limits(fit), f"Providers' own intervals are {_intervals(fit, exact_intervals)}."]
    if fit.centre == "overall figure":
        sentences.append("The centre is the value in the data's own row for all providers.")
    if terms := fit.indicator.terms:
        sentences.append(f"Values are adjusted by regression for {listing(terms, 12)}.")
    return sentences


def _limits(fit: FunnelFit) -> list[str]:
    if fit.is_shmi:
        return [
            "The limits are those of the NHS's summary hospital-level mortality indicator. They "
            "are widened on the log scale, with a tenth of the providers dropped at each end.",
            "That has no correction for the variance that it removes, so more providers fall "
            "outside the limits than their level suggests.",
        ]
    kind = _LIMITS[fit.funnel.kind] if fit.funnel.trials is None else _BY_RISK
    if fit.funnel.skew:
        kind = "Student's. Like the intervals, they reach further into the scores' long tail"
    rates = (f"{100 - x:.4g}% fall outside the {x:g}% limits" for x in fit.levels)
    return [
        f"The limits are {kind}. If providers did not differ, at most "
        f"{listing(rates, quote=False)}.",
        "The widened limits add the variance between providers, which is measured about their own "
        f"centre with {fit.winsorise * 100:g}% of z-scores winsorised at each end. They are "
        "corrected for that, and for doubt about the variance.",
    ]


def _intervals(fit: FunnelFit, exact: bool) -> str:
    indicator = fit.indicator
    if indicator.published and indicator.published.interval and not indicator.terms:
        return "as published"
    if not fit.funnel.is_of_counts:
        if indicator.scale == "skewed":
            return "normal on the log scale, widened for the amount's long tail"
        return "normal" if indicator.published else "Student's, from their own patients"
    if exact:
        return "exact"
    return usual_intervals(fit.funnel.kind == "proportion" or indicator.trials is not None)


def usual_intervals(is_binomial: bool) -> str:
    return "Wilson's" if is_binomial else "Byar's, or exact below 10 events"
