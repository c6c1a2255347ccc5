"""Each provider's tier, and its chance of truly being in each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from provstat.analyses.tiers import Tiers
from provstat.analyses.tiers.evidence import Evidence
from provstat.analyses.tiers.reading import Given
from provstat.analyses.tiers.rule import Rule, check_units, read_rule
from provstat.errors import InputError
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.tiers.chances import among_ranks, between_cuts
from provstat.methods.tiers.placing import by_cuts, cluster_cuts, share_cuts, within
from provstat.results.comparisons import Comparison

SURE = 0.9
CLEAR_OF_CUT = 0.99  # for an unreliable provider, whose chances rest on the others' SD


@dataclass(frozen=True, slots=True)
class Placing:
    """On one measure. `tier` is from 0, or −1 for none. `chances` are (tiers, providers).

    `cuts` are in the units shown, and in the tiers' order.
    """

    evidence: Evidence
    cuts: Floats
    tier: Ints
    chances: Floats


@dataclass(frozen=True)
class Tiering:
    """Those that fail a `gate` make one more tier. Its cuts are each provider's own limit."""

    rule: Rule
    placing: Placing
    gate: Placing | None
    min_reliability: float

    @property
    def part(self) -> Comparison:
        return self.placing.evidence.part

    @cached_property
    def tier(self) -> Ints:
        own = self.placing.tier
        if not self.gate:
            return own
        gate = self.gate.tier
        return np.select([(own < 0) | (gate < 0), gate == 1], [-1, self.rule.tiers], own)

    @property
    def tiered(self) -> Bools:
        return self.tier >= 0

    @cached_property
    def chances(self) -> Floats:
        """Chance is taken to act on cost and on quality independently."""
        chances = self.placing.chances
        if self.gate:
            passes, fails = self.gate.chances
            chances = np.vstack([chances * passes, fails])
        return np.where(self.tiered, chances, np.nan)

    @property
    def p_tier(self) -> Floats:
        return _own(self.chances, self.tier)

    @property
    def p_far(self) -> Floats:
        """Of truly being two or more tiers away."""
        steps = np.abs(np.arange(len(self.chances))[:, None] - self.tier)
        return np.asarray((self.chances * (steps > 1)).sum(axis=0))

    def distance(self, *, upward: bool) -> Floats:
        """From the estimate to the cut of the next tier, up or down."""
        cuts = np.hstack([np.inf, self.placing.cuts, np.inf])[self.placing.tier + (not upward)]
        open_to_it = self.tiered & (self.tier < self.rule.tiers) & np.isfinite(cuts)
        return np.where(open_to_it, np.abs(self.part.estimate - cuts), np.nan)

    @cached_property
    def money(self) -> tuple[Floats, Floats, Floats] | None:
        """Each provider's expected cost, its excess over that, and the excess shrunk for chance."""
        costs = self.part.costs
        if not costs:
            return None
        totals = [costs.get(each, (np.nan,) * 2) for each in self.part.providers]
        cost, expected = np.transpose(totals)
        # A tier is chosen on the measure, so the luck in its total is the luck in the measure.
        # Other luck, such as one huge episode, averages out over the tier.
        reliability = np.nan_to_num(self.placing.evidence.reliability)
        reliability[list(self.placing.evidence.outliers)] = 1
        return expected, cost - expected, (cost - expected) * reliability


def fit(settings: Tiers, given: Given) -> Tiering:
    rule = read_rule(settings, given.tiered.part, gated=given.quality is not None)
    gate = _gate(settings, given.quality) if given.quality else None
    return Tiering(rule, _place(settings, given.tiered, rule), gate, settings.min_reliability)


def _place(settings: Tiers, evidence: Evidence, rule: Rule) -> Placing:
    sign = evidence.sign
    if rule.kind == "cuts":
        cuts = np.sort(sign * rule.values)
        chances = between_cuts(evidence.true_values, evidence.on_link(cuts))
        tier = by_cuts(sign * evidence.part.estimate[evidence.known], cuts)
        return _where_sure_enough(settings, evidence, sign * cuts, tier, chances)
    rows = evidence.reliable(settings.min_reliability)
    values = sign * evidence.part.estimate[rows]
    posterior = evidence.true_values.take(rows[evidence.known])
    if len(np.unique(values)) < rule.tiers:
        # Shrunken estimates are all equal where providers do not differ, which is no bad input.
        different = len(np.unique(evidence.part.estimate[evidence.known]))
        if (evidence.known.sum() if evidence.part.shrunken else different) < rule.tiers:
            raise InputError(
                f"'{evidence.part.measure}' has too few different values to fill {rule.tiers} "
                "tiers. Ask for fewer, or give `cuts`."
            )
        cuts, nobody = np.full(rule.tiers - 1, np.nan), np.zeros(len(rows), bool)
        return _placing(evidence, cuts, nobody, np.empty(0, np.intp), np.empty((rule.tiers, 0)))
    if rule.kind == "stars":
        tier = by_cuts(values, cuts := cluster_cuts(values, rule.tiers))
        chances = between_cuts(posterior, evidence.on_link(cuts))
    else:
        tier = by_cuts(values, cuts := share_cuts(values, rule.values))
        sizes = np.bincount(tier, minlength=rule.tiers)
        chances = among_ranks(posterior, sizes, np.random.default_rng(settings.seed))
    return _placing(evidence, sign * cuts, rows, tier, chances)


def _gate(settings: Tiers, evidence: Evidence) -> Placing:
    part, sign, known, limits = (
        evidence.part,
        evidence.sign,
        evidence.known,
        evidence.part.benchmark,
    )
    if settings.gate is not None:
        check_units("gate", [settings.gate], part)
        limits = np.full(len(limits), settings.gate)
    elif np.isnan(limits[known]).any():
        raise InputError(f"'{part.measure}' has no benchmark. Give the quality needed as `gate`.")
    passes = evidence.true_values.chance_below(evidence.on_link(sign * limits[known]))
    tier = (~within(sign * part.estimate[known], sign * limits[known])).astype(np.intp)
    return _where_sure_enough(settings, evidence, limits, tier, np.array([passes, 1 - passes]))


def _where_sure_enough(
    settings: Tiers, evidence: Evidence, cuts: Floats, tier: Ints, chances: Floats
) -> Placing:
    """Providers that cannot be told from one another may still be clear of a fixed cut."""
    rows = evidence.known.copy()
    enough = evidence.reliable(settings.min_reliability)[rows]
    enough |= _own(chances, tier) >= CLEAR_OF_CUT
    rows[rows] = enough
    return _placing(evidence, cuts, rows, tier[enough], chances[:, enough])


def _placing(evidence: Evidence, cuts: Floats, rows: Bools, tier: Ints, chances: Floats) -> Placing:
    tiers, every = np.full(len(rows), -1), np.full((len(chances), len(rows)), np.nan)
    tiers[rows], every[:, rows] = tier, chances
    return Placing(evidence, cuts, tiers, every)


def _own(chances: Floats, tier: Ints) -> Floats:
    return np.asarray(chances[tier, np.arange(len(tier))])
