"""The verdict and the method, in words."""

from provstat.analyses.agreement.fitting import Pair
from provstat.methods.cross_tables import concordance

METHOD = (
    "Tau-a counts a tied pair as neither agreeing nor disagreeing, so ties hold it down.",
    "Its interval is a score interval, from the jackknife standard error. Only providers with "
    "every indicator are compared, and tied providers share a fifth.",
)


def verdict(pairs: list[Pair], providers: int) -> str:
    strongest, weakest = (pick(pairs, key=lambda pair: pair.tau.value) for pick in (max, min))
    tau, several = strongest.tau, len(pairs) > 1
    verdict = (
        f"Across {providers:,} providers, '{strongest.first}' and '{strongest.second}' "
        f"{'agree most, with' if several else 'have'} a tau-a of {tau.value:.2f} (95% interval "
        f"{tau.low:.2f} to {tau.high:.2f}), where 1 is the same ranking, 0 is no relation and "
        f"−1 is the reverse. They put {concordance(strongest.fifths):.0%} of providers in the "
        "same fifth."
    )
    least = f" '{weakest.first}' and '{weakest.second}' agree least, at {weakest.tau.value:.2f}."
    return verdict + least * several
