"""Each provider's score on each composite, and what may be said of it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from provstat.analyses.composite import Composite
from provstat.analyses.composite.fitting.weights import chosen_scheme, formulas
from provstat.analyses.composite.reading import Input
from provstat.analyses.composite.reading.measures import Measures
from provstat.errors import InputError
from provstat.methods.arrays import Bools, Floats
from provstat.methods.composite.consistency import Consistency, consistency, unshared_variance
from provstat.methods.composite.imputation import Imputations
from provstat.methods.composite.sampling import Sampling
from provstat.methods.composite.scores import Measurement, Scores, combine
from provstat.methods.composite.sensitivity import Sensitivity, sensitivity
from provstat.methods.composite.weights import Formula
from provstat.results.fields import Quantity, number

ABOVE, BELOW, SAME = "above average", "below average", "not different"
UNKNOWN, UNTESTED = "unknown", "not tested"
TOO_FEW, MOSTLY_IMPUTED, IMPRECISE = "too few measures", "mostly imputed", "too imprecise"


@dataclass(frozen=True, slots=True)
class Definition:
    """A score, as a sum of measures. `parts` (weights, measures) splits it by the weights chosen.

    `unshared` (measures,) is the share of each measure's variance that is measurement error.
    """

    name: str
    label: str
    percentage: bool
    formulas: dict[str, Formula]  # the chosen scheme first
    parts: Floats
    unshared: Floats

    @property
    def formula(self) -> Formula:
        return next(iter(self.formulas.values()))

    @property
    def members(self) -> Bools:
        return np.asarray(self.formula.weights != 0)

    @property
    def quantity(self) -> Quantity:
        return number(1) if self.percentage else number(2)

    @property
    def scale(self) -> str:
        return "0 to 100" if self.percentage else "standard deviations"


@dataclass(frozen=True, slots=True)
class Scored:
    """`say` is (measures,), `schemes` (schemes, providers), and other arrays (providers,).

    A measure's `say` is its share of the weights, once each measure is counted in its own SDs.
    """

    definition: Definition
    say: Floats
    scores: Scores
    imputed: Floats
    ratings: NDArray[np.str_]
    cautions: NDArray[np.str_]
    consistency: Consistency
    schemes: Floats  # the scores under each formula, without their constants
    sensitivity: Sensitivity
    penalised: Floats | None

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def label(self) -> str:
        return self.definition.label

    @property
    def members(self) -> Bools:
        return self.definition.members

    @property
    def ranked(self) -> Bools:
        return np.asarray(self.ratings != UNKNOWN)

    @property
    def tested(self) -> bool:
        return not np.isnan(self.scores.p_value).all()

    def count(self, rating: str) -> int:
        return int((self.ratings == rating).sum())


def is_percentage(settings: Composite, measures: Measures, members: Bools) -> bool:
    percentages = np.array([unit.percentage for unit in measures.units])
    return settings.scale != "standard" and bool(percentages[members].all())


@dataclass(frozen=True, slots=True)
class Scorer:
    """`table` has each gap at its mean. `correlation` has lower-is-better measures reversed."""

    given: Input
    imputations: Imputations
    table: Floats
    correlation: Floats
    sampling: Sampling

    def composite(self, name: str, members: Bools) -> Scored:
        settings, measures = self.given.layout.settings, self.given.measures
        percentage = is_percentage(settings, measures, members)
        chosen = chosen_scheme(settings)
        schemes = formulas(measures, members, self.given.weights, chosen, percentage=percentage)
        if settings.error == "measurement" and members.sum() < 2:
            raise InputError(
                f"Measurement error comes from how far a composite's measures disagree, and "
                f"'{name}' has only one. Give it another in `composites`, or leave out `error`."
            )
        # In order of name, so that the order in which measures were listed changes no draw.
        order = np.argsort(measures.names)
        parts = np.diag(schemes[chosen].weights)[order[members[order]]]
        unshared = np.where(members, unshared_variance(self.correlation[members][:, members]), 0)
        label = name if settings.composites else name.replace("factor_", "Factor ")
        definition = Definition(name, label, percentage, schemes, parts, unshared)
        return self.score(definition, np.zeros(len(self.table), dtype=bool))

    def score(self, definition: Definition, too_few: Bools) -> Scored:
        settings, measures = self.given.layout.settings, self.given.measures
        members = definition.members
        steps = np.abs(definition.formula.weights) * measures.spread  # the worth of one SD of each
        scores = self._scores(definition, steps)
        imputed = measures.missing @ steps / steps.sum()
        cautions = np.select(
            [too_few, imputed > 0.5 + 1e-9, scores.imprecise(settings.precision_ratio)],
            [TOO_FEW, MOSTLY_IMPUTED, IMPRECISE],
            "",
        )
        scores = scores.without(cautions != "" if settings.hide_imprecise else too_few)
        ratings = _ratings(scores, cautions)
        schemes = np.array([self.table @ each.weights for each in definition.formulas.values()])
        parts, random = definition.parts @ self.table.T, np.random.default_rng(settings.seed)
        penalty = None if settings.penalty is None else measures.withheld @ steps * settings.penalty
        return Scored(
            definition=definition,
            say=steps / steps.sum(),
            scores=scores,
            imputed=imputed,
            ratings=ratings,
            cautions=cautions,
            consistency=consistency(
                (self.correlation * np.outer(steps, steps))[members][:, members]
            ),
            schemes=schemes,
            sensitivity=sensitivity(parts, schemes, ratings != UNKNOWN, self.given.shares, random),
            penalised=None if penalty is None else scores.estimate - penalty,
        )

    def _scores(self, definition: Definition, steps: Floats) -> Scores:
        formula, sampling = definition.formula, self.sampling
        measurement = None
        if self.given.layout.settings.error == "measurement":
            # Each composite's own mean takes at most half of its measures' degrees of freedom.
            effective_measures = (steps**2).sum() ** 2 / (steps**4).sum()
            freedom = (len(self.table) - 1) * max(effective_measures / 2, 1)
            measurement = Measurement(float(steps**2 @ definition.unshared), float(freedom))
        scores = combine(
            self.table @ formula.weights + formula.constant,
            self.imputations.shifts(formula.weights),
            self.imputations.variances(formula.weights),
            sampling.of_sum(formula.weights),
            sampling.freedom,
            measurement,
        )
        if definition.percentage:
            return replace(scores, low=scores.low.clip(min=0), high=scores.high.clip(max=100))
        return scores


def _ratings(scores: Scores, cautions: NDArray[np.str_]) -> NDArray[np.str_]:
    """An imprecise score can still be clearly high or low, but it is never "not different"."""
    clear, high = scores.p_value < 0.05, scores.estimate > scores.mean
    return np.select(
        [cautions == MOSTLY_IMPUTED, clear & high, clear, cautions != "", np.isnan(scores.p_value)],
        [UNKNOWN, ABOVE, BELOW, UNKNOWN, UNTESTED],
        SAME,
    )
