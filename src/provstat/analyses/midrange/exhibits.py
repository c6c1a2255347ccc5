"""The tables."""

import numpy as np
import pandas as pd

from provstat.analyses.midrange.figures import SCALES
from provstat.analyses.midrange.model import Model
from provstat.methods.intervals import normal_interval
from provstat.methods.ranks import league_ranks, rank_intervals
from provstat.results.comparisons import Comparison, comparison, sides_of_interval
from provstat.results.exhibits import Columns, Exhibit
from provstat.results.fields import NUMBER, RANK, Better, Field, number

_USUAL_CENTILES = (2.5, 10.0, 25.0, 50.0, 75.0, 90.0, 97.5)


def providers(model: Model, better: Better | None) -> Exhibit:
    indicator, field = model.indicator, model.indicator.value_field
    per, noun = indicator.units.per, indicator.units.noun
    estimates, low, high = model.shrunken
    observed = indicator.observed * per + indicator.hidden
    columns: Columns = {
        "observed": (observed, field(f"Observed {noun}", reveals=True)),
        "shrunken": (estimates, field(f"Shrunken {noun}")),
        "reliability": (model.fit.reliability, Field("Reliability", number(2))),
        "shrunken_low": (low, field("Lower 95% limit")),
        "shrunken_high": (high, field("Upper 95% limit")),
        **_ranks(model, better),
    }
    if indicator.terms:
        adjusted = model.adjusted * per + indicator.hidden
        columns["adjusted"] = adjusted, field("Observed, at the average case mix", reveals=True)
    caption = (
        f"{indicator.units.title}, {indicator.adjustment}. A shrunken value is pulled towards the "
        "average, the more so the lower its reliability. "
        f"Rank 1 is the {'best' if better else 'highest'}."
    )
    return indicator.exhibit("Providers", columns | indicator.size_columns(), caption)


def against_median(model: Model, better: Better | None) -> Comparison:
    indicator, median = model.indicator, model.shown(model.fit.mean)
    estimates, low, high = model.shrunken
    return comparison(
        indicator.units.title,
        indicator.units.quantity,
        indicator.providers,
        estimates,
        better=better,
        sides=sides_of_interval(low, high, median),
        benchmark=median,
        interval=(low, high),
        size=indicator.sizes,
        rank=_ranks(model, better)["rank"][0],
    )


def _ranks(model: Model, better: Better | None) -> Columns:
    """With no real variation there is no rank, and any provider could lie anywhere."""
    fit = model.fit
    merit = -fit.effects if better == "lower" else fit.effects
    ranks = league_ranks(merit)
    first, last = rank_intervals(merit, fit.errors) if fit.sd else (ranks, ranks * len(ranks))
    return {
        "rank": (ranks if fit.sd else np.nan, Field("Rank", RANK)),
        "rank_low": (first, Field("Rank could be from", RANK)),
        "rank_high": (last, Field("Rank could be to", RANK)),
    }


def centiles(model: Model, asked: list[float]) -> Exhibit:
    units, field = model.indicator.units, model.indicator.value_field
    levels = sorted({*_USUAL_CENTILES, *asked})
    frame = pd.DataFrame(
        {
            "true": model.true_centiles(levels, model.fit.sd),
            "observed": np.percentile(model.adjusted, levels),
            "chance": model.chance_range(levels),
        },
        index=pd.Index(levels, name="centile"),
    )
    fields = {
        "centile": Field("Centile", NUMBER),
        "true": field(f"True {units.noun}"),
        "observed": Field(f"Observed {units.noun}", units.quantity, revealing=True),
        "chance": field("By chance alone"),
    }
    caption = f"{units.title}. The last column is for identical providers of the typical size."
    return Exhibit("Centiles", frame * units.per, fields, caption)


def coefficients(model: Model) -> Exhibit:
    fit = model.fit
    low, high = normal_interval(fit.coefficients, fit.coefficient_errors)
    frame = pd.DataFrame(
        {"estimate": fit.coefficients, "se": fit.coefficient_errors, "low": low, "high": high},
        index=pd.Index(["(Intercept)", *model.indicator.terms], name="term"),
    )
    labels = ["Term", "Coefficient", "Standard error", "Lower 95% limit", "Upper 95% limit"]
    fields = dict(zip(["term", *frame], map(Field, labels), strict=True))
    caption = f"Units: {SCALES[fit.link]}. A category is compared with the commonest of its column."
    return Exhibit("Case mix", frame, fields, caption)
