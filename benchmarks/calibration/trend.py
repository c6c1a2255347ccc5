"""False flags and alarms where providers only drift, and power where they change.

A rate per table needs hundreds of tables, so these go straight to the methods as a `Panel`.
"""

from itertools import product

import numpy as np
from scipy.special import expit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from benchmarks.trend.synthetic import DRIFTS, log_odds, patients
from provstat.methods.trend.change import fit_changes, fit_levels
from provstat.methods.trend.cusum import cusum
from provstat.methods.trend.panel import Panel
from provstat.methods.trend.variation import real_variation
from provstat.methods.trend.xmr import xmr

_FIFTY = Design("50 providers", 50)
HARDEST = (
    (DESIGNS[0], 60, "random walk"),
    (Design("300 providers, heavy tails", 300, shape="heavy tails"), 24, "fading"),
)
_CLEAR = 1.5  # on the log-odds scale: about five standard errors of a typical provider's change
_SCORE_SD = 3  # of patients, which makes a score as precise as a proportion of an eighth


def checks(effort):
    trials = max(round(300 * effort), 6)
    for design in DESIGNS:
        yield from only_drifting(design, 24, "fading", trials)
    for drift, months in product(DRIFTS, (2, 6, 60)):
        yield from only_drifting(_FIFTY, months, drift, trials)
    for design, months, drift in HARDEST:
        yield from only_drifting(design, months, drift, trials)
    for kind in ("rates", "scores"):
        yield from only_drifting(_FIFTY, 12, "fading", trials, kind)
    for design, drift in product((*DESIGNS[:2], _FIFTY), ("fading", "random walk")):
        for shape in ("steady", "step"):
            yield from with_changes(design, drift, shape, trials // changed_in(design))
    for design in DESIGNS[:8]:
        yield with_equal_levels(design, trials // 6)
    for months in (12, 24, 60):
        yield one_stable_series(months, 3 * trials)


def observed(rng, design, truth, kind="proportions", missing=0.1):
    """`truth` (providers, months) is log odds, log rates or mean scores."""
    sizes = patients(rng, design, truth.shape[1])
    if kind == "scores":
        link, noise = "identity", _SCORE_SD**2 / sizes
        values = rng.normal(truth, np.sqrt(noise))
    elif kind == "rates":
        link, noise, values = "log", 1.0, rng.poisson(sizes * np.exp(truth)) / sizes
    else:
        link, noise, values = "logit", 1.0, rng.binomial(sizes, expit(truth)) / sizes
    seen = 1.0 * (rng.random(truth.shape) >= missing)
    arrays = {"values": values * seen, "sizes": sizes * seen, "noise": noise * seen}
    times = np.arange(truth.shape[1], dtype=float)
    return Panel(link=link, counted=kind != "scores", times=times, slack=0 * seen, **arrays)


def only_drifting(design, months, drift, trials, kind="proportions", seed=1):
    rng, found = np.random.default_rng(seed), []
    for _ in range(trials):
        panel = observed(rng, design, sum(log_odds(rng, design, months, drift)), kind)
        changes = fit_changes(panel)
        judged = ~np.isnan(changes.p_values)
        flagged, alarms = changes.sides != 0, cusum(changes, panel.times, 0.05).sides != 0
        covered = (changes.low <= 0) & (changes.high >= 0)
        shares = [each[judged].mean() for each in (flagged, covered, alarms)]
        found.append([*shares, flagged[judged].any(), real_variation(panel).p_value < 0.05])
    flagged, covered, alarms, anyone, growing = np.mean(found, axis=0)
    name = f"{design.name}, {months} months of {kind}, drift: {drift}"
    yield Check("Providers flagged", name, "test", 0.05, flagged, trials)
    yield Check("Tables with anyone flagged", name, "test", 0.05, anyone, trials)
    yield Check("Interval of the change", name, "interval", 0.95, covered, trials)
    yield Check("CUSUM false alarms", name, "test", 0.05, alarms, trials)
    if drift != "random walk":  # under which the variation does grow
        yield Check("Variation said to change", name, "test", 0.05, growing, trials)


def changed_in(design):
    return max(design.providers // 10, 1)


def planted_change(shape, months):
    time = np.linspace(0, 1, months)
    return _CLEAR * (time if shape == "steady" else (time > 0.5) * 2 / 3)


def with_changes(design, drift, shape, trials, months=24, seed=2):
    """A tenth of the providers rise, and the rest only drift."""
    rng, changed, found = np.random.default_rng(seed), changed_in(design), []
    planted = np.zeros((design.providers, months))
    planted[:changed] = planted_change(shape, months)
    for _ in range(trials):
        course, wander = log_odds(rng, design, months, drift)
        panel = observed(rng, design, course + wander + planted, missing=0)
        changes = fit_changes(panel)
        truth = _true_change(course[:changed], planted[:changed], wander[:changed])
        covered = (changes.low[:changed] <= truth) & (truth <= changes.high[:changed])
        alarms, sides = cusum(changes, panel.times, 0.05).sides[:changed], changes.sides
        marks = sides[:changed] == 1, alarms != 0, sides[changed:] != 0, covered
        found.append([each.mean() for each in marks])
    hits, alarms, others, covered = np.mean(found, axis=0)
    name = f"{design.name}, {shape} change, drift: {drift}"
    yield Check("Planted changes found", name, "probability", 0.9, hits, trials)
    yield Check("Others flagged beside them", name, "test", 0.05, others, trials)
    yield Check("Interval of a planted change", name, "interval", 0.95, covered, trials)
    if shape == "step":
        yield Check("Planted steps with an alarm", name, "probability", 0.9, alarms, trials)


def _true_change(course, planted, wander):
    """The rise of a line through the true proportions, less that of the course at their level."""
    own = expit(course + planted + wander.mean(axis=1, keepdims=True))
    for _ in range(6):
        following = expit(course)
        step = (own - following).sum(axis=1) / (following * (1 - following)).sum(axis=1)
        course = course + step[:, None]
    return np.polyfit(np.linspace(0, 1, own.shape[1]), (own - following).T, 1)[0]


def with_equal_levels(design, trials):
    rng, stayed = np.random.default_rng(3), []
    for _ in range(trials):
        panel = observed(rng, design, sum(log_odds(rng, design, 24, "fading", spread=0)))
        stayed.append(np.mean(fit_levels(panel, fit_changes(panel).drift).sides != 0))
    return Check("Said to stay high or low", design.name, "test", 0.05, np.mean(stayed), trials)


def one_stable_series(months, trials):
    """The XmR rules state no rate, but a lone provider's verdict is that of its latest point."""
    series, times = np.random.default_rng(4).normal(size=(trials, months)), np.arange(months * 1.0)
    share = np.mean([xmr(values, times).sides[-1] != 0 for values in series])
    return Check("XmR signal at the latest point", f"{months} months", "test", 0.05, share, trials)
