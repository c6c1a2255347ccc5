"""Several indicators side by side: the paper's table 1(b) and figures 5 and 6."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from provstat.analyses.lottery import wording
from provstat.analyses.lottery.charts import FEWEST_IN_VIOLIN, LOTTERY_AXIS, violins
from provstat.analyses.lottery.fitting import Fit
from provstat.errors import listing
from provstat.methods.arrays import Floats
from provstat.methods.cross_tables import bands_by_share
from provstat.methods.kendall import tau_a
from provstat.results.charts import BarChart, Bars, Chart, Picture
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, Field, Figure, number
from provstat.results.findings import Findings

_INDEX = number(3)
_COUNTS = ("providers_compared", "groups_compared")
_SIDE_BY_SIDE = ("providers", "groups")
_SHARED = ("group", "providers")  # columns that no indicator changes


def side_by_side(fits: Sequence[Fit], parts: Sequence[Findings]) -> Findings:
    """`parts` are what each indicator gives alone, on the common sample."""
    own = {fit.survey.subject: part for fit, part in zip(fits, parts, strict=True)}
    lead = "lottery_between_groups" if _by_groups(fits[0]) else "lottery"
    exhibits = {"indicators": _indicators(own, grouped=_by_groups(fits[0]))}
    ranked = {fit.survey.subject: _quality(fit) for fit in fits if fit.survey.scale.directed}
    units = "groups" if _by_groups(fits[0]) else "providers"
    if len(ranked) > 1 and len(_quality(fits[0])) >= 3:
        exhibits["agreement"] = _agreement(ranked, units)
    front = list(exhibits)[-1:]  # the chart gives the indices
    for name in dict.fromkeys(name for part in parts for name in part.exhibits):
        tables = {x: part.exhibits[name] for x, part in own.items() if name in part.exhibits}
        exhibits[name] = _widened(tables) if name in _SIDE_BY_SIDE else _lengthened(tables)
    return Findings(
        verdict=" ".join(_verdict(fits, exhibits.get("agreement"), units)),
        figures=_figures(own, lead),
        exhibits=exhibits,
        measures=[each for part in parts for each in part.measures],
        rows_used=parts[0].rows_used,
        charts=[*_charts(fits, ranked, units), *_maps(own)],
        method=[
            "Every indicator is measured on the same rows: those that have them all.",
            *dict.fromkeys(sentence for part in parts for sentence in part.method),
        ],
        front=front,
    )


def _by_groups(fit: Fit) -> bool:
    """Groups lead, as in the paper, since a provider may have just one score."""
    return len(fit.survey.groups) > 1


def _quality(fit: Fit) -> Floats:
    return fit.raw.group_compqual if _by_groups(fit) else fit.raw.compqual


def _index_and_floor(fit: Fit) -> tuple[float, float]:
    grouped = _by_groups(fit)
    chance = fit.chance_between if grouped else fit.chance
    return fit.raw.between if grouped else fit.raw.overall, chance.floor.index if chance else np.nan


def _verdict(fits: Sequence[Fit], agreement: Exhibit | None, units: str) -> Iterator[str]:
    survey, results = fits[0].survey, []
    among = f"of {len(survey.providers):,} providers"
    if units == "groups":
        header = survey.table.header(fits[0].settings.group or "")
        among = f"between the {len(survey.groups):,} groups of '{header}'"
    for fit in sorted(fits, key=lambda fit: -_index_and_floor(fit)[0]):
        index, floor = _index_and_floor(fit)
        chance = "" if np.isnan(floor) else f" ({floor:.3f} by chance alone)"
        results.append(f"{index:.3f} on '{fit.survey.subject}'{chance}")
    yield (
        f"Where every indicator is known, the {wording.adjustment(survey)} lottery index {among} "
        f"is {listing(results, 4, quote=False)}."
    )
    yield (
        "At 0.100, a patient's chances of doing better with one or with another differ by 10 "
        "percentage points on average."
    )
    if agreement:
        ends = dict.fromkeys(f"{x:.2f}" for x in np.quantile(agreement.frame["tau_a"], [0, 1]))
        yield (
            f"The indicators' rankings of the {units} agree at {' to '.join(ends)}, "
            "where 1 is the same order and 0 is no relation."
        )


def _figures(own: Mapping[str, Findings], lead: str) -> dict[str, Figure]:
    """The first indicator's keep their plain names."""
    found = {}
    for at, (subject, part) in enumerate(own.items()):
        for name, figure in part.figures.items():
            if name not in _COUNTS:
                label = f"{subject}: {figure.label[0].lower()}{figure.label[1:]}"
                renamed = replace(figure, label=label, headline=name == lead)
                found[f"{name}: {subject}" if at else name] = renamed
    return found | {name: part.figures[name] for name in _COUNTS if name in part.figures}


def _indicators(own: Mapping[str, Findings], *, grouped: bool) -> Exhibit:
    labels = {"lottery": "Lottery index", "lottery_by_chance": "By chance"}
    if grouped:
        labels = {
            "lottery_between_groups": "Between groups",
            "lottery_by_chance_between_groups": "By chance",
            "lottery_standardised_between_groups": "From case mix",
            "lottery_within_groups": "Within groups",
            "lottery": "All providers",
        }
    else:
        labels["lottery_standardised"] = "From case mix"
    columns: Columns = {"indicator": (list(own), Field("Indicator"))}
    for name, label in labels.items():
        values = [x.figures[name].value if name in x.figures else np.nan for x in own.values()]
        if not np.isnan(values).all():
            columns[name] = values, Field(label, _INDEX)
    return exhibit("Lottery index of each indicator", None, columns)


def _agreement(ranked: Mapping[str, Floats], units: str) -> Exhibit:
    pairs = list(combinations(ranked, 2))
    taus = [tau_a(ranked[first], ranked[second]) for first, second in pairs]
    fifths = {name: bands_by_share(x, [0.2, 0.4, 0.6, 0.8]) for name, x in ranked.items()}
    opposite = [int((np.abs(fifths[first] - fifths[second]) == 4).sum()) for first, second in pairs]
    columns: Columns = {
        "indicator": ([first for first, _ in pairs], Field("Indicator")),
        "against": ([second for _, second in pairs], Field("Against")),
        "tau_a": ([each.value for each in taus], Field("Agreement (tau-a)", _INDEX)),
        "low": ([each.low for each in taus], Field("95% low", _INDEX)),
        "high": ([each.high for each in taus], Field("95% high", _INDEX)),
        "opposite_fifths": (opposite, Field("In opposite fifths", COUNT)),
    }
    caption = (
        f"Opposite fifths counts the {units} in the best fifth on one and the worst on the other."
    )
    return exhibit(f"Agreement of the rankings of {units}", None, columns, caption)


def _widened(tables: Mapping[str, Exhibit]) -> Exhibit:
    first = next(iter(tables.values()))
    columns: Columns = {}
    for subject, table in tables.items():
        for name, values in table.frame.reindex(first.frame.index).items():
            field = table.fields[str(name)]
            if name not in _SHARED:
                name, field = (
                    f"{name}: {subject}",
                    replace(field, label=f"{subject}: {field.label}"),
                )
            columns[str(name)] = values.array, field
    return exhibit(first.title, first.frame.index, columns, first.caption)


def _lengthened(tables: Mapping[str, Exhibit]) -> Exhibit:
    first = next(iter(tables.values()))
    frames = [table.frame.assign(indicator=subject) for subject, table in tables.items()]
    frame = pd.concat(frames, ignore_index=first.frame.index.name is None)
    fields = {name: field for table in tables.values() for name, field in table.fields.items()}
    frame.insert(0, "indicator", frame.pop("indicator"))
    return replace(first, frame=frame, fields=fields | {"indicator": Field("Indicator")})


def _charts(fits: Sequence[Fit], ranked: Mapping[str, Floats], units: str) -> Iterator[Chart]:
    indices, floors = np.array(list(map(_index_and_floor, fits))).T
    bars = [Bars("Lottery index", indices)]
    if not np.isnan(floors).all():
        bars.append(Bars("By chance alone", floors, tone="muted"))
    title = f"How much {units} differ on each indicator ({wording.adjustment(fits[0].survey)})"
    yield BarChart(title, "Indicator", [fit.survey.subject for fit in fits], LOTTERY_AXIS, bars)
    if ranked and len(_quality(fits[0])) >= FEWEST_IN_VIOLIN:
        title = f"Comparative quality of {units} on each indicator"
        yield violins(title, [(name, values, "main") for name, values in ranked.items()])


def _maps(own: Mapping[str, Findings]) -> Iterator[Chart]:
    for part in own.values():
        yield from (each for each in part.charts if isinstance(each, Picture))
