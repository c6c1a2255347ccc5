"""MIDRANGE's intervals, test and flags, through the fit that every door calls."""

from functools import cache
from itertools import product

import numpy as np
from scipy import stats
from scipy.special import expit, logit, ndtri, stdtrit

from benchmarks.calibration.checks import settled_checks
from benchmarks.calibration.designs import DESIGNS, Design, Shaped
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.normal_model import Measurements
from provstat.methods.midrange.periods import Period, true_correlation
from provstat.methods.midrange.real_variation import real_variation
from provstat.methods.midrange.spread import gap_limits
from provstat.methods.ranks import league_ranks, rank_intervals

SD = 0.3
CORRELATION = 0.6
SLOPES = (0.2, 0.5)  # of a provider's covariate, and of a patient's
FORMS = ("counts", "estimates", "scores")
GIANT_AMONG_SMALL = Design("one giant among small providers", 41, 28, 0.3, giant=True, rate=0.15)
# The allowances for long tails were chosen on `DESIGNS` and these.
SHAPES = (
    Shaped("10 large providers, Laplace", 10, size=600, law=stats.laplace()),
    Shaped("35 providers, t(6)", 35, size=350, size_spread=1, rate=0.25, law=stats.t(6)),
    Shaped("45 providers, skewed to the right", 45, size=300, law=stats.gamma(4)),
    Shaped("90 providers, logistic", 90, size=600, rate=0.05, law=stats.logistic()),
    Shaped("250 providers, t(5)", 250, size=250, law=stats.t(5)),
)
# These led to the outward allowance at the range's ends.
MORE_SHAPES = (
    Shaped("14 very large providers, t(5)", 14, size=2500, rate=0.2, law=stats.t(5)),
    Shaped("25 providers, skewed to the left", 25, size=500, rate=0.6, law=stats.gumbel_l()),
    Shaped("70 providers, flat", 70, size=400, size_spread=1.2, law=stats.uniform()),
    Shaped("150 providers, Laplace", 150, size=700, rate=0.15, law=stats.laplace()),
    Shaped("400 providers, lognormal", 400, size=150, rate=0.3, law=stats.lognorm(0.35)),
)
# Nothing was chosen on these.
FRESH_SHAPES = (
    Shaped("18 providers, Weibull", 18, size=900, rate=0.3, law=stats.weibull_min(1.5)),
    Shaped("55 providers, hyperbolic secant", 55, size=1200, rate=0.08, law=stats.hypsecant()),
    Shaped("120 providers, skew normal", 120, 450, 1.0, rate=0.8, law=stats.skewnorm(-6)),
    Shaped("320 providers, t(4.5)", 320, size=900, rate=0.04, law=stats.t(4.5)),
)
ENDS = np.array([0.025, 0.975])
INTERVAL, TEST = ("interval", 0.95), ("test", 0.05)
BATCH, MOST_BATCHES = 100, 10


def observed(rng, design, form, sizes, truth, covariates=None):
    """Scores and estimates have about the counts' precision. A `truth` is for each row of `sizes`.

    These are (providers, strata), and `covariates` is (providers, strata, terms).
    """
    codes, sizes, truth = np.indices(sizes.shape)[0].ravel(), sizes.ravel(), truth.ravel()
    terms = np.empty((len(codes), 0)) if covariates is None else covariates.reshape(len(codes), -1)
    noise = (design.rate * (1 - design.rate)) ** -0.5
    if form == "counts":
        events = rng.binomial(sizes, expit(truth)).astype(float)
        return Counts(codes, terms, "logit", events, events, sizes * 1.0)
    if form == "estimates":
        errors = noise / np.sqrt(sizes)
        return Measurements(codes, terms, "identity", rng.normal(truth, errors), errors)
    rows = np.repeat(np.arange(len(codes)), sizes // 20 + 1)
    return Measurements(
        codes[rows], terms[rows], "identity", rng.normal(truth[rows], noise / 20**0.5)
    )


def fitted(rng, design, form, effects):
    truth = logit(design.rate) + SD * effects
    data = observed(rng, design, form, design.sizes(rng)[:, None], truth)
    return data, real_variation(data), truth


def outlying_share(design):
    return max(1, design.providers // 50) / design.providers * (design.shape == "outliers")


def quantiles(design, levels):
    if isinstance(design, Shaped):
        return design.quantiles(levels)
    return stdtrit(4, levels) / 2**0.5 if design.shape == "heavy tails" else ndtri(levels)


@cache
def median_gap(design, share):
    """Between two providers picked at random, of whom this share are outliers."""
    levels = (np.arange(1000) + 0.5) / 1000
    values = quantiles(design, levels) + 6 * (np.random.default_rng(0).permutation(levels) < share)
    return np.median(np.abs(values[:, None] - values))


def with_variation(rng, design, form):
    _, real, truth = fitted(rng, design, form, design.effects(rng))
    posterior, reference, centre = real.posterior, real.reference, logit(design.rate)
    share = outlying_share(design)
    sd = SD * np.sqrt(1 + 36 * share * (1 - share))
    low, high = np.array([real.centile_interval(100 * level) for level in ENDS]).T
    ends = centre + SD * quantiles(design, ENDS if len(real.set_aside) else ENDS / (1 - share))
    median = centre + SD * quantiles(design, 0.5)
    gaps = np.ptp(ends), SD * median_gap(design, 0 if len(real.set_aside) else share)
    # There is no interval without the normal curve.
    least, most = gap_limits(real, *100 * ENDS).T
    wide, middle = np.where(np.isnan(least), np.nan, (least <= gaps) & (gaps <= most))
    first, last = rank_intervals(posterior.estimates, posterior.errors)
    ranks = league_ranks(truth)
    rejected = bool(real.mixing or len(real.extreme)) if design.shape == "normal" else np.nan
    return {
        ("SD's interval", *INTERVAL): reference.sd_low <= sd <= reference.sd_high,
        ("Intervals of the range's ends", *INTERVAL): np.mean(~((ends < low) | (ends > high))),
        ("Interval of the ratio between the ends", *INTERVAL): wide,
        ("Interval of the median ratio", *INTERVAL): middle,
        ("Providers' intervals", *INTERVAL): np.mean(
            (posterior.low <= truth) & (truth <= posterior.high)
        ),
        ("Rank intervals", *INTERVAL): (
            np.mean((first <= ranks) & (ranks <= last)) if real.fit.sd else 1.0
        ),
        ("Providers flagged on the wrong side", "test", 0.025): np.mean(
            real.sides() * (truth - median) < 0
        ),
        ("Normal model rejected, though true", *TEST): rejected,
    }


def without_variation(rng, design, form):
    real = fitted(rng, design, form, np.zeros(design.providers))[1]
    return {
        ("Test, with no real variation", *TEST): real.reference.p_value < 0.05,
        ("Any provider flagged, with no real variation", *TEST): real.sides().any(),
    }


def with_covariates(rng, design, form):
    """Providers differ in their share of high-risk patients, which estimates do not show."""
    sizes, covariates = design.sizes(rng)[:, None], rng.normal(size=(design.providers, 1, 1))
    if form != "estimates":
        risky = rng.binomial(sizes, rng.beta(2, 3, sizes.shape))
        sizes = np.hstack([sizes - risky, risky]).clip(1)
        covariates = np.dstack(np.broadcast_arrays(covariates[..., 0], [0.0, 1.0]))
    slopes = SLOPES[: covariates.shape[2]]
    truth = logit(design.rate) + SD * design.effects(rng)[:, None] + covariates @ slopes
    real = real_variation(observed(rng, design, form, sizes, truth, covariates))
    true = np.array([logit(design.rate) + 6 * SD * outlying_share(design), *slopes])
    low, high = real.coefficient_limits
    names = (
        "Intercept's interval",
        "Provider covariate's interval",
        "Patient covariate's interval",
    )
    covered = (low <= true) & (true <= high)
    return {(name, *INTERVAL): each for name, each in zip(names, covered, strict=False)}


def in_two_periods(rng, design, form):
    """There is no interval where either period's SD is zero. Outliers are the same in both."""
    weights = np.array([CORRELATION, np.sqrt(1 - CORRELATION**2)])
    effects = np.array([design.effects(rng), design.effects(rng)])
    periods = [fitted(rng, design, form, each)[:2] for each in (effects[0], weights @ effects)]
    shared = np.delete(np.arange(design.providers), np.hstack([x.set_aside for _, x in periods]))
    covered = np.nan
    if all(real.fit.sd for _, real in periods):
        _, low, high = true_correlation(*(Period(x, real.fit, shared) for x, real in periods))
        share = np.mean(shared >= design.providers * (1 - outlying_share(design)))
        shifts = 6 * np.array([1, weights.sum()]) * np.sqrt(share * (1 - share))
        true = (CORRELATION + shifts.prod()) / np.sqrt(1 + shifts**2).prod()
        covered = low <= true <= high
    return {("Interval of the periods' correlation", *INTERVAL): covered}


TRIALS = (with_variation, without_variation, with_covariates, in_two_periods)


def design_checks(design, form, trial, batch, most_batches=1):
    rng = np.random.default_rng([design.providers, TRIALS.index(trial)])
    name = f"{design.name}, {form}"
    return settled_checks(name, lambda: trial(rng, design, form), batch, most_batches)


def checks(effort):
    batch = max(round(BATCH * effort), 10)
    for trial in TRIALS:
        # Scores reach the correlation as estimates: means with known errors.
        forms = FORMS[:2] if trial is in_two_periods else FORMS
        cases = list(product(forms, (*DESIGNS, GIANT_AMONG_SMALL)))
        if trial in (with_variation, in_two_periods):
            cases += product(["counts"], (*SHAPES, *FRESH_SHAPES))
        if trial is with_variation:
            cases += [*product(["counts"], MORE_SHAPES), *product(["estimates"], SHAPES)]
        for form, design in cases:
            yield from design_checks(design, form, trial, batch, MOST_BATCHES)
