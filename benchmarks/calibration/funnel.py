"""FUNNEL's limits and providers' own intervals, for each form of input."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, gammaincinv, logit

from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design
from benchmarks.calibration.standardise import STANDARD, areas
from provstat.analyses.funnel import Funnel
from provstat.analyses.funnel.fitting import LEVELS, Level, fit_funnel
from provstat.analyses.funnel.reading import read
from provstat.methods.count_intervals import wilson_interval
from provstat.tables import read_table

SD = 0.3  # of true values: log odds, log rates, or scores whose patients have an SD of 2
MOST_PATIENTS = 3000  # for each provider, where there is a row per patient

# With the SD of true values in each. The corrections were first chosen on `DESIGNS`, not these.
OTHER_DESIGNS = {
    Design("12 large, far apart", 12, size=3000, rate=0.03): 0.6,
    Design("35 large, close", 35, size=1500, size_spread=1.1, rate=0.3): 0.08,
    Design("200 small", 200, size=15, size_spread=0.9, rate=0.2): 0.5,
    Design("a giant among 60", 60, size=60, giant=True, rate=0.05): 0.5,
    Design("150 near 100%", 150, size=400, rate=0.96): 0.7,
}
# For counts at the ends of their scale. No correction was chosen on the last three.
COUNT_DESIGNS = {
    Design("100 at 99%", 100, size=800, rate=0.99): 0.8,
    Design("300 that are mostly hidden", 300, size=60, size_spread=0.1): 0.5,
    Design("300 with about 4 events", 300, size=40, size_spread=0.1): 0.8,
    Design("60 at 88%", 60, size=250, size_spread=1, rate=0.88): 1.0,
    Design("120 with about 8 events", 120, size=400, size_spread=0.4, rate=0.02): 0.35,
    Design("80 small at 93%", 80, size=70, size_spread=0.3, rate=0.93): 0.65,
}
SDS = OTHER_DESIGNS | COUNT_DESIGNS


def proportions(rng, design, effects):
    sizes, truth = design.sizes(rng), expit(logit(design.rate) + effects)
    return {"events": rng.binomial(sizes, truth), "total": sizes}, truth


def counts_under_11_hidden(rng, design, effects):
    columns, truth = proportions(rng, design, effects)
    return columns | {"events": _hidden(columns["events"], 0, 11)}, truth


def rates_of_1_to_4_hidden(rng, design, effects):
    """Zeros are shown."""
    sizes, truth = design.sizes(rng), design.rate * np.exp(effects)
    return {"events": _hidden(rng.poisson(sizes * truth), 1, 5), "exposure": sizes}, truth


def published_percentages(rng, design, effects):
    counts, truth = proportions(rng, design, effects)
    values = counts["events"] / counts["total"], *wilson_interval(*counts.values())
    return _published(*(100 * each for each in values)), 100 * truth


def published_rates(rng, design, effects):
    sizes, truth = design.sizes(rng), design.rate * np.exp(effects)
    events = rng.poisson(sizes * truth)
    low, high = np.nan_to_num(gammaincinv(events, 0.025)), gammaincinv(events + 1, 0.975)
    return _published(events / sizes, low / sizes, high / sizes), truth


def published_means(rng, design, effects):
    errors, truth = 2 / np.sqrt(design.sizes(rng)), 80 + effects
    return {"estimate": rng.normal(truth, errors), "standard_error": errors}, truth


def counts_with_rates(rng, design, effects):
    """Directly standardised rates, of areas whose ages differ."""
    columns, people, rates = areas(rng, design, effects)
    events = columns["events"].reshape(people.shape)
    return {"events": events.sum(axis=1), "estimate": events / people @ STANDARD}, rates @ STANDARD


def ratios(rng, design, effects):
    provider = _patients(rng, design)
    log_odds = rng.normal(logit(design.rate), 1, len(provider))
    risks, true = expit(log_odds), expit(log_odds + effects[provider])
    columns = {"provider": provider, "events": rng.binomial(1, true), "expected": risks}
    return columns, np.bincount(provider, true) / np.bincount(provider, risks)


def scores(rng, design, effects):
    provider = _patients(rng, design)
    return {"provider": provider, "score": rng.normal(effects[provider], 2)}, effects


def skewed_scores(rng, design, effects):
    """Lognormal, like costs, with a skewness of 6."""
    provider = _patients(rng, design)
    values = effects[provider] + rng.lognormal(0, 1, len(provider))
    return {"provider": provider, "score": values}, effects + np.exp(0.5)


FORMS = (
    proportions,
    counts_under_11_hidden,
    rates_of_1_to_4_hidden,
    published_percentages,
    published_rates,
    published_means,
    counts_with_rates,
    ratios,
    scores,
    skewed_scores,
)
PUBLISHED = published_percentages, published_rates, published_means
NORMAL_DESIGNS = [each for each in (*DESIGNS, *OTHER_DESIGNS) if each.shape == "normal"]
_HIDDEN = counts_under_11_hidden, rates_of_1_to_4_hidden
# These are tried on the other designs only.
_BRIEFLY = published_percentages, published_means, counts_with_rates, skewed_scores


def _published(estimate, low, high):
    return {"estimate": estimate, "interval_low": low, "interval_high": high}


def _hidden(events, least, below):
    return np.where((events >= least) & (events < below), f"<{below}", events.astype(str))


def _patients(rng, design):
    sizes = design.sizes(rng)
    return np.repeat(np.arange(len(sizes)), np.minimum(sizes, MOST_PATIENTS))


def indicator(columns):
    no_codes = {name: [] for name in columns}  # a count of 999 is real
    table = read_table(pd.DataFrame(columns), provider="provider", missing=no_codes)
    return read(Funnel(**{name: name for name in columns}), table)


def trial(rng, form, design, sd):
    """Counts of providers: in all, outside each pair of limits, with an interval, and covered."""
    columns, truth = form(rng, design, sd * design.effects(rng))
    if form in _HIDDEN and np.char.startswith(columns["events"], "<").all():
        return np.zeros(5)  # it would be refused
    fit = fit_funnel(indicator({"provider": range(design.providers)} | columns))
    per, (low, high) = fit.indicator.units.per, fit.interval + fit.indicator.hidden
    truth = truth[np.array(fit.indicator.providers, int)] / per
    outside = [sum(fit.outside(Level(level, sd > 0))) for level in LEVELS]
    return [len(truth), *outside, np.sum(~np.isnan(low)), np.sum((low <= truth) & (truth <= high))]


def is_called_shrunken(rng, form, design):
    """Providers do not differ, so these raw estimates vary as little as any can."""
    columns, _ = form(rng, design, np.zeros(design.providers))
    return indicator({"provider": range(design.providers)} | columns).shrunken


def shrunken_checks(effort):
    """So rare an alarm takes many data sets. `benchmarks.funnel.shrunken` parts the designs."""
    for form in PUBLISHED:
        rng, designs = np.random.default_rng(3), NORMAL_DESIGNS * max(round(effort * 70), 1)
        share = np.mean([is_called_shrunken(rng, form, design) for design in designs])
        what = f"{form.__name__.replace('_', ' ')}: called shrunken, though raw"
        yield Check(what, "every normal design", "limits", 0.001, share, len(designs))


def is_tried(form, design):
    if design in COUNT_DESIGNS:
        return form in (proportions, ratios, *_HIDDEN)
    return not (form in _BRIEFLY and design in DESIGNS)


def limit_checks(effort, forms=FORMS, designs=(*DESIGNS, *SDS), seed=2):
    for form, design, varied in product(forms, designs, (False, True)):
        if (design.shape != "normal" and not varied) or not is_tried(form, design):
            continue
        rng, trials = np.random.default_rng(seed), max(round(effort * 3000 / design.providers), 2)
        sd = varied * SDS.get(design, SD)
        runs = [trial(rng, form, design, sd) for _ in range(trials)]
        providers, *outside, shown, covered = np.sum(runs, axis=0)
        what = form.__name__.replace("_", " ")
        if design.shape == "normal":  # in the others, some providers really are unusual
            for level, count in zip(LEVELS, outside, strict=True):
                limits = f"{what}: {'widened ' * varied}{level:g}% limits"
                yield Check(
                    limits, design.name, "limits", 1 - level / 100, count / providers, trials
                )
        if varied:
            own = f"{what}: own interval"
            yield Check(own, design.name, "interval", 0.95, covered / shown, trials)


def checks(effort):
    yield from limit_checks(effort)
    yield from shrunken_checks(effort)
