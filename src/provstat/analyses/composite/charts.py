"""A caterpillar for each composite, and the scree plot."""

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.grouping import Structure
from provstat.analyses.composite.measures import Measures
from provstat.analyses.composite.scoring import ABOVE, BELOW, SAME, UNKNOWN, UNTESTED, Scored
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Series, Tone, XYChart
from provstat.results.fields import NUMBER

_TONES: dict[str, Tone] = {
    BELOW: "bad",
    SAME: "muted",
    ABOVE: "good",
    UNTESTED: "main",
    UNKNOWN: "accent",
}


def charts(
    settings: Composite, measures: Measures, structure: Structure, composites: list[Scored]
) -> list[Chart]:
    return [*(_scores(settings, measures, each) for each in composites), _scree(structure)]


def _scores(settings: Composite, measures: Measures, each: Scored) -> XYChart:
    scores = each.scores
    adjusted = "adjusted" if settings.covariates else "unadjusted"
    bars = "95% intervals" if each.tested else "Bars for imputation error only"
    return caterpillar(
        f"{each.label}: {adjusted} scores"
        + (f", with {bars.lower()}" if scores.error.any() else ""),
        Axis(f"Score ({each.scale}, higher is better)", NUMBER),
        measures.providers,
        scores.estimate,
        (scores.low, scores.high) if scores.error.any() else None,
        groups={name.capitalize(): (each.ratings == name, tone) for name, tone in _TONES.items()},
        reference=("Mean", float(scores.estimate.mean())),
        bars=bars,
    )


def _scree(structure: Structure) -> XYChart:
    numbers = np.arange(1, len(structure.eigenvalues) + 1)
    return XYChart(
        "Scree plot: how many factors stand above chance",
        Axis("Eigenvalue number", NUMBER, minimum=0, maximum=len(numbers) + 1),
        Axis("Eigenvalue", minimum=0),
        [
            Series("These measures", numbers, structure.eigenvalues),
            Series("These measures", numbers, structure.eigenvalues, "line"),
            Series("By chance (95th centile)", numbers, structure.chance, "dashed", "reference"),
        ],
    )
