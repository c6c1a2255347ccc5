"""The verdict, the cautions and the method."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from provstat.analyses.tiers.fitting import CLEAR_OF_CUT, Placing, Tiering
from provstat.errors import counted, listing
from provstat.results.fields import Figure

_SCALES = {"identity": "their own scale", "log": "the log scale", "logit": "the log-odds scale"}
_EVEN_ODDS = 0.5
_MANY_UNTIERED = 0.25


def verdict(found: Tiering, figures: Mapping[str, Figure]) -> str:
    measure, tiered, everyone = found.part.measure, int(found.tiered.sum()), len(found.tier)
    if not tiered:
        why = "too few have enough evidence to tell real differences from chance"
        if not found.placing.evidence.differ:
            why = "chance could explain the differences between most or all of them"
        return f"None of the {everyone:,} providers can be given a tier on '{measure}': {why}."
    who = f"{tiered:,} of {everyone:,}" if tiered < everyone else f"All {everyone:,}"
    what = f"{'are given stars' if found.rule.kind == 'stars' else 'are tiered'} on '{measure}'"
    rest = f"; evidence is lacking for {everyone - tiered:,}" * (tiered < everyone)
    sentences = [f"{who} providers {what}, {_rule(found)}{rest}."]
    if found.gate:
        failed = int((found.tier == found.rule.tiers).sum())
        sentences.append(
            f"Of those tiered, {failed:,} miss the gate, which needs {_needed(found.gate)}."
        )
    wrong = figures["misplaced"].value
    count = f" (about {wrong * tiered:,.0f})" * (wrong * tiered >= 1)
    sentences.append(f"By chance, {wrong:.0%}{count} are expected to be in the wrong tier.")
    if "at_stake" in figures and (found.tier == found.rule.tiers - 1).any():
        money, name = figures["at_stake"].value, found.rule.names[found.rule.tiers - 1]
        sentences.append(
            f"Allowing for chance, those in '{name}' cost about {float(f'{abs(money):.3g}'):,.0f} "
            f"{'more' if money > 0 else 'less'} than expected."
            if money
            else f"Chance may explain all of the cost above expected in '{name}'."
        )
    return " ".join(sentences)


def cautions(found: Tiering, *, from_results: bool) -> Iterator[str]:
    part, rule = found.part, found.rule
    if not part.better:
        yield "Which way is better was not given, so the tiers run from the highest values down."
    if not found.tiered.any():
        return
    if doubtful := int((found.p_tier < _EVEN_ODDS).sum()):
        yield (
            f"For {counted(doubtful, 'provider')}, the tier is more likely wrong than right: see "
            "the table of providers."
        )
    if rule.kind != "cuts" and (found.placing.tier < 0).mean() > _MANY_UNTIERED:
        yield "Many providers have no tier, so the cut points reflect only the rest."
    top = np.array(part.reason)[found.tier == 0]
    if from_results and (notes := Counter(filter(None, top.tolist()))):
        yield (
            f"In '{rule.names[0]}', {notes.total():,} of {counted(len(top), 'provider')} came with "
            f"a note from the earlier analysis, most often: {notes.most_common(1)[0][0]}."
        )
    placed = found.placing.tier
    if empty := [x for place, x in enumerate(rule.names[: rule.tiers]) if place not in placed]:
        why = "Check the cut points' units" if rule.kind == "cuts" else "Equal values share a tier"
        yield f"No provider's value falls in {listing(empty, last='or')}. {why}."
    if (
        len(np.unique(part.benchmark[found.tiered].round(12))) > 1
        and not np.isnan(part.benchmark).all()
    ):
        yield "The results were judged in separate groups, but are tiered together here."
    if found.money:
        yield "Cost above expected is no forecast of savings: prices and case mix may explain it."


def method(found: Tiering, *, from_results: bool) -> list[str]:
    rule, evidence = found.rule, found.placing.evidence
    how = {
        "cuts": "Tiers lie between the cut points given. A value on a cut takes the earlier tier.",
        "shares": (
            "Tiers hold shares of the providers with enough evidence, in order of estimate. A "
            "provider truly belongs where its true value would rank among theirs."
        ),
        "stars": (
            "Tiers are clusters of the estimates, by k-means run to convergence. A provider truly "
            "belongs in the tier whose cut points hold its true value."
        ),
    }
    sentences = [how[rule.kind]]
    for each in (evidence, *([found.gate.evidence] if found.gate else [])):
        source = (
            "were shrunken already, so their intervals give the chances directly"
            if each.part.shrunken
            else "are not altered, but the chances are from a model that shrinks them for chance"
        )
        sentences.append(f"Estimates of '{each.part.measure}' {source}, on {_SCALES[each.link]}.")
    if from_results:
        sentences.append(
            "Estimates, intervals and verdicts are those of the results given, whose cautions "
            "still apply. The chances allow only for the errors that those intervals cover."
        )
    else:
        sentences.append("Verdicts are those of a funnel plot's 99.8% limits.")
    sentences.append(
        f"A provider has no tier if its reliability is below {found.min_reliability:g}"
        + " or providers do not differ at the 5% level" * (found.min_reliability > 0)
        + f", unless it is {CLEAR_OF_CUT:.0%} sure of its side of a fixed cut"
        * (rule.kind == "cuts" or bool(found.gate))
        + ". Reliability is the share of the variation in figures like its own that is real."
    )
    if found.gate:
        sentences.append(
            f"A provider must have {_needed(found.gate)}, or it is in '{rule.names[-1]}' whatever "
            "its cost. Cut points are set before the gate, so they do not depend on who passes."
        )
    if found.money:
        sentences.append(
            "To shrink it for chance, each provider's cost above expected is multiplied by the "
            "reliability of the measure that placed it. This is meant for a tier's total: one "
            "provider's part may still be due to a few costly episodes."
        )
    return sentences


def _rule(found: Tiering) -> str:
    rule = found.rule
    if rule.kind == "stars":
        return f"in {rule.tiers} clusters"
    words = "{:.0%}".format if rule.kind == "shares" else found.part.quantity.text
    values = listing(map(words, rule.values), rule.tiers, quote=False)
    return f"in shares of {values}" if rule.kind == "shares" else f"cut at {values}"


def _needed(gate: Placing) -> str:
    part, limits = gate.evidence.part, np.unique(gate.cuts[gate.evidence.known])
    value = "their own benchmark"
    if len(limits) == 1:
        value = part.quantity.text(float(f"{limits[0]:.4g}"))
    return f"'{part.measure}' at or {'below' if part.better == 'lower' else 'above'} {value}"
