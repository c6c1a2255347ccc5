"""Choropleth maps, as pictures: Excel has no chart that takes a user's boundaries."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np

from provstat.analyses.lottery.fitting import Fit
from provstat.analyses.lottery.reading.boundaries import Area, read_areas
from provstat.analyses.lottery.wording import adjustment
from provstat.errors import InputError, counted, listing
from provstat.methods.cross_tables import bands_by_share
from provstat.results.charts import Picture

_DIVERGING = ["#B35806", "#FDB863", "#F2EFE6", "#92C5DE", "#2166AC"]
_SEQUENTIAL = ["#EFF3FF", "#BDD7E7", "#6BAED6", "#3182BD", "#08519C"]
_NO_VALUE = "#BDBDBD"


def maps(fit: Fit, *, named: bool) -> tuple[list[Picture], dict[str, str]]:
    """The maps, and the problem with each area that could not be matched. `named` says whether
    titles must tell indicators apart.
    """
    survey, raw, expected = fit.survey, fit.raw, fit.standardised
    names, areas = read_areas(fit.settings.map, [survey.groups, survey.providers])
    part = "group_compqual" if names is survey.groups else "compqual"
    layers, how = {}, adjustment(survey)
    if survey.scale.directed:
        layers[f"Comparative quality ({how})"] = getattr(raw, part), _DIVERGING
    if survey.scale.directed and expected:
        layers["Comparative quality expected from case mix"] = getattr(expected, part), _DIVERGING
    if names is survey.groups and not np.isnan(raw.within):
        layers[f"Lottery index within each group ({how})"] = raw.group_lottery, _SEQUENTIAL
    if not layers:
        raise InputError("A map of comparative quality needs a direction. Set `better` or `order`.")
    if named:
        layers = {f"{survey.subject}\n{title}": layer for title, layer in layers.items()}
    pictures = [
        Picture(
            title.replace("\n", ": "),
            _drawn(title, areas, dict(zip(names, values, strict=True)), colours),
        )
        for title, (values, colours) in layers.items()
    ]
    return pictures, _unmatched(fit, names, areas)


def _unmatched(fit: Fit, names: list[str], areas: list[Area]) -> dict[str, str]:
    on_map = {area.name for area in areas}
    sides = {
        "in the table but not on the map": sorted(set(names) - on_map),
        "on the map but without a result": sorted(on_map - set(names)),
    }
    for side, missing in sides.items():
        if missing:
            text = f"{counted(len(missing), 'area')} {side}: {listing(missing)}."
            fit.survey.table.note(text, "left_out")
    return {name: side for side, missing in sides.items() for name in missing}


def _drawn(title: str, areas: list[Area], values: Mapping[str, float], colours: list[str]) -> bytes:
    from matplotlib.collections import PathCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.path import Path

    known = {name: value for name, value in values.items() if not np.isnan(value)}
    numbers = np.array(list(known.values()))
    fifths = bands_by_share(numbers, [0.2, 0.4, 0.6, 0.8])
    fills = {name: colours[fifth] for name, fifth in zip(known, fifths, strict=True)}
    key = {
        f"{numbers[fifths == n].min():.3f} to {numbers[fifths == n].max():.3f}": colours[n]
        for n in np.unique(fifths)[::-1]
    }
    key |= {"No result": _NO_VALUE} if any(area.name not in fills for area in areas) else {}

    figure = Figure(figsize=(7.6, 4.2), dpi=150, layout="constrained")
    axes: Any = figure.add_subplot(title=title)
    paths = [Path.make_compound_path(*(Path(x, closed=True) for x in area.rings)) for area in areas]
    faces = [fills.get(area.name, _NO_VALUE) for area in areas]
    axes.add_collection(PathCollection(paths, facecolors=faces, edgecolors="#555", linewidths=0.2))
    axes.autoscale()
    # A degree of longitude shortens away from the equator. Projected coordinates are far larger.
    latitudes = np.array(axes.get_ylim())
    in_degrees = np.abs(latitudes).max() <= 100
    axes.set_aspect(1 / np.cos(np.radians(latitudes.mean())) if in_degrees else 1)
    axes.set_axis_off()
    handles = [Patch(facecolor=fill, edgecolor="#555", label=label) for label, fill in key.items()]
    figure.legend(handles=handles, loc="outside right center", title="Fifths", frameon=False)
    output = BytesIO()
    figure.savefig(output, format="png", metadata={"Software": None})
    return output.getvalue()
