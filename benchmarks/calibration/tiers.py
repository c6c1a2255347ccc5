"""TIERS's chances against how often they come true, and its money against the true excess.

Chances are pooled over providers, tiers and data sets, in bands of the stated chance. They must be
within two points either way, so too low a chance is a miss as well.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import provstat
from benchmarks.calibration.checks import Check
from benchmarks.calibration.designs import DESIGNS, Design

SD = 0.5
_PROVIDERS = 3000  # for each design, at effort 1
_MOST_SETS = 100
_BANDS = {"under 20%": (0, 0.2), "20% to 80%": (0.2, 0.8), "over 80%": (0.8, 1.01)}
_COUNTS = {"provider": "id", "events": "events", "total": "total", "better": "lower"}


class TwoSided(Check):
    @property
    def holds(self):
        return abs(self.measured - self.stated) <= 0.02


def counts(design, rng):
    """A table, and each provider's true rate."""
    sizes, rates = design.sizes(rng), expit(logit(design.rate) + SD * design.effects(rng))
    ids = [f"P{each:04}" for each in range(design.providers)]
    frame = pd.DataFrame({"id": ids, "events": rng.binomial(sizes, rates), "total": sizes})
    return frame, pd.Series(rates, ids)


def true_tiers(result, truth, *, by_rank):
    """From 0, where lower is better."""
    placed = result.providers["tier_number"].dropna()
    own = truth[placed.index]
    if by_rank:
        return np.sort(placed.to_numpy(int) - 1)[own.rank().to_numpy(int) - 1]
    cuts = result.tables["tiers"]["high"].dropna()
    return np.searchsorted(cuts, own)


def tiered(rule, source=None):
    """A simulation of one data set, tiered directly or from an analysis's result."""

    def simulate(design, rng):
        frame, truth = counts(design, rng)
        cuts = expit(logit(design.rate) + np.array([-0.3, 0.3])).tolist()
        settings = {"cuts": {"cuts": cuts}, "shares": {}, "stars": {"stars": 5}}[rule]
        if source:
            result = provstat.tiers(source(frame, **_COUNTS), **settings)
        else:
            result = provstat.tiers(frame, **_COUNTS, **settings)
        return result, true_tiers(result, truth, by_rank=rule == "shares")

    return simulate


def skewed(design, rng):
    """Geometric means, whose intervals lean upwards."""
    ids, errors = [f"P{x:04}" for x in range(design.providers)], 4 / design.sizes(rng) ** 0.5
    truth = SD * design.effects(rng)
    values = 100 * np.exp(rng.normal(truth, errors) + np.outer([0, -1.96, 1.96], errors))
    frame = pd.DataFrame({"id": ids, "mean": values[0], "low": values[1], "high": values[2]})
    roles = {"estimate": "mean", "interval_low": "low", "interval_high": "high"}
    funnel = provstat.funnel(frame, provider="id", **roles, better="lower")
    result = provstat.tiers(funnel, cuts=[75, 135])
    return result, true_tiers(result, pd.Series(100 * np.exp(truth), ids), by_rank=False)


def of_composite(design, rng):
    """Six measures of one quality, each half noise. All but the first are 40% missing."""
    ids, truth = [f"P{x:04}" for x in range(design.providers)], design.effects(rng)
    values = rng.normal(truth[:, None], 1, (len(ids), 6))
    values[:, 1:][rng.random((len(ids), 5)) < 0.4] = np.nan
    frame = pd.DataFrame(values, columns=list("abcdef"))
    settings = {"composites": {"Score": list(frame)}, "error": "measurement"}
    result = provstat.tiers(provstat.composite(frame.assign(id=ids), provider="id", **settings))
    return result, true_tiers(result, pd.Series(-truth, ids), by_rank=True)


def cost_and_quality(rng, providers=100):
    """Lognormal episodes. Gives the result, true tiers, and each provider's true excess."""
    quality, rates = counts(Design("", providers), rng)
    ids, sizes, effects = (
        rates.index,
        rng.integers(30, 120, providers),
        rng.normal(0, 0.2, providers),
    )
    who = np.repeat(np.arange(providers), sizes)
    claims = pd.DataFrame({"id": ids[who], "cost": 1000 * rng.lognormal(effects[who], 0.8)})
    cost = provstat.wrscost(claims, provider="id", cost="cost")
    result = provstat.tiers([cost, provstat.funnel(quality, **_COUNTS)], gate=0.13)
    on_cost = provstat.tiers(cost)
    truth = true_tiers(on_cost, pd.Series(effects, ids), by_rank=True)
    truth = pd.Series(truth, on_cost.providers["tier_number"].dropna().index)
    truth = truth.mask(rates > 0.13, 3)[result.providers["tier_number"].dropna().index]
    means = 1000 * np.exp(effects + 0.8**2 / 2)
    return (
        result,
        truth.to_numpy(),
        pd.Series(sizes * (means - np.average(means, weights=sizes)), ids),
    )


def calibration(what, name, runs):
    """`runs` are pairs of a result and its tiered providers' true tiers."""
    totals = []
    for result, truth in runs:
        own = result.providers.dropna(subset="tier_number")
        chances = own.filter(regex=r"^p_\d+$").to_numpy()
        right = truth[:, None] == np.arange(chances.shape[1])
        wrong = truth != own["tier_number"].to_numpy() - 1
        bands = [(chances >= low) & (chances < high) for low, high in _BANDS.values()]
        totals.append(
            [
                (len(own), len(own) * np.nan_to_num(result.summary["misplaced"]), wrong.sum()),
                *((rows.sum(), chances[rows].sum(), right[rows].sum()) for rows in bands),
            ]
        )
    labels = ["misplaced", *(f"chances {band}" for band in _BANDS)]
    for label, (claims, stated, true) in zip(labels, np.transpose(totals, (1, 2, 0)), strict=True):
        if not (count := claims.sum()):
            continue  # no such chance was stated
        rates = stated.sum() / count, true.sum() / count
        # Claims from one data set err together.
        error = np.linalg.norm(true - stated - (rates[1] - rates[0]) * claims) / count
        design = f"{name} ({count:,.0f} claims, SE {error:.1%})"
        yield TwoSided(f"{what}: {label}", design, "probability", *rates, len(totals))


SIMULATIONS = {
    "Cuts": (tiered("cuts"), DESIGNS),
    "Shares": (tiered("shares"), DESIGNS),
    "Stars": (tiered("stars"), DESIGNS[1:]),
    "From MIDRANGE": (tiered("cuts", provstat.midrange), DESIGNS[2:3] + DESIGNS[6:8]),
    "From FUNNEL": (tiered("cuts", provstat.funnel), DESIGNS[2:3] + DESIGNS[6:8]),
    "Skewed intervals": (skewed, DESIGNS[2:3]),
    "From COMPOSITE": (of_composite, DESIGNS[3:4]),
}


def checks(effort):
    for what, (simulate, designs) in SIMULATIONS.items():
        for design in designs:
            rng = np.random.default_rng(1)
            sets = max(round(effort * min(_PROVIDERS / design.providers, _MOST_SETS)), 1)
            yield from calibration(what, design.name, (simulate(design, rng) for _ in range(sets)))
    rng = np.random.default_rng(1)
    runs = [cost_and_quality(rng) for _ in range(max(round(30 * effort), 1))]
    yield from calibration("Cost with quality", "100 providers", (each[:2] for each in runs))
    totals = np.zeros(4)
    for result, _, excess in runs:
        own = result.providers.query("tier_number == 3")
        totals += [
            *own[["expected_cost", "cost_difference", "at_stake"]].sum(),
            excess[own.index].sum(),
        ]
    _, unshrunk, stated, true = totals / totals[0]
    what = f"Excess in the costliest tier, over expected (unshrunk {unshrunk:.1%})"
    yield TwoSided(what, "100 providers", "probability", stated, true, len(runs))
