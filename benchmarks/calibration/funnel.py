"""FUNNEL's limits and providers' own intervals."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, gammaincinv, logit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS
from provstat.analyses.funnel import Funnel
from provstat.analyses.funnel.fitting import LEVELS, Level, fit_funnel
from provstat.analyses.funnel.reading import read
from provstat.tables import read_table

SD = 0.3  # of true values: log odds, log rates, or scores whose patients have an SD of 2
MOST_PATIENTS = 3000  # for each provider, where there is a row per patient


def proportions(rng, design, effects):
    sizes, truth = design.sizes(rng), expit(logit(design.rate) + effects)
    columns = {"events": rng.binomial(sizes, truth), "total": sizes}
    return {"provider": range(len(sizes)), **columns}, truth


def published_rates(rng, design, effects):
    sizes, truth = design.sizes(rng), design.rate * np.exp(effects)
    events = rng.poisson(sizes * truth)
    low, high = np.nan_to_num(gammaincinv(events, 0.025)), gammaincinv(events + 1, 0.975)
    columns = {"estimate": events, "interval_low": low, "interval_high": high}
    return {"provider": range(len(sizes)), **{k: x / sizes for k, x in columns.items()}}, truth


def ratios(rng, design, effects):
    provider = _patients(rng, design)
    log_odds = rng.normal(logit(design.rate), 1, len(provider))
    risks, true = expit(log_odds), expit(log_odds + effects[provider])
    columns = {"provider": provider, "events": rng.binomial(1, true), "expected": risks}
    return columns, np.bincount(provider, true) / np.bincount(provider, risks)


def scores(rng, design, effects):
    provider = _patients(rng, design)
    return {"provider": provider, "score": rng.normal(effects[provider], 2)}, effects


def _patients(rng, design):
    sizes = design.sizes(rng)
    return np.repeat(np.arange(len(sizes)), np.minimum(sizes, MOST_PATIENTS))


def trial(rng, form, design, sd):
    """The share outside each pair of limits, and the share of own intervals that cover."""
    columns, truth = form(rng, design, sd * design.effects(rng))
    table = read_table(pd.DataFrame(columns), provider="provider")
    fit = fit_funnel(read(Funnel(**{name: name for name in columns}), table))
    per, (low, high) = fit.indicator.units.per, fit.interval
    truth = truth[np.array(fit.indicator.providers, int)] / per
    outside = [sum(fit.outside(Level(level, sd > 0))) / len(truth) for level in LEVELS]
    return [*outside, np.mean(((low <= truth) & (truth <= high))[~np.isnan(low)])]


def checks(effort, forms=(proportions, published_rates, ratios, scores), designs=DESIGNS):
    for form, design, sd in product(forms, designs, (0, SD)):
        if design.shape != "normal" and not sd:
            continue
        rng, trials = np.random.default_rng(1), max(round(effort * 3000 / design.providers), 2)
        *outside, covered = np.mean([trial(rng, form, design, sd) for _ in range(trials)], axis=0)
        what = form.__name__.replace("_", " ")
        if design.shape == "normal":  # in the others, some providers really are unusual
            for level, share in zip(LEVELS, outside, strict=True):
                limits = f"{what}: {'widened ' * (sd > 0)}{level:g}% limits"
                yield Check(limits, design.name, "limits", 1 - level / 100, share, trials)
        if sd:
            yield Check(f"{what}: own interval", design.name, "interval", 0.95, covered, trials)
