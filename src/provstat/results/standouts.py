"""Who stands out from the benchmark, furthest first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from provstat.errors import capitalised, listing
from provstat.results.comparisons import Comparison, side_words
from provstat.results.findings import Findings
from provstat.results.order import lowest_first

_NAMED_IN_A_VERDICT = 3
_MEASURES_IN_A_VERDICT = 2


@dataclass(frozen=True, slots=True)
class Standouts:
    """The providers that share a verdict on one measure."""

    comparison: Comparison
    verdict: str
    rows: Sequence[int]  # of the comparison
    phrase: str = ""  # says what they share, in place of the verdict and the measure

    @property
    def names(self) -> list[str]:
        names = self.comparison.names or self.comparison.providers
        return [names[row] for row in self.rows]


def standouts(comparison: Comparison) -> list[Standouts]:
    """The worse and then the better, or the higher and then the lower."""
    distance = np.nan_to_num(np.abs(comparison.estimate - comparison.benchmark))
    distance[comparison.sides == 0] = np.nan
    sides = dict(zip((-1, 1), side_words(comparison.better), strict=True))
    inwards = comparison.rank * comparison.sides * (-1 if comparison.better == "lower" else 1)
    order, found = lowest_first(-distance, comparison.providers, inwards), []
    for side in (-1, 1) if comparison.better == "higher" else (1, -1):
        if rows := order[comparison.sides[order] == side].tolist():
            found.append(Standouts(comparison, sides[side], rows))
    return found


def leading_standouts(findings: Findings) -> list[list[Standouts]]:
    """For each leading comparison on which any stand out."""
    if not findings.named:
        return [each for each in map(standouts, findings.leading) if each]
    first = findings.leading[0]
    rows = {provider: row for row, provider in enumerate(first.providers)}
    named = [each for each in findings.named if each.providers]
    return [[Standouts(first, x.verdict, [rows[y] for y in x.providers], x.phrase) for x in named]]


def names_of(names: Sequence[str], most: int) -> str:
    """Semicolons part the names, where commas would run into those of "Bristol, City of"."""
    most += len(names) == most + 1  # "and 1 more" is as long as the name
    if not any(", " in name for name in names[:most]):
        return listing(names, most, quote=False)
    rest = f"; and {len(names) - most:,} more" if len(names) > most else ""
    return "; ".join(names[:most]) + rest


def with_standouts(findings: Findings) -> str:
    """The verdict, followed by the names of any who stand out."""
    comparisons = findings.leading
    found = leading_standouts(findings)
    sentences = [findings.verdict]
    for each in (x for own in found[:_MEASURES_IN_A_VERDICT] for x in own):
        measure = f" on '{each.comparison.measure}'" if len(comparisons) > 1 else ""
        names = names_of(each.names, _NAMED_IN_A_VERDICT).rstrip(".")
        phrase = each.phrase or each.verdict + measure
        sentences.append(f"{capitalised(phrase)}: {names}.")
    if len(found) > _MEASURES_IN_A_VERDICT:
        sentences.append("Providers stand out on other measures too.")
    return " ".join(sentences)
