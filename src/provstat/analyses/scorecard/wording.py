"""What the scorecard says."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from provstat.analyses.scorecard.exhibits import knows_outliers, outliers, verdicts
from provstat.analyses.scorecard.fitting import AVERAGE, Judged
from provstat.errors import counted, listing
from provstat.inputs.indicator.indicator import Indicator

GROUPS_AND_BENCHMARK = (
    "Verdicts are against the benchmark. A provider's group decides only the range that it is "
    "shown in, its rank, and whether it is an outlier."
)

_CAVEATS: dict[str, Callable[[Judged, Indicator], bool]] = {
    "the figures are unadjusted, so case mix may explain differences.": (
        lambda _, indicator: indicator.adjustment == "unadjusted"
    ),
    "providers with suppressed small counts were left out, so the average is likely too high.": (
        lambda own, indicator: bool(indicator.lost_to_suppression) and own.against == AVERAGE
    ),
    "the values vary less than their intervals allow. They were probably shrunk towards the "
    "average before publication, so few providers can stand out.": (
        lambda _, indicator: indicator.shrunken
    ),
}


def verdict(judged: Sequence[Judged]) -> str:
    words, far = verdicts(judged), outliers(judged)
    against = list(dict.fromkeys(each.against for each in judged if each.against))
    benchmark = listing(against, quote=False, last="or") or "the benchmark"
    sentences = [
        f"{counted(len(words), 'provider')} {'was' if len(words) == 1 else 'were'} compared with "
        f"{benchmark} on {counted(len(judged), 'indicator')}."
    ]
    if not (known := int((words != "unknown").sum())):
        return f"{sentences[0]} None could be judged, so only their values are shown."
    counts = {x: int((words == x).sum()) for x in ("worse", "better", "higher", "lower", "similar")}
    parts = [f"{count:,} {word}" for word, count in counts.items() if count]
    sentences.append(f"The {counted(known, 'result')} judged: {listing(parts, quote=False)}.")
    if far.any():
        sentences.append(
            f"{counted(far.sum(), 'result')}, at {counted(far.any(axis=1).sum(), 'provider')}, "
            f"{'is an outlier' if far.sum() == 1 else 'are outliers'}: beyond even the usual "
            "differences between providers, and so the first to look into."
        )
    elif knows_outliers(judged):
        sentences.append("None is beyond the usual differences between providers.")
    return " ".join(sentences)


def cautions(judged: Sequence[Judged]) -> Iterator[str]:
    failures: dict[str, list[str]] = {}
    for each in (each for each in judged if each.failure):
        failures.setdefault(str(each.failure), []).append(each.comparison.measure)
    for why, names in failures.items():
        yield f"{listing(names, 3)} could not be analysed. {why}"
    yield from _caveats(judged)
    if own := [x for x in judged if not x.failure and np.isnan(x.comparison.sides).all()]:
        yield f"On {_names(own, judged)}, nobody could be judged. Each provider's page says why."


def method(judged: Sequence[Judged], *, from_results: bool) -> list[str]:
    """Packs repeat these, so they name no provider."""
    fitted = [each for each in judged if each.indicator]
    sentences = {
        "Each value and verdict is as the analysis that it came from gave it.": from_results,
        "Against a named benchmark, a result is better or worse if its 95% interval excludes the "
        "benchmark's value, as publishers judge it. Chance alone marks about 1 in 20.": (
            any(each.by_interval for each in fitted)
        ),
        "Against the average or a target, a result is better or worse if it lies outside a funnel "
        "plot's 99.8% limits. Chance alone marks about 1 in 500.": any(
            not each.by_interval for each in fitted
        ),
        "An outlier is also unusual among the providers: outside their funnel's 99.8% limits, "
        "widened for the usual differences between them.": bool(fitted),
        "Where neither direction is better, a result is only higher or lower.": any(
            each.comparison.better is None for each in judged
        ),
    }
    return [sentence for sentence, holds in sentences.items() if holds] + list(_caveats(judged))


def _caveats(judged: Sequence[Judged]) -> Iterator[str]:
    for text, applies in _CAVEATS.items():
        if own := [x for x in judged if x.indicator and applies(x, x.indicator)]:
            yield f"On {_names(own, judged)}, {text}"


def _names(some: Sequence[Judged], judged: Sequence[Judged]) -> str:
    every = len(some) == len(judged) > 1
    return "every indicator" if every else listing([x.comparison.measure for x in some], 3)
