"""The tables about gaps: how many, of what kind, whose, and what filled them."""

import numpy as np
import pandas as pd

from provstat.analyses.composite.reading.measures import Measures
from provstat.methods.arrays import Bools, Floats, ratio
from provstat.methods.composite.imputation import Imputations
from provstat.methods.composite.non_reporting import differences_elsewhere
from provstat.results.exhibits import Columns, Exhibit, exhibit
from provstat.results.fields import COUNT, P_VALUE, SHARE, Field, number


def gap_exhibits(
    every: Measures, read: Measures, measures: Measures, imputations: Imputations
) -> dict[str, Exhibit]:
    """From every provider, those with any data, and those that were scored."""
    exhibits = {"gaps": _gaps(read, measures)}
    if every.missing.any():
        exhibits["gap_marks"] = _marks(every)
    if read.missing.any():
        exhibits["non_reporting"] = _non_reporting(read, measures)
    if measures.missing.any():
        exhibits["imputed"] = _imputed(measures, imputations)
    return exhibits


def _kinds(measures: Measures) -> dict[str, Bools]:
    return {
        "not_applicable": measures.missing & ~measures.withheld,
        "not_reported": measures.withheld,
    }


def _words(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def _gaps(read: Measures, measures: Measures) -> Exhibit:
    columns: Columns = {"reported": ((~read.missing).sum(axis=0), Field("Reported", COUNT))}
    for kind, gaps in (_kinds(read) | {"missing": read.missing}).items():
        columns[kind] = (gaps.sum(axis=0), Field(_words(kind), COUNT))
        columns[f"{kind}_share"] = (gaps.mean(axis=0), Field(f"{_words(kind)}, share", SHARE))
    columns["used"] = (np.where(read.among(measures.names), "yes", "left out"), Field("Used"))
    return exhibit(
        "Gaps",
        pd.Index(read.names, name="measure"),
        columns,
        f"Among the {len(read.providers):,} providers that have any data. 'Not reported' was the "
        "provider's doing; 'not applicable' is every other gap.",
    )


def _marks(every: Measures) -> Exhibit:
    counts = every.mark_counts
    kinds = ["not reported" if withheld else "not applicable" for _, withheld in counts]
    return exhibit(
        "How gaps were marked",
        pd.Index([mark for mark, _ in counts], name="mark"),
        {
            "kind": (kinds, Field("Read as")),
            "gaps": (list(counts.values()), Field("Gaps", COUNT)),
        },
        "Over all providers, scored or not.",
    )


def _non_reporting(read: Measures, measures: Measures) -> Exhibit:
    standard = measures.standardised(read)
    columns: Columns = {}
    for kind, gaps in _kinds(read).items():
        found = differences_elsewhere(standard, gaps, ~read.missing)
        columns[kind] = ([x.size for x in found], Field(f"{_words(kind)}: difference", number(2)))
        columns[f"{kind}_p"] = ([x.p_value for x in found], Field(f"{_words(kind)}: p", P_VALUE))
    return exhibit(
        "Do non-reporters score lower",
        pd.Index(read.names, name="measure"),
        columns,
        "Providers that lack the measure, less those that have it, on the mean of their other "
        "measures, in SDs. Below zero means that they do worse elsewhere.",
    )


def _imputed(measures: Measures, imputations: Imputations) -> Exhibit:
    fitted, drawn, missing = imputations.fitted, imputations.means, measures.missing
    means, squares = np.zeros(missing.shape), np.zeros(missing.shape)
    means[missing], squares[missing] = fitted, fitted**2 + drawn.var(axis=0)
    mean = _mean(means, missing)
    within = imputations.covariances.summed(1, len(mean))[0].diagonal() / missing.sum(0).clip(1)
    spread = np.sqrt(np.maximum(_mean(squares, missing) - mean**2, 0) + within)
    columns: Columns = {
        "observed_mean": (measures.centre, Field("Observed mean", number(2))),
        "observed_sd": (measures.spread, Field("Observed SD", number(2))),
        "imputed": (missing.sum(axis=0), Field("Gaps filled", COUNT)),
        "imputed_mean": (mean, Field("Imputed mean", number(2))),
        "imputed_sd": (spread, Field("Imputed SD", number(2))),
        "difference": (
            (mean - measures.centre) / measures.spread,
            Field("Difference, SDs", number(2)),
        ),
    }
    for kind, gaps in _kinds(measures).items():
        columns[f"{kind}_mean"] = (_mean(means, gaps), Field(f"{_words(kind)}: mean", number(2)))
    return exhibit(
        "Imputed and observed",
        pd.Index(measures.names, name="measure"),
        columns,
        "Imputed values should differ only as far as those providers' other measures explain.",
    )


def _mean(values: Floats, mask: Bools) -> Floats:
    return ratio((values * mask).sum(axis=0), mask.sum(axis=0), np.nan)
