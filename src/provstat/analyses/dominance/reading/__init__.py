"""From the table to checked input: rows of patients, or providers' results."""

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Dataset, refuse_unjudgeable
from provstat.analyses.dominance.reading.patients import read_patients
from provstat.analyses.dominance.reading.results import read_results
from provstat.errors import InputError
from provstat.tables import Table


def read(settings: Dominance, table: Table) -> Dataset:
    if settings.provider is None:
        raise InputError("dominance needs `provider`: the column that identifies the provider.")
    if not settings.higher and not settings.lower:
        raise InputError(
            "dominance needs outcomes. Name those where more is better in `higher`, and those "
            "where less is better in `lower`."
        )
    by_provider = settings.has_estimates or settings.totals or settings.measure or settings.value
    dataset = (read_results if by_provider else read_patients)(settings, table, settings.provider)
    refuse_unjudgeable(dataset)
    return dataset
