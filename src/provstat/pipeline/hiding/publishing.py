"""The listed fields: all that is published of findings that rest on stand-ins or on patients."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from provstat.declaration import Analysis
from provstat.results.caterpillar import caterpillar
from provstat.results.charts import Axis, Chart, Tone
from provstat.results.comparisons import Comparison, comparison, side_words
from provstat.results.exhibits import Columns, exhibit
from provstat.results.fields import Field, Quantity
from provstat.results.findings import Findings

FIELDS = ("estimate", "low", "high", "benchmark", "size", "rank", "sides")
TOO_FEW = "Too few patients to show"
_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "similar": "main", "unknown": "muted"}


def frame(part: Comparison) -> pd.DataFrame:
    index = pd.Index(part.providers, name="provider")
    return pd.DataFrame({name: getattr(part, name) for name in (*FIELDS, "reason")}, index)


def widened(part: Comparison, trials: Sequence[Sequence[Findings]], threshold: int) -> pd.DataFrame:
    """Each trial moves one kind of hidden count to both ends of its range. Their effects add up."""
    likely, found = frame(part), frame(part)
    for trial in trials:
        runs = [{x.measure: x for x in [*run.overall, *run.measures]} for run in trial]
        ends = [
            frame(x.get(part.measure, part.take(np.arange(0)))).reindex(found.index) for x in runs
        ]
        found["low"] -= np.max([likely["low"] - x["low"] for x in [likely, *ends]], axis=0)
        found["high"] += np.max([x["high"] - likely["high"] for x in [likely, *ends]], axis=0)
        found["sides"] *= np.all([x["sides"] == likely["sides"] for x in ends], axis=0)
    now, before = (x["benchmark"].between(x["low"], x["high"]) for x in (found, likely))
    found["sides"] *= before | ~now
    if part.quantity.meaning == "share" and not (likely["low"] < 0).any():
        found[["low", "high"]] = found[["low", "high"]].clip(0, max(1, likely["high"].max()))
    step = 5 * np.ceil((threshold - 1) / 5)
    size = ((found["size"] / step).round() * step).clip(threshold).where(found["size"] >= threshold)
    return found.assign(size=size, **{x: _rounded(found[x], part.quantity) for x in FIELDS[:4]})


def restated(part: Comparison, rows: pd.DataFrame, reasons: pd.Series) -> Comparison:
    """With a row for each provider in `reasons`, which speak where the analysis gave none."""
    rows = rows.reindex(rows.index.union(reasons.index, sort=False))
    rows.loc[reasons.index[reasons == TOO_FEW]] = np.nan
    why = rows["reason"].mask(rows["reason"].fillna("") == "", reasons).fillna("")
    values: dict[str, Any] = {name: rows[name].to_numpy(float) for name in FIELDS}
    values["reason"] = why.mask((why == "") & rows["sides"].isna(), "It could not be judged")
    values |= {"interval": (values.pop("low"), values.pop("high")), "better": part.better}
    return comparison(
        part.measure, part.quantity, list(rows.index), shrunken=part.shrunken, **values
    )


def listed(settings: Analysis, own: Findings, parts: list[Comparison], *, safe: bool) -> Findings:
    """A report of `parts`, which restate the overall comparisons and then the measures."""
    figures = {
        name: replace(each, value=float(_rounded(each.value, each.quantity)))
        if name in settings.about.safe_figures
        or (safe and each.quantity.meaning not in ("count", "people"))
        else replace(each, value=np.nan, label=f"{each.label} (hidden)", headline=False)
        for name, each in own.figures.items()
    }
    overall, table = parts[: len(own.overall)], own.exhibits["providers"]
    sentences = [_sentence(each) for each in (overall or parts)[:3]]
    if (main := figures.get(settings.about.shows)) and main.headline:
        sentences.insert(0, f"{main.label}: about {main.text}.")
    if not getattr(settings, "covariates", True) and not getattr(settings, "expected", None):
        sentences.append("No covariates were given, so case mix may explain differences.")
    # The analysis's own columns stay where they only repeat a listed field.
    columns: Columns = {}
    for before, after in zip([*own.overall, *own.measures], parts, strict=True):
        found = frame(after).reindex(index := frame(parts[0]).index)
        numbers = table.frame.select_dtypes("number").reindex(before.providers).astype(float)
        for name, values in numbers.dropna(axis=1, how="all").items():
            for part in FIELDS:
                if np.array_equal(values, getattr(before, part), equal_nan=True):
                    columns[name] = found[part], table.fields[name]
    columns["verdict"] = parts[0].verdicts, Field(f"Verdict: {parts[0].measure}")
    return Findings(
        verdict=" ".join(sentences),
        figures=figures,
        exhibits={"providers": exhibit(table.title, index, columns)},
        measures=parts[len(overall) :],
        overall=overall,
        rows_used=own.rows_used,
        charts=[_chart(each) for each in parts if not np.isnan(each.estimate).all()],
        method=own.method if safe else (),
    )


def _rounded(values: Any, quantity: Quantity) -> Any:
    if quantity.decimals is None:
        return np.vectorize(lambda value: float(f"{value:.3g}"))(values)
    return np.round(values, quantity.decimals + 2 * (quantity.meaning == "share"))


def _sentence(part: Comparison) -> str:
    below, same, above = (int((part.sides == side).sum()) for side in (-1, 0, 1))
    if not below + same + above:
        return f"On '{part.measure}', no provider could be tested against the benchmark."
    lower, higher = side_words(part.better)
    return (
        f"On '{part.measure}', {above} of the {below + same + above} providers judged came out "
        f"clearly {higher} than the benchmark and {below} clearly {lower}."
    )


def _chart(part: Comparison) -> Chart:
    words, levels = part.verdicts, pd.Series(part.benchmark).dropna().unique()
    groups = {x.capitalize(): (words == x, _TONES.get(x, "accent")) for x in sorted(set(words))}
    interval = None if np.isnan(part.low).all() else (part.low, part.high)
    points = Axis(part.measure, part.quantity), part.providers, part.estimate, interval
    line = ("Benchmark", levels[0]) if len(levels) == 1 else None
    return caterpillar(part.measure, *points, reference=line, groups=groups)
