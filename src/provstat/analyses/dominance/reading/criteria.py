"""What it takes to dominate: the benchmark, and any bounds on trade-offs between outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from provstat.analyses.dominance import Dominance
from provstat.analyses.dominance.reading.dataset import Dataset, Outcome
from provstat.errors import InputError
from provstat.inputs.settings_checks import refuse_unused
from provstat.methods.arrays import Floats
from provstat.methods.dominance.inference.probabilities import extreme_rays
from provstat.methods.dominance.inference.standards import Benchmark, Standardised

_MOST_RANGES = 7  # each one doubles the number of rays


@dataclass(frozen=True, slots=True)
class Criteria:
    """Per outcome (K,), with NaN where none was given: a target mean or rate, and its worth."""

    outcomes: Sequence[Outcome]
    directions: Floats
    percentile: float
    targets: Floats
    least_worth: Floats
    most_worth: Floats

    @property
    def bounded(self) -> bool:
        return bool(np.isfinite(self.least_worth).any())

    @property
    def by_percentile(self) -> Benchmark:
        """What stands where there is no target."""
        in_sds = self.directions * ndtri(self.percentile / 100)
        return Benchmark(np.full(len(in_sds), np.nan), in_sds)

    def benchmark(self, scales: Sequence[Standardised]) -> Benchmark:
        fixed = [scale.effect(target) for scale, target in zip(scales, self.targets, strict=True)]
        variances = np.array([scale.variance for scale in scales])
        return Benchmark(np.array(fixed), self.by_percentile.in_sds, variances)

    def rays(self, scales: Sequence[Standardised], benchmark: Floats) -> Floats:
        """Weights on the provider effects. Units are converted at the benchmark."""
        parts = zip(self.outcomes, scales, benchmark, strict=True)
        units = [scale.slope(at) * (100 if each.binary else 1) for each, scale, at in parts]
        rays = extreme_rays(self.least_worth, self.most_worth)
        return np.asarray(rays * self.directions * np.array(units))


def read_criteria(settings: Dominance, dataset: Dataset) -> Criteria:
    targets = dataset.names.keyed("benchmark", settings.benchmark)
    if len(targets) == len(dataset.outcomes):
        refuse_unused(settings, ["percentile"], "when every outcome has a `benchmark`")
    worth = dataset.names.keyed("worth", settings.worth)
    _check_worth(worth)
    ranges = np.array(
        [(min(own), max(own)) for own in (worth.get(n, [np.nan]) for n in dataset.names.outcomes)]
    )
    return Criteria(
        dataset.outcomes,
        dataset.directions,
        settings.percentile,
        np.array([_target(outcome, targets.get(outcome.name)) for outcome in dataset.outcomes]),
        *ranges.T,
    )


def _target(outcome: Outcome, target: float | None) -> float:
    if target is None:
        return np.nan
    if outcome.binary and not 0 < target < 1:
        raise InputError(
            f"The `benchmark` for '{outcome.name}' is a rate, so it must lie between 0 and 1, "
            f"not {target:g}. Write 5% as 0.05."
        )
    if outcome.log_offset is not None and target + outcome.log_offset <= 0:
        raise InputError(f"The `benchmark` for '{outcome.name}' must be positive, not {target:g}.")
    if outcome.kind and target <= (least := outcome.least or 0):
        raise InputError(
            f"The `benchmark` for '{outcome.name}' must be above {least:g}, not {target:g}."
        )
    return target


def _check_worth(worth: dict[str, list[float]]) -> None:
    for name, values in worth.items():
        if len(values) not in (1, 2) or not max(values):
            raise InputError(
                f"`worth` needs a positive value for '{name}', or the two ends of a range."
            )
    if len(worth) == 1:
        raise InputError(
            "`worth` needs at least two outcomes, as it bounds the trade-offs between them. "
            'Fix one as the unit, such as "Score=1", and give ranges for others.'
        )
    if sum(len(set(values)) > 1 for values in worth.values()) > _MOST_RANGES:
        raise InputError(f"`worth` takes ranges for at most {_MOST_RANGES} outcomes.")
