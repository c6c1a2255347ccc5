"""The tables, and each provider against the median provider."""

import numpy as np
import pandas as pd

from provstat.analyses.midrange.fitting import Model
from provstat.analyses.midrange.wording import SCALES
from provstat.methods.complete_cases import error_factors
from provstat.methods.ranks import league_ranks, rank_intervals
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import RANK, Better, Field, number, share

_USUAL_CENTILES = (2.5, 10.0, 25.0, 50.0, 75.0, 90.0, 97.5)
_USUAL_COUNTS = (5, 10, 20, 50, 100, 200, 500, 1000, 10_000)


def ranks(model: Model, better: Better | None) -> Columns:
    """With no real variation there is no rank, and any provider could lie anywhere."""
    posterior, count = model.real.posterior, len(model.indicator.providers)
    rank, first, last = np.full(count, np.nan), np.ones(count, int), np.full(count, count)
    if model.fit.sd or model.real.differ:
        merit = posterior.estimates * (-1 if better == "lower" else 1)
        rank, (first, last) = league_ranks(merit), rank_intervals(merit, posterior.errors)
    return {
        "rank": (rank, Field("Rank", RANK)),
        "rank_low": (first, Field("Rank could be from", RANK)),
        "rank_high": (last, Field("Rank could be to", RANK)),
    }


def providers(model: Model, better: Better | None, ranking: Columns) -> Exhibit:
    indicator, field = model.indicator, model.indicator.value_field
    per, noun = indicator.units.per, indicator.units.noun
    estimates, low, high = model.shrunken
    observed = indicator.observed * per + indicator.hidden
    columns: Columns = {
        "observed": (observed, field(f"Observed {noun}")),
        "shrunken": (estimates, field(f"Shrunken {noun}")),
        "reliability": (model.fit.reliability, Field("Reliability", number(2))),
        "shrunken_low": (low, field("Lower 95% limit")),
        "shrunken_high": (high, field("Upper 95% limit")),
        **ranking,
    }
    if indicator.terms:
        adjusted = model.adjusted * per + indicator.hidden
        columns["adjusted"] = adjusted, field("Observed, at the average case mix")
    caption = (
        f"{indicator.units.title}, {indicator.adjustment}. A shrunken value is pulled towards the "
        "average, the more so the lower its reliability. "
        f"Rank 1 is the {'best' if better else 'highest'}."
    )
    return indicator.exhibit("Providers", columns | indicator.size_columns(), caption)


def against_median(model: Model, better: Better | None, ranking: Columns) -> Comparison:
    indicator, real = model.indicator, model.real
    estimates, low, high = model.shrunken
    median = model.median * indicator.units.per
    apart = np.nan_to_num(sides_of_interval(low, high, median))
    sides = real.sides() * np.abs(apart) + 0.0
    reasons = np.full(len(sides), "", object)
    reasons[apart != sides] = "Within the doubt about the median"
    if not real.differ:
        reasons[apart != sides] = "Chance could explain the differences between providers"
    reasons[real.extreme] = "Far from the other providers: check its data"
    return comparison(
        indicator.units.title,
        indicator.units.quantity,
        indicator.providers,
        estimates,
        better=better,
        sides=sides,
        benchmark=median,
        interval=(low, high),
        size=indicator.sizes,
        rank=ranking["rank"][0],
        reason=reasons,
        shrunken=True,
    )


def centiles(model: Model, asked: list[float]) -> Exhibit:
    units, field = model.indicator.units, model.indicator.value_field
    levels = sorted({*_USUAL_CENTILES, *asked})
    observed = Field(f"Observed {units.noun}", units.quantity)
    columns: Columns = {
        "true": (model.shown(model.real.centiles(levels)), field(f"True {units.noun}")),
        "observed": (model.observed_centiles(levels) * units.per, observed),
        "chance": (model.chance_range(levels) * units.per, field("By chance alone")),
    }
    caption = f"{units.title}. The last column is for identical providers of the typical size."
    return exhibit("Centiles", pd.Index(levels, name="centile"), columns, caption)


def chance(model: Model, ends: list[float]) -> Exhibit:
    """The paper's table 1, at this indicator's median rate."""
    indicator, field, median = model.indicator, model.indicator.value_field, model.median
    sizes = np.array(_USUAL_COUNTS) / median
    is_share = model.fit.link == "logit"
    sizes = np.rint(sizes) if is_share else sizes
    low, high = model.chance_rates(sizes, ends)
    columns: Columns = {
        "size": (sizes, Field(f"{indicator.size_name.capitalize()} that gives them", number(0))),
        "low": (low * indicator.units.per, field(f"By chance, centile {ends[0]:g}")),
        "high": (high * indicator.units.per, field(f"By chance, centile {ends[1]:g}")),
        "relative_low": (low / median - 1, Field("Low end, against the true value", share(0))),
        "relative_high": (high / median - 1, Field("High end, against the true value", share(0))),
    }
    caption = (
        f"{indicator.units.title}: what providers of each size would show if every true "
        f"{indicator.units.noun} were {indicator.units.words(median)}."
    )
    return exhibit("Chance by size", pd.Index(_USUAL_COUNTS, name="mean_count"), columns, caption)


def coefficients(model: Model) -> Exhibit:
    fit = model.real.reference
    of_slopes = error_factors(model.indicator.imputed, model.indicator.terms)
    factors = np.append(of_slopes.max(), of_slopes)  # the intercept is an extrapolation by them
    reach = np.asarray(model.real.coefficient_limits) - fit.coefficients
    low, high = fit.coefficients + factors * reach
    columns: Columns = {
        "estimate": (fit.coefficients, Field("Coefficient")),
        "se": (factors * fit.coefficient_errors, Field("Standard error")),
        "low": (low, Field("Lower 95% limit")),
        "high": (high, Field("Upper 95% limit")),
    }
    terms = pd.Index(["(Intercept)", *model.indicator.terms], name="term")
    caption = f"Units: {SCALES[fit.link]}. A category is compared with the commonest of its column."
    return exhibit("Case mix", terms, columns, caption)
