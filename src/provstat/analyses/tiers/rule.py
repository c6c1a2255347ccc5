"""The settings that say what the tiers are, checked."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from provstat.analyses.tiers import MOST_TIERS, Tiers
from provstat.errors import InputError, counted, listing
from provstat.inputs.settings_checks import tier_shares
from provstat.methods.arrays import Floats
from provstat.results.comparisons import Comparison

NOT_TIERED = "Not tiered"
_BELOW_GATE = "Quality not met"
_USUAL_SHARES = (0.25, 0.5, 0.25)


@dataclass(frozen=True, slots=True)
class Rule:
    """`values` are the cuts from the lowest up, or the shares. A gate adds the last name."""

    kind: Literal["cuts", "shares", "stars"]
    tiers: int  # of the measure itself
    values: Floats
    names: list[str]


def read_rule(settings: Tiers, part: Comparison, *, gated: bool) -> Rule:
    given = [f"`{name}`" for name in ("cuts", "shares", "stars") if getattr(settings, name)]
    if len(given) > 1:
        raise InputError(f"{listing(given, quote=False)} each set the tiers. Give only one.")
    if settings.stars:
        if not part.better:
            raise InputError(
                f"Stars need to know which is better on '{part.measure}'. Set `better`."
            )
        stars = [counted(count, "star") for count in range(settings.stars, 0, -1)]
        return Rule("stars", settings.stars, np.empty(0), _names(settings, stars, gated=gated))
    values = (
        _cuts(settings.cuts, part)
        if settings.cuts
        else tier_shares(settings.shares or _USUAL_SHARES)
    )
    tiers = len(values) + bool(settings.cuts)
    if tiers > MOST_TIERS:
        raise InputError(f"{given[0]} would make {tiers} tiers. Ask for at most {MOST_TIERS}.")
    names = _names(settings, [f"Tier {each + 1}" for each in range(tiers)], gated=gated)
    return Rule("cuts" if settings.cuts else "shares", tiers, values, names)


def check_units(setting: str, values: list[float], part: Comparison) -> None:
    if part.quantity.meaning == "share" and max(values) > 1 >= np.nanmax(part.estimate):
        raise InputError(
            f"'{part.measure}' is a percentage, so `{setting}` cannot be {max(values):g}. "
            f"Write {max(values):g}% as {max(values) / 100:g}."
        )


def _cuts(cuts: list[float], part: Comparison) -> Floats:
    if not (np.diff(cuts) > 0).all():
        raise InputError(
            f"`cuts` are out of order, or repeat: {_listed(cuts)}. Give each once, from the lowest "
            f"to the highest, whichever is better: {_listed(sorted(set(cuts)))}."
        )
    check_units("cuts", cuts, part)
    return np.array(cuts, float)


def _names(settings: Tiers, usual: list[str], *, gated: bool) -> list[str]:
    names = settings.names or usual
    if len(names) not in (len(usual), len(usual) + gated):
        raise InputError(
            f"There are {len(usual)} tiers, but `names` has {len(names)}. Give a name for each, "
            f"best first{', and one more if you wish for those that fail the gate' * gated}."
        )
    names = [*names, _BELOW_GATE][: len(usual) + gated]
    if len({*names, NOT_TIERED}) <= len(names):
        raise InputError(f"Give each tier a different one of `names`, other than '{NOT_TIERED}'.")
    return names


def _listed(values: list[float]) -> str:
    return listing((f"{each:g}" for each in values), MOST_TIERS, quote=False)
