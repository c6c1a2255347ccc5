"""The verdict, the headline figures and the account of the method."""

import pandas as pd

from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.providers import NOT_RATED, PERCENTILE
from provstat.analyses.wrscost.reading import Claims
from provstat.errors import counted
from provstat.methods.wrscost.profiles import Caseloads, Profiles
from provstat.results.fields import COUNT, PEOPLE, SHARE, Figure


def figures(providers: pd.DataFrame, loads: Caseloads, found: Profiles) -> dict[str, Figure]:
    rated = providers[providers["rating"] != NOT_RATED]
    count = providers["rating"].value_counts()
    lower, upper = rated["mean_percentile"].quantile([0.25, 0.75])
    same = (rated["rating"] == rated["oe_rating"]).mean()
    summary = {
        "rated": Figure(len(rated), "Providers rated", COUNT, headline=True),
        "high": Figure(int(count.get("high", 0)), "High cost", COUNT, headline=True),
        "average": Figure(int(count.get("average", 0)), "Average cost", COUNT, headline=True),
        "low": Figure(int(count.get("low", 0)), "Low cost", COUNT, headline=True),
        "not_rated": Figure(len(providers) - len(rated), "Not rated", COUNT, headline=True),
        "episodes": Figure(int(loads.episodes.sum()), "Episodes compared", PEOPLE),
        "sets_compared": Figure(len(loads.sets.size), "Treatment sets", COUNT),
        "lower_quartile": Figure(lower, "Mean cost percentile, lower quartile", PERCENTILE),
        "upper_quartile": Figure(upper, "Mean cost percentile, upper quartile", PERCENTILE),
        "same_rating": Figure(float(same), "Given the same rating by the O:E ratio", SHARE),
    }
    if patients := found.patients:
        label = "Correlation of a patient's episodes"
        summary["patient_correlation_within"] = Figure(patients.within_set, f"{label}, same set")
        summary["patient_correlation_across"] = Figure(
            patients.across_sets, f"{label}, across sets"
        )
    return summary


def verdict(settings: Wrscost, claims: Claims, summary: dict[str, Figure]) -> str:
    rated, high, low = (summary[name].value for name in ("rated", "high", "low"))
    if not rated:
        return (
            f"No provider could be rated: each needs {counted(settings.min_episodes, 'episode')} "
            "in treatment sets that other providers work in too. The provider table gives the "
            "reasons, and `min_episodes` sets the limit."
        )
    when = f" in {claims.current.name}" if claims.other else ""
    care = " for comparable care" if settings.treatment_set else ""
    opening = f"Of {counted(rated, 'provider')} rated{when}"
    if settings.ratings == "shares":
        finding = (
            f"{opening}, {high:,} are labelled high cost and {low:,} low cost{care}, by taking the "
            "top and bottom quarters whether or not the differences are beyond chance."
        )
    else:
        finding = (
            f"{opening}, {high:,} cost significantly more than their peers{care} and {low:,} "
            f"significantly less; chance alone would single out {_by_chance(settings, rated)}."
        )
    size = (
        "On a scale where 50 is the typical episode and 100 the costliest, the middle half of "
        f"providers average between {summary['lower_quartile'].value:.0f} and "
        f"{summary['upper_quartile'].value:.0f}."
    )
    return " ".join(filter(None, [finding, size, _caution(settings, summary)]))


def _by_chance(settings: Wrscost, rated: float) -> str:
    expected = settings.significance * rated
    return f"about {expected:,.0f}" if expected >= 1 else "fewer than one, on average"


def _caution(settings: Wrscost, summary: dict[str, Figure]) -> str:
    value = {name: figure.value for name, figure in summary.items()}
    if not settings.treatment_set:
        return "These costs are unadjusted: a provider with sicker patients will look costlier."
    if settings.period:
        return (
            f"Sorted into the top quarter, middle half and bottom quarter, "
            f"{value['concordance_rank_sum']:.0%} stay in the same band in both periods, against "
            f"{value['concordance_oe']:.0%} by the usual observed-to-expected ratio."
        )
    if settings.ratings == "significance" and value["average"] < value["rated"] / 2:
        return "With most providers standing out, judge each by the size of its difference."
    return ""


def method(settings: Wrscost) -> list[str]:
    test = {
        "z": "z, which tests the sum of a provider's percentiles against shuffling within each set",
        "z_paper": "the published z, a tie-corrected rank-sum test in the provider's combined set",
    }[settings.rate_by]
    rule = {
        "significance": f"Low and high mean a two-sided p-value below {settings.significance:g}",
        "shares": "The lowest quarter are low and the highest quarter high",
    }[settings.ratings]
    limit = f"percentile {settings.outlier_percentile:g} of their treatment set"
    sentences = [
        settings.episode
        and f"An episode goes to the provider with the largest share of its cost, if that share is "
        f"at least {settings.min_share * 100:g}%. Where providers tie, it goes to none of them.",
        settings.outliers == "cap"
        and f"Costs are capped at {limit}, for both methods and in every sum of money.",
        settings.outliers == "trim" and f"Costs above {limit} are left out, for both methods.",
        "An episode's percentile is (mid-rank − ½) / n among the n episodes of its treatment set.",
        f"Ratings follow {test}. {rule}.",
        settings.patient
        and "z and the intervals allow for the correlation between one patient's episodes, pooled "
        "over providers. The published z and the O:E t-test do not.",
        "The interval of a mean percentile uses the standard error of z. Q-values are Benjamini "
        "and Hochberg's, over the rated providers.",
        "The O:E ratio is a provider's cost over the sum of its episodes' set means. Its standard "
        "error is the root of the sum of their set variances, over that expected cost.",
    ]
    return [each for each in sentences if isinstance(each, str) and each]
