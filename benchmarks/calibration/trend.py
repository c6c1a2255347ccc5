"""False flags and alarms where providers only drift, and power where they change."""

import numpy as np

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from benchmarks.trend.synthetic import DRIFTS, ROLES, histories

_FIFTY = Design("50 providers", 50)
_CLEAR = 1.5  # on the log-odds scale: about five standard errors of a typical provider's change


def checks(effort):
    trials = max(round(100 * effort), 5)
    for design in DESIGNS:
        yield from only_drifting(design, 24, "fading", trials)
    for drift in DRIFTS:
        for months in (2, 6, 60):
            yield from only_drifting(_FIFTY, months, drift, trials)
    for design in (DESIGNS[0], DESIGNS[1], _FIFTY):
        for drift in ("fading", "random walk"):
            for shape in ("steady", "step"):
                yield from with_changes(design, drift, shape, trials // 2)
    for design in (DESIGNS[0], DESIGNS[4], DESIGNS[6]):
        yield with_equal_levels(design, trials // 2)


def only_drifting(design, months, drift, trials):
    """A tenth of the rows are missing."""
    rng, found = np.random.default_rng(1), []
    for _ in range(trials):
        data = histories(rng, design, months, drift).sample(frac=0.9, random_state=rng)
        result = provstat.trend(data, **ROLES)
        table = result.providers.dropna(subset="p_value")
        flagged, growing = table["trend"] != "no clear change", result.summary["variation_p_value"]
        alarms, covered = table["alarm"] != "", (table["low"] <= 0) & (table["high"] >= 0)
        found.append([flagged.mean(), flagged.any(), covered.mean(), alarms.mean(), growing < 0.05])
    flagged, anyone, covered, alarms, growing = np.mean(found, axis=0)
    name = f"{design.name}, {months} months, drift: {drift}"
    yield Check("Providers flagged", name, "test", 0.05, flagged, trials)
    yield Check("Tables with anyone flagged", name, "test", 0.05, anyone, trials)
    yield Check("Interval of the change", name, "interval", 0.95, covered, trials)
    yield Check("CUSUM false alarms", name, "test", 0.05, alarms, trials)
    if drift != "random walk":  # under which the variation does grow
        yield Check("Variation said to change", name, "test", 0.05, growing, trials)


def with_changes(design, drift, shape, trials, months=24):
    """A tenth of the providers rise, and the rest only drift."""
    rng, changed, found = np.random.default_rng(2), max(design.providers // 10, 1), []
    time = np.linspace(0, 1, months)
    planted = np.zeros((design.providers, months))
    planted[:changed] = _CLEAR * (time if shape == "steady" else (time > 0.5) * 2 / 3)
    for _ in range(trials):
        table = provstat.trend(histories(rng, design, months, drift, planted), **ROLES).providers
        trend, alarm = table["trend"].to_numpy(), table["alarm"].to_numpy()
        hits = [np.mean(trend[:changed] == "rising"), np.mean(alarm[:changed] != "")]
        found.append([*hits, np.mean(trend[changed:] != "no clear change")])
    hits, alarms, others = np.mean(found, axis=0)
    name = f"{design.name}, {shape} change, drift: {drift}"
    yield Check("Planted changes found", name, "probability", 0.9, hits, trials)
    yield Check("Others flagged beside them", name, "test", 0.05, others, trials)
    if shape == "step":
        yield Check("Planted steps with an alarm", name, "probability", 0.9, alarms, trials)


def with_equal_levels(design, trials):
    rng = np.random.default_rng(3)
    tables = (histories(rng, design, 24, "fading", spread=0) for _ in range(trials))
    stayed = [provstat.trend(x, **ROLES).providers["persistent"].ne("").mean() for x in tables]
    return Check("Said to stay high or low", design.name, "test", 0.05, np.mean(stayed), trials)
