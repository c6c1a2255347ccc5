"""Synthetic providers over time, which share seasons and shocks and drift on their own."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

ROLES = {"provider": "id", "period": "month", "events": "events", "total": "total"}

# The SD of each month's fresh drift on the log-odds scale, and the share kept from the last month.
DRIFTS = {
    "none": (0.0, 0.0),
    "independent": (0.15, 0.0),
    "fading": (0.09, 0.8),
    "random walk": (0.04, 1.0),
}


def log_odds(rng, design, months, drift, spread=0.3):
    """(providers, months): each one's level on the shared course, and its drift from that.

    `spread` is the SD of the levels.
    """
    sd, kept = DRIFTS[drift]
    shape = design.providers, months
    shocks = (
        rng.standard_t(4, shape) / np.sqrt(2)
        if design.shape == "heavy tails"
        else rng.normal(size=shape)
    )
    wander = sd * shocks
    wander[:, 0] /= np.sqrt(1 - kept**2) if kept < 1 else 1
    for month in range(1, months):
        wander[:, month] += kept * wander[:, month - 1]
    time = np.arange(months)
    course = 0.2 * np.sin(time * np.pi / 6) + 0.4 * time / months + rng.normal(0, 0.1, months)
    levels = logit(design.rate) + spread * design.effects(rng)[:, None]
    return levels + course, wander


def patients(rng, design, months):
    return 1 + rng.poisson(design.sizes(rng)[:, None], (design.providers, months))


def histories(rng, design, months):
    """A row for each provider and month, with fading drift."""
    truth = expit(sum(log_odds(rng, design, months, "fading")))
    totals, time = patients(rng, design, months), range(months)
    columns = {
        "id": np.repeat(np.arange(design.providers), months),
        "month": np.tile([f"{2015 + x // 12}-{x % 12 + 1:02}" for x in time], design.providers),
        "events": rng.binomial(totals, truth).ravel(),
        "total": totals.ravel(),
    }
    return pd.DataFrame(columns)
