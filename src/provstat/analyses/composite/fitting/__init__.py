"""Imputation, then the factor analysis, then the scores."""

from dataclasses import dataclass, replace

import numpy as np

from provstat.analyses.composite.fitting.factors import Structure, choose_composites, propose
from provstat.analyses.composite.fitting.imputation import Imputed, impute_gaps
from provstat.analyses.composite.fitting.overall import Overall, overall_score
from provstat.analyses.composite.fitting.scores import Scored, Scorer, is_percentage
from provstat.analyses.composite.reading import Input
from provstat.methods.composite.factors import chance_eigenvalues
from provstat.methods.composite.imputation import Imputations


@dataclass(frozen=True, slots=True)
class Fit:
    imputed: Imputed
    imputations: Imputations  # with percentages kept within 0 to 100
    structure: Structure
    composites: list[Scored]
    overall: Overall | None

    @property
    def scores(self) -> list[Scored]:
        """The overall score, if there is one, and then the composites."""
        return [self.overall.scored, *self.composites] if self.overall else self.composites


def fit(given: Input) -> Fit:
    layout, measures, settings = given.layout, given.measures, given.layout.settings
    # A fixed stream, so that the seed cannot change the number of factors in complete data.
    chance = chance_eigenvalues(measures.missing, np.random.default_rng(0))
    imputed = impute_gaps(layout, given.with_data, measures, chance)
    structure = propose(settings, measures, imputed.correlation, chance)
    groups = {
        name: measures.among(members)
        for name, members in choose_composites(layout, measures, structure).items()
    }
    bounded = np.any(
        [each & is_percentage(settings, measures, each) for each in groups.values()], axis=0
    )
    imputations = imputed.imputations.within(
        np.where(bounded, 0, -np.inf), np.where(bounded, 100, np.inf)
    )
    sampling, providers = measures.sampling, len(measures.providers)
    if measures.same_sample.any():
        # If providers differ only by chance, this is exactly the correlation of their errors.
        shared = imputed.correlation * measures.same_sample
        sampling = replace(
            sampling, correlation=shared, freedom=np.full(providers, providers - 1.0)
        )
    scorer = Scorer(given, imputations, imputations.fitted_table(), structure.correlation, sampling)
    composites = [scorer.composite(name, members) for name, members in groups.items()]
    overall = overall_score(scorer, composites, imputed.correlation) if settings.overall else None
    return Fit(imputed, imputations, structure, composites, overall)
