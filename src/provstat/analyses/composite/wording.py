"""The verdict, headline figures, notes and method, in words."""

from collections.abc import Iterator

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.filling import Filling
from provstat.analyses.composite.grouping import Structure
from provstat.analyses.composite.layout import has_respondents
from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.scoring import ABOVE, BELOW, UNKNOWN, UNTESTED, Scored
from provstat.analyses.composite.weighting import SCHEMES, chosen_scheme
from provstat.errors import counted, listing
from provstat.methods.composite.non_reporting import Difference, overall_difference
from provstat.results.fields import COUNT, SHARE, Figure, number

_GOOD_ALPHA = 0.7
_BACKWARD = 0.2  # the size of a negative correlation with the other composites
_MOST_NAMED = 4  # composites, in the verdict


def verdict(settings: Composite, measures: Measures, composites: list[Scored]) -> str:
    used = np.any([each.members for each in composites], axis=0).sum()
    adjusted = "case-mix adjusted" if settings.covariates else "unadjusted"
    opening = (
        f"{counted(used, 'measure')} {'was' if used == 1 else 'were'} combined into "
        f"{counted(len(composites), f'{adjusted} score')} for each of "
        f"{len(measures.providers):,} providers{_agreement(measures, composites)}."
    )
    return " ".join(filter(None, [opening, _differences(composites), _unknowns(composites)]))


def _agreement(measures: Measures, composites: list[Scored]) -> str:
    against = [name for each in composites for name in _against(measures, each)]
    if against:
        verb = "runs against its" if len(against) == 1 else "run against their"
        return f"; {listing(against, 2)} {verb} score, so check the direction"
    if backward := _backward(composites):
        return f"; check the direction of {listing(backward, 2)}, which ran against the rest"
    weak = [each.label for each in composites if not each.consistency.alpha >= _GOOD_ALPHA]
    if weak:
        return f"; the measures in {listing(weak, 3)} are too few or agree only weakly"
    return "; the measures within a score agree well"


def _differences(composites: list[Scored]) -> str:
    tested = [each for each in composites if each.tested]
    if not tested:
        return (
            "No sampling error was given, so the standard errors leave it out and no provider "
            "can be called better or worse than average."
        )
    first, *others = tested[:_MOST_NAMED]
    parts = [
        f"On '{first.label}', {counted(first.count(ABOVE), 'provider is', 'providers are')} "
        f"clearly above average and {first.count(BELOW):,} below",
        *(f"on '{x.label}', {x.count(ABOVE):,} above and {x.count(BELOW):,} below" for x in others),
    ]
    untested = np.any([each.ratings == UNTESTED for each in composites], axis=0).sum()
    if untested:
        parts.append(f"for {untested:,}, a score has no known sampling error and is not tested")
    return "; ".join(parts) + "."


def _unknowns(composites: list[Scored]) -> str:
    unknown = np.any([each.ratings == UNKNOWN for each in composites], axis=0).sum()
    if not unknown:
        return ""
    return (
        f"For {counted(unknown, 'provider')}, a score is too imprecise or too incomplete to judge: "
        "it is marked unknown, which does not mean average."
    )


def _against(measures: Measures, each: Scored) -> list[str]:
    pairs = zip(measures.named(each.members), each.consistency.item_total, strict=True)
    return [name for name, correlation in pairs if correlation < 0]


def _backward(composites: list[Scored]) -> list[str]:
    """Measures that all run the wrong way agree with each other: only the rest give them away."""
    scores = np.array([each.scores.estimate - each.scores.estimate.mean() for each in composites])
    scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-300)
    sizes = np.array([each.members.sum() for each in composites])
    rest = sizes @ scores - sizes[:, None] * scores
    limit = max(_BACKWARD, 2 / np.sqrt(scores.shape[1])) * np.linalg.norm(rest, axis=1)
    backward = ((scores * rest).sum(axis=1) < -limit) & (2 * sizes <= sizes.sum())
    return [each.label for each, runs in zip(composites, backward, strict=True) if runs]


def _non_reporters(measures: Measures) -> Difference:
    return overall_difference(measures.standardised(measures), measures.non_reporters)


def figures(
    measures: Measures, structure: Structure, composites: list[Scored]
) -> dict[str, Figure]:
    count, sizes = len(structure.names), structure.eigenvalues
    complete = int((~measures.missing).all(axis=1).sum())
    found = {
        "providers_scored": Figure(
            len(measures.providers), "Providers scored", COUNT, headline=True
        ),
        "providers_complete": Figure(
            complete, "Providers with every measure", COUNT, headline=True
        ),
        "measures_used": Figure(len(measures.names), "Measures analysed", COUNT, headline=True),
        "share_imputed": Figure(
            float(measures.missing.mean()), "Values imputed", SHARE, headline=True
        ),
        "factors": Figure(count, "Factors", COUNT, headline=True),
        "factors_suggested": Figure(structure.suggested, "Factors by parallel analysis", COUNT),
        "variance_explained": Figure(
            float(structure.factors.explained.sum()),
            "Variance the factors explain",
            SHARE,
            headline=True,
        ),
        "variance_in_eigenvalues": Figure(
            float(sizes[:count].sum() / len(sizes)), "Variance in as many eigenvalues", SHARE
        ),
    }
    for each in composites:
        label = f"Agreement within {each.label} (alpha)"
        found[f"alpha_{each.name}"] = Figure(
            each.consistency.alpha, label, number(2), headline=True
        )
    if measures.withheld.any():
        label = "Non-reporters less the rest, in SDs"
        found["non_reporter_difference"] = Figure(_non_reporters(measures).size, label, number(2))
    return found


def notes(settings: Composite, measures: Measures, composites: list[Scored]) -> Iterator[str]:
    any_tested = any(each.tested for each in composites)
    for each in composites:
        if not settings.composites:
            yield f"{each.label} combines {listing(measures.named(each.members), 15)}."
        yield from _composite_notes(measures, each, any_tested)
    if backward := _backward(composites):
        yield (
            f"Providers that score well on {listing(backward)} tend to score badly on the rest. "
            "Check the direction: lower-is-better measures go in `lower`."
        )
    if not any_tested:
        yield (
            "The standard errors leave out sampling error, so no significance is claimed. To "
            "include it, give `standard_errors`, `totals`, or `interval_low` and `interval_high`."
        )
    assumed = np.any([each.members & each.percentage for each in composites], axis=0)
    assumed &= [unit.assumed for unit in measures.units]
    if assumed.any():
        yield (
            f"Read as percentages or scores out of 100: {listing(measures.named(assumed))}. "
            "If they are not, set `scale` to 'standard'."
        )
    if measures.withheld.any():
        yield _withheld_note(settings, measures)


def gap_notes(every: Measures) -> Iterator[str]:
    counts = every.mark_counts()
    for kind, withheld in (("not applicable", False), ("not reported", True)):
        marks = [f"{n:,} '{mark}'" for (mark, means), n in counts.items() if means == withheld]
        if marks:
            yield f"Gaps read as {kind}: {listing(marks, 12, quote=False)}."


def _composite_notes(measures: Measures, each: Scored, any_tested: bool) -> Iterator[str]:
    if against := _against(measures, each):
        yield (
            f"In '{each.label}', {listing(against, 20)} ran against the other measures. Check the "
            "direction: lower-is-better measures go in `lower`. If it is right, leave them out."
        )
    unknown = np.isnan(measures.sampling.variances) & each.members
    if any_tested and unknown.any():
        yield (
            f"'{each.label}' is not tested for {counted(unknown.any(axis=1).sum(), 'provider')}, "
            "and their standard errors leave out sampling error: none was given for "
            f"{listing(measures.named(unknown.sum(axis=0) > 0))}."
        )


def _withheld_note(settings: Composite, measures: Measures) -> str:
    found = _non_reporters(measures)
    note = f"{counted(measures.non_reporters.sum(), 'provider')} did not report a measure."
    if not np.isnan(found.p_value):
        note += (
            f" On what they did report, they are {abs(found.size):.2f} SD "
            f"{'below' if found.size < 0 else 'above'} the rest, which is "
            f"{'more than' if found.p_value < 0.05 else 'within'} chance."
        )
    check = "the penalised columns show" if settings.penalty is not None else "set `penalty` to see"
    return f"{note} Imputation can reward hiding a poor measure: {check} how much that matters."


def method(
    settings: Composite, measures: Measures, filling: Filling, structure: Structure
) -> list[str]:
    sentences = []
    if has_respondents(settings):
        adjusted = (
            f", adjusted for {listing(settings.covariates, 12)} by regression within providers"
        )
        sentences.append(
            f"Each measure is a provider's mean answer{adjusted if settings.covariates else ''}. "
            "Its sampling variance allows for skipped items and for items sharing respondents."
        )
    elif np.nansum(measures.sampling.variances):
        sentences.append("Each measure's sample is taken to be independent of the others.")
    if not settings.composites:
        sentences.append("The composites are those that the factor analysis proposes.")
    sentences.append(
        f"A measure that over {100 * settings.max_missing:g}% of providers lack is left out, "
        "unless it is named in a composite."
    )
    if measures.missing.any():
        sentences.append(
            f"Gaps were filled {settings.imputations} times under a multivariate normal model of "
            f"all the measures, with {counted(filling.indicators, 'indicator')} of non-reporting. "
            f"Parameters were drawn as well as values, {filling.spacing} sweeps apart."
        )
    chosen = "as asked" if settings.factors else "by parallel analysis"
    sentences += [
        f"{counted(len(structure.names), 'factor')} ({chosen}) came from iterated principal axes, "
        "with promax rotation of power 4 and Kaiser normalisation.",
        f"Weights are {SCHEMES[chosen_scheme(settings)]}. Lower-is-better measures are reversed.",
        "A score's variance is its sampling variance plus that between imputations (Rubin's "
        "rules). Ratings are two-sided 5% t-tests against the mean, one provider at a time.",
        "A score is too imprecise if the variance between providers is under "
        f"{settings.precision_ratio:g} times its own, and mostly imputed if gaps carry over half "
        "of its weight.",
    ]
    if settings.penalty is not None:
        sentences.append(
            f"Penalised scores take {settings.penalty:g} SD off each value that was not reported. "
            "They are a sensitivity check, and change no rating."
        )
    return sentences
