"""A caterpillar for each composite, and the scree plot."""

import numpy as np

from provstat.analyses.composite import Composite
from provstat.analyses.composite.fitting import Fit
from provstat.analyses.composite.fitting.factors import Structure
from provstat.analyses.composite.fitting.scores import ABOVE, BELOW, SAME, UNKNOWN, UNTESTED, Scored
from provstat.analyses.composite.reading.measures import Measures
from provstat.analyses.composite.wording import adjustment
from provstat.errors import capitalised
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


def charts(settings: Composite, measures: Measures, found: Fit) -> list[Chart]:
    shown = [each for each in found.scores if not np.isnan(each.scores.estimate).all()]
    return [*(_scores(settings, measures, each) for each in shown), _scree(found.structure)]


def _scores(settings: Composite, measures: Measures, each: Scored) -> XYChart:
    scores, label = each.scores, capitalised(each.label)
    bars = f"95% intervals for {settings.error} error"
    return caterpillar(
        f"{label}: {adjustment(settings)}scores" + f", with {bars}" * each.tested,
        Axis(f"{label} ({each.definition.scale}, higher is better)", NUMBER),
        measures.providers,
        scores.estimate,
        (scores.low, scores.high) if each.tested else None,
        groups={name.capitalize(): (each.ratings == name, tone) for name, tone in _TONES.items()},
        reference=("Mean", scores.mean),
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
