"""The summary figures."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from provstat.analyses.midrange.model import Model
from provstat.methods.midrange import spread
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import to_link, to_natural
from provstat.results.fields import P_VALUE, Figure, number, share

SCALES = {"logit": "log odds", "log": "log scale", "identity": "natural scale"}


def figures(model: Model, ends: list[float]) -> dict[str, Figure]:
    """`ends` are the two centiles that bound the midrange."""
    found = _midrange(model, ends) | _ratios(model, ends) | _chance(model, ends) | _model(model)
    return {
        name: replace(x, value=float(x.value) if np.isfinite(x.value) else math.nan)
        for name, x in found.items()
    }


def _midrange(model: Model, ends: list[float]) -> dict[str, Figure]:
    fit, units = model.fit, model.indicator.units
    true, at_least, at_most = (
        model.true_centiles(ends, sd) for sd in (fit.sd, fit.sd_low, _finite(fit.sd_high))
    )
    observed = np.percentile(model.adjusted, ends)

    def value(number: float, label: str, headline: bool = False) -> Figure:
        return Figure(number * units.per, label, units.quantity, headline=headline)

    middle = float(to_natural(fit.link, fit.mean))
    found = {"median": value(middle, f"True {units.noun} of the median provider", True)}
    for place, end in enumerate(["low", "high"]):
        centile = f"centile {ends[place]:g}"
        found[end] = value(true[place], f"True {units.noun}, {centile}", True)
        found |= limits(
            end, value(0, f"True {centile}"), np.sort([at_least[place], at_most[place]]) * units.per
        )
    for place, end in enumerate(["low", "high"]):
        label = f"Observed {units.noun}, centile {ends[place]:g}"
        found[f"observed_{end}"] = replace(value(observed[place], label, True), revealing=True)
    return found


def _ratios(model: Model, ends: list[float]) -> dict[str, Figure]:
    """On the natural scale there are differences in place of ratios."""
    fit = model.fit
    sds = np.array([fit.sd, fit.sd_low, _finite(fit.sd_high)])
    gaps = [spread.centile_gap(sds, *ends), spread.median_gap(sds)]
    low, high = to_link(fit.link, np.percentile(model.adjusted, ends)).tolist()
    observed = high - low
    name, noun, format = "difference", "difference", model.indicator.units.quantity
    found = {}
    if fit.link == "identity":
        found["ratio"] = Figure(math.nan, "Ratio between centiles (not for this scale)")
        found["median_ratio"] = Figure(math.nan, "Median ratio (not for this scale)")
    else:
        name, noun, format = (
            "ratio",
            "odds ratio" if fit.link == "logit" else "rate ratio",
            number(2),
        )
        gaps, observed = [np.exp(gap) for gap in gaps], math.exp(observed)
    between = f"{noun}, centile {ends[1]:g} to {ends[0]:g}"
    wide = Figure(gaps[0][0], f"True {between}", format, headline=True)
    median = Figure(gaps[1][0], f"Median {noun} between two providers", format)
    return {
        name: wide,
        **limits(name, wide, gaps[0][1:]),
        f"observed_{name}": Figure(observed, f"Observed {between}", format, revealing=True),
        f"median_{name}": median,
        **limits(f"median_{name}", median, gaps[1][1:]),
    } | found


def _chance(model: Model, ends: list[float]) -> dict[str, Figure]:
    units = model.indicator.units
    low, high = model.chance_range(ends) * units.per
    label = "By chance alone at the typical size, centile"
    found = {
        "share_real": Figure(
            model.share_real, "Share of the variance that is real", share(0), headline=True
        ),
        "p_value": Figure(
            model.fit.p_value, "P-value, against no real variation", P_VALUE, headline=True
        ),
        "likelihood_ratio": Figure(
            model.fit.likelihood_ratio, "Likelihood-ratio statistic", number(2)
        ),
        "chance_low": Figure(low, f"{label} {ends[0]:g}", units.quantity),
        "chance_high": Figure(high, f"{label} {ends[1]:g}", units.quantity),
    }
    if isinstance(model.indicator.data, Counts):
        found["typical_count"] = Figure(
            model.typical_count, "Typical count of events", number(1), revealing=True
        )
    return found


def _model(model: Model) -> dict[str, Figure]:
    fit, indicator = model.fit, model.indicator
    sd = Figure(fit.sd, f"SD between providers ({SCALES[fit.link]})", number(3))
    found = {
        "mean": Figure(fit.mean, f"Mean ({SCALES[fit.link]})"),
        "sd": sd,
        **limits("sd", sd, np.array([fit.sd_low, fit.sd_high])),
        "icc": Figure(model.intraclass_correlation, "Intraclass correlation"),
        "median_reliability": Figure(
            float(np.median(fit.reliability)), "Median reliability", number(2), revealing=True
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


def _finite(sd: float) -> float:
    return sd if math.isfinite(sd) else math.nan
