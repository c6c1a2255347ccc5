"""Patients' choice of provider: the distances, from locations or from a table, and the fit."""

import re
from collections.abc import Sequence

import numpy as np

from provstat import progress
from provstat.analyses.dominance import Dominance
from provstat.errors import FitError, InputError, listing
from provstat.inputs.providers import first_rows
from provstat.inputs.settings_checks import refuse_unused
from provstat.methods.arrays import Floats, Ints
from provstat.methods.dominance.fitting import choice
from provstat.methods.dominance.fitting.choice import ChoiceFit, Choices
from provstat.methods.dominance.model.estimates import NotConverged
from provstat.tables import Labels, Table, limits, read_table

_LONGITUDE = re.compile(r"longitude|(?<![a-z])(lon|long|lng)(?![a-z])", re.IGNORECASE)


def place_columns(settings: Dominance) -> list[str]:
    """The columns that the choice model needs: none, if it was not asked for."""
    homes, sites = settings.patient_location, settings.provider_location
    if settings.distances is not None:
        unused = ["patient_location", "provider_location", "coordinates"]
        refuse_unused(settings, unused, "when `distances` is given")
        if settings.origin is None:
            raise InputError("`distances` needs `origin`: the column of the patients' areas.")
        return [settings.origin]
    refuse_unused(settings, ["origin"], "without `distances`")
    if not homes and not sites:
        refuse_unused(settings, ["coordinates"], "without `patient_location`")
    elif len(homes) != 2 or len(sites) != 2:
        raise InputError(
            "`patient_location` and `provider_location` each need two columns: latitude and "
            "longitude, or easting and northing."
        )
    return [*homes, *sites]


def fit_choices(settings: Dominance, table: Table, ids: Labels) -> ChoiceFit:
    if settings.distances is None:
        choices = _from_locations(settings, table, ids)
    else:
        choices = _from_table(settings, table, ids.codes, ids.names)
    try:
        return choice.fit(choices, progress.stage("Fitting the choice of provider"))
    except NotConverged:
        raise FitError(
            "The model of patients' choice did not converge. That happens when everyone goes to "
            "the nearest provider, or the distances take only a few values. Check the locations "
            "or `distances`, or leave them out."
        ) from None


def _from_locations(settings: Dominance, table: Table, ids: Labels) -> Choices:
    degrees = settings.coordinates == "degrees"
    homes = _points(table, settings.patient_location, degrees)
    own_sites = _points(table, settings.provider_location, degrees)
    sites, provider = own_sites[first_rows(ids)], ids.codes
    for name, moved in zip(
        settings.provider_location, (own_sites != sites[provider]).T, strict=True
    ):
        remedy = "Give each provider one location, or use `distances`."
        table.refuse(name, moved, "differs between the rows of one provider", remedy)
    places, origin = np.unique(homes @ [1, 1j], return_inverse=True)
    _refuse_too_many(len(places) * len(sites))
    measure = choice.globe_distances if degrees else choice.plane_distances
    return Choices(measure(np.column_stack([places.real, places.imag]), sites), origin, provider)


def _points(table: Table, names: Sequence[str], degrees: bool) -> Floats:
    points = np.column_stack([table.numbers(name) for name in names])
    if degrees:
        first, second = map(table.header, names)
        if _LONGITUDE.search(first):
            raise InputError(f"Give latitude first: '{second}' and then '{first}'.")
        remedy = 'Give latitude first. For eastings and northings, set `coordinates` to "grid".'
        table.refuse(first, np.abs(points[:, 0]) > 90, "has a latitude beyond 90", remedy)
        table.refuse(second, np.abs(points[:, 1]) > 180, "has a longitude beyond 180", remedy)
    return points


def _from_table(settings: Dominance, table: Table, provider: Ints, names: list[str]) -> Choices:
    column = str(settings.origin)
    origins = table.ids(column)
    _refuse_too_many(len(origins.names) * len(names))
    try:
        distances = _read_distances(settings.distances, origins.names, names)
    except InputError as error:
        raise InputError(f"In `distances`: {error}") from None
    table.refuse(
        column,
        np.isinf(distances[origins.codes, provider]),
        "has areas with no distance to the provider that the patient went to",
        "Add them to `distances`, or leave them out with `exclude`.",
    )
    if (absent := np.isinf(distances).mean()) > 0:
        table.note(
            f"The distances lack {absent:.1%} of the pairs of area and provider. Those providers "
            "were taken not to be on offer in those areas.",
            "gaps",
        )
    return Choices(distances, origins.codes, provider)


def _read_distances(file: object, origins: list[str], providers: list[str]) -> Floats:
    table = read_table(file)
    headers, first = table.headers, table.headers[0]
    distances = np.full((len(origins), len(providers)), np.nan)
    rows = _positions(table, first, origins)
    columns = _positions_of(headers[1:], providers)
    if (columns >= 0).sum() > 1:
        _refuse_repeats(table, first, rows)
        for header, place in zip(headers[1:], columns, strict=True):
            if place >= 0:
                distances[rows[rows >= 0], place] = table.counts(header)[rows >= 0]
    elif len(headers) == 3:
        columns = _positions(table, headers[1], providers)
        wanted = (rows >= 0) & (columns >= 0)
        _refuse_repeats(table, first, np.where(wanted, rows * len(providers) + columns, -1))
        distances[rows[wanted], columns[wanted]] = table.counts(headers[2])[wanted]
    else:
        raise InputError(
            f"The columns are {listing(headers)}. There should be three (origin, provider, "
            "distance), or the origin and then one headed by each provider's id."
        )
    return np.where(np.isnan(distances), np.inf, distances)


def _positions(table: Table, column: str, names: list[str]) -> Ints:
    """Each row's place among the names, or −1."""
    ids = table.view(column).column.labels
    return _positions_of(ids.names, names)[ids.codes]


def _positions_of(found: Sequence[str], names: list[str]) -> Ints:
    places = {name.casefold(): place for place, name in enumerate(names)}
    return np.array([places.get(name.casefold(), -1) for name in found], dtype=np.intp)


def _refuse_repeats(table: Table, column: str, cells: Ints) -> None:
    repeated = (cells >= 0) & (np.bincount(cells + 1)[cells + 1] > 1)
    table.refuse(column, repeated, "gives the same distance more than once", "Keep one row each.")


def _refuse_too_many(pairs: int) -> None:
    remedy = "Round the patients' locations, or use the centres of small areas."
    limits.refuse_over(limits.DESIGN_CELLS, pairs, "pairs of origin and provider", remedy)
