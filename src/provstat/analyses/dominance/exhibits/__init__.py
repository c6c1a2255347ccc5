"""The tables, most important first."""

from provstat.analyses.dominance.descriptives import descriptives
from provstat.analyses.dominance.exhibits import model, providers
from provstat.analyses.dominance.fitting import Assessment
from provstat.methods.arrays import Floats
from provstat.methods.dominance.inference.probabilities import Chances
from provstat.results.exhibits import Exhibit


def exhibits(
    found: Assessment,
    compared: list[int],
    described: dict[str, Floats],
    shifted: dict[str, Chances],
) -> dict[str, Exhibit]:
    dataset = found.dataset
    tables = {
        "providers": providers.providers(found),
        "profiles": providers.profiles(found),
        "estimates": providers.estimates(found),
    }
    if compared:
        tables["pairs"] = providers.pairs(found, compared)
    if shifted:
        tables["sensitivity"] = providers.sensitivity(found, shifted)
    tables["outcomes"] = model.outcomes(found)
    if described:
        tables["characteristics"] = model.characteristics(found, described)
    for level, covariance in model.levels(found).items():
        tables[f"{level}_correlation"] = model.square_correlations(dataset, covariance, level)
    if len(dataset.outcomes) > 1:
        tables["correlations"] = model.correlations(found)
    tables["approaches"] = model.approaches(found)
    if dataset.recorded is not None:
        tables["descriptives"] = descriptives(dataset, dataset.recorded)
    tables["coefficients"] = model.coefficients(found)
    if dataset.choice:
        tables["choice"] = model.choice(dataset.choice)
    tables["posteriors"] = providers.posteriors(found)
    return tables
