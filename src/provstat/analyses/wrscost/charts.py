"""The ranked percentiles, and the rank-sum result against the O:E result."""

import numpy as np
import pandas as pd

from provstat.analyses.wrscost.providers import NOT_RATED
from provstat.methods.arrays import Bools
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Series, Tone, XYChart
from provstat.results.fields import number

_TONES: dict[str, Tone] = {"low": "good", "average": "muted", "high": "bad"}
_FAR_OUT = 5  # an O:E ratio that would squash the rest on a linear axis
_PERCENTILE = Axis("Mean cost percentile", number(0))


def charts(providers: pd.DataFrame, *, adjusted: bool) -> list[Chart]:
    rated = providers[providers["rating"] != NOT_RATED]
    if rated.empty:
        return []
    groups = {
        f"{rating.capitalize()} cost": ((rated["rating"] == rating).to_numpy(), tone)
        for rating, tone in _TONES.items()
    }
    suffix = "" if adjusted else " (unadjusted)"
    ranked = caterpillar(
        f"Mean cost percentile, with 95% intervals{suffix}",
        _PERCENTILE,
        rated.index.tolist(),
        rated["mean_percentile"].to_numpy(),
        (rated["mean_percentile_low"].to_numpy(), rated["mean_percentile_high"].to_numpy()),
        groups=groups,
        reference=("Typical", 50),
    )
    return [ranked, _against_oe(rated, groups, suffix)]


def _against_oe(rated: pd.DataFrame, groups: dict[str, tuple[Bools, Tone]], suffix: str) -> XYChart:
    x, y = rated["oe_ratio"], rated["mean_percentile"]
    points = [
        Series(name, x[rows], y[rows], tone=tone, providers=rated.index[rows].tolist())
        for name, (rows, tone) in groups.items()
    ]
    cross = Series(
        "Typical",
        [min(1, x.min()), max(1, x.max()), np.nan, 1, 1],
        [50, 50, np.nan, min(50, y.min()), max(50, y.max())],
        "dashed",
        "reference",
    )
    return XYChart(
        f"The rank-sum result against the O:E ratio{suffix}",
        Axis(
            "Observed over expected cost", number(2), log=bool(x.min() > 0 and x.max() > _FAR_OUT)
        ),
        _PERCENTILE,
        [*points, cross],
    )
