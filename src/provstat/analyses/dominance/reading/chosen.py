"""The providers and characteristics that the user asked to see."""

from collections.abc import Sequence

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Dataset, provider_means
from provstat.errors import InputError, suggestion
from provstat.methods.arrays import Floats
from provstat.tables import limits

_MOST_COMPARED = 100


def compared(settings: Dominance, dataset: Dataset) -> list[int]:
    """The places of the providers in `compare`. With `by`, each is in only some of the groups."""
    if len(settings.compare) > _MOST_COMPARED:
        raise InputError(f"`compare` takes at most {_MOST_COMPARED} providers.")
    chosen = []
    for name in settings.compare:
        places = place_of(settings, dataset, name)
        if not places and not settings.by:
            raise InputError(
                f"`compare` names '{name}', which is not among the providers analysed. "
                f"{suggestion(name, dataset.providers)}"
            )
        if not places:
            dataset.table.note(
                f"'{name}' was not analysed here, so it was not compared.", "left_out"
            )
        chosen += places
    return list(dict.fromkeys(chosen))


def place_of(settings: Dominance, dataset: Dataset, name: str) -> list[int]:
    """The provider's place, if it was analysed."""
    rows = dataset.table.matches(str(settings.provider), [name])
    return [int(place) for place in dataset.provider[rows][:1]]


def describe_providers(dataset: Dataset, headers: Sequence[str]) -> dict[str, Floats]:
    """Each provider's mean of a numeric column, or its share in each category of another."""
    table = dataset.table
    values = {} if dataset.patients is None else {"Patients": dataset.patients}
    for header in map(table.header, headers):
        if table.is_categorical(header):
            ids = table.ids(header)
            remedy = "Group them, or leave the column out of `characteristics`."
            limits.refuse_over(limits.CATEGORIES, len(ids.names), f"values in '{header}'", remedy)
            for name in sorted(ids.names):
                shares = np.where(ids.gaps, np.nan, ids.codes == ids.names.index(name))
                values[f"{header}: {name}"] = provider_means(shares, dataset.provider)[1]
        else:
            values[header] = provider_means(table.numbers(header), dataset.provider)[1]
    return values
