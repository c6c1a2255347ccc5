"""Counts and censored times, against R's survival and quadrature (reference/.../intervals.R)."""

import numpy as np
import pytest
from scipy.stats import truncnorm

from provstat.methods.dominance.fitting import joint_fit
from provstat.methods.dominance.fitting.problem import prepare
from provstat.methods.dominance.model.intervals import OPEN, Intervals
from provstat.methods.dominance.model.patients import Patients
from provstat.methods.dominance.model.regression import interval_regression
from provstat.methods.dominance.model.regressors import Regressors


@pytest.fixture(scope="module")
def patients(table):
    data = table("intervals")
    known = {
        "visits": Intervals.of_counts(1.0 * data["visits"].to_numpy(), np.zeros(len(data), bool)),
        "time": Intervals.of_times(data["time"].to_numpy(), data["censored"].to_numpy() == 1),
    }
    return lambda *names: Patients(
        np.array([known[x].centres if x in known else 1.0 * data[x] for x in names]),
        np.array([x == "event" for x in names]),
        Regressors.of(np.array([np.ones(len(data)), data["x"]])),
        np.ones((len(names), 2), dtype=bool),
        data["provider"].to_numpy() - 1,
        intervals={k: known[x] for k, x in enumerate(names) if x in known},
    )


@pytest.mark.parametrize(("low", "high"), [(-0.3, 0.4), (9, 9.5), (-12, -11), (1, OPEN + 1)])
def test_moments_within_an_interval(low, high):
    known = Intervals(*np.array([[1.0], [low], [high - low]]))
    expected = [truncnorm.moment(power, low, min(high, 50)) for power in (1, 2, 3, 4)]
    assert np.ravel(known.moments(np.zeros(1), 1, 4)[1:]) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["visits", "time"])
def test_the_single_level_fit_matches_survreg(name, patients, intervals_in_r):
    found, expected = interval_regression(patients(name), 0), intervals_in_r[f"survreg_{name}"]
    assert found.coefficients * found.sd == pytest.approx(expected["coefficients"], abs=1e-3)
    assert [found.sd] == pytest.approx(expected["sd"], rel=1e-3)
    assert [found.log_sd_variance] == pytest.approx(expected["log_sd_variance"], rel=0.05)
    assert found.drift * found.sd == pytest.approx(expected["drift"], rel=0.05)


@pytest.mark.parametrize("name", ["visits", "time"])
def test_the_multilevel_fit_matches_quadrature(name, patients, intervals_in_r):
    found = joint_fit.fit(prepare(patients(name)))[0]
    expected = intervals_in_r[f"grid_{name}"]
    ours = np.hstack([*found.coefficients, np.log(found.within.sds), found.between.sds])
    assert (ours - expected["estimates"]) / expected["errors"] == pytest.approx(0, abs=0.05)
    assert found.coefficient_errors[0] == pytest.approx(expected["errors"][:2], rel=0.03)
    assert [found.log_likelihood] == pytest.approx(expected["log_likelihood"], abs=0.05)


def test_a_time_with_an_event_matches_quadrature(patients, intervals_in_r):
    found = joint_fit.fit(prepare(patients("time", "event")))[0]
    (time, event), sds = found.coefficients, found.between.sds
    ours = [*time, np.log(found.within.sds[0]), sds[0], *event, sds[1]]
    ours += [found.between.correlations[0, 1], found.within.correlations[0, 1]]
    expected = intervals_in_r["joint"]
    assert ours == pytest.approx(expected["estimates"], abs=0.005)
    assert [found.log_likelihood] == pytest.approx(expected["log_likelihood"], abs=0.05)
