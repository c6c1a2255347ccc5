"""The summary figures."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from provstat.analyses.midrange.fitting import Model
from provstat.analyses.midrange.wording import SCALES
from provstat.methods.midrange import spread
from provstat.methods.midrange.links import to_link
from provstat.results.fields import P_VALUE, Figure, number, share

_RATIOS = {"logit": "odds ratio", "log": "rate ratio", "identity": "ratio"}
_MEANS = ("log", "skewed")


def figures(model: Model, ends: list[float], *, any_scale: bool) -> dict[str, Figure]:
    """`ends` are the centiles that bound the midrange. `any_scale` labels name no scale."""
    found = _midrange(model, ends) | _ratios(model, ends, any_scale) | _chance(model, ends)
    found |= _reference(model, any_scale)
    return {
        name: replace(x, value=float(x.value) if math.isfinite(x.value) else math.nan)
        for name, x in found.items()
    }


def _midrange(model: Model, ends: list[float]) -> dict[str, Figure]:
    real, units = model.real, model.indicator.units

    def value(number: float, label: str) -> Figure:
        return Figure(number * units.per, label, units.quantity, headline=True)

    found = {"median": value(model.median, f"True {units.noun} of the median provider")}
    most, sides = f"{ends[1] - ends[0]:g}% of", {"low": "from", "high": "to"}
    for (end, word), centile in zip(sides.items(), ends, strict=True):
        true = float(model.natural(real.centiles(centile)))
        found[end] = value(true, f"{most} true {units.noun}s: {word}")
        interval = model.shown(real.centile_interval(centile))
        found |= limits(end, value(0, f"True centile {centile:g}"), interval)
    for (end, word), seen in zip(sides.items(), model.observed_centiles(ends), strict=True):
        found[f"observed_{end}"] = value(seen, f"{most} observed {units.noun}s: {word}")
    return found


def _ratios(model: Model, ends: list[float], any_scale: bool) -> dict[str, Figure]:
    """On the natural scale there are differences in place of ratios."""
    fit, real = model.fit, model.real
    sizes = np.array([spread.centile_gap(fit.sd, *ends), spread.median_gap(fit.sd)])
    if real.mixing:
        sizes[:] = np.ptp(real.centiles(ends)), real.mixing.median_gap()
    gaps = np.column_stack([sizes, spread.gap_limits(real, *ends)])
    low, high = to_link(fit.link, model.observed_centiles(ends)).tolist()
    observed = high - low
    own = "ratio" if model.indicator.scale in _MEANS else _RATIOS[fit.link]
    ratio = "ratio (of odds, for percentages)" if any_scale else own

    def labels(noun: str) -> tuple[str, str]:
        between = f"{noun}, centile {ends[1]:g} to {ends[0]:g}"
        return between, f"Median {noun} between two providers"

    if fit.link == "identity":
        name, (between, pair) = "difference", labels("difference")
        quantity = model.indicator.units.quantity
        found = {
            "ratio": Figure(math.nan, f"True {labels(ratio)[0]}", number(2)),
            "median_ratio": Figure(math.nan, labels(ratio)[1], number(2)),
        }
    else:
        name, (between, pair), quantity, found = "ratio", labels(ratio), number(2), {}
        gaps, observed = np.exp(gaps), math.exp(observed)
    wide = Figure(gaps[0, 0], f"True {between}", quantity, headline=True)
    median = Figure(gaps[1, 0], pair, quantity)
    return {
        name: wide,
        **limits(name, wide, gaps[0, 1:]),
        f"observed_{name}": Figure(observed, f"Observed {between}", quantity),
        f"median_{name}": median,
        **limits(f"median_{name}", median, gaps[1, 1:]),
    } | found


def _chance(model: Model, ends: list[float]) -> dict[str, Figure]:
    units, fit = model.indicator.units, model.real.reference
    low, high = model.chance_range(ends) * units.per
    label = "By chance alone at the typical size, centile"
    found = {
        "share_real": Figure(
            model.real.share_real, "Share of the variance that is real", share(0), headline=True
        ),
        "p_value": Figure(
            fit.p_value, "P-value, against no real variation", P_VALUE, headline=True
        ),
        "likelihood_ratio": Figure(fit.likelihood_ratio, "Likelihood-ratio statistic", number(2)),
        "chance_low": Figure(low, f"{label} {ends[0]:g}", units.quantity),
        "chance_high": Figure(high, f"{label} {ends[1]:g}", units.quantity),
    }
    if model.indicator.has_real_counts:
        found["typical_count"] = Figure(model.typical_count, "Typical count of events", number(1))
    return found


def _reference(model: Model, any_scale: bool) -> dict[str, Figure]:
    """The paper's normal model of every provider, whether or not it fits."""
    fit, indicator = model.real.reference, model.indicator
    scale = "on the group's own scale" if any_scale else SCALES[fit.link]
    sd = Figure(fit.sd, f"SD between providers ({scale})", number(3))
    found = {
        "mean": Figure(fit.mean, f"Mean ({scale})"),
        "sd": sd,
        **limits("sd", sd, np.array([fit.sd_low, fit.sd_high])),
        "icc": Figure(model.intraclass_correlation, "Intraclass correlation"),
        "median_reliability": Figure(
            float(np.median(model.fit.reliability)), "Median reliability", number(2)
        ),
    }
    if indicator.units.kind == "score":
        found["patient_sd"] = Figure(fit.patient_sd, "SD between patients")
    return found | indicator.size_figures()


def limits(name: str, figure: Figure, ends: ArrayLike) -> dict[str, Figure]:
    """The two ends of a figure's 95% interval."""
    low, high = np.asarray(ends)
    return {
        f"{name}_low": Figure(low, f"{figure.label}: lower 95% limit", figure.quantity),
        f"{name}_high": Figure(high, f"{figure.label}: upper 95% limit", figure.quantity),
    }
