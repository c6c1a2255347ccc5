"""Interval coverage, and the calibration of both kinds of probability, on synthetic patients."""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd

import provstat
from benchmarks.dominance import hips

_COVARIATES = 2
_REPLICATES = {20: 400, 50: 200, 252: 60}
_BINS = [0.5, 0.8, 0.9, 1.001]
_KINDS = {"paper's": "", "cautious": "_cautious"}


def covered(result: provstat.Result, truth: hips.Hips) -> dict[str, np.ndarray]:
    """Whether each 95% interval holds the truth. One that could not be given counts as a miss."""
    tables, place = result.tables, hips.OUTCOMES.index
    slopes = tables["coefficients"].query("term != 'Intercept'")
    term = hips.covariate_names(_COVARIATES).index
    true = truth.slopes[slopes["outcome"].map(place), slopes["term"].map(term)]
    hits = {"slopes": (slopes["low"] <= true) & (true <= slopes["high"])}
    levels = {"patient": hips.PATIENT_CORRELATION, "provider": hips.PROVIDER_CORRELATION}
    for level, matrix in levels.items():
        own = tables["correlations"][tables["correlations"]["level"] == level]
        true = matrix[own["outcome"].map(place), own["other"].map(place)]
        hits[f"{level} correlations"] = (own["low"] <= true) & (true <= own["high"])
    own = tables["posteriors"].set_index("outcome", append=True)
    true = truth.effects.stack()[own.index].to_numpy()
    hits["empirical Bayes effects"] = (own["mean"] - true).abs() <= 1.96 * own["sd"]
    hits["(nearly singular)"] = [any("nearly singular" in note for note in result.notes)]
    return {name: np.asarray(each) for name, each in hits.items()}


def claims(result: provstat.Result, truth: hips.Hips) -> pd.DataFrame:
    """Each stated chance of being dominant or dominated, beside whether it was so."""
    providers = result.providers
    gains = truth.effects.loc[providers.index] * hips.DIRECTIONS
    facts = {"dominant": (gains > 0).all(axis=1), "dominated": (gains < 0).all(axis=1)}
    return pd.concat(
        pd.DataFrame({"kind": kind, "stated": providers[f"p_{status}{suffix}"], "true": fact})
        for kind, suffix in _KINDS.items()
        for status, fact in facts.items()
    )


def study(providers: int, replicates: int, patients_each: int) -> None:
    hits, stated, failed = defaultdict(list), [], 0
    for seed in range(replicates):
        truth = hips.hips(patients_each * providers, providers, _COVARIATES, seed)
        try:
            result = provstat.dominance(truth.data, **hips.settings(_COVARIATES))
        except provstat.InputError:
            failed += 1
            continue
        for name, each in covered(result, truth).items():
            hits[name].extend(each)
        stated.append(claims(result, truth))
    print(f"\n{providers} providers, {replicates} data sets, {failed} refused or not converged")
    for name, each in hits.items():
        print(f"  {name}: {np.mean(each):.3f}")
    every = pd.concat(stated, ignore_index=True)
    groups = every.groupby(["kind", pd.cut(every["stated"], _BINS, right=False).rename("bin")])
    table = groups.agg(claims=("true", "size"), stated=("stated", "mean"), true=("true", "mean"))
    print(table.round(3).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=380, help="per provider, on average")
    parser.add_argument("--share", type=float, default=1, help="of the usual number of data sets")
    options = parser.parse_args()
    for providers, replicates in _REPLICATES.items():
        study(providers, round(replicates * options.share), options.patients)


if __name__ == "__main__":
    main()
