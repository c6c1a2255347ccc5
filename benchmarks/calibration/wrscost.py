"""WRSCOST's ratings, its interval and its test of differing by set, with default settings."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS
from benchmarks.wrscost.claims import ROLES, synthetic_claims
from provstat.methods.wrscost.episodes import Episodes, Rules
from provstat.methods.wrscost.interaction import interaction_p_values
from provstat.methods.wrscost.profiles import caseloads

SETS = 3


def claims(design, rng, spread, episodes_each, by_set=0):
    """Episodes, and each provider's true mean percentile.

    Log costs have an SD of 1 within a provider, and half of that variance is the patient's. In the
    designs about a rate, only that share of episodes costs more than a fixed fee. `by_set` is
    the SD of a provider's style between sets; the truth ignores it.
    """
    sizes, style = design.sizes(rng), spread * design.effects(rng)
    provider = np.repeat(np.arange(design.providers), sizes)
    patients = np.ceil(sizes / episodes_each).astype(int)
    own = rng.integers(patients[provider]) + (patients.cumsum() - patients)[provider]
    patient = own if episodes_each > 1 else np.arange(len(provider))
    noise = rng.normal(size=patient.max() + 1)[patient] + rng.normal(size=len(patient))
    condition = rng.integers(SETS, size=len(patient))
    at_fee = 0 if design.rate == 0.1 else 1 - design.rate
    special = rng.normal(0, by_set, (design.providers, SETS))[provider, condition] if by_set else 0
    cost = np.exp(style[provider] + special + noise / np.sqrt(2)) * (
        rng.random(len(patient)) >= at_fee
    )
    data = {"MD": provider, "Patient": patient, "Set": condition, "Cost": 100 * (cost + condition)}
    exceeds = ndtr((style[:, None] - style) / np.sqrt(2)) @ sizes / sizes.sum()
    return pd.DataFrame(data), 50 + 100 * (1 - at_fee) ** 2 * (exceeds - 0.5)


def rated(data):
    found = provstat.wrscost(data, provider="MD", cost="Cost", treatment_set="Set").providers
    return found[found["rating"] != "not rated"]


def design_checks(design, episodes_each, trials):
    rng, flagged, covered, by_set = np.random.default_rng(1), [], [], []
    for _ in range(trials):
        flagged += list(rated(claims(design, rng, 0, episodes_each)[0])["rating"] != "average")
        data, truth = claims(design, rng, 0.3, episodes_each)
        found = rated(data)
        by_set += list(found["interaction_p_value"].dropna() < 0.05)
        truth = pd.Series(truth[found.index.astype(int)], found.index)
        covered += list(truth.between(found["mean_percentile_low"], found["mean_percentile_high"]))
    how = ", repeat patients" * (episodes_each > 1)
    yield Check(f"Rated low or high{how}", design.name, "test", 0.05, np.mean(flagged), trials)
    yield Check(f"Mean percentile{how}", design.name, "interval", 0.95, np.mean(covered), trials)
    yield Check(f"Differs by set{how}", design.name, "test", 0.05, np.mean(by_set), trials)


def unequal_spreads(design, trials):
    """Each provider has one ratio of cost, in sets from narrow to wide. One has a lowest fee."""
    rng, p_values = np.random.default_rng(1), []
    for _ in range(trials):
        provider = np.repeat(np.arange(design.providers), design.sizes(rng))
        condition = rng.integers(4, size=len(provider))
        logs = rng.normal(0.4 * design.effects(rng)[provider], 0.35 * (1 + condition))
        cost = np.exp(np.where(condition == 2, logs.clip(min=-0.5), logs))
        episodes = Episodes.in_order(provider, condition, cost)
        loads = caseloads(episodes, Rules().min_episodes)
        p_values += list(interaction_p_values(episodes, loads.sets, loads.panels, None))
    flagged = (pd.Series(p_values).dropna() < 0.05).mean()
    return Check("Differs by set, unequal spreads", design.name, "test", 0.05, flagged, trials)


def papers_size(trials):
    runs = [
        provstat.wrscost(synthetic_claims(453_435, 729, 600, seed, 0.5), **ROLES).summary
        for seed in range(trials)
    ]
    flagged = np.mean([each["interaction"] / each["interaction_tested"] for each in runs])
    design = "the paper's size, physicians' SD 0.5"
    return Check("Differs by set, unequal spreads", design, "test", 0.05, flagged, trials)


def checks(effort):
    yield papers_size(max(round(5 * effort), 1))
    for design in DESIGNS:
        if design.rate == 0.1:
            yield unequal_spreads(design, round(effort * 4000 / design.providers))
        for episodes_each in (1, 4):
            yield from design_checks(design, episodes_each, round(effort * 2000 / design.providers))
