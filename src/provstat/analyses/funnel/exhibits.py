"""The tables of providers, of the outliers among them, and of their limits."""

import numpy as np

from provstat.analyses.funnel.fitting import FunnelFit, Level
from provstat.methods.arrays import Floats
from provstat.results.comparisons import verdicts
from provstat.results.exhibits import Columns, Exhibit
from provstat.results.fields import P_VALUE, Better, Field, number


def suffix(fit: FunnelFit, level: Level) -> str:
    """How the names of a level's columns and figures end. The outermost has no number."""
    percent = f"_{level.percent:g}".replace(".", "_") * (level.percent != max(fit.levels))
    return percent + "_overdispersed" * level.widened


def tables(fit: FunnelFit, better: Better | None) -> dict[str, Exhibit]:
    indicator, deciding = fit.indicator, fit.deciding
    about = f"{indicator.units.title}, {indicator.adjustment}."
    z = fit.funnel.z_scores(fit.values, fit.size)
    outside = np.flatnonzero(np.abs(fit.bands[deciding].sides) == 1)
    columns = _providers(fit, z, better)
    inner = {f"flag{suffix(fit, x)}" for x in fit.bands if x.percent < deciding.percent}
    return {
        "providers": indicator.exhibit("Providers", columns, about),
        "outliers": indicator.exhibit(
            "Outliers",
            {name: column for name, column in columns.items() if name not in inner},
            f"The providers outside the limits ({_label(deciding)}), with the furthest first.",
            order=outside[np.argsort(-np.abs(z[outside]).round(9), kind="stable")],
        ),
        "limits": indicator.exhibit("Funnel limits", _limits(fit), about),
    }


def _providers(fit: FunnelFit, z: Floats, better: Better | None) -> Columns:
    indicator, (low, high) = fit.indicator, fit.interval
    field, per, hidden = indicator.value_field, indicator.units.per, indicator.hidden
    flags = {
        f"flag{suffix(fit, level)}": (
            verdicts(band.sides, better, "not rated"),
            Field(f"Flag ({_label(level)})"),
        )
        for level, band in fit.bands.items()
    }
    noun = indicator.units.noun.capitalize()
    return {
        "observed": (fit.values * per + hidden, field(noun)),
        "low": (low * per + hidden, field("95% interval from")),
        "high": (high * per + hidden, field("95% interval to")),
        **flags,
        **indicator.size_columns(),
        "z": (z + hidden, Field("z-score", number(2))),
        "p_value": (fit.funnel.p_values(fit.values, fit.size) + hidden, Field("P-value", P_VALUE)),
    }


def _limits(fit: FunnelFit) -> Columns:
    field, per = fit.indicator.value_field, fit.indicator.units.per
    limits: Columns = {}
    for level, band in fit.bands.items():
        ending = suffix(fit, level)
        limits[f"low{ending}"] = band.low * per, field(f"Lower limit ({_label(level)})")
        limits[f"high{ending}"] = band.high * per, field(f"Upper limit ({_label(level)})")
    return limits


def _label(level: Level) -> str:
    return f"{level.percent:g}%" + ", overdispersed" * level.widened
