import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der, rosen_hess
from scipy.special import expit

from provstat.methods.newton import maximise


def test_finds_the_top_of_a_curved_ridge():
    summit = maximise(
        lambda x: (-rosen(x), -rosen_der(x), rosen_hess(x)), np.array([-1.2, 1.0]), tolerance=1e-9
    )
    assert summit.converged
    assert summit.point == pytest.approx([1, 1])


def test_climbs_out_of_a_trough():
    def twin_peaks(x):
        return -((x[0] ** 2 - 1) ** 2), -4 * x * (x**2 - 1), np.diag(12 * x**2 - 4)

    assert maximise(twin_peaks, np.array([0.01]), tolerance=1e-9).point == pytest.approx([1])


def test_says_when_there_is_no_top():
    def plateau(x):
        return -np.exp(-x[0]), np.exp(-x), np.diag(np.exp(-x))

    summit = maximise(plateau, np.zeros(1), tolerance=1e-6, most_steps=20)
    assert not summit.converged
    assert summit.step == pytest.approx([1])


def test_an_overshoot_that_another_gain_pays_for_is_undone():
    """The second parameter is the log odds of one event in two, less its start of −5."""

    def height(x):
        risk = expit(x[1] - 5)
        value = -500 * (x[0] - 1) ** 2 + x[1] - 2 * np.logaddexp(0, x[1] - 5)
        gradient = np.array([1000 * (1 - x[0]), 1 - 2 * risk])
        return value, gradient, np.diag([1000, 2 * risk * (1 - risk)])

    assert maximise(height, np.zeros(2), tolerance=1e-9).point == pytest.approx([1, 5])
