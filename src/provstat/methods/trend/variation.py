"""The real variation between providers in each period: its growth, and how far places persist."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from provstat.methods.arrays import Floats, ratio
from provstat.methods.trend.panel import Panel, mean

_FEWEST_PROVIDERS = 5
_CLEARLY = 3  # standard errors above no real variation at all


@dataclass(frozen=True)
class Variation:
    """`sds` (periods,) are in natural units. The rest are NaN where the data cannot say.

    `growth` is the rise in variance from the first period to the last, as a share of its mean.
    `near` and `far` are true correlations, one period apart and `far_lag` periods apart.
    """

    sds: Floats
    growth: float = np.nan
    p_value: float = np.nan
    near: float = np.nan
    far: float = np.nan
    far_lag: int = 1


def real_variation(panel: Panel) -> Variation:
    """By moments, with chance taken off, and relative to each period's average.

    So a rate that doubles everywhere has not become more variable.
    """
    present = panel.present & (panel.present.sum(axis=0) > 1)
    if (present.sum(axis=1) > 1).sum() < _FEWEST_PROVIDERS:
        return Variation(np.full(len(panel.times), np.nan))
    noise = panel.variances(panel.values)
    if panel.counted and panel.link == "logit":
        noise = noise * ratio(panel.sizes, panel.sizes - 1)
        present = present & (panel.sizes > 1)
    # Weights that do not depend on the values, and are the same in every period.
    chance = mean(panel.variances(panel.average), present * 1.0)
    rough = mean((panel.values - panel.average) ** 2 - noise, panel.sizes * present).mean()
    weights = present * ratio(np.ones(1), chance + max(rough, 0.1 * chance.mean()))[:, None]
    centre = mean(panel.values, weights, axis=0)
    unit = panel.gradient(centre)
    leverage = ratio(weights, weights.sum(axis=0))
    gaps = ratio(panel.values - centre, unit * np.sqrt(1 - leverage)) * present
    squares, weights = gaps**2 - ratio(noise, unit**2), weights**2
    variances = mean(squares, weights, axis=0)
    sds = np.where(weights.any(axis=0), np.sqrt(variances.clip(0)) * unit, np.nan)

    influence = weights.max(axis=1)
    shares = ratio(weights, np.asarray(weights.sum()))
    overall = float((shares * squares).sum())
    if overall <= _CLEARLY * np.sqrt(2 * np.sum(ratio(shares * noise, unit**2) ** 2)) + 1e-20:
        return Variation(sds)
    # Slopes within providers, so that one that opens or closes is not taken for growth.
    centred = (panel.times - mean(panel.times, weights)[:, None]) * present
    information = (centred**2).sum(axis=1)
    slope, p_value = _mean_and_p(
        ratio((centred * squares).sum(1), information), influence * information
    )

    lags = np.abs(panel.times - panel.times[:, None]).round()
    products, own = (weights * gaps).T @ gaps, (weights * squares).T @ present

    def correlation(lag: float) -> float:
        variance = own[lags == lag].sum()
        return np.clip(products[lags == lag].sum() / variance, -1, 1) if variance > 0 else np.nan

    apart = np.unique(lags[lags > 0])
    far = apart[np.searchsorted(apart, apart[-1] / 2)]
    growth = slope * np.ptp(panel.times) / overall
    return Variation(sds, growth, p_value, correlation(apart[0]), correlation(far), int(far))


def _mean_and_p(values: Floats, weights: Floats) -> tuple[float, float]:
    """A weighted mean over providers, and a jackknife t-test of it against zero."""
    if np.count_nonzero(weights) < 2:
        return np.nan, np.nan
    shares = weights / weights.sum()
    average = float(shares @ values)
    error = np.sqrt(np.sum(ratio(shares * (values - average), 1 - shares) ** 2))
    freedom = max(1 / np.sum(shares**2) - 1, 1)
    return average, float(2 * stdtr(freedom, -abs(average) / error)) if error else 1.0
