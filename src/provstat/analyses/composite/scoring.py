"""Each provider's score on each composite, and what may be said of it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from provstat.analyses.composite import Composite
from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.weighting import chosen_scheme, formulas
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.composite.consistency import Consistency, consistency
from provstat.methods.composite.imputation import Imputations
from provstat.methods.composite.scores import Scores, combine
from provstat.methods.composite.weights import Agreement, Formula, compare_schemes
from provstat.methods.ranks import league_ranks
from provstat.results.fields import Quantity, number

ABOVE, BELOW, SAME = "above average", "below average", "not different"
UNKNOWN, UNTESTED = "unknown", "not tested"
MOSTLY_IMPUTED, IMPRECISE = "mostly imputed", "too imprecise"


@dataclass(frozen=True, slots=True)
class Scored:
    """One composite. `members` and `say` are (measures,); other arrays are (providers,).

    A measure's `say` is its share of the weights, once each measure is counted in its own SDs.
    """

    name: str
    label: str
    members: Bools
    percentage: bool
    formulas: dict[str, Formula]  # the chosen scheme first
    say: Floats
    scores: Scores
    ranks: Ints
    imputed: Floats
    ratings: NDArray[np.str_]
    cautions: NDArray[np.str_]
    consistency: Consistency
    agreement: Agreement
    penalised: Floats | None

    @property
    def formula(self) -> Formula:
        return next(iter(self.formulas.values()))

    @property
    def quantity(self) -> Quantity:
        return number(1) if self.percentage else number(2)

    @property
    def scale(self) -> str:
        return "0 to 100" if self.percentage else "standard deviations"

    @property
    def tested(self) -> bool:
        return not np.isnan(self.scores.p_value).all()

    def count(self, rating: str) -> int:
        return int((self.ratings == rating).sum())


def is_percentage(settings: Composite, measures: Measures, members: Bools) -> bool:
    percentages = np.array([unit.percentage for unit in measures.units])
    return settings.scale != "standard" and bool(percentages[members].all())


def score(
    settings: Composite,
    name: str,
    members: Bools,
    measures: Measures,
    imputations: Imputations,
    correlation: Floats,
    own: Floats,
) -> Scored:
    percentage = is_percentage(settings, measures, members)
    schemes = formulas(measures, members, own, chosen_scheme(settings), percentage=percentage)
    formula = next(iter(schemes.values()))
    sampling = measures.sampling
    sums = imputations.sums(formula.weights) + formula.constant
    scores = combine(sums, sampling.of_sum(formula.weights), sampling.freedom)
    if percentage:
        scores = replace(scores, low=scores.low.clip(min=0), high=scores.high.clip(max=100))
    steps = np.abs(formula.weights) * measures.spread  # what one SD of each measure is worth
    imputed = measures.missing @ steps / steps.sum()
    cautions = np.select(
        [imputed > 0.5 + 1e-9, scores.imprecise(settings.precision_ratio)],
        [MOSTLY_IMPUTED, IMPRECISE],
        "",
    )
    weighted = (correlation * np.outer(steps, steps))[np.ix_(members, members)]
    penalty = settings.penalty
    return Scored(
        name=name,
        label=name if settings.composites else name.replace("factor_", "Factor "),
        members=members,
        percentage=percentage,
        formulas=schemes,
        say=steps / steps.sum(),
        scores=scores,
        ranks=league_ranks(scores.estimate),
        imputed=imputed,
        ratings=_ratings(scores, cautions),
        cautions=cautions,
        consistency=consistency(weighted),
        agreement=compare_schemes(imputations.mean_table(), list(schemes.values())),
        penalised=None
        if penalty is None
        else scores.estimate - measures.withheld @ steps * penalty,
    )


def _ratings(scores: Scores, cautions: NDArray[np.str_]) -> NDArray[np.str_]:
    """An imprecise score can still be clearly high or low, but it is never "not different"."""
    clear, high = scores.p_value < 0.05, scores.estimate > scores.estimate.mean()
    return np.select(
        [cautions == MOSTLY_IMPUTED, clear & high, clear, cautions != "", np.isnan(scores.p_value)],
        [UNKNOWN, ABOVE, BELOW, UNKNOWN, UNTESTED],
        SAME,
    )
