"""Areas from a GeoJSON file, matched to the table's ids."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from provstat.arguments import as_text
from provstat.errors import InputError, listing
from provstat.methods.arrays import Floats


@dataclass(frozen=True, slots=True)
class Area:
    name: str  # as the table spells it, where it is in the table
    rings: list[Floats]  # (corners, 2): outlines run anticlockwise and holes clockwise


def read_areas(source: Any, choices: list[list[str]]) -> tuple[list[str], list[Area]]:
    """The list of ids that some property of the features matches best, and the areas."""
    try:
        content = source if isinstance(source, Mapping) else json.loads(Path(source).read_bytes())
        features = [each for each in content["features"] if _polygons(each)]
        labels = [{"id": x.get("id", ""), **(x.get("properties") or {})} for x in features]
        rings = [_rings(feature) for feature in features]
    except OSError as error:
        raise InputError(f"The map '{source}' cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, AttributeError, IndexError):
        raise InputError("`map` must be a GeoJSON FeatureCollection of polygons.") from None
    columns = [
        [as_text(each.get(name, "")).strip() for each in labels]
        for name in sorted({name for each in labels for name in each})
    ]
    pairs = [(ids, column) for ids in choices for column in columns]
    if not any(_matches(*pair) for pair in pairs):
        known = listing(next(filter(None, choices)), 3)
        raise InputError(
            f"No property of the map's polygons holds the table's ids, such as {known}. "
            "Choose a `group` or `provider` column that has the same codes or names as the map."
        )
    ids, column = max(pairs, key=lambda pair: _matches(*pair))
    spellings = {name.casefold(): name for name in ids}
    names = [spellings.get(name.casefold(), name) for name in column]
    return ids, [Area(*area) for area in zip(names, rings, strict=True)]


def _matches(ids: list[str], column: list[str]) -> int:
    return len({name.casefold() for name in ids} & {name.casefold() for name in column})


def _polygons(feature: Mapping[str, Any]) -> list[Any]:
    geometry = feature.get("geometry") or {}
    if geometry.get("type") == "Polygon":
        return [geometry["coordinates"]]
    return list(geometry["coordinates"]) if geometry.get("type") == "MultiPolygon" else []


def _rings(feature: Mapping[str, Any]) -> list[Floats]:
    rings = []
    for polygon in _polygons(feature):
        for place, corners in enumerate(polygon):
            ring = np.array(corners, dtype=float)[:, :2]
            x, y = ring.T
            anticlockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
            rings.append(ring if anticlockwise == (place == 0) else ring[::-1])
    return rings
