"""The verdict, the cautions and the method, in words."""

from collections.abc import Iterator

import numpy as np

from provstat.analyses.dominance.fitting import DOMINANT, DOMINATED, INCOMPLETE, Assessment
from provstat.analyses.dominance.reading.criteria import Criteria
from provstat.analyses.dominance.reading.dataset import Dataset
from provstat.errors import counted, listing
from provstat.methods.arrays import Bools
from provstat.methods.dominance.model.patients import Patients, seen_together, sparse_pairs
from provstat.tables import Table

_FEW_PROVIDERS = 100
_MOSTLY_CENSORED = 0.5


def adjustment(dataset: Dataset) -> str:
    if not dataset.unadjusted:
        return "adjusted"
    return "unadjusted" if len(dataset.unadjusted) == len(dataset.outcomes) else "partly adjusted"


def verdict(found: Assessment) -> str:
    dataset, count = found.dataset, len(found.dataset.outcomes)
    names = listing(dataset.names.outcomes, count)
    if count == 1:
        on, likewise = f"on {names}", ""
    elif found.criteria.bounded:
        on, likewise = f"under every trade-off allowed between {names}", ""
    elif count == 2:
        on, likewise = f"on both {names}", " on both"
    else:
        on, likewise = f"on all of {names}", " on all of them"
    better, worse = found.count(DOMINANT), found.count(DOMINATED)
    assessed = counted(found.complete.sum(), "provider")
    having = " with data on every outcome" if found.count(INCOMPLETE) else ""
    sentences = [
        f"Of {assessed}{having}, {_are(better)} better than {benchmark_name(found.criteria)} {on}, "
        f"and {_are(worse)} worse{likewise}, with a probability of at least "
        f"{100 * found.threshold:g}%."
    ]
    sure_better, sure_worse = found.count_cautious(DOMINANT), found.count_cautious(DOMINATED)
    if sure_better + sure_worse < better + worse:
        sentences.append(
            f"Allowing for uncertainty in the model itself leaves {sure_better or 'none'} better "
            f"and {sure_worse or 'none'} worse."
        )
    elif better + worse < found.complete.sum():
        rest = "The rest" if better + worse else "All"
        mixed = "better on some outcomes and worse on others, or " if count > 1 else ""
        sentences.append(f"{rest} are {mixed}too close to call.")
    return " ".join([*sentences, _limits(dataset)])


def add_notes(found: Assessment, table: Table) -> None:
    dataset = found.dataset
    if found.by_paper and len(dataset.providers) < _FEW_PROVIDERS:
        table.caution(
            f"With {len(dataset.providers)} providers, the paper's chances are too bold. Check "
            "the cautious status before acting."
        )
    # The cautious chances allow for these, so they could change a decision only without them.
    on_the_boundary = table.caution if found.by_paper else table.note
    between, names = found.fit.between, np.array(dataset.names.outcomes, dtype=object)
    if not found.draws.shrunken:
        on_the_boundary(
            "Neither the estimates nor the paper's chances are shrunk, so they pick out small "
            "providers by luck. The cautious chances allow for that.",
            "model",
        )
    elif (between.sds == 0).any():
        on_the_boundary(
            f"Providers differ no more than chance would give on {listing(names[between.sds == 0])}"
            ", so the paper's chances put them all at the average. The cautious chances allow "
            "that they may differ.",
            "model",
        )
    elif between.nearly_singular:
        on_the_boundary(
            "The providers' covariance matrix is nearly singular: the estimates imply that some "
            "outcomes all but settle another. That makes the paper's chances too bold, and the "
            "standard errors of the provider correlations rough.",
            "model",
        )
    _add_notes_on_data(found, table)


def _add_notes_on_data(found: Assessment, table: Table) -> None:
    dataset = found.dataset
    names = np.array(dataset.names.outcomes, dtype=object)
    if incomplete := found.count(INCOMPLETE):
        table.caution(
            f"{counted(incomplete, 'provider')} had no data on some outcome, and could not be "
            "judged on all of them. Fewer outcomes would cover more providers.",
            "gaps",
        )
    latent = [each.binary or bool(each.kind) for each in dataset.outcomes]
    if (capped := found.fit.at_ceiling & latent).any():
        table.caution(
            f"On {listing(names[capped])}, a few providers are so unlike the rest that the spread "
            "between providers cannot be measured, and was held at a limit. Check that they all "
            "record it in the same way.",
            "model",
        )
    for outcome in dataset.outcomes:
        if (outcome.censored or 0) > _MOSTLY_CENSORED:
            table.caution(
                f"{outcome.censored:.0%} of the times in '{outcome.name}' are censored, so its "
                "means reach far beyond the follow-up. Rely on how providers compare, not on the "
                "means themselves."
            )
    if dataset.suppressed:
        table.caution(
            "Suppressed counts were treated as gaps. They are the small ones, so the average rate "
            "is overstated.",
            "gaps",
        )
    if isinstance(dataset.data, Patients):
        for text in _about_pairs(dataset, dataset.data):
            table.note(text, "model")
    elif len(names) > 1 and found.by_paper:
        table.caution(
            "The paper's chances take chance to act on each outcome separately. If the same "
            "patients lie behind several outcomes, go by the cautious ones."
        )


def add_sensitivity(table: Table, shift: float, changed: int) -> None:
    whose = counted(changed, "provider") if changed else "no provider"
    (table.caution if changed else table.note)(
        f"If the missing outcomes were {shift:g} standard deviations worse, or better, than "
        f"predicted, the status of {whose} would change.",
        "gaps",
    )


def method(found: Assessment) -> Iterator[str]:
    dataset = found.dataset
    if isinstance(dataset.data, Patients):
        yield (
            "All outcomes were fitted in one multilevel model: linear for continuous outcomes and "
            "probit for yes/no ones, with correlated provider effects and correlated patient "
            "errors. Missing outcomes are taken to be missing at random."
        )
    else:
        yield (
            "Providers' results were fitted in one random-effects model: normal for estimates with "
            "standard errors and binomial-probit for events, with correlated provider effects. "
            "Missing results are taken to be missing at random."
        )
        if len(dataset.outcomes) > 1:
            yield (
                "The results may come from the same patients, so the intervals and cautious "
                "chances take their errors to be as correlated as the results themselves, unless "
                "the data show otherwise."
            )
    kinds = {outcome.kind for outcome in dataset.outcomes} - {""}
    if "counts" in kinds:
        yield "A count was modelled as a lognormal amount, rounded, and is reported as its mean."
    if any(outcome.censored is not None for outcome in dataset.outcomes):
        yield (
            "A censored time was modelled as lognormal, and as longer than its follow-up. Its "
            "estimates are mean times to the event; its observed means are of the times recorded."
        )
    approximation = ", by expectation propagation," if dataset.data.binary.any() or kinds else ""
    yield (
        f"The likelihood was maximised{approximation} in "
        f"{counted(found.fit.iterations, 'iteration')}."
    )
    if found.fit.penalised.any():
        yield (
            f"For {listing(np.array(dataset.names.outcomes, object)[found.fit.penalised])}, some "
            "categories have no events, or nothing else. A weak penalty keeps the categories' "
            "coefficients finite, so no patient or provider was left out for that."
        )
    logged = any(outcome.log_offset is not None for outcome in dataset.outcomes)
    if logged and not isinstance(dataset.data, Patients):
        yield "Means of skewed amounts were modelled as logarithms, with wider errors."
    elif logged:
        yield (
            "Outcomes modelled as logarithms are reported as ordinary means, by Duan's smearing. "
            "The estimates and the cautious chances allow for patients varying more at some "
            "providers than at others."
        )
    if not found.draws.shrunken:
        yield (
            "The providers' effects are fixed: the case mix is weighed by differences within "
            "providers only, and no estimate is shrunk. The spread between providers places the "
            "benchmark, and is the prior for the cautious chances."
        )
    if dataset.imputed:
        yield (
            "Gaps in the case mix were filled by regression calibration, and the error that this "
            "leaves in each provider's case mix was added to its sampling error."
        )
    if dataset.choice:
        yield (
            "To allow for selection, the residual of a conditional logit for each patient's choice "
            "of provider was added to every equation. A Wald test asks whether it matters. The "
            "coefficients' standard errors allow for that first stage (Murphy and Topel)."
        )
    prior = "empirical Bayes " * found.draws.shrunken
    region = (
        "gains under every set of weights within the bounds given"
        if found.criteria.bounded
        else "is better on every outcome"
    )
    yield (
        f"A provider's chance of being dominant is the probability, under its {prior}"
        f"posterior, that it {region}, compared with {benchmark_name(found.criteria)}."
    )
    yield (
        "That is the paper's chance, which takes the model as known. The cautious chances average "
        "it over the posterior of the intercepts and the providers' covariance matrix, with flat "
        "priors. They are simulated from the seed."
    )
    kind = "paper's" if found.by_paper else "cautious"
    yield (
        f"The status follows the {kind} chances. On a single outcome, a provider is better or "
        "worse if its 95% interval excludes the benchmark."
    )


def _are(number: int) -> str:
    return f"{number:,} are" if number > 1 else f"{number or 'none'} is"


def benchmark_name(criteria: Criteria) -> str:
    targeted = np.isfinite(criteria.targets)
    if targeted.any():
        return "the targets" if targeted.all() else "the benchmark"
    if criteria.percentile == 50:
        return "the average provider"
    return f"a provider at percentile {criteria.percentile:g}"


def _limits(dataset: Dataset) -> str:
    if not dataset.suppressed:
        return f"{_case_mix(dataset)}."
    hidden = counted(dataset.suppressed, "suppressed count")
    return f"{_case_mix(dataset)}; leaving out {hidden} may bias them."


def _case_mix(dataset: Dataset) -> str:
    if not dataset.unadjusted:
        return "The results are adjusted for case mix"
    if len(dataset.unadjusted) < len(dataset.outcomes):
        return f"The results are adjusted, apart from the unadjusted {listing(dataset.unadjusted)}"
    unless = (
        "" if dataset.data.binary.all() or dataset.patients is not None else " by this analysis"
    )
    return f"The results are unadjusted{unless}, so they may reflect the patients, not the care"


def _about_pairs(dataset: Dataset, patients: Patients) -> Iterator[str]:
    def named(pairs: Bools) -> Iterator[str]:
        for pair in np.argwhere(np.triu(pairs, 1)):
            yield listing(dataset.names.outcomes[k] for k in pair)

    for pair in named(sparse_pairs(patients)):
        yield (
            f"{pair} have no joint events, or lack another combination of yes and no. A weak "
            "penalty keeps their patient correlation away from ±1, so its size is only a guide."
        )
    for pair in named(~seen_together(patients.outcomes)):
        yield f"No patient has both {pair}, so their patient correlation was set to zero."
