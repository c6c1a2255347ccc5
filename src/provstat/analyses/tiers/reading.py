"""From an indicator or results to the measure that is tiered, and any measure of quality."""

from dataclasses import dataclass, fields, replace

import numpy as np

from provstat.analyses.tiers import Tiers
from provstat.analyses.tiers.evidence import Evidence, of_indicator, of_result
from provstat.errors import InputError, listing, suggestion
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.inputs.indicator.reading import read_indicator
from provstat.inputs.results.reading import read_results
from provstat.inputs.settings_checks import refuse_unused
from provstat.results.comparisons import Comparison
from provstat.tables import Table
from provstat.tables.layout.headers import name_key

_OVERALL = "overall"
_FOR_RESULTS_TOO = ("provider", "better", "scale")


@dataclass(frozen=True, slots=True)
class Given:
    """Both measures have the same providers, in order of id."""

    tiered: Evidence
    quality: Evidence | None
    rows: int
    caveats: list[str]


def read(settings: Tiers, table: Table) -> Given:
    if settings.names_indicator:
        remedy = "to one indicator's columns, but to the results of other analyses"
        refuse_unused(settings, ["measure", "quality", "gate"], remedy)
        if not settings.estimate:
            refuse_unused(settings, ["shrunken"], "without `estimate`")
        indicator = read_indicator(settings, table)
        evidence = of_indicator(indicator, settings.better, shrunken=settings.shrunken)
        return Given(evidence, None, indicator.rows, indicator.caveats())
    parts = read_results(table)
    common = [x for x, y in settings.parameters().items() if y.common or x in _FOR_RESULTS_TOO]
    roles = [each.name for each in fields(IndicatorAnalysis) if each.name not in common]
    refuse_unused(settings, roles, "to results, which were analysed already")
    tiered, quality = _chosen(settings, parts)
    providers = sorted({x for each in (tiered, quality) if each for x in each.providers})
    tiered = replace(tiered, shrunken=tiered.shrunken or settings.shrunken)
    return Given(
        of_result(_directed(tiered, settings), providers, settings.scale),
        of_result(quality, providers) if quality else None,
        len(table),
        [],
    )


def _chosen(settings: Tiers, parts: list[Comparison]) -> tuple[Comparison, Comparison | None]:
    """Unless measures are named, a cost that comes with other results is tiered behind a gate."""
    quality = _named(settings.quality, "quality", parts) if settings.quality else None
    others = [each for each in parts if each is not quality]
    if settings.measure:
        tiered = _named(settings.measure, "measure", parts)
    else:
        tiered = _evident([each for each in others if each.costs] or others or parts, "measure")
    if tiered is quality:
        raise InputError(
            f"'{tiered.measure}' cannot be both tiered and the gate. Give the results for cost and "
            "for quality together, and name one as `measure` and the other as `quality`."
        )
    rest = [each for each in others if each is not tiered and not each.costs]
    wanted = settings.gate is not None or (tiered.costs and not settings.measure)
    if rest and wanted and not quality:
        quality = _evident(rest, "quality")
    if not quality:
        refuse_unused(settings, ["gate"], "without a second result, for quality")
    elif not quality.better:
        raise InputError(
            f"A gate needs to know which is better on '{quality.measure}'. Run its analysis again "
            "with `better`."
        )
    elif not set(quality.providers) & set(tiered.providers):
        raise InputError(
            f"'{tiered.measure}' and '{quality.measure}' have no provider in common. Run both "
            "analyses with the same ids as `provider`."
        )
    for each in filter(None, (tiered, quality)):
        _refuse_no_error(each)
    return tiered, quality


def _evident(parts: list[Comparison], setting: str) -> Comparison:
    found = parts if len(parts) == 1 else [each for each in parts if each.measure == _OVERALL]
    if not found:
        raise InputError(
            f"The results have several measures: {listing((x.measure for x in parts), 12)}. "
            f"Name one as `{setting}`."
        )
    return found[0]


def _named(name: str, setting: str, parts: list[Comparison]) -> Comparison:
    """By its name, or a start of it that no other has."""
    starts = [x for x in parts if name_key(x.measure).startswith(name_key(name))]
    found = [x for x in starts if name_key(x.measure) == name_key(name)] or starts
    if len(found) != 1:
        offer = suggestion(name, [each.measure for each in found or parts])
        raise InputError(f"`{setting}` names '{name}', which is not one of the measures. {offer}")
    return found[0]


def _refuse_no_error(part: Comparison) -> None:
    if (part.high > part.low).sum() < 2 or np.isnan(part.sides).all():
        raise InputError(
            f"'{part.measure}' has too few estimates with an interval to tell how sure a tier is. "
            "Run its analysis again with standard errors or counts. For COMPOSITE, set `error` to "
            "measurement, or give `totals` or `standard_errors`."
        )


def _directed(part: Comparison, settings: Tiers) -> Comparison:
    if not settings.better or settings.better == part.better:
        return part
    if part.better:
        raise InputError(f"The results say that {part.better} is better. Leave `better` out.")
    turned = np.nanmax(part.rank, initial=0) + 1 - part.rank
    return replace(
        part, better=settings.better, rank=turned if settings.better == "lower" else part.rank
    )
