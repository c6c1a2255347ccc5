"""The providers and characteristics that the user asked to see."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Dataset, provider_means
from provstat.analyses.dominance.reading.terms import among
from provstat.errors import InputError, listing, suggestion
from provstat.methods.arrays import Bools, Floats
from provstat.results.charts import SHAPES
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
        if not table.is_categorical(header):
            values[header] = provider_means(table.numbers(header), dataset.provider)[1]
            continue
        ids, remedy = table.ids(header), "Group them, or leave the column out of `characteristics`."
        limits.refuse_over(limits.CATEGORIES, len(ids.names), f"values in '{header}'", remedy)
        for name, place in sorted(zip(ids.names, count())):
            within = np.where(ids.gaps, np.nan, ids.codes == place)
            values[f"{header}: {name}"] = provider_means(within, dataset.provider)[1]
    return values


def smoothed(settings: Dominance, dataset: Dataset) -> list[str]:
    headers = among(dataset.table, "lowess", settings.lowess, dataset.covariates)
    if coded := list(filter(dataset.table.is_categorical, headers)):
        raise InputError(f"{listing(coded)} holds categories, so it cannot be in `lowess`.")
    return headers


def provider_types(settings: Dominance, dataset: Dataset) -> dict[str, Bools]:
    """The providers (J,) of each type, commonest first."""
    if settings.provider_type is None:
        return {}
    table, header = dataset.table, dataset.table.header(settings.provider_type)
    ids = table.ids(header)
    codes = np.full(len(dataset.providers), len(ids.names))
    np.minimum.at(codes, dataset.provider[~ids.gaps], ids.codes[~ids.gaps])
    moved = ~ids.gaps & (ids.codes != codes[dataset.provider])
    table.refuse(header, moved, "differs between the rows of one provider", "Give each one type.")
    types = {
        name: codes == code for code, name in enumerate([*ids.names, "no type"]) if code in codes
    }
    if len(types) > len(SHAPES):
        raise InputError(
            f"'{header}' has {len(types)} types, and the charts can mark {len(SHAPES)}. Group "
            "them, or list the column in `characteristics`."
        )
    return dict(sorted(types.items(), key=lambda each: (-each[1].sum(), each[0])))
