"""Providers in order with the cuts between them, and cost against quality."""

from dataclasses import replace

import numpy as np

from provstat.analyses.tiers.fitting import Placing, Tiering
from provstat.analyses.tiers.rule import NOT_TIERED
from provstat.methods.arrays import Bools, Floats
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Series, Tone, XYChart


def charts(found: Tiering) -> list[Chart]:
    return (
        [_against_quality(found, found.gate), _in_order(found)]
        if found.gate
        else [_in_order(found)]
    )


def _in_order(found: Tiering) -> XYChart:
    """Those with no tier are left out, unless that is everyone."""
    part, shown = found.part, found.tiered | (not found.tiered.any())
    values = np.where(shown, part.estimate, np.nan)
    groups = {name: each for name, each in _groups(found).items() if (each[0] & shown).any()}
    chart = caterpillar(
        f"{part.measure}, by tier",
        Axis(part.measure, part.quantity),
        part.providers,
        values,
        (part.low, part.high),
        groups=groups,
        bars="Intervals",
        units="Providers with a tier" if found.tiered.any() else "Providers",
    )
    ends = np.array([0, np.count_nonzero(~np.isnan(values)) + 1])
    return replace(chart, series=[*chart.series, *_cut_lines(found, ends)])


def _against_quality(found: Tiering, gate: Placing) -> XYChart:
    cost, quality = found.part, gate.evidence.part
    both, ids = ~np.isnan(cost.estimate + quality.estimate), np.array(cost.providers, object)
    series = [
        Series(
            name,
            quality.estimate[rows],
            cost.estimate[rows],
            "points",
            tone,
            providers=ids[rows].tolist(),
        )
        for name, (members, tone) in _groups(found).items()
        if (rows := members & both).any()
    ]
    if both.any():
        x, y = (np.quantile(each.estimate[both], [0, 1]) for each in (quality, cost))
        if len(limit := np.unique(gate.cuts[gate.evidence.known])) == 1:
            series.append(Series("Quality gate", limit.repeat(2), y, "line", "reference"))
            x[int(gate.evidence.sign > 0)] = limit[0]  # cost decides only on the side that passes
        series += _cut_lines(found, x)
    axes = (Axis(each.measure + _which(each.better), each.quantity) for each in (quality, cost))
    return XYChart(f"{cost.measure} against quality", next(axes), next(axes), series)


def _which(better: str | None) -> str:
    return f" ({better} is better)" if better else ""


def _cut_lines(found: Tiering, ends: Floats) -> list[Series]:
    cuts = found.placing.cuts[np.isfinite(found.placing.cuts)]
    x, y = np.tile([*ends, np.nan], len(cuts)), np.outer(cuts, [1, 1, np.nan]).ravel()
    return [Series("Cut points", x[:-1], y[:-1], "dashed", "reference")] if len(cuts) else []


def _groups(found: Tiering) -> dict[str, tuple[Bools, Tone]]:
    """Neighbouring tiers differ in tone. The ends are good and bad only where one is better."""
    between: list[Tone] = ["accent", "muted", "main"]
    tones = [between[place % 3] for place in range(found.rule.tiers)]
    if found.part.better:
        tones[0], tones[-1] = "good", "bad"
    tones.append("reference")
    groups = {x: (found.tier == place, tones[place]) for place, x in enumerate(found.rule.names)}
    return groups | {NOT_TIERED: (~found.tiered, "accent" if found.gate else "muted")}
