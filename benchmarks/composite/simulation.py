"""Blank known values, then check the intervals, the chain, and what hiding a measure gains.

The real files are studied too, if they are where the tests find them.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

import provstat
from benchmarks.composite.speed import HOSPITALS
from benchmarks.composite.synthetic import true_groups, true_rates
from provstat.methods.composite.imputation import default_spacing, impute
from provstat.methods.composite.normal_model import fit_mode
from provstat.methods.intervals import Z_95
from provstat.tables import read_table
from tests.conftest import REAL_DATA

Blanking = Callable[[pd.DataFrame, np.random.Generator], np.ndarray]
Groups = dict[str, list[str]]
STARS = {
    "clinical": ["C01", "C02", "C11", "C12", "C14"],
    "experience": ["C22", "C23", "C24", "C25", "C26", "C27"],
}


def at_random(rates: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    return random.random(rates.shape) < 0.1


def where_poor(rates: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """Providers that are poor on the first measure lack 30% of the rest; others lack 5%."""
    poor = (rates.iloc[:, 0] < rates.iloc[:, 0].median()).to_numpy()
    gaps = random.random(rates.shape) < np.where(poor, 0.3, 0.05)[:, None]
    gaps[:, 0] = False
    return gaps


def in_a_block(rates: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """As in the paper, a quarter of providers lack a whole group of measures."""
    block = np.outer(random.random(len(rates)) < 0.25, np.arange(rates.shape[1]) % 4 == 0)
    return block | (random.random(rates.shape) < 0.03)


def mostly_lacking(rates: pd.DataFrame, random: np.random.Generator) -> np.ndarray:
    """As among hospitals, a small provider lacks many measures, and some measures are rare."""
    size = random.random((len(rates), 1)) + 0.1 * random.normal(size=rates.shape)
    gaps = size < np.linspace(0, 0.8, rates.shape[1])
    gaps[:, 0] = False
    return gaps


def analysed(data: pd.DataFrame, groups: Groups, **settings: object) -> provstat.Result:
    return provstat.composite(
        data.reset_index(), provider="provider", composites=groups, **settings
    )


def true_scores(result: provstat.Result, rates: pd.DataFrame, name: str) -> pd.Series:
    """The result's own formula, on the values that it did not see."""
    weights = result.tables["measures"].query("composite == @name")["weight"]
    constant = result.tables["consistency"].loc[name, "constant"]
    return rates[weights.index] @ weights + constant


def covered(result: provstat.Result, rates: pd.DataFrame) -> pd.Series:
    """For each score that had a gap. With no sampling error, by the imputation's alone."""
    parts = []
    for name, scores in result.tables["scores"].query("imputed > 0").groupby("composite"):
        truth = true_scores(result, rates, name)[scores.index]
        if scores["low"].notna().all():
            parts.append(truth.between(scores["low"], scores["high"]))
        else:
            margin = Z_95 * scores["imputation_se"]
            parts.append((truth - scores["score"]).abs() <= margin)
    return pd.concat(parts)


def coverage(
    truth: Callable[[np.random.Generator], pd.DataFrame],
    groups: Groups,
    blanking: Blanking,
    runs: int,
    sample: int = 0,
) -> str:
    hits = []
    for seed in range(runs):
        random = np.random.default_rng(seed)
        rates = truth(random)
        seen, settings = rates, {}
        if sample:
            seen = rates * 0 + 100 * random.binomial(sample, rates / 100) / sample
            settings = {"totals": "n"}
        data = seen.mask(blanking(seen, random)).assign(n=sample)
        hits.append(covered(analysed(data, groups, seed=seed, **settings), rates))
    error = np.std([each.mean() for each in hits], ddof=1) / np.sqrt(runs)
    return f"{pd.concat(hits).mean():.1%} ± {error:.1%} of {sum(map(len, hits)):,} scores"


def study_coverage(stars: pd.DataFrame | None) -> None:
    print("Coverage of 95% intervals, among scores with a gap (± one standard error)")
    for providers, measures, blanking, runs, sample in [
        (367, 23, at_random, 40, 0),
        (367, 23, where_poor, 40, 0),
        (367, 23, in_a_block, 40, 0),
        (1000, 23, mostly_lacking, 20, 0),
        (367, 23, at_random, 40, 400),
        (40, 12, at_random, 200, 0),
        (4500, 46, at_random, 4, 0),
    ]:
        found = coverage(
            lambda random, size=(providers, measures): true_rates(*size, random),
            true_groups(measures),
            blanking,
            runs,
            sample,
        )
        sampled = f", samples of {sample}" if sample else ""
        print(f"  {providers:,} × {measures}, {blanking.__name__}{sampled}: {found}")
    if stars is not None:
        for blanking in (at_random, where_poor):
            found = coverage(lambda _: stars.dropna(), STARS, blanking, 40)
            print(f"  Star ratings, complete contracts, {blanking.__name__}: {found}")


def chain_check(values: np.ndarray, flags: np.ndarray | None = None, chains: int = 20) -> str:
    """Follow each measure's mean imputed value, which moves most slowly with the parameters."""
    mode = fit_mode(values, flags)
    spacing = default_spacing(mode)
    measure = np.nonzero(np.isnan(values))[1]
    average = (measure[:, None] == np.unique(measure)) / np.bincount(measure)[np.unique(measure)]
    default, longer = (
        np.array(
            [
                impute(values, mode, 20, each, np.random.default_rng([each, seed])).means
                for seed in range(count)
            ]
        )
        for each, count in ((spacing, chains), (10 * spacing, chains // 4))
    )
    traces = default @ average  # (chains, imputations, measures)
    centred = traces - traces.mean(axis=(0, 1))
    lag = (centred[:, 1:] * centred[:, :-1]).mean(axis=(0, 1)) / centred.var(axis=(0, 1))
    halves = traces.reshape(2 * chains, 10, -1)
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    r_hat = np.sqrt(0.9 + halves.mean(axis=1).var(axis=0, ddof=1) / within)
    shift = (traces.mean(axis=(0, 1)) - (longer @ average).mean(axis=(0, 1))) / np.nanstd(
        values, axis=0
    )[np.unique(measure)]
    ratio = np.sqrt(default.var(axis=1).mean() / longer.var(axis=1).mean())
    return (
        f"spacing {spacing}, split R-hat {r_hat.max():.3f}, lag-1 correlation {lag.max():.2f}; "
        f"against chains ten times as long, means within {np.abs(shift).max():.3f} SD and "
        f"error ratio {ratio:.3f}"
    )


def study_convergence(stars: pd.DataFrame | None) -> None:
    print("Convergence at the default length (20 chains; the worst measure)")
    random = np.random.default_rng(1)
    rates = true_rates(367, 23, random)
    for blanking in (at_random, where_poor, in_a_block):
        values = rates.mask(blanking(rates, random)).to_numpy()
        print(f"  367 × 23, {blanking.__name__}: {chain_check(values)}")
    flags = np.isnan(values[:, ::4]).any(axis=1, keepdims=True)
    print(f"  The same block, flagged as not reported: {chain_check(values, flags)}")
    if stars is not None:
        print(f"  Star ratings, own gaps: {chain_check(stars.dropna(how='all').to_numpy())}")
        hospitals = pd.read_csv(HOSPITALS, index_col=0).dropna(how="all").to_numpy()
        print(f"  Hospitals, own gaps, 8 chains: {chain_check(hospitals, chains=8)}")


def study_hiding(runs: int = 40) -> None:
    print("Mean gain to 37 of 367 providers that each hide their worst measure of six")
    groups, gains = true_groups(23), []
    members = groups["group_0"]
    for seed in range(runs):
        random = np.random.default_rng(seed)
        rates = true_rates(367, 23, random)
        hiders = random.choice(rates.index, 37, replace=False)
        hidden = rates.eq(rates[members].min(axis=1), axis=0)
        hidden.loc[~rates.index.isin(hiders)] = False
        data = rates.astype(object).mask(hidden, "Not reported")
        half, whole = (analysed(data, groups, penalty=each, seed=seed) for each in (0.5, 1))
        truth = true_scores(half, rates, "group_0")
        weights = half.tables["measures"]["weight"][members]
        shown = rates.mask(hidden)[members]
        scores = {
            "Averaging the rest": (shown * weights).sum(axis=1) / (shown.notna() @ weights),
            "Imputation, gap left blank": analysed(rates.mask(hidden), groups).providers["group_0"],
            "Imputation, gap marked as not reported": half.providers["group_0"],
            "With a penalty of 0.5 SD": half.providers["group_0_penalised"],
            "With a penalty of 1 SD": whole.providers["group_0_penalised"],
        }
        for name, score in scores.items():
            points, places = (score - truth)[hiders], (score.rank() - truth.rank())[hiders]
            gains.append((name, points.mean(), points.mean() / truth.std(), places.mean()))
    for name, (points, sds, places) in pd.DataFrame(gains).groupby(0, sort=False).mean().iterrows():
        print(f"  {name}: {points:+.2f} points, {sds:+.2f} SD, {places:+.0f} places")


def star_ratings() -> pd.DataFrame | None:
    if not REAL_DATA.is_dir():
        return None
    table = read_table(REAL_DATA / "cms-ma-stars-2026.csv")
    columns = {
        name: table.numbers(name) * (100 if table.holds_percentages(name) else 1)
        for members in STARS.values()
        for name in members
    }
    return pd.DataFrame(columns, pd.Index(table.ids("CONTRACT_ID").text, name="provider"))


if __name__ == "__main__":
    stars = star_ratings()
    study_coverage(stars)
    study_convergence(stars)
    study_hiding()
