"""The verdict, notes and method, in words."""

from collections.abc import Iterator

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.figures import non_reporters, tier_change
from provstat.analyses.composite.fitting import Fit
from provstat.analyses.composite.fitting.scores import ABOVE, BELOW, UNKNOWN, UNTESTED, Scored
from provstat.analyses.composite.fitting.weights import SCHEMES, chosen_scheme
from provstat.analyses.composite.reading import Input
from provstat.analyses.composite.reading.layout import has_respondents
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import counted, listing
from provstat.methods.composite.sensitivity import DRAWS, unit_length
from provstat.results.notes import Kind

_GOOD_ALPHA = 0.7
_BACKWARD = 0.2  # the size of a negative correlation with the other composites
_MOST_NAMED = 4  # composites, in the verdict
_TOP = 10  # places
_MANY_CHANGE = 0.1  # of providers change tier


def adjustment(settings: Composite) -> str:
    """Providers' own values may have been adjusted or shrunken already, so nothing is claimed."""
    if not has_respondents(settings):
        return ""
    return "case-mix adjusted " if settings.covariates else "unadjusted "


def verdict(given: Input, found: Fit) -> str:
    settings, measures, composites = given.layout.settings, given.measures, found.composites
    used = np.any([each.members for each in composites], axis=0).sum()
    names = listing((each.label for each in composites), _MOST_NAMED)
    opening = (
        f"{counted(used, 'measure')} of {len(measures.providers):,} providers "
        f"{'was' if used == 1 else 'were'} combined into "
        f"{counted(len(composites), f'{adjustment(settings)}score')} ({names})"
        f"{' and an overall score' * bool(found.overall)}{_agreement(measures, composites)}."
    )
    leading = found.scores[:1] if found.overall else composites
    return " ".join(filter(None, [opening, _differences(settings, leading), _unknowns(leading)]))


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


def _differences(settings: Composite, scores: list[Scored]) -> str:
    tested = [each for each in scores if each.tested]
    if not tested:
        if not any(each.count(UNTESTED) for each in scores):
            return "No provider can be called better or worse than average."
        return (
            "No sampling error was given, so the scores have no intervals and no provider can be "
            "called better or worse than average."
        )
    first, *others = tested[:_MOST_NAMED]
    where = "Overall" if settings.overall else f"On '{first.label}'"
    parts = [
        f"{where}, {counted(first.count(ABOVE), 'provider is', 'providers are')} "
        f"clearly above average and {first.count(BELOW):,} below",
        *(f"on '{x.label}', {x.count(ABOVE):,} above and {x.count(BELOW):,} below" for x in others),
    ]
    untested = np.any([each.ratings == UNTESTED for each in scores], axis=0).sum()
    if untested:
        parts.append(f"for {untested:,}, a score has no known sampling error and is not tested")
    basis = ", allowing for how far a score's measures disagree" * (settings.error == "measurement")
    return f"{'; '.join(parts)}{basis}."


def _unknowns(scores: list[Scored]) -> str:
    unknown = np.any([each.ratings == UNKNOWN for each in scores], axis=0).sum()
    if not unknown:
        return ""
    return (
        f"For {counted(unknown, 'provider')}, {'the' if len(scores) == 1 else 'a'} score is too "
        "imprecise or too incomplete to rank: it is marked unknown, which does not mean average."
    )


def _against(measures: Measures, each: Scored) -> list[str]:
    pairs = zip(measures.named(each.members), each.consistency.item_total, strict=True)
    return [name for name, correlation in pairs if correlation < 0]


def _backward(composites: list[Scored]) -> list[str]:
    """Measures that all run the wrong way agree with each other: only the rest give them away."""
    scores = unit_length(np.array([each.schemes[0] for each in composites]))
    sizes = np.array([each.members.sum() for each in composites])
    rest = sizes @ scores - sizes[:, None] * scores
    limit = max(_BACKWARD, 2 / np.sqrt(scores.shape[1])) * np.linalg.norm(rest, axis=1)
    backward = ((scores * rest).sum(axis=1) < -limit) & (2 * sizes <= sizes.sum())
    return [each.label for each, runs in zip(composites, backward, strict=True) if runs]


def cautions(given: Input, found: Fit) -> Iterator[str]:
    settings, measures = given.layout.settings, given.measures
    for each in found.composites:
        if against := _against(measures, each):
            yield (
                f"In '{each.label}', {listing(against, 20)} ran against the other measures. Check "
                "whether lower is better. If the direction is right, consider leaving them out."
            )
    if backward := _backward(found.composites):
        yield (
            f"Providers that score well on {listing(backward)} tend to score badly on the rest. "
            "Check whether lower is better on its measures."
        )
    if shrunken := [name for name in measures.names if name in measures.shrunken]:
        yield (
            f"The values of {listing(shrunken)} vary less than their errors allow, so are probably "
            "shrunken already. Real differences are then understated, above all for small "
            "providers, and too few are rated above or below average."
        )
    if settings.error == "sampling" and any(each.tested for each in found.composites):
        yield from _lacking_errors(measures, found.composites)
    if found.overall:
        yield from _overall_cautions(found.overall.scored, found.overall.composites, given)
    if measures.withheld.any():
        yield _withheld(settings, measures)


def _lacking_errors(measures: Measures, composites: list[Scored]) -> Iterator[str]:
    for each in composites:
        unknown = np.isnan(measures.sampling.variances) & each.members
        if unknown.any():
            yield (
                f"'{each.label}' is not tested for {counted(unknown.any(axis=1).sum(), 'provider')}"
                f": no sampling error was given for {listing(measures.named(unknown.sum(0) > 0))}."
            )


def _overall_cautions(overall: Scored, composites: list[Scored], given: Input) -> Iterator[str]:
    partial = overall.ranked & ~np.all([each.ranked for each in composites], axis=0)
    if partial.any():
        top = (overall.sensitivity.ranks[partial] <= _TOP).sum()
        at_top = f", including {top} of the top {_TOP}" if top else ""
        yield (
            f"Of the {overall.ranked.sum():,} providers ranked overall, {partial.sum():,} "
            f"{'is' if partial.sum() == 1 else 'are'} unknown on a composite{at_top}: that part "
            "of the score is imprecise or filled in. Each is marked."
        )
    if (moved := tier_change(overall)) >= _MANY_CHANGE:
        yield (
            f"The weights matter: with {len(given.shares)} tiers, varying each composite's weight "
            f"between half and double moves {moved:.0%} of providers to another tier, on average."
        )


def _withheld(settings: Composite, measures: Measures) -> str:
    found = non_reporters(measures)
    note = f"{counted(measures.non_reporters.sum(), 'provider')} did not report a measure."
    if not np.isnan(found.p_value):
        note += (
            f" On what they did report, they do {'worse' if found.size < 0 else 'better'} than "
            f"the rest, by {'more' if found.p_value < 0.05 else 'no more'} than chance explains."
        )
    check = "the penalised scores show" if settings.penalty is not None else "a penalty would show"
    return f"{note} Filling a gap can reward hiding a poor measure: {check} how much that matters."


def details(given: Input, found: Fit) -> Iterator[tuple[str, Kind]]:
    measures, composites = given.measures, found.composites
    if not any(each.tested for each in composites):
        advice = (
            "For intervals and ratings, give standard errors, denominators or confidence limits, "
            "or choose measurement error, which needs none of them."
        )
        yield advice, "model"
    assumed = np.any([each.members & each.definition.percentage for each in composites], axis=0)
    assumed &= [unit.assumed for unit in measures.units]
    if assumed.any():
        reading = (
            f"Read as percentages or scores out of 100: {listing(measures.named(assumed))}. "
            "If they are not, choose the standard scale."
        )
        yield reading, "reading"
    counts = given.every.mark_counts
    for kind, withheld in (("not applicable", False), ("not reported", True)):
        marks = [f"{n:,} '{mark}'" for (mark, means), n in counts.items() if means == withheld]
        if marks:
            yield f"Gaps read as {kind}: {listing(marks, 12, quote=False)}.", "gaps"


def method(given: Input, found: Fit) -> list[str]:
    settings = given.layout.settings
    return [*_input_method(given, found), *_score_method(settings, found)]


def _input_method(given: Input, found: Fit) -> Iterator[str]:
    settings, measures = given.layout.settings, given.measures
    if has_respondents(settings):
        adjusted = (
            f", adjusted for {listing(settings.covariates, 12)} by regression within providers"
        )
        yield (
            f"Each measure is a provider's mean answer{adjusted if settings.covariates else ''}. "
            "Its sampling variance allows for skipped items and for items sharing respondents."
        )
    else:
        yield "The measures are taken as given, with whatever adjustment they already have."
        if measures.same_sample.any():
            yield (
                f"{listing(measures.named(measures.same_sample.sum(axis=0) > 0))} are taken to "
                "share patients, so their errors are correlated as the providers' values are."
            )
        elif np.nansum(measures.sampling.variances):
            yield "Each measure's sample is taken to be independent of the others."
    if settings.period:
        yield (
            "A provider's periods are averaged, by their denominators where it has them, after "
            "taking out each period's common level."
        )
    yield (
        f"A measure that over {100 * settings.max_missing:g}% of providers lack is left out, "
        "unless it is named in a composite."
    )
    if measures.missing.any():
        yield (
            "Each gap is filled with its expected value under a multivariate normal model of all "
            f"the measures, with {counted(found.imputed.indicators, 'indicator')} of "
            f"non-reporting. Its error comes from {settings.imputations} imputations, each with "
            f"the model's parameters drawn afresh, {found.imputed.spacing} sweeps apart."
        )


def _score_method(settings: Composite, found: Fit) -> Iterator[str]:
    chosen = "as asked" if settings.factors else "by parallel analysis"
    yield (
        f"{counted(len(found.structure.names), 'factor')} ({chosen}) came from iterated principal "
        "axes, with promax rotation of power 4 and Kaiser normalisation."
    )
    if not settings.composites:
        yield "The composites are those that the factor analysis proposes."
    yield f"Weights are {SCHEMES[chosen_scheme(settings)]}. Lower-is-better measures are reversed."
    if found.overall:
        yield (
            "The overall score is a weighted mean of the composites, each in its own SDs. A "
            "provider gets one if the composites on which it reports enough measures carry over "
            "half of the weight."
        )
    if settings.error == "measurement":
        yield (
            "Measurement error is how far a score would move with other measures of the same "
            "kind. It comes from the correlations within each composite, as Cronbach's alpha does."
        )
    yield (
        f"A score's variance is that of {settings.error} plus that of imputation (Rubin's "
        "rules). Ratings are two-sided 5% t-tests against the mean, one provider at a time."
    )
    yield (
        f"A score is too imprecise if the variance between providers is under "
        f"{settings.precision_ratio:g} times that from its sampling and gaps, and mostly imputed "
        f"if gaps carry over half of its weight.{' Neither is shown.' * settings.hide_imprecise}"
    )
    yield (
        f"Ranks were repeated under {DRAWS} random sets of weights, each from half to double its "
        "size, with each weight doubled and halved alone, and under the other schemes."
    )
    if settings.penalty is not None:
        yield (
            f"Penalised scores take {settings.penalty:g} SD off each value that was not reported. "
            "They are a sensitivity check, and change no rating."
        )
