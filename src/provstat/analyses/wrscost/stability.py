"""The paper's tables 1 to 4, on the user's data."""

from itertools import product
from typing import get_args

from provstat import progress
from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.exhibits import RATING_NAMES, Supplement, Z, from_rows
from provstat.analyses.wrscost.reading.claims import Claims, Period
from provstat.errors import InputError, counted
from provstat.methods.arrays import Ints
from provstat.methods.cross_tables import concordance, two_proportions_z, weighted_kappa
from provstat.methods.intervals import two_sided_p
from provstat.methods.spearman import correlation_interval
from provstat.methods.wrscost.episodes import Outliers
from provstat.methods.wrscost.stability import (
    RATIO,
    TEST,
    Scores,
    rated_throughout,
    rating_table,
    scores,
    stability,
)
from provstat.results.exhibits import Exhibit, exhibit
from provstat.results.fields import COUNT, P_VALUE, SHARE, Field, Figure, number

_FEWEST_PROVIDERS = 4  # Fisher's z needs more than three
_OUTLIER_PAIRS = [("none", "trim"), ("none", "cap"), ("cap", "trim")]
_AGREEMENTS = {
    "rank_sum": "rank-sum ratings over time",
    "oe": "O:E ratings over time",
    "methods": "rank-sum and O:E ratings",
}
_CORRELATION_FIELDS = {
    "outliers": Field("Outliers"),
    "measure": Field("Measure"),
    "rank_sum": Field("Rank-sum method: Spearman", number(3)),
    "rank_sum_low": Field("95% interval, from", number(3)),
    "rank_sum_high": Field("95% interval, to", number(3)),
    "oe": Field("O:E method: Spearman", number(3)),
    "oe_low": Field("95% interval, from", number(3)),
    "oe_high": Field("95% interval, to", number(3)),
    "difference_z": Field("z of the difference", Z),
    "p_value": Field("p-value", P_VALUE),
}

Runs = dict[str, Scores]  # by the handling of outliers


def stability_study(settings: Wrscost, claims: Claims) -> Supplement:
    now, *earlier = _runs(settings, claims)
    providers = now["none"].oe.shape[1]
    pairs = {f"{first} and {second}": (now[first], now[second]) for first, second in _OUTLIER_PAIRS}
    exhibits = {"stability_outliers": _correlations("Stability across outlier rules", pairs)}
    figures = {"stability_providers": Figure(providers, "Providers in the stability study", COUNT)}
    capped = now["cap"]
    tables = {"methods": rating_table(capped.rank_sum[TEST], capped.oe[TEST])}
    exhibits["method_ratings"] = _cross_tables(
        "Ratings by the two methods",
        {"rating": "Rank-sum rating", "oe_rating": "O:E rating"},
        {"providers": ("Providers", tables["methods"])},
    )
    if claims.other:
        before = earlier[0]
        pairs = {outliers: (before[outliers], now[outliers]) for outliers in now}
        exhibits["stability_periods"] = _correlations("Stability over time", pairs)
        tables["rank_sum"] = rating_table(before["cap"].rank_sum[TEST], capped.rank_sum[TEST])
        tables["oe"] = rating_table(before["cap"].oe[TEST], capped.oe[TEST])
        exhibits["period_ratings"] = _cross_tables(
            "Ratings in the two periods",
            {"before": f"Rating in {claims.other.name}", "now": f"Rating in {claims.current.name}"},
            {
                "rank_sum": ("Rank-sum method", tables["rank_sum"]),
                "oe": ("O:E method", tables["oe"]),
            },
        )
        z = two_proportions_z(concordance(tables["rank_sum"]), concordance(tables["oe"]), providers)
        figures["concordance_z"] = Figure(z, "z of the difference in concordance over time", Z)
        figures["concordance_p"] = Figure(float(two_sided_p(z)), "p-value of that z", P_VALUE)
    for name, table in tables.items():
        what = _AGREEMENTS[name]
        figures[f"kappa_{name}"] = Figure(weighted_kappa(table), f"Weighted kappa, {what}")
        figures[f"concordance_{name}"] = Figure(concordance(table), f"Concordance, {what}", SHARE)
    return Supplement(figures, exhibits, [_method(settings, providers)])


def _runs(settings: Wrscost, claims: Claims) -> list[Runs]:
    """For the current period and any other, on the providers that every run rates."""
    periods: list[Period] = list(filter(None, [claims.current, claims.other]))
    jobs = list(product(range(len(periods)), get_args(Outliers)))
    on_step = progress.stage("Stability", len(jobs))
    runs: list[Runs] = [{} for _ in periods]
    for done, (period, outliers) in enumerate(jobs, start=1):
        episodes = periods[period].episodes
        runs[period][outliers] = scores(episodes, claims.rules, outliers, settings.rate_by)
        on_step(done)
    rated = rated_throughout([each for period in runs for each in period.values()])
    if rated.sum() < _FEWEST_PROVIDERS:
        when, setting = (" in both periods", "period") if claims.other else ("", "stability")
        raise InputError(
            f"The stability study needs {_FEWEST_PROVIDERS} providers that both methods can rate"
            f"{when}, even after trimming, and found {rated.sum()}. Lower `min_episodes` or "
            f"`min_set_size`, or leave out `{setting}`."
        )
    return [{outliers: each.of(rated) for outliers, each in period.items()} for period in runs]


def _correlations(title: str, pairs: dict[str, tuple[Scores, Scores]]) -> Exhibit:
    rows = []
    for name, measure in [("ratio", RATIO), ("test", TEST)]:
        for outliers, (first, second) in pairs.items():
            found, providers = stability(first, second, measure), first.oe.shape[1]
            rank_sum = found.rank_sum, *correlation_interval(found.rank_sum, providers)
            oe = found.oe, *correlation_interval(found.oe, providers)
            test = found.difference_z, float(two_sided_p(found.difference_z))
            rows.append((outliers, name, *rank_sum, *oe, *test))
    return exhibit(
        title,
        None,
        from_rows(rows, _CORRELATION_FIELDS),
        "How well each method keeps providers in the same order: 1 is perfectly. 'ratio' is the "
        "rank sum ratio and the O:E ratio; 'test' is z and the O:E t.",
    )


def _cross_tables(
    title: str, sides: dict[str, str], tables: dict[str, tuple[str, Ints]]
) -> Exhibit:
    fields = {name: Field(label) for name, label in sides.items()}
    columns = from_rows(list(product(RATING_NAMES, repeat=2)), fields)
    for name, (label, table) in tables.items():
        columns[name] = table.ravel(), Field(label, COUNT)
        columns[f"{name}_share"] = table.ravel() / table.sum(), Field(f"{label}, share", SHARE)
    caption = "Counts of providers. Here costs are capped, and ratings are by shares: 25, 50, 25%."
    return exhibit(title, None, columns, caption)


def _method(settings: Wrscost, providers: int) -> str:
    return (
        f"The stability study covers the {counted(providers, 'provider')} rated in every run, "
        f"capping or trimming at percentile {settings.outlier_percentile:g}. Spearman intervals "
        "use Fisher's z, and the test of a difference allows for the providers being the same. "
        "Kappa has linear weights. Concordance is the share of providers rated the same twice."
    )
