"""The same models in lme4, and in glmm and gpboost (`pip install glmm gpboost`).

The last two return the providers' SD. Neither gives a profile interval or a provider table.
"""

from pathlib import Path

import glmm
import gpboost
import numpy as np
import pandas as pd

from benchmarks.measuring import seconds_in_r


def seconds_in_lme4(frame: pd.DataFrame) -> float:
    return seconds_in_r(Path(__file__).with_name("glmer.R"), frame)


def in_glmm(frame: pd.DataFrame, outcome: str, covariates: list[str], nodes: int = 1) -> float:
    if outcome == "events":
        frame, outcome = frame.assign(rest=frame["total"] - frame["events"]), "cbind(events, rest)"
    formula = f"{outcome} ~ {' + '.join(['1', *covariates])} + (1 | provider)"
    if outcome == "score":
        fit = glmm.fit(frame, formula, satterthwaite=False)
    else:
        fit = glmm.fit(frame, formula, "binomial", nagq=nodes)
    return float(fit.stddev_corr(0)[0][0])


def in_gpboost(frame: pd.DataFrame, outcome: str, covariates: list[str]) -> float:
    likelihood = {"events": "binomial_logit", "died": "bernoulli_logit", "score": "gaussian"}
    totals = frame["total"].to_numpy(float) if outcome == "events" else None
    model = gpboost.GPModel(
        group_data=pd.factorize(frame["provider"])[0],
        likelihood=likelihood[outcome],
        weights=totals,
        num_parallel_threads=1,
    )
    values = frame[outcome].to_numpy(float) / (1 if totals is None else totals)
    model.fit(values, np.column_stack([np.ones(len(frame)), frame[covariates]]))
    return float(np.sqrt(np.ravel(model.get_cov_pars(std_err=False))[-1]))
