"""Each row's stratum, and each stratum's weight in the standard population."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from provstat.analyses.standardise import Standardise
from provstat.errors import InputError, listing
from provstat.inputs.age_bands import (
    Band,
    age_column,
    holds_ages,
    read_age_bands,
    refuse_missing_bands,
)
from provstat.inputs.providers import first_rows
from provstat.methods.arrays import Floats, Ints
from provstat.methods.standardise.populations import POPULATIONS, Population
from provstat.tables import Labels, Table, limits
from provstat.tables.values.labels import combined

_MOST_CODES = 24  # whole numbers that stop by here may be the numbers of bands, not ages


@dataclass(frozen=True, slots=True)
class Strata:
    """`codes` (rows,) point into `names`. `ages` point into `bands`, if a column holds ages."""

    codes: Ints
    names: list[str]
    others: list[Labels]
    age_header: str | None
    bands: list[Band]
    ages: Ints

    @classmethod
    def of(cls, others: list[Labels], age: str | None, bands: list[Band], ages: Ints) -> "Strata":
        """In order of age, and then of the other columns."""
        parts = [Labels(ages, list(map(str, bands)))] * bool(bands) + others
        if not parts:
            return cls(ages, ["All"], others, age, bands, ages)
        cells = combined(parts)
        first = first_rows(cells)
        order = np.lexsort([part.codes[first] for part in reversed(parts)])
        names = [cells.names[each] for each in order]
        return cls(np.argsort(order)[cells.codes], names, others, age, bands, ages)

    def sums(self, providers: Ints, values: Floats) -> Floats:
        """(providers, strata). The rows are in order of provider."""
        shape = providers[-1] + 1, len(self.names)
        remedy = "Use fewer strata, or give the columns as `covariates`."
        limits.refuse_over(limits.DESIGN_CELLS, shape[0] * shape[1], "providers × strata", remedy)
        cells = providers * shape[1] + self.codes
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(float)


@dataclass(frozen=True, slots=True)
class Standard:
    """`weights` (strata,) add up to 1. `ages` are those covered, unless that is all of them."""

    name: str
    weights: Floats
    ages: Band | None = None
    is_shared_out: bool = False  # among the strata of each age band


def without_unknown_strata(settings: Standardise, table: Table) -> Table:
    age = _age_header(settings, table)
    if age:
        unknown = read_age_bands(table, age)[1] < 0
        table.take(unknown).drop_gaps(age)
        table = table.take(~unknown)
    return table.drop_gaps(*(x for x in settings.stratum if table.header(x) != age))


def read_strata(settings: Standardise, table: Table) -> Strata:
    age = _age_header(settings, table)
    headers = dict.fromkeys(map(table.header, settings.stratum))
    others = [table.ids(header).in_order() for header in headers if header != age]
    if age is None:
        return Strata.of(others, None, [], np.zeros(len(table), dtype=np.intp))
    bands, ages = read_age_bands(table, age)
    single_years = all(band.end - band.start == 1 for band in bands[1:-1] or bands)
    if single_years and _population(settings):
        _refuse_codes(settings, table, age, bands)
    # Patients need not be of every age, and without a standard 0, 5, 10 will do for bands.
    signs = [settings.exposure, _population(settings), not single_years]
    if sum(map(bool, signs)) > 1:
        refuse_missing_bands(table, age, bands, ages)
    return Strata.of(others, age, bands, ages)


def read_standard(
    settings: Standardise, table: Table, strata: Strata
) -> tuple[Strata, Standard | None]:
    """A built-in standard may merge some strata."""
    if population := _population(settings):
        return _built_in(population, table, strata)
    if settings.standard is None:
        return strata, None
    try:
        header = table.header(settings.standard)
    except InputError as error:
        raise InputError(
            f"`standard` must be {listing(POPULATIONS, quote=False)}, or a column. {error}"
        ) from None
    people = table.numbers(header)
    table.refuse(header, ~(people >= 0), "has a missing or negative population", "Correct it.")
    weights = people[first_rows(Labels(strata.codes, strata.names))]
    table.refuse(
        header,
        ~np.isclose(people, weights[strata.codes], rtol=1e-6, atol=0),
        "differs from the first row of the same stratum",
        "A standard population is the same for every provider. Check `stratum`.",
    )
    table.refuse(header, np.full(len(table), not weights.any()), "is all zero", "Correct it.")
    return strata, Standard(f"the population in '{header}'", weights / weights.sum())


def _population(settings: Standardise) -> Population | None:
    return POPULATIONS.get(re.sub(r"[\W_]", "", settings.standard or "").lower())


def _age_header(settings: Standardise, table: Table) -> str | None:
    """Only a built-in standard needs ages. Otherwise they are checked if they can be read."""
    headers = list(map(table.header, settings.stratum))
    age = age_column(table, headers)
    if _population(settings):
        return age or headers[0]
    return age if age and holds_ages(table, age) else None


def _refuse_codes(settings: Standardise, table: Table, age: str, bands: list[Band]) -> None:
    if bands[-1].end <= _MOST_CODES + 1 and age not in map(table.header, settings.continuous):
        raise InputError(
            f"'{age}' runs from {bands[0]} to {bands[-1]}, which may be the numbers of age bands. "
            "If so, write the bands out, such as 0-4. If they are years, list it in `continuous`."
        )


def _built_in(population: Population, table: Table, strata: Strata) -> tuple[Strata, Standard]:
    edges = np.array([*(band.start for band in strata.bands), strata.bands[-1].end], float)
    kept = population.merged(edges)
    edges, ages = edges[kept], np.searchsorted(kept, strata.ages, side="right") - 1
    bands = [Band(*ends) for ends in pairwise(edges.tolist())]
    if len(bands) < len(strata.bands):
        table.note(f"The ages in '{strata.age_header}' were merged into the standard's bands.")
    if cuts := [
        f"{x:g}" for x in edges if x < population.starts[-1] and x not in population.starts
    ]:
        table.note(
            f"The standard has no boundary at age {listing(cuts, quote=False)}, so each year of a "
            "band that is cut was given an equal share of it.",
            "model",
        )
    strata = Strata.of(strata.others, strata.age_header, bands, ages)
    band = ages[first_rows(Labels(strata.codes, strata.names))]
    weights = (population.between(edges) / np.bincount(band))[band]
    whole = edges[0] == 0 and edges[-1] > population.starts[-1]
    covered = None if whole else Band(bands[0].start, bands[-1].end)
    return strata, Standard(population.name, weights / weights.sum(), covered, bool(strata.others))
