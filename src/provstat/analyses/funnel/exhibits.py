"""The tables of providers, of the outliers among them, and of their limits."""

from dataclasses import replace

import numpy as np

from provstat.analyses.funnel.comparison import Band, Comparison
from provstat.methods.funnel.limits import TAIL_95, TAIL_998
from provstat.results import comparisons
from provstat.results.exhibits import Columns, Exhibit
from provstat.results.fields import P_VALUE, Better, Field, number

LEVELS = {TAIL_998: "99.8%", TAIL_95: "95%"}
BANDS = {
    "": (TAIL_998, False),
    "_overdispersed": (TAIL_998, True),
    "_95": (TAIL_95, False),
    "_95_overdispersed": (TAIL_95, True),
}


def against_centre(comparison: Comparison, better: Better | None) -> comparisons.Comparison:
    indicator, sides = comparison.indicator, comparison.bands[TAIL_998, False].sides
    units, hidden = indicator.units, indicator.hidden
    low, high = (end * units.per + hidden for end in comparison.interval)
    return comparisons.comparison(
        units.title,
        units.quantity,
        indicator.providers,
        comparison.values * units.per + hidden,
        better=better,
        sides=sides,
        benchmark=comparison.funnel.target * units.per,
        interval=(low, high),
        size=indicator.sizes,
        reason=np.where(np.isnan(hidden), "Its count is suppressed", ""),
    )


def tables(comparison: Comparison, better: Better | None) -> dict[str, Exhibit]:
    indicator = comparison.indicator
    about = f"{indicator.units.title}, {indicator.adjustment}."
    providers = indicator.exhibit(
        "Providers",
        _columns(comparison, better),
        f"{about} A flag says where the provider lies against that pair of funnel limits.",
    )
    return {
        "providers": providers,
        "outliers": _outliers(comparison, providers),
        "limits": indicator.exhibit("Funnel limits", _limits(comparison), about),
    }


def _columns(comparison: Comparison, better: Better | None) -> Columns:
    indicator, funnel = comparison.indicator, comparison.funnel
    field, per, hidden = indicator.value_field, indicator.units.per, indicator.hidden
    values, size, (low, high) = comparison.values, comparison.size, comparison.interval
    flags = {
        f"flag{suffix}": (_flags(comparison.bands[key], better), Field(f"Flag ({_level(*key)})"))
        for suffix, key in BANDS.items()
    }
    return {
        "observed": (values * per + hidden, field(indicator.units.noun.capitalize(), reveals=True)),
        "low": (low * per + hidden, field("95% interval from", reveals=True)),
        "high": (high * per + hidden, field("95% interval to", reveals=True)),
        **flags,
        **indicator.size_columns(),
        "z": (funnel.z_scores(values, size) + hidden, Field("z-score", number(2))),
        "p_value": (funnel.p_values(values, size) + hidden, Field("P-value", P_VALUE)),
    }


def _limits(comparison: Comparison) -> Columns:
    field, per = comparison.indicator.value_field, comparison.indicator.units.per
    limits: Columns = {}
    for suffix, key in BANDS.items():
        band = comparison.bands[key]
        limits[f"low{suffix}"] = band.low * per, field(f"Lower limit ({_level(*key)})")
        limits[f"high{suffix}"] = band.high * per, field(f"Upper limit ({_level(*key)})")
    return limits


def _outliers(comparison: Comparison, every: Exhibit) -> Exhibit:
    distance = np.abs(comparison.funnel.z_scores(comparison.values, comparison.size))
    outside = np.flatnonzero(np.abs(comparison.bands[TAIL_998, False].sides) == 1)
    rows = outside[np.argsort(-distance[outside].round(9), kind="stable")]
    columns = [name for name in every.frame if "_95" not in name]
    caption = "The providers outside the 99.8% limits, with the furthest first."
    return replace(every, title="Outliers", frame=every.frame.iloc[rows][columns], caption=caption)


def _level(tail: float, widened: bool) -> str:
    return LEVELS[tail] + ", overdispersed" * widened


def _flags(band: Band, better: Better | None) -> object:
    return comparisons.verdicts(band.sides, better, "not rated")
