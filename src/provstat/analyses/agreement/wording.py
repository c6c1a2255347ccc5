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
        f"'{strongest.first}' and '{strongest.second}' {'agree most: they ' * several}put two "
        f"providers in the same order {(1 + tau.value) / 2:.0%} of the time, where chance would "
        f"give 50% and a tie counts as half. That is a tau-a of {tau.value:.2f} (95% interval "
        f"{tau.low:.2f} to {tau.high:.2f}), and {concordance(strongest.fifths):.0%} of the "
        f"{providers:,} providers are in the same fifth on both."
    )
    least = f" '{weakest.first}' and '{weakest.second}' agree least, at {weakest.tau.value:.2f}."
    return verdict + least * several
