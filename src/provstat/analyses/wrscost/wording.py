"""The verdict, the notes and the method, in words."""

from itertools import compress

from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.fitting import Fit
from provstat.errors import counted, listing
from provstat.methods.false_discovery import q_values
from provstat.methods.wrscost.interaction import FEWEST_EPISODES
from provstat.methods.wrscost.ratings import HIGH, LOW
from provstat.results.fields import Figure
from provstat.tables import Table

_FEWEST_FOR_Z = 10  # for the normal approximation


def verdict(fit: Fit, cost: str, summary: dict[str, Figure]) -> str:
    settings, claims = fit.settings, fit.claims
    rated, high, low = (summary[name].value for name in ("rated", "high", "low"))
    if not rated:
        return (
            f"No provider could be rated on '{cost}': each needs "
            f"{counted(settings.min_episodes, 'episode')} in treatment sets that other providers "
            "work in too. The provider table gives the reasons."
        )
    when = f" in {claims.current.name}" if claims.other else ""
    care = " for comparable care" if settings.treatment_set else ""
    opening = f"On '{cost}', of {counted(rated, 'provider')} rated{when}"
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
    return " ".join(
        filter(None, [finding, _disagreement(fit) or size, _caution(settings, summary)])
    )


def _disagreement(fit: Fit) -> str:
    ratings = fit.rating[fit.money_disagrees].tolist()
    parts = [
        f"{ratings.count(rating):,} rated {name} spent {total} in total than expected"
        for rating, name, total in ((HIGH, "high", "less"), (LOW, "low", "more"))
        if rating in ratings
    ]
    if not parts:
        return ""
    return (
        f"The rating and the money disagree for {counted(len(ratings), 'provider')}: "
        f"{' and '.join(parts)}. A few costly episodes move a total, but not a rating."
    )


def add_notes(table: Table, fit: Fit) -> None:
    one_fee = fit.profiles.percentiles.one_fee
    few = fit.loads.with_peers[fit.loads.rated] < _FEWEST_FOR_Z
    if rough := list(compress(fit.rated, few & ~one_fee)):
        table.caution(
            f"P-values are rough for {counted(len(rough), 'provider')} with fewer than "
            f"{_FEWEST_FOR_Z} episodes: {listing(rough, 20)}."
        )
    tested, differing = fit.interaction_tests, fit.differing_by_set
    if (q_values(tested) < 0.05).any():
        table.caution(
            f"For {differing:,} of the {counted(len(tested), 'provider')} that could be tested, "
            "standing among peers differs between treatment sets, so one rating does not describe "
            f"all their care. Chance alone would give {_by_chance(fit.settings, len(tested))}."
        )
    if tied := list(compress(fit.rated, one_fee)):
        table.note(
            f"Nearly all costs are equal in the sets of {counted(len(tied), 'provider')}, so the "
            f"p-value allows for that: {listing(tied, 20)}.",
            "model",
        )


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


def method(fit: Fit, table: Table) -> list[str]:
    settings, repeated = fit.settings, fit.settings.cost_of == "episode"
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
        settings.treatment_set
        and "A treatment set is the episodes that have the same "
        f"{listing(map(table.header, settings.treatment_set), 20)}.",
        fit.claims.other and f"The period rated is {fit.claims.current.name}.",
        f"A set is used if it has {counted(settings.min_set_size, 'episode')}, and a provider is "
        f"rated if it has {settings.min_episodes:,} in sets where others work too.",
        settings.episode
        and "An episode goes to the provider with the largest share of its "
        f"{'claim lines' if repeated else 'cost'}, if that share is "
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
        "Reliability is the variance between providers' true mean percentiles, over that plus the "
        "provider's own error variance.",
        "An F-test asks whether a provider's standing is the same in each set where both it and "
        f"the others have {FEWEST_EPISODES} episodes, or more if many costs are equal. The same "
        "percentile in each, or the same ratio to the others' costs, counts as the same standing.",
    ]
    return [each for each in sentences if isinstance(each, str) and each]
