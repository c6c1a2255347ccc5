"""The scorecard's figures and tables. Every comparison has the same providers, in one order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from provstat.analyses.scorecard.fitting import Judged
from provstat.report.values import verdict_label
from provstat.results.comparisons import UNKNOWN
from provstat.results.exhibits import Columns, Exhibit, exhibit, group_column, stacked
from provstat.results.fields import COUNT, Field, Figure, share
from provstat.setting_labels import worded

_VERDICTS = {
    x: verdict_label(x) for x in ("better", "similar", "worse", "higher", "lower", UNKNOWN)
}


def verdicts(judged: Sequence[Judged]) -> Any:
    """(providers, indicators) of words."""
    return np.column_stack([each.comparison.verdicts for each in judged])


def outliers(judged: Sequence[Judged]) -> Any:
    """(providers, indicators): whether each lies outside the widened limits."""
    ids = pd.Index(judged[0].comparison.providers)
    return np.column_stack([ids.isin(each.outliers or []) for each in judged])


def knows_outliers(judged: Sequence[Judged]) -> bool:
    return any(each.outliers is not None for each in judged)


def figures(judged: Sequence[Judged]) -> dict[str, Figure]:
    words, far = verdicts(judged), outliers(judged).sum() if knows_outliers(judged) else np.nan
    failed = sum(bool(each.failure) for each in judged)
    counts = {
        word: Figure((words == word).sum(), f"Results {label.lower()}", COUNT)
        for word, label in _VERDICTS.items()
    }
    return {
        "provider_count": Figure(len(words), "Providers", COUNT, headline=True),
        "measure_count": Figure(len(judged), "Indicators", COUNT, headline=True),
        **counts,
        "outlier_count": Figure(far, "Outliers", COUNT, headline=knows_outliers(judged)),
        "measures_failed": Figure(failed, "Indicators not analysed", COUNT),
    }


def tables(judged: Sequence[Judged]) -> dict[str, Exhibit]:
    index, words = pd.Index(judged[0].comparison.providers, name="provider"), verdicts(judged)
    counts = _counts(words, axis=1)
    if knows_outliers(judged):
        counts["outliers"] = outliers(judged).sum(axis=1), Field("Outliers", COUNT)
    grid: Columns = {
        group_column(name := each.comparison.measure, ["provider", "label"]): (own, Field(name))
        for each, own in zip(judged, words.T, strict=True)
    }
    caption = "The number of indicators with each verdict. They are not a ranking."
    return {
        "providers": exhibit("Verdicts by provider", index, counts, caption),
        "grid": exhibit("Every provider on every indicator", index, grid),
        **({"outliers": _outliers(judged, index)} if knows_outliers(judged) else {}),
        "measures": _measures(judged, words),
    }


def _counts(words: Any, axis: int) -> Columns:
    return {x: ((words == x).sum(axis=axis), Field(y, COUNT)) for x, y in _VERDICTS.items()}


def _outliers(judged: Sequence[Judged], index: pd.Index) -> Exhibit:
    parts = []
    for each, far in zip(judged, outliers(judged).T, strict=True):
        own = each.comparison
        columns: Columns = {
            "measure": (np.full(far.sum(), own.measure, object), Field("Indicator")),
            "verdict": (own.verdicts[far], Field("Verdict")),
            "estimate": (own.estimate[far], Field("Value")),
            "benchmark": (own.benchmark[far], Field("Benchmark")),
        }
        parts.append((index[far], columns))
    caption = "Outside 99.8% limits that allow for the usual differences between providers."
    return stacked("Outliers", parts, caption)


def _measures(judged: Sequence[Judged], words: Any) -> Exhibit:
    real = [each.variation for each in judged]
    columns: Columns = {
        "measure": ([x.comparison.measure for x in judged], Field("Indicator")),
        "section": ([x.section for x in judged], Field("Section")),
        "unit": ([x.unit for x in judged], Field("Unit")),
        "direction": ([x.comparison.better or "" for x in judged], Field("Which is better")),
        "against": ([x.against for x in judged], Field("Compared with")),
        **_counts(words, axis=0),
        "real_range": ([x.words for x in real], Field("True values of 95% of providers")),
        "spread": ([x.spread for x in real], Field("That range, against the median", share(0))),
        "share_real": ([x.share_real for x in real], Field("Variation that is real", share(0))),
        "reason": ([worded(str(x.failure or "")) for x in judged], Field("Why not analysed")),
    }
    return exhibit("Indicators", None, columns)
