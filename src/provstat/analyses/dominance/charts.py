"""Providers' results against the benchmark, their chances, and their profiles."""

from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np
from scipy.special import ndtri

from provstat.analyses.dominance.fitting import (
    DOMINANT,
    DOMINATED,
    INCOMPLETE,
    NON_COMPARABLE,
    Assessment,
)
from provstat.analyses.dominance.reading.dataset import Outcome
from provstat.analyses.dominance.wording import adjustment, benchmark_name
from provstat.methods.arrays import Bools, Floats
from provstat.methods.dominance.algebra.covariances import correlations
from provstat.methods.intervals import Z_95
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import SHAPES, Axis, BarChart, Bars, Chart, Series, Tone, XYChart
from provstat.results.fields import COUNT, number, share

_MOST_PANELS = 15
_MOST_PROFILES = 6
_RADIUS = np.sqrt(-2 * np.log(0.05))  # in SDs, of the ellipse that holds 95%
_BONFERRONI = ndtri(1 - 0.05 / 4)  # in SDs, of two intervals that together hold at least 95%
_REACH = 2.5  # of the benchmark's lines, in SDs between providers


def charts(found: Assessment, chosen: Sequence[int], types: dict[str, Bools]) -> list[Chart]:
    """Profiles are drawn for the chosen providers, or else for the one that just missed out."""
    order = found.best_first
    missed = order[found.status[order] == NON_COMPARABLE][:1].tolist()
    pairs = list(combinations(range(len(found.dataset.outcomes)), 2))
    if len(pairs) > _MOST_PANELS:
        text = f"Only {_MOST_PANELS} of the {len(pairs)} pairs of outcomes are charted."
        found.dataset.table.note(text, "left_out")
    panels = [_panel(found, pair, types) for pair in islice(pairs, _MOST_PANELS)] or [
        _ranking(found)
    ]
    profiles = [_profile(found, place) for place in (chosen or missed)[:_MOST_PROFILES]]
    judged = [place for place in chosen or missed if found.complete[place]]
    regions = [_region(found, place) for place in judged[:1] if pairs]
    return [*panels, _chances(found), *profiles, *regions]


def _groups(found: Assessment) -> dict[str, tuple[Bools, Tone]]:
    count, status = len(found.dataset.outcomes), found.status
    on = {1: "", 2: " on both"}.get(count, f" on all {count} outcomes")
    on = " on balance" if found.criteria.bounded else on
    neither = "Mixed, or too close to call" if count > 1 else "Too close to call"
    return {
        neither: (status == NON_COMPARABLE, "muted"),
        f"Better{on}": (status == DOMINANT, "good"),
        f"Worse{on}": (status == DOMINATED, "bad"),
    }


def _axis(outcome: Outcome) -> Axis:
    unit = "rate" if outcome.binary else "mean"
    return Axis(f"{outcome.name} ({unit}; {outcome.better} is better)", outcome.quantity)


def _reference(found: Assessment) -> str:
    return benchmark_name(found.criteria).capitalize()


def _ranking(found: Assessment) -> XYChart:
    (outcome,), (low, high) = found.dataset.outcomes, found.interval
    return caterpillar(
        f"{outcome.name}, with 95% intervals ({adjustment(found.dataset)})",
        _axis(outcome),
        found.dataset.providers,
        found.where_observed(found.estimates)[0],
        (low[0], high[0]),
        reference=(_reference(found), found.benchmark[0]),
        groups=_groups(found),
    )


def _panel(found: Assessment, pair: tuple[int, int], types: dict[str, Bools]) -> XYChart:
    """The paper's figure 3, in the outcomes' own units."""
    across, up = (found.dataset.outcomes[k] for k in pair)
    x, y = found.estimates[list(pair)]
    names = np.array(found.dataset.providers, dtype=object)
    series = [
        Series(name, x[own], y[own], tone=tone, providers=names[own].tolist())
        for name, (own, tone) in _groups(found).items()
    ]
    if types:
        series = [
            Series(
                f"{'Neither' if tone == 'muted' else name}: {kind}",
                x[both],
                y[both],
                tone=tone,
                providers=names[both].tolist(),
                shape=shape,
            )
            for name, (own, tone) in _groups(found).items()
            for (kind, members), shape in zip(types.items(), SHAPES, strict=False)
            if (both := own & members).any()
        ]
    corner = f"{'top' if up.higher_is_better else 'bottom'} "
    corner += "right" if across.higher_is_better else "left"
    return XYChart(
        f"{up.name} against {across.name}: {corner} is best ({adjustment(found.dataset)})",
        _axis(across),
        _axis(up),
        [*series, _benchmark_lines(found, pair)],
    )


def _benchmark_lines(found: Assessment, pair: tuple[int, int]) -> Series:
    # Lines that ended at the outermost providers would give away one that is hidden.
    cautious = found.cautious
    ends = cautious.average[:, None] + np.outer(cautious.provider_sds, [-_REACH, _REACH])
    spans = np.column_stack([found.reported(ends), found.benchmark])[list(pair)]
    (left, bottom), (right, top) = spans.min(axis=1), spans.max(axis=1)
    x, y = found.benchmark[list(pair)]
    lines = [left, right, np.nan, x, x], [y, y, np.nan, bottom, top]
    return Series(_reference(found), *lines, "dashed", "reference")


def _region(found: Assessment, place: int) -> XYChart:
    """The paper's figure 1: where one provider may truly lie, on its two least certain outcomes.

    The ellipse and the box are both stretched from the provider's 95% intervals.
    """
    dataset = found.dataset
    first, second = sorted(np.argsort(np.abs(found.leads[:, place]), kind="stable")[:2].tolist())
    linked = np.nan_to_num(correlations(found.posterior.covariance[..., place])[first, second])
    below, above = found.margins[..., [place]] / Z_95

    def outline(sds: Floats) -> Floats:
        offsets = np.zeros((len(dataset.outcomes), sds.shape[1]))
        offsets[[first, second]] = sds
        offsets *= np.where(offsets < 0, below, above)
        return found.reported(found.cautious.means[:, [place]] + offsets)[[first, second]]

    angles = np.linspace(0, 2 * np.pi, 73)
    ellipse = outline(_RADIUS * np.cos([angles, angles - np.arccos(linked)]))
    box = outline(_BONFERRONI * np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]))
    name, (x, y) = dataset.providers[place], found.estimates[[first, second], place]
    return XYChart(
        f"Where {name} may truly lie ({adjustment(dataset)})",
        _axis(dataset.outcomes[first]),
        _axis(dataset.outcomes[second]),
        [
            Series("Estimate", [x], [y], providers=[name]),
            Series("95% region", ellipse[0], ellipse[1], "line"),
            Series("95% box, from each outcome's own interval", box[0], box[1], "dashed", "muted"),
            _benchmark_lines(found, (first, second)),
        ],
    )


def _chances(found: Assessment) -> XYChart:
    order = found.best_first
    order = order[found.status[order] != INCOMPLETE]
    names = [found.dataset.providers[place] for place in order]
    ranks, chances = np.arange(1, len(order) + 1), found.chances
    _, better, worse = _groups(found)
    return XYChart(
        f"Chance of being better, or worse, on every outcome ({adjustment(found.dataset)})",
        Axis("Providers, best first", COUNT, minimum=0, maximum=len(order) + 1),
        Axis("Chance", share(0), minimum=0, maximum=1),
        [
            Series(better, ranks, chances.dominant[order], tone="good", providers=names),
            Series(worse, ranks, chances.dominated[order], tone="bad", providers=names),
            Series("Threshold", [0, len(order) + 1], [found.threshold] * 2, "dashed", "reference"),
        ],
    )


def _profile(found: Assessment, place: int) -> BarChart:
    dataset, status = found.dataset, found.status[place]
    reading = f"held back by {found.held_back_by[place]}" if status == NON_COMPARABLE else status
    values = found.where_observed(found.estimates)[:, place]
    return BarChart(
        f"Profile of {dataset.providers[place]}: {reading} ({adjustment(dataset)})",
        "Outcome",
        [_against(*each) for each in zip(dataset.outcomes, values, found.benchmark, strict=True)],
        Axis("Lead over the benchmark, in SDs between providers (right is better)", number(1)),
        [Bars("Lead", found.standardised_leads[:, place])],
        layout="horizontal",
        providers=[dataset.providers[place]] * len(dataset.outcomes),
    )


def _against(outcome: Outcome, value: float, benchmark: float) -> str:
    if np.isnan(value):
        return f"{outcome.name}: no data"
    size = max(abs(value), abs(benchmark))
    decimals = max(0, 2 - int(np.floor(np.log10(size)))) if size else 0  # three figures
    quantity = share(max(decimals - 2, 0)) if outcome.binary else number(decimals)
    return f"{outcome.name}: {quantity.text(value)} against {quantity.text(benchmark)}"
