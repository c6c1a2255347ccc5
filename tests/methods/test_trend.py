"""TREND's pieces, against dense algebra, simulation and charts worked by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import nnls

from provstat.methods.trend.change import fit_changes
from provstat.methods.trend.cusum import ALLOWANCE, _surprises, thresholds
from provstat.methods.trend.drift import Drift, _non_negative_lines
from provstat.methods.trend.panel import Panel
from provstat.methods.trend.variation import real_variation
from provstat.methods.trend.xmr import xmr


def measured(values, noise=0.0):
    zeros, times = np.zeros_like(values), np.arange(values.shape[1], dtype=float)
    arrays = {"values": values, "sizes": zeros + 1, "noise": zeros + noise, "slack": zeros}
    return Panel(link="identity", counted=False, times=times, **arrays)


def chart(values, times=None):
    return xmr(np.array(values, float), np.array(times or range(len(values)), float))


def test_a_change_is_the_least_squares_line_against_the_others():
    values = np.random.default_rng(3).uniform(size=(12, 9))
    values[0] += np.arange(9)
    found = fit_changes(measured(values))
    assert found.usual.tolist() == [False] + [True] * 11
    for row in (0, 5):
        others = np.delete(values, [0, row], axis=0).mean(axis=0)
        slope = np.polyfit(range(9), values[row] - others, 1)[0]
        assert found.estimate[row] == pytest.approx(8 * slope, abs=1e-4)


def test_the_drift_is_recovered():
    rng = np.random.default_rng(1)
    lags = np.abs(np.arange(30) - np.arange(30)[:, None])
    values = rng.multivariate_normal(np.zeros(30), 2 * np.exp(-lags / 4) + 1.5 * (lags == 0), 3000)
    found = fit_changes(measured(values, noise=0.5)).drift.semivariance(np.array([1.0, 5, 20]))
    assert found == pytest.approx(Drift(1, 2, 4).semivariance(np.array([1.0, 5, 20])), rel=0.05)


@pytest.mark.parametrize("mean", [-1, 0, 0.2, 2])
def test_the_variogram_is_fitted_by_non_negative_least_squares(mean):
    rng = np.random.default_rng(1)
    x, y, roots = rng.random((100, 7)), rng.normal(mean, 1, 7), rng.uniform(0.2, 2, 7)
    for row, found in zip(x, np.transpose(_non_negative_lines(x, y, roots**2)), strict=True):
        parts, misfit = nnls(np.column_stack([roots, row * roots]), y * roots)
        assert found == pytest.approx([*parts, misfit])


def test_surprises_are_the_conditional_errors_of_the_joint_normal():
    times, seen = np.array([0.0, 1, 2, 5, 6, 7, 8]), np.array([0, 1, 1, 1, 0, 1, 1], bool)
    values, noise = np.random.default_rng(1).uniform(0.1, 1, (2, 1, 7))
    found = SimpleNamespace(
        values=values, noise=noise, slack=0, weights=seen[None], inflation=np.ones(1)
    )
    changes = SimpleNamespace(
        departures=found, drift=Drift(0.3, 2, 3), volatility=np.ones(1), usual=np.zeros(1, bool)
    )
    covariance = 1e8 + 2 * np.exp(-np.abs(times - times[:, None]) / 3) + np.diag(noise[0] + 0.3)
    exact = np.linalg.solve(np.linalg.cholesky(covariance[seen][:, seen]), values[0, seen])
    assert _surprises(changes, times)[0, seen][1:] == pytest.approx(exact[1:], abs=1e-5)


@pytest.mark.parametrize(("steps", "chance"), [(1, 0.025), (12, 0.1), (60, 0.025)])
def test_the_threshold_is_reached_as_often_as_stated(steps, chance):
    rng, sums, peaks = np.random.default_rng(1), 0, 0
    for _ in range(steps):
        sums = np.maximum(sums + rng.normal(size=100_000) - ALLOWANCE, 0)
        peaks = np.maximum(peaks, sums)
    assert np.mean(peaks >= thresholds(steps, chance)[steps]) == pytest.approx(chance, rel=0.06)


def test_persistence_and_the_real_sd_leave_out_chance():
    rng = np.random.default_rng(1)
    truth = 4 * 0.8 ** np.abs(np.arange(7) - np.arange(7)[:, None])
    values = rng.multivariate_normal(np.zeros(7), truth + 3 * np.eye(7), 8000)
    found = real_variation(measured(values, noise=3))
    assert found.sds == pytest.approx(2, abs=0.1)
    assert (found.near, found.far, found.far_lag) == pytest.approx((0.8, 0.8**3, 3), abs=0.03)


def test_growing_variation_is_found():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(500, 1)) * np.sqrt(np.linspace(1, 3, 8)) + rng.normal(size=(500, 8))
    found = real_variation(measured(values, noise=1))
    assert found.p_value < 0.001
    assert found.growth == pytest.approx(1, abs=0.2)


def test_xmr_limits():
    found = chart([10, 12] * 6)
    assert (*found.limits, found.range_limit) == pytest.approx((5.68, 16.32, 6.534))
    assert not found.sides.any()


@pytest.mark.parametrize(
    ("rule", "values", "points"),
    [
        ("outside", [0, 1] * 8 + [9], [16]),
        ("shift", [0, 9] * 4 + [0] + [7, 8, 7, 8, 7, 8, 7], range(9, 16)),
        ("shift", [0, 9] * 4 + [0] + [7, 8, 7, 8, 7, 8], []),
        ("trend", [9, 1, 2, 3, 4, 5, 6, 7, 0], range(1, 8)),
        ("trend", [9, 1, 2, 3, 4, 4, 6, 7, 0], []),
        ("near", [0, 1] * 10 + [3.2, 1.5, 3.2, 0], [20, 22]),
        ("near", [0, 1] * 10 + [3.5, 0.5, 3.5, 0], []),
    ],
)
def test_each_rule(rule, values, points):
    for sign in (1, -1):
        sides = chart(sign * np.array(values)).rules[rule]
        assert np.flatnonzero(sides == sign).tolist() == list(points)


def test_no_range_or_run_crosses_a_gap():
    rising = [1, 2, 3, 4, 50, 51, 52, 53]
    for found in (
        chart(rising, [0, 1, 2, 3, 5, 6, 7, 8]),
        chart(np.insert(np.array(rising, float), 4, np.nan)),
    ):
        assert found.mean_range == 1
        assert not found.rules["trend"].any()
