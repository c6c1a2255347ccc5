"""The providers, the tiers and the comparisons."""

from dataclasses import replace

import numpy as np
import pandas as pd

from provstat.analyses.tiers.figures import CHANCE, WHOLE_MONEY
from provstat.analyses.tiers.fitting import Placing, Tiering
from provstat.analyses.tiers.rule import NOT_TIERED
from provstat.methods.arrays import Floats, Ints
from provstat.results.comparisons import Comparison, side_words
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, Field, number
from provstat.results.findings import Named

_MONEY = {
    "expected_cost": "Expected cost",
    "cost_difference": "Cost above expected",
    "at_stake": "Shrunk for chance",
}


def providers(found: Tiering) -> Exhibit:
    part, names, quantity = found.part, found.rule.names, found.part.quantity
    columns: Columns = {
        "tier": (np.array([*names, NOT_TIERED], object)[found.tier], Field("Tier")),
        "p_tier": (found.p_tier, Field("Chance that it belongs there", CHANCE)),
        "tier_number": (
            np.where(found.tiered, found.tier + 1, np.nan),
            Field("Tier number", COUNT),
        ),
        "estimate": (part.estimate, Field(part.measure, quantity)),
        "distance": (found.distance(upward=True), Field("Distance to the tier above", quantity)),
        "margin": (found.distance(upward=False), Field("Distance to the tier below", quantity)),
        "reliability": (found.placing.evidence.reliability, Field("Reliability", number(2))),
    }
    for place, name in enumerate(names):
        columns[f"p_{place + 1}"] = found.chances[place], Field(f"Chance of {name}", CHANCE)
    if gate := found.gate:
        quality = gate.evidence.part
        short = np.where(gate.tier == 1, np.abs(quality.estimate - gate.cuts), np.nan)
        columns |= {
            "quality": (quality.estimate, Field(quality.measure, quality.quantity)),
            "p_gate": (gate.chances[0], Field("Chance that it meets the gate", CHANCE)),
            "gate_distance": (short, Field("Short of the gate by", quality.quantity)),
        }
    for (name, label), values in zip(_MONEY.items(), found.money or (), strict=False):
        columns[name] = values, Field(label, WHOLE_MONEY)
    columns["reason"] = [each or None for each in _every_reason(found)], Field("Reason or caution")
    caption = "The tier follows the estimate, not the verdict."
    index = pd.Index(part.providers, name="provider")
    return exhibit("Providers", index, columns, caption, order=_order(found))


def tiers(found: Tiering) -> Exhibit:
    """With a last row for those that have none, so that providers and money add up."""
    names = [*found.rule.names, NOT_TIERED][: len(found.rule.names) + (not found.tiered.all())]
    codes = np.where(found.tiered, found.tier, len(found.rule.names))
    sizes = np.bincount(codes, minlength=len(names))

    def total(values: Floats) -> Floats:
        known = ~np.isnan(values)
        sums = np.bincount(codes[known], values[known], len(names))
        return np.where(np.isin(np.arange(len(names)), codes[known]), sums, np.nan)

    cuts = np.hstack([np.nan, found.placing.cuts, np.full(3, np.nan)])
    cuts[np.isinf(cuts)] = np.nan
    low, high = (cuts[: len(names)], cuts[1 : len(names) + 1])[:: found.placing.evidence.sign]
    columns: Columns = {
        "providers": (sizes, Field("Providers", COUNT)),
        "low": (low, Field("From", found.part.quantity)),
        "high": (high, Field("To", found.part.quantity)),
        "p_tier": (total(found.p_tier) / np.maximum(sizes, 1), Field("Truly belong", CHANCE)),
    }
    for (name, label), values in zip(_MONEY.items(), found.money or (), strict=False):
        columns[name] = total(values), Field(label, WHOLE_MONEY)
    return exhibit("Tiers", pd.Index(names, name="tier"), columns)


def comparisons(found: Tiering) -> list[Comparison]:
    return [
        replace(each.evidence.part, reason=_reasons(found, each)).take(_order(found))
        for each in _placings(found)
    ]


def overall(found: Tiering) -> list[Comparison]:
    """Behind a gate, the tiered measure leads the report, and carries the reasons of both."""
    if not found.gate:
        return []
    return [replace(found.part, reason=_every_reason(found)).take(_order(found))]


def named(found: Tiering) -> list[Named]:
    """The first tier and the measure's last, each from its far end."""
    order, last = _order(found), found.rule.tiers - 1
    words = side_words(found.part.better)[:: found.placing.evidence.sign]
    return [
        Named(
            f"in '{found.rule.names[tier]}'",
            word,
            [found.part.providers[row] for row in rows if found.tier[row] == tier],
        )
        for tier, word, rows in zip((0, last), words, (order, order[::-1]), strict=True)
    ]


def _placings(found: Tiering) -> list[Placing]:
    return [found.placing, *filter(None, [found.gate])]


def _order(found: Tiering) -> Ints:
    values = found.placing.evidence.sign * found.part.estimate
    return np.lexsort([values, found.tier, ~found.tiered])


def _every_reason(found: Tiering) -> list[str]:
    reasons = zip(*(_reasons(found, each) for each in _placings(found)), strict=True)
    return ["; ".join(filter(None, dict.fromkeys(own))) for own in reasons]


def _reasons(found: Tiering, placing: Placing) -> list[str]:
    """Why it has no tier, and then whatever its own analysis said."""
    evidence = placing.evidence
    which = " on quality" * (placing is found.gate)
    unexplained = np.array(evidence.part.reason) == ""
    cases = {
        "": placing.tier >= 0,
        f"No interval{which}": ~evidence.known & unexplained,
        f"Too little evidence{which}": evidence.reliability < found.min_reliability,
        f"No clear differences between providers{which}": evidence.known & (not evidence.differ),
        "Too few others have enough evidence": evidence.known,
    }
    own = np.select(list(cases.values()), list(cases), "").tolist()
    return ["; ".join(filter(None, both)) for both in zip(own, evidence.part.reason, strict=True)]
