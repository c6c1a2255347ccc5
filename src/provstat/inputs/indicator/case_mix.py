"""The last steps of reading any indicator: covariates, and rows sorted by provider."""

from dataclasses import dataclass

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.inputs.covariates import Design, design_matrix, drop_numeric_gaps, identified
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.methods.arrays import Ints
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class Arranged:
    """`table` has each provider's rows together. `codes` (rows,) point into `providers`."""

    table: Table
    providers: list[str]
    codes: Ints
    design: Design


def arranged(settings: IndicatorAnalysis, table: Table) -> Arranged:
    """Providers are in order of id, so that the order of the rows changes nothing."""
    table = drop_numeric_gaps(table, settings.covariates)
    ids = table.ids(*settings.key_columns).in_order()
    if len(ids.names) < 2:
        raise InputError(_too_few(table, settings.provider, len(ids.names)))
    rows = np.argsort(ids.codes, kind="stable")
    table, codes = table.take(rows), ids.codes[rows]
    design = design_matrix(table, settings.covariates)
    design = design.only(identified(table, design))
    same_provider = np.diff(codes) == 0
    fixed = ~np.diff(design.matrix, axis=0)[same_provider].any(axis=0)
    if fixed.sum() > len(ids.names) - 2:
        columns = dict.fromkeys(np.array(design.columns)[fixed])
        raise InputError(
            f"{listing(columns)} would explain every difference between {len(ids.names)} "
            f"providers, with {counted(fixed.sum(), 'term')} fixed for each provider. "
            "Use fewer `covariates`."
        )
    return Arranged(table, ids.names, codes, design)


def _too_few(table: Table, provider: str, providers: int) -> str:
    reasons = table.excluded["reason"].unique()
    advice = f"Rows were left out for {listing(reasons, 3)}." if len(reasons) else ""
    return (
        f"'{table.header(provider)}' has {counted(providers, 'provider')} with usable data, and a "
        f"comparison needs at least 2. {advice or 'Check `provider` and `where`.'}"
    )
