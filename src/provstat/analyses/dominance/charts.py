"""The overview, providers' profiles, and the paper's figure 3."""

from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np

from provstat.analyses.dominance.assessment import (
    DOMINANT,
    DOMINATED,
    INCOMPLETE,
    NON_COMPARABLE,
    Assessment,
)
from provstat.analyses.dominance.provider_tables import balances, best_first, held_back_by
from provstat.methods.arrays import Floats
from provstat.results.charts import Axis, BarChart, Bars, Chart, Series, Tone, XYChart
from provstat.results.fields import COUNT, NUMBER, share

_MOST_PANELS = 15
_MOST_PROFILES = 6
_TONES: dict[str, Tone] = {NON_COMPARABLE: "muted", DOMINANT: "good", DOMINATED: "bad"}


def charts(found: Assessment, chosen: Sequence[int], adjustment: str) -> list[Chart]:
    """Profiles are drawn for the chosen providers, or else for the one that just missed out."""
    order = best_first(found)
    missed = order[found.status[order] == NON_COMPARABLE][:1].tolist()
    pairs = list(combinations(range(len(found.study.outcomes)), 2))
    if len(pairs) > _MOST_PANELS:
        found.study.table.note(f"Only {_MOST_PANELS} of the {len(pairs)} pairs are charted.")
    leads = found.reported(found.posterior.mean) - found.reported(found.benchmark)[:, None]
    leads *= found.study.directions[:, None]
    return [
        _overview(found, adjustment),
        *(_panel(found, leads, pair, adjustment) for pair in islice(pairs, _MOST_PANELS)),
        *(_profile(found, place, adjustment) for place in (chosen or missed)[:_MOST_PROFILES]),
    ]


def _overview(found: Assessment, adjustment: str) -> XYChart:
    order = best_first(found)
    order = order[found.status[order] != INCOMPLETE]
    names = [found.study.providers[place] for place in order]
    ranks, chances = np.arange(1, len(order) + 1), found.chances
    return XYChart(
        f"Chance of being better, or worse, on every outcome ({adjustment})",
        Axis("Providers, best first", COUNT, minimum=0, maximum=len(order) + 1, places=True),
        Axis("Chance", share(0), minimum=0, maximum=1),
        [
            Series("Dominant", ranks, chances.dominant[order], tone="good", providers=names),
            Series("Dominated", ranks, chances.dominated[order], tone="bad", providers=names),
            Series("Threshold", [0, len(order) + 1], [found.threshold] * 2, "dashed", "reference"),
        ],
    )


def _panel(found: Assessment, leads: Floats, pair: tuple[int, int], adjustment: str) -> XYChart:
    outcomes = [found.study.outcomes[k] for k in pair]
    x, y = leads[list(pair)]
    series = []
    for status, tone in _TONES.items():
        own = np.flatnonzero(found.status == status)
        names = [found.study.providers[place] for place in own]
        series.append(Series(status.capitalize(), x[own], y[own], tone=tone, providers=names))
    axes = [Axis(f"Lead on {each.name}", share(1) if each.binary else NUMBER) for each in outcomes]
    title = f"Lead over the benchmark: up and right is better ({adjustment})"
    return XYChart(title, axes[0], axes[1], series)


def _profile(found: Assessment, place: int, adjustment: str) -> BarChart:
    status = found.status[place]
    reading = f"held back by {held_back_by(found)[place]}" if status == NON_COMPARABLE else status
    return BarChart(
        f"Profile of {found.study.providers[place]}: {reading} ({adjustment})",
        "Outcome",
        found.study.names.outcomes,
        Axis(
            "Chance better than the benchmark, less chance worse", share(0), minimum=-1, maximum=1
        ),
        [Bars("Lead", balances(found)[:, place])],
        layout="horizontal",
        providers=[found.study.providers[place]] * len(found.study.outcomes),
    )
