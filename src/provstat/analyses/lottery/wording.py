"""The verdicts and the method, in words."""

from collections.abc import Iterator

import numpy as np

from provstat.analyses.lottery.fitting import Chance, Fit
from provstat.analyses.lottery.reading.survey import Survey
from provstat.errors import capitalised, counted, listing
from provstat.methods.lottery.estimates import FULL


def adjustment(survey: Survey) -> str:
    return "directly standardised" if survey.unadjusted else "unadjusted"


def lottery_verdict(fit: Fit) -> str:
    survey, index = fit.survey, fit.raw.overall
    does = "doing better" if survey.scale.directed else "scoring higher"
    opening = f"On '{survey.subject}', {len(survey.providers):,} providers "
    if fit.chance and (floor := fit.chance.floor.index):
        opening += f"differ {index / floor:.1f} times as much as chance would make them: they "
    return (
        f"{opening}have {_against_chance(fit)}. Between two "
        f"taken at random, a patient's chances of {does} with one or with the other differ by "
        f"{100 * index:.1f} percentage points on average. {_context(fit)}"
    ).strip()


def compqual_verdict(fit: Fit) -> str:
    survey, compqual, known = fit.survey, fit.raw.compqual, fit.precision
    count, mix = len(survey.providers), _strata(fit) or "case mix"
    subject = f"'{survey.subject}', {adjustment(survey)} for {mix}"
    if np.ptp(compqual) < 1e-12:
        return f"None of the {count:,} providers differs from the rest on {subject}."
    extent = f"runs from {compqual.min():+.3f} to {compqual.max():+.3f}"
    spread = (
        f"Their comparative quality {extent}, where +0.100 means that a patient is 10 percentage "
        "points more likely to do better than one from anywhere than to do worse."
    )
    if known is None:
        return (
            f"On {subject}, {count:,} providers are ranked, but without their numbers of "
            f"responses it is not known how sure the ranks are. {spread}"
        )
    above, below = int((known.low > 0).sum()), int((known.high < 0).sum())
    return (
        f"On {subject}, the 95% intervals put {above:,} of {count:,} providers above average and "
        f"{below:,} below; {count - above - below:,} cannot be told from it. {spread} "
        f"They have {_against_chance(fit)}."
    )


def method(fit: Fit) -> Iterator[str]:
    survey, settings = fit.survey, fit.settings
    yield (
        "Comparative quality is equation 2 of the paper, and the lottery index is equation 3. Both "
        "use only the order of the levels, and are exact: no score was binned."
    )
    if survey.unadjusted:
        yield (
            f"Each provider's patients were weighted to the whole population's mix of "
            f"{_strata(fit)}. Its responses then count by Kish's effective size."
        )
    if survey.groups:
        yield (
            "The within-group index is the weighted mean over groups with two or more providers. "
            "The between-group index compares the groups' pooled profiles."
        )
    if fit.chance:
        how = "20,000 simulated pairs" if fit.chance.floor.simulated else "a normal approximation"
        yield f"The index by chance is that of identical providers of these sizes, from {how}."
    if fit.chance_between:
        yield "The index between groups formed at random is the mean over shuffles of providers."
    if fit.precision:
        yield (
            "A provider's interval is Agresti and Coull's, for a mean score. The interval for its "
            "rank allows for the other providers' noise too."
        )
    if fit.case_mix:
        rounding = f" The score was rounded to {fit.step:g} for this." if fit.step else ""
        yield (
            f"Standardised indices are those that case mix alone would give, by weighted "
            f"{listing(fit.plan.links, quote=False)} distribution regression on "
            f"{listing(fit.case_mix.design.terms, 30)}, "
            f"with {fit.case_mix.intercepts}.{rounding} The coefficients' standard errors come "
            "from leaving out each provider in turn."
        )
    if fit.case_mix and fit.case_mix.imputed:
        yield (
            "Gaps in the case mix were filled by regression calibration. The standardised lottery "
            "indices are means over random draws of the missing values."
        )
    if fit.case_mix and np.ptp(fit.case_mix.recording):
        yield (
            "The gaps go with the ratings, so the coefficients come from the rows that have none, "
            "weighted by the inverse of their chance of being recorded."
        )
    if "probit" in fit.plan.links:
        yield "The probit weighs each row by its responses, or equally where they are not known."
    if fit.errors:
        units = "rows within providers" if survey.sample.pools_rows else "providers within groups"
        yield (
            f"Standard errors come from {settings.bootstrap:,} bootstrap replicates, resampling "
            f"{units}. A lottery index's interval is the estimate ± 1.96 standard errors, and a "
            "group's comparative quality and rank have Student's intervals."
        )


def add_notes(fit: Fit) -> None:
    survey, table = fit.survey, fit.survey.table
    if not survey.scale.directed:
        text = "Providers' indices and ranks are left out. To get them, set `better` or `order`."
        table.note(text, "left_out")
    if survey.groups and (alone := int(np.isnan(fit.raw.group_lottery).sum())):
        text = f"Left out of the within-group index: {counted(alone, 'group')} with one provider."
        table.note(text, "left_out")
    if not survey.sample.pools_rows and fit.settings.score:
        table.caution(
            "With one score each, providers overlap only in ties, so compare groups of them."
        )
    if fit.permuted and fit.raw.overall > 0:
        table.caution(
            "The residual is the raw index less the standardised one: a difference, not an index "
            "adjusted for case mix. As many meaningless covariates would seem to explain "
            f"{fit.permuted.overall / fit.raw.overall:.0%} of the raw index."
        )
    probit = fit.estimates.fits.get((FULL, "probit"))
    if probit and probit.linear_cuts:
        table.note(
            f"At {counted(probit.linear_cuts, 'cut')} the probit has no finite fit, as too few "
            "rows lie on one side, so the linear prediction stands in.",
            "model",
        )


def _strata(fit: Fit) -> str:
    return listing(list(map(fit.survey.table.header, fit.settings.stratum)))


def _against_chance(fit: Fit) -> str:
    article = "a" if fit.survey.unadjusted else "an"
    words = f"{article} {adjustment(fit.survey)} lottery index of {fit.raw.overall:.3f}"
    if fit.chance is None:
        return words
    judgement = _judgement(fit.raw.overall, fit.chance)
    floor = f"against {fit.chance.floor.index:.3f} by chance alone"
    return f"{words}, {floor}{judgement and f', so this {judgement}'}"


def _judgement(index: float, chance: Chance) -> str:
    if chance.p_value is None:
        return "gives little sign of real differences" * (index <= 1.1 * chance.floor.index)
    words = "more than chance explains" if chance.p_value <= 0.05 else "within reach of chance"
    return f"is {words} (p = {chance.p_value:.3g})"


def _context(fit: Fit) -> str:
    raw, parts = fit.raw, []
    if chance := fit.chance_between:
        header = fit.survey.table.header(fit.settings.group or "")
        judgement = _judgement(raw.between, chance)
        parts.append(
            f"the index is {raw.within:.3f} within the groups of '{header}' and {raw.between:.3f} "
            f"between them, where groups formed at random would show about "
            f"{chance.floor.index:.3f}{judgement and f', so that {judgement}'}"
        )
    if fit.standardised:
        parts.append(f"case mix alone would give {fit.standardised.overall:.3f} overall")
    if fit.unadjusted is not None:
        parts.append(f"before standardising for {_strata(fit)}, it is {fit.unadjusted:.3f} overall")
    sentence = "; ".join(parts)
    return sentence and f"{capitalised(sentence)}."
