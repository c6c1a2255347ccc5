"""The verdict, the notes and the method sentences."""

import math

from provstat.analyses.midrange.fitting import Model
from provstat.errors import counted, listing
from provstat.methods.arrays import Ints
from provstat.methods.midrange.counts import Counts
from provstat.tables import Table

SCALES = {"logit": "log odds", "log": "log scale", "identity": "natural scale"}

_FEW_PROVIDERS = 30
_MOST_NAMED = 4
_MODELS = {
    "proportion": "A logistic model",
    "rate": "A Poisson model, with the log of exposure as an offset,",
    "ratio": "A Poisson model, with the log of the expected count as an offset,",
    "score": "A linear model of patients' scores",
    "estimate": "A linear model of the estimates, with their standard errors taken as known,",
}


def verdict(model: Model, ends: list[float]) -> str:
    indicator = model.indicator
    if model.is_constant:
        sentences = [f"{indicator.sameness()}, so there is no variation to measure."]
    elif indicator.shrunken:
        sentences = [_already_shrunken(model, ends)]
    else:
        sentences = [_variation(model, ends), _misfit(model)]
    return " ".join(filter(None, [*sentences, *indicator.caveats()]))


def _already_shrunken(model: Model, ends: list[float]) -> str:
    indicator = model.indicator
    return (
        f"The {len(indicator.providers):,} providers' values of '{indicator.units.header}' vary "
        "less than their errors allow, so are probably shrunken already, and are shown as "
        f"published. If they are, {_true_range(model, ends)}; only the unshrunken figures could "
        "confirm that they really differ."
    )


def _variation(model: Model, ends: list[float]) -> str:
    real, fit, units = model.real, model.fit, model.indicator.units
    count = len(model.indicator.providers) - len(real.set_aside)
    providers = f"{'other ' * bool(len(real.set_aside))}{count:,} providers"
    measure = f"'{units.header}'"
    apart = f"Apart from {_names(model, real.set_aside)}, " if len(real.set_aside) else ""
    against = f", against {units.words(*model.observed_centiles(ends))} as observed"
    ranges = _true_range(model, ends) + against
    if real.differ:
        part = "over 99%" if real.share_real > 0.99 else f"about {real.share_real:.0%}"
        share = f", and {part} of the observed variance is real"
        return _sentence(
            f"{apart}the {providers} really differ in {measure}: with chance removed, "
            f"{ranges}{share * bool(fit.sd)}."
        )
    if fit.sd:
        opening = (
            f"{apart}chance alone could explain the differences in {measure} between the "
            f"{providers} (p = {fit.p_value:.2f}): the best estimate is that {ranges}"
        )
    else:
        opening = (
            f"{apart}the {providers} show no variation beyond chance in {measure}, so they should "
            f"not be ranked: the best estimate for each is {units.words(model.median)}"
        )
    if math.isinf(fit.sd_high):
        return _sentence(f"{opening}, though the data are too few to rule out any real spread.")
    widest = units.words(*model.natural(real.normal_centiles(ends, fit.sd_high)))
    return _sentence(f"{opening}, though a real spread as wide as {widest} cannot be ruled out.")


def _misfit(model: Model) -> str:
    real, sentences = model.real, []
    if len(real.set_aside):
        one = len(real.set_aside) == 1
        sentences.append(
            f"{_names(model, real.set_aside)} {'lies' if one else 'lie'} far from the rest, so "
            f"check {'its' if one else 'their'} data."
        )
    if real.mixing:
        causes = real.extreme[len(real.set_aside) :]
        cause = f", with {_names(model, causes)} furthest out" if len(causes) else ""
        sentences.append(
            f"A bell curve fits the providers poorly{cause}, so the range does not assume one."
        )
    return " ".join(sentences)


def _true_range(model: Model, ends: list[float]) -> str:
    units = model.indicator.units
    values = units.words(*model.natural(model.real.centiles(ends)))
    return f"{ends[1] - ends[0]:g}% have a true {units.noun} of {values}"


def _names(model: Model, providers: Ints) -> str:
    ids = [model.indicator.providers[code] for code in providers[:_MOST_NAMED]]
    return listing([model.indicator.names.get(each, each) for each in ids], quote=False)


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def add_notes(model: Model, table: Table) -> None:
    indicator, real = model.indicator, model.real
    if model.is_constant:
        return
    if len(indicator.providers) < _FEW_PROVIDERS:
        table.caution(
            f"With fewer than {_FEW_PROVIDERS} providers ({len(indicator.providers)} here), the "
            "size of the real variation is uncertain. Go by the intervals, which allow for that."
        )
    if len(real.extreme) and not (real.mixing or len(real.set_aside)):
        table.caution(
            f"Check the data of {_names(model, real.extreme)}, far from the other providers. "
            "The range is little affected."
        )
    if real.mixing or len(real.set_aside):
        table.note(
            "The mean, SD, intraclass correlation, p-value and case-mix coefficients are those of "
            "the normal model of every provider, which does not fit. The range, ratios and "
            "shrunken values do not rest on it.",
            "model",
        )


def method(model: Model) -> list[str]:
    indicator, real = model.indicator, model.real
    if indicator.shrunken:
        return [
            "The variance of the true values is that of the published values plus the mean of "
            "their squared errors, as holds for shrunken estimates. Nothing was shrunk again."
        ]
    name, fitting = _MODELS[indicator.units.kind], "restricted maximum likelihood"
    if isinstance(indicator.data, Counts):
        fitting = "maximum likelihood, with adaptive Gauss-Hermite quadrature"
        if indicator.published:
            family = "logistic" if model.fit.link == "logit" else "Poisson"
            name = f"A {family} model of the counts that the estimates imply"
    sentences = [
        f"{name} gave each provider a normal random intercept. It was fitted by {fitting}.",
        "The SD has a profile-likelihood interval, widened where tails may be long. The p-value is "
        "from a likelihood-ratio test against an SD of zero, halved for the boundary.",
        "The fit was checked for outliers, for the normality of providers' residuals and for an "
        "impossible range.",
    ]
    if model.data is not indicator.data:
        sentences.append("The event is common, so chance was given its binomial variance.")
    if len(real.set_aside):
        sentences.append(
            f"The model was fitted again without {counted(len(real.set_aside), 'outlier')}. "
            "An outlier's value is not shrunk."
        )
    if real.mixing:
        sentences.append(
            "The distribution of true values was then estimated as a histogram, by a limited "
            "number of EM steps from a smooth start."
        )
    sentences.append(
        "A provider is called different from the median provider only where providers really "
        "differ, and its interval clears the median by enough to allow for doubt about the median."
    )
    if indicator.terms:
        sentences.append(
            f"Values are at the average case mix, adjusted for {listing(indicator.terms, 12)}."
        )
    return sentences
