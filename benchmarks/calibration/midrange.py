"""MIDRANGE's intervals, test and flags, through the fit that every door calls."""

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.midrange.real_variation import real_variation
from provstat.methods.ranks import league_ranks, rank_intervals

SD = 0.3
GIANT_AMONG_SMALL = Design("one giant among small providers", 41, 28, 0.3, giant=True, rate=0.15)
STATED = {
    "SD's interval": ("interval", 0.95),
    "Intervals of the range's ends": ("interval", 0.95),
    "Providers' intervals": ("interval", 0.95),
    "Rank intervals": ("interval", 0.95),
    "Providers flagged on the wrong side": ("test", 0.025),
    "Test, with no real variation": ("test", 0.05),
    "Any provider flagged, with no real variation": ("test", 0.05),
    "Normal model rejected, though true": ("test", 0.05),
}


def simulated(rng, design, form, sd):
    """The data and the true values. Scores and estimates have about the counts' precision."""
    sizes, codes = design.sizes(rng), np.arange(design.providers)
    truth = logit(design.rate) + sd * design.effects(rng)
    noise = (design.rate * (1 - design.rate)) ** -0.5
    if form == "counts":
        events = rng.binomial(sizes, expit(truth)).astype(float)
        return Counts(codes, np.empty((len(codes), 0)), "logit", events, events, sizes * 1.0), truth
    if form == "estimates":
        errors = noise / np.sqrt(sizes)
        values = rng.normal(truth, errors)
        return Measurements(codes, np.empty((len(codes), 0)), "identity", values, errors), truth
    codes = np.repeat(codes, sizes // 20 + 1)
    scores = rng.normal(truth[codes], noise / np.sqrt(20))
    return Measurements(codes, np.empty((len(codes), 0)), "identity", scores), truth


def trial(rng, design, form):
    """One outcome for each of `STATED`, or NaN where it does not apply."""
    data, truth = simulated(rng, design, form, SD)
    real, centre = real_variation(data), logit(design.rate)
    posterior, reference, sd = real.posterior, real.reference, SD
    law = stats.t(4, scale=0.5**0.5) if design.shape == "heavy tails" else stats.norm()
    if design.shape == "outliers":
        share = max(1, design.providers // 50) / design.providers
        sd = SD * np.sqrt(1 + 36 * share * (1 - share))
    ends = np.array([real.centile_interval(centile) for centile in (2.5, 97.5)])
    true_ends = centre + SD * law.ppf([0.025, 0.975])
    if design.shape == "outliers" and not len(real.set_aside):
        true_ends = centre + SD * law.ppf(np.array([0.025, 0.975]) / (1 - share))
    first, last = rank_intervals(posterior.estimates, posterior.errors)
    ranks = league_ranks(truth)
    null = real_variation(simulated(rng, design, form, 0.0)[0])
    return [
        reference.sd_low <= sd <= reference.sd_high,
        np.mean(~((true_ends < ends[:, 0]) | (true_ends > ends[:, 1]))),
        np.mean((posterior.low <= truth) & (truth <= posterior.high)),
        np.mean((first <= ranks) & (ranks <= last)) if real.fit.sd else 1.0,
        np.mean(real.sides() * (truth - centre) < 0),
        null.reference.p_value < 0.05,
        null.sides().any(),
        bool(real.mixing or len(real.extreme)) if design.shape == "normal" else np.nan,
    ]


def design_checks(design, form, runs):
    rng = np.random.default_rng(design.providers)
    rates = np.mean([trial(rng, design, form) for _ in range(runs)], axis=0)
    for (what, (kind, stated)), rate in zip(STATED.items(), rates, strict=True):
        if not np.isnan(rate):
            yield Check(what, f"{design.name}, {form}", kind, stated, rate, runs)


def checks(effort):
    for form in ("counts", "estimates", "scores"):
        for design in (*DESIGNS, GIANT_AMONG_SMALL):
            yield from design_checks(design, form, max(round(400 * effort), 10))
