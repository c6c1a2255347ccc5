"""COMPOSITE's intervals and ratings, on eight synthetic percentages in two composites."""

import contextlib

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS

NAMES = ["a1", "a2", "a3", "a4", "b1", "b2", "b3", "b4"]
GAPS = 0.1
PROVIDERS = 1000  # simulated for each design and study, at effort 1


def analysed(values, rng, **settings):
    """With 8 providers, each composite keeps two measures and nothing is blanked."""
    few = len(values) < 15
    names = [name for name in NAMES if name[1] < "3" or not few]
    data = values.copy()
    data[NAMES] = data[NAMES].mask(rng.random((len(data), len(NAMES))) < (0 if few else GAPS))
    return provstat.composite(
        data.assign(provider=[f"P{each:03}" for each in range(len(data))]),
        provider="provider",
        composites={group: [x for x in names if x[0] == group] for group in "ab"},
        overall={"a": 2, "b": 1},
        seed=int(rng.integers(1 << 30)),
        **settings,
    )


def with_truth(result, true_values):
    """The table of scores, and the result's own formulas on the values that it did not see."""
    tables, truth = result.tables, {}
    for name, members in tables["measures"].groupby("composite"):
        truth[name] = true_values[members.index] @ members["weight"]
    truth["overall"] = pd.DataFrame(truth) @ tables["overall"]["weight"]
    truth = pd.DataFrame(truth) + tables["consistency"]["constant"]
    scores = tables["scores"].reset_index()
    rows = scores["provider"].str[1:].astype(int)
    scores["truth"] = truth.to_numpy()[rows, truth.columns.get_indexer(scores["composite"])]
    ranked = scores["truth"].where(scores["rank"].notna())
    scores["true_rank"] = ranked.groupby(scores["composite"]).rank(ascending=False)
    return scores


def qualities(design, rng):
    """(providers, measures): what the measures of each composite share."""
    first = design.effects(rng)
    return np.column_stack([first, 0.4 * first + 0.9 * design.effects(rng)]).repeat(4, axis=1)


def sampled(design, rng, spread, *, same):
    """Either every measure has its own sample, or one set of patients answers them all."""
    own = 0.6 * rng.normal(size=(design.providers, len(NAMES)))
    rates = expit(logit(design.rate) + spread * (0.8 * qualities(design, rng) + own))
    sizes = design.sizes(rng)[:, None]
    if same:
        # Half of the patients give one kind of answer throughout.
        sizes = sizes.repeat(len(NAMES), axis=1)
        alike = rng.binomial(sizes[:, 0], 0.5)
        edges = np.sort(rates, axis=1)
        steps = rng.multinomial(alike, np.diff(edges, prepend=0, append=1)).cumsum(axis=1)
        events = np.take_along_axis(steps, (edges[:, None] <= rates[:, :, None]).sum(2) - 1, 1)
        events += rng.binomial(sizes - alike[:, None], rates)
    else:
        sizes = np.ceil(sizes * rng.uniform(0.5, 1.5, rates.shape)).astype(int)
        events = rng.binomial(sizes, rates)
    values = pd.DataFrame(
        np.hstack([events / sizes, sizes]), columns=NAMES + [f"n {x}" for x in NAMES]
    )
    names = [name for name in NAMES if name[1] < "3" or design.providers >= 15]
    result = analysed(values, rng, totals={name: f"n {name}" for name in names})
    return with_truth(result, pd.DataFrame(100 * rates, columns=NAMES))


def measured(design, rng):
    """No sampling error is given. The truth is what a composite's measures share."""
    shared = pd.DataFrame(qualities(design, rng) * rng.uniform(0.5, 0.9), columns=NAMES)
    noise = rng.normal(size=shared.shape) * rng.uniform(0.5, 0.9, len(NAMES))
    noise *= np.sqrt(0.5 + 0.5 * np.minimum(design.size / design.sizes(rng), 10))[:, None]
    return with_truth(analysed(shared + noise, rng, error="measurement"), shared)


def pooled(study, design, effort, *arguments, **keywords):
    """Data sets that are refused, as with a measure that no patient had, are drawn again."""
    rng, runs = np.random.default_rng(design.providers), []
    while len(runs) < max(2, effort * min(PROVIDERS / design.providers, 60)):
        with contextlib.suppress(provstat.InputError):
            runs.append(study(design, rng, *arguments, **keywords))
    return pd.concat(runs).dropna(subset="score"), len(runs)


def coverage(what, design, scores, runs):
    covered = scores["truth"].between(scores["low"], scores["high"])
    for kind, rows in covered.groupby(
        np.where(scores["composite"] == "overall", "Overall", "Score")
    ):
        yield Check(f"{kind} interval, {what}", design.name, "interval", 0.95, rows.mean(), runs)
    ranked = scores.dropna(subset="rank")
    held = ranked["true_rank"].between(ranked["rank_low"], ranked["rank_high"]).mean()
    yield Check(f"Rank interval, {what}", design.name, "interval", 0.95, held, runs)


def checks(effort, designs=DESIGNS):
    for design in designs:
        for what, same in (("separate samples", False), ("one sample", True)):
            yield from coverage(what, design, *pooled(sampled, design, effort, 0.5, same=same))
            scores, runs = pooled(sampled, design, effort, 0, same=same)
            rated = scores["rating"].isin(["above average", "below average"]).mean()
            yield Check(f"Rated apart when alike, {what}", design.name, "test", 0.05, rated, runs)
        yield from coverage("measurement error", design, *pooled(measured, design, effort))
