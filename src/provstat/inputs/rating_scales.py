"""The labelled scales that are recognised, so that their order need not be given."""

import re
from collections.abc import Sequence
from itertools import takewhile

# Worst first. Wordings joined by | share a place.
_SCALES = (
    "very poor|very bad, poor|bad, fairly poor|quite poor|fairly bad, "
    "fair|average|ok|okay|satisfactory|neutral|neither|neither good nor poor|neither good nor bad, "
    "fairly good|quite good, good, very good, excellent",
    "inadequate, requires improvement|requiring improvement, good, outstanding",
    "strongly disagree|disagree strongly, disagree, somewhat disagree|tend to disagree, "
    "neutral|neither|neither agree nor disagree, somewhat agree|tend to agree, agree, "
    "strongly agree|agree strongly",
    "extremely dissatisfied, very dissatisfied|very unsatisfied, dissatisfied|unsatisfied, "
    "fairly dissatisfied|somewhat dissatisfied|quite dissatisfied, "
    "neutral|neither|neither satisfied nor dissatisfied, "
    "fairly satisfied|somewhat satisfied|quite satisfied, satisfied, very satisfied, "
    "extremely satisfied",
    "extremely unlikely, very unlikely, unlikely, somewhat unlikely, "
    "neutral|neither|neither likely nor unlikely|neither likely or unlikely, "
    "somewhat likely, likely, very likely, extremely likely",
    "never, rarely|seldom|hardly ever, sometimes or never, sometimes, often, "
    "usually|most of the time, almost always, always",
    "much worse, worse, a little worse, about the same|the same|same|no change, "
    "a little better, better, much better",
    "1 star, 2 stars, 3 stars, 4 stars, 5 stars",
)
_PLACES = [
    {word: place for place, step in enumerate(scale.split(", ")) for word in step.split("|")}
    for scale in _SCALES
]
_NO_OPINION = re.compile(
    r"(i )?(don ?t|do not|can ?t|cannot) (know|say|remember)( .*)?|not sure|unsure|no opinion|dk"
    r"|not applicable|n a|(doesn ?t|does not) apply|prefer not to say|no (answer|response)"
)
_TOTAL = re.compile(
    r"(grand )?totals?( .*)?|.* total|all|sum|n|base|((number of|all) )?(responses|respondents)"
)


def places_on_scale(labels: Sequence[str]) -> list[int | None]:
    """Each label's place on the scale that knows most of them, or None where it has no place."""
    candidates = [
        [scale.get(word) for word in words] for words in _readings(labels) for scale in _PLACES
    ]
    return min(candidates, key=lambda places: places.count(None))


def no_opinion(labels: Sequence[str]) -> list[bool]:
    """Which labels, such as "Don't know", are answers but not levels."""
    return _matching(_NO_OPINION, labels)


def totals(labels: Sequence[str]) -> list[bool]:
    found = _matching(_TOTAL, labels)
    # In "Total poor" and "Total good", the word that all share says nothing.
    return [bool(_TOTAL.fullmatch(each)) for each in _readings(labels)[1]] if all(found) else found


def shortened(labels: Sequence[str]) -> list[str]:
    """Headers that are whole sentences, cut to the words that tell them apart."""
    own = [" ".join(words) for words in _without_shared_ends([each.split() for each in labels])]
    return own if max(map(len, labels)) > 30 and all(own) else list(labels)


def described(labels: Sequence[str]) -> str:
    """What a scale's columns rate: the words that they open with, and the scale's two ends."""
    phrases = [each.split() for each in labels]
    own = [" ".join(words) for words in _without_shared_ends(phrases)]
    opening = " ".join(phrases[0][: _shared_start(phrases)]).strip(" :|-–%")
    if not opening or not all(own):
        opening, own = "Ratings", shortened(labels)
    return f"{opening} ({own[0]} to {own[-1]})"


def _shared_start(phrases: list[list[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*phrases, strict=False))))


def _without_shared_ends(phrases: list[list[str]]) -> list[list[str]]:
    for _ in ("start", "end"):
        length = _shared_start(phrases)
        phrases = [words[length:][::-1] for words in phrases]
    return phrases


def _matching(pattern: re.Pattern[str], labels: Sequence[str]) -> list[bool]:
    readings = zip(*_readings(labels), strict=True)
    return [any(map(pattern.fullmatch, words)) for words in readings]


def _readings(labels: Sequence[str]) -> list[list[str]]:
    """The labels as they are, without the words that all share, and without numbers and units."""
    words = [re.findall(r"[^\W_]+", label.casefold()) for label in labels]
    own = _without_shared_ends(words)
    units = {"percent", "pct", "count", "n"}
    bare = [[word for word in each if not word.isdigit() and word not in units] for each in own]
    return [[" ".join(each) for each in reading] for reading in (words, own, bare)]
