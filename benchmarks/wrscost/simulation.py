"""The paper's findings, and the size of each test, on synthetic claims with a known truth."""

from itertools import product

import numpy as np
import pandas as pd

import provstat
from benchmarks.calibration.designs import Design
from benchmarks.calibration.wrscost import claims as calibration_claims
from benchmarks.wrscost.claims import ROLES, overlapping_periods, synthetic_claims
from provstat.methods.intervals import two_sided_p
from provstat.methods.spearman import spearman_difference_z
from provstat.methods.wrscost.episodes import Episodes
from provstat.methods.wrscost.null_simulation import null_samples
from provstat.methods.wrscost.panels import Panels
from provstat.methods.wrscost.treatment_sets import treatment_sets

DRAWS = 10_000
AWAY_FROM_FEE = 0.002, 0.005, 0.02, 0.05, 0.1, 0.2
PAPER = 453_435, 729, 600

# For each set: its episodes, the physician's part of them, and the share that is at one fixed fee.
HARD_CASES = {
    "10 episodes, no ties": [(1000, 5, 0), (1000, 5, 0)],
    "10 episodes, half at one fee": [(1000, 5, 0.5), (1000, 5, 0.5)],
    "10 episodes, 90% at one fee": [(1000, 10, 0.9)],
    "10 episodes, 95% at one fee": [(1000, 10, 0.95)],
    "30 episodes, 95% at one fee": [(1000, 30, 0.95)],
    "30 episodes, 99.5% at one fee": [(4000, 30, 0.995)],
    "100 episodes, 95% at one fee": [(2000, 100, 0.95)],
    "10 episodes, 2 in a large tied set": [(200, 8, 0), (3000, 2, 0.9)],
    "30 episodes, 3 in a large tied set": [(300, 27, 0), (3000, 3, 0.9)],
    "30 episodes, 27 in a tied set": [(3000, 3, 0), (500, 27, 0.7)],
    "holds half of a set": [(200, 100, 0), (3000, 5, 0)],
    "holds 90% of a set": [(200, 180, 0), (3000, 5, 0)],
}


def random_panels() -> None:
    claims = synthetic_claims(*PAPER, seed=1, physician_sd=0)
    sizes = [10, 30, 100, 300, 1000, 3000]
    for panels, column in [(300, "normal"), (2000, "false_positive_rate")]:
        result = provstat.wrscost(claims, **ROLES, panel_sizes=sizes, panels=panels)
        table = result.tables["null_simulation"].dropna(subset=column)
        wide = table.pivot(index=["outliers", "statistic"], columns="panel_size", values=column)
        show(f"Random panels, {panels} of each size: {column}", wide)


def hard_cases() -> None:
    rng = np.random.default_rng(2)
    rates = {}
    for name, case in HARD_CASES.items():
        sizes, own, tied = np.array(case).T
        sizes, own = sizes.astype(int), own.astype(int)
        treatment_set = np.repeat(np.arange(len(case)), sizes)
        at_fee = rng.random(sizes.sum()) < tied[treatment_set]
        cost = np.where(at_fee, 100, 100 + rng.lognormal(5, 1, sizes.sum()))
        sets = treatment_sets(Episodes.in_order(0 * treatment_set, treatment_set, cost))
        draws = [
            start + rng.random((DRAWS, size)).argpartition(count)[:, :count]
            for start, size, count in zip(np.cumsum(sizes) - sizes, sizes, own, strict=True)
        ]
        panels = Panels.of(np.sort(np.hstack(draws)).ravel(), np.full(DRAWS, own.sum()), sets)
        samples = null_samples(sets, panels)
        rates[name] = {x: np.mean(samples[x].p_values < 0.05) for x in ("z", "z_paper", "oe_t")}
        rates[name]["z, taken as normal"] = np.mean(two_sided_p(samples["z"].values) < 0.05)
    show(f"False positives at 5%, {DRAWS:,} draws of an ordinary physician", pd.DataFrame(rates).T)


def nearly_one_fee() -> None:
    rng = np.random.default_rng(7)
    physician = np.repeat(np.arange(DRAWS), 30)
    data = pd.DataFrame({"md": physician, "set": rng.integers(3, size=len(physician))})
    rates = {}
    for away, (sides, centre) in product(AWAY_FROM_FEE, [("dearer", 1), ("either side", 0)]):
        other = rng.random(len(data)) < away
        data["cost"] = 100 * np.exp(other * rng.normal(centre, 0.2, len(data)))
        found = provstat.wrscost(data, provider="md", cost="cost", treatment_set="set").providers
        rates[f"{away:.1%} off the fee, {sides}"] = {
            "rated low or high": np.mean(found.rating != "average"),
            "z, taken as normal": np.mean(two_sided_p(found.z.to_numpy()) < 0.05),
        }
    show(f"False positives at 5%, {DRAWS:,} physicians with 30 episodes", pd.DataFrame(rates).T)


def repeated_patients() -> None:
    rng = np.random.default_rng(3)
    rates = {}
    for patients in (5, 15, 60):
        physician = np.repeat(np.arange(4000), 60)
        patient = physician * patients + rng.integers(patients, size=len(physician))
        condition = rng.integers(8, size=len(physician))
        frailty = rng.normal(size=patient.max() + 1)[patient]
        course = rng.normal(size=(patient.max() + 1, 8))[patient, condition]
        cost = np.exp(condition + 0.6 * (frailty + course + rng.normal(size=len(physician))))
        data = pd.DataFrame({"md": physician, "patient": patient, "set": condition, "cost": cost})
        roles = {"provider": "md", "cost": "cost", "treatment_set": "set"}
        rates[f"60 episodes among {patients} patients"] = {
            name: np.mean(provstat.wrscost(data, **roles, **option).providers.p_value < 0.05)
            for name, option in [("ignored", {"independent_episodes": True}), ("default", {})]
        }
    show("False positives at 5%, 4,000 physicians who do not differ", pd.DataFrame(rates).T)


def interval_coverage() -> None:
    rng = np.random.default_rng(4)
    coverage = {}
    for spread in (0.15, 0.5, 1.0):
        style = rng.normal(0, spread, 3000)
        # With normal log costs, one physician's episode exceeds another's with a known chance.
        exceeds = two_sided_p((style[:, None] - style) / np.sqrt(2)) / 2
        truth = 100 * np.where(style[:, None] > style, 1 - exceeds, exceeds).mean(axis=1)
        for episodes in (30, 200):
            physician = np.repeat(np.arange(len(style)), episodes)
            condition = rng.integers(8, size=len(physician))
            cost = np.exp(condition + rng.normal(style[physician]))
            data = pd.DataFrame({"md": physician, "set": condition, "cost": cost})
            found = provstat.wrscost(
                data, provider="md", cost="cost", treatment_set="set"
            ).providers
            true = truth[found.index.astype(int)]
            covered = (found.mean_percentile_low <= true) & (true <= found.mean_percentile_high)
            coverage.setdefault(f"{episodes} episodes", {})[f"SD {spread}"] = covered.mean()
    show("Coverage of the mean percentile's 95% interval, 3,000 physicians", pd.DataFrame(coverage))


def differing_by_set() -> None:
    rates = {}
    for spread in (0, 0.15, 0.5):
        claims = synthetic_claims(*PAPER, seed=7, physician_sd=spread)
        rates[f"Paper's size, SD {spread} in every set"] = _differing(claims, **ROLES)
    for by_set in (0.15, 0.3):
        claims, _ = calibration_claims(Design("", 1000), np.random.default_rng(7), 0.3, 1, by_set)
        roles = {"provider": "MD", "cost": "Cost", "treatment_set": "Set"}
        rates[f"Three sets, SD {by_set} between them"] = _differing(claims, **roles)
    show("Physicians found to differ by treatment set, at 5%", pd.Series(rates))


def _differing(claims: pd.DataFrame, **roles: object) -> float:
    summary = provstat.wrscost(claims, **roles).summary
    return summary["interaction"] / summary["interaction_tested"]


def stability() -> None:
    claims = overlapping_periods(synthetic_claims(*PAPER, seed=5))
    result = provstat.wrscost(claims, **ROLES, period="period")
    for name in ("stability_outliers", "stability_periods"):
        show(result.exhibits[name].title, result.tables[name])
    figures = pd.Series(result.summary).filter(regex="stability|kappa|concordance")
    show("Stability of ratings", figures)


def difference_of_correlations() -> None:
    rng = np.random.default_rng(6)
    rates = {}
    for physicians in (30, 138, 729):
        z = []
        for _ in range(2000):
            shared = rng.normal(size=physicians) + rng.normal(size=(2, physicians)) / 3
            one, other = shared + rng.normal(size=(2, 2, physicians)) / 3
            z.append(spearman_difference_z(one, other))
        rates[f"{physicians} physicians"] = np.mean(two_sided_p(np.array(z)) < 0.05)
    show("False positives at 5% for two equal Spearman correlations, 2,000 runs", pd.Series(rates))


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}")


if __name__ == "__main__":
    print("All data here are synthetic.")
    random_panels()
    hard_cases()
    nearly_one_fee()
    repeated_patients()
    interval_coverage()
    differing_by_set()
    stability()
    difference_of_correlations()
