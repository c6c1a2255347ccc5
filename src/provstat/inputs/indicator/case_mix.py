"""The last steps of reading any indicator: covariates, and rows sorted by provider."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from provstat.errors import InputError, counted, listing
from provstat.inputs.covariate_gaps import with_gaps_filled
from provstat.inputs.covariates import (
    SparseDesign,
    drop_numeric_gaps,
    identified,
    sparse_design,
)
from provstat.inputs.indicator import IndicatorAnalysis
from provstat.methods.arrays import Floats, Ints, starts_of
from provstat.methods.regression_calibration import Imputed
from provstat.tables import Table


@dataclass(frozen=True, slots=True)
class Arranged:
    """`table` has each provider's rows together. `codes` (rows,) point into `providers`."""

    table: Table
    providers: list[str]
    codes: Ints
    design: SparseDesign
    imputed: Imputed | None

    @property
    def positions(self) -> Ints:
        """Where each provider's first row is in the source."""
        return self.table.positions[starts_of(self.codes)]

    def design_effects(self, outcome: Floats) -> Floats | None:
        """The factor on each provider's sampling variance, if gaps in covariates were filled."""
        return self.imputed.design_effects(outcome) if self.imputed else None


def arranged(
    settings: IndicatorAnalysis, table: Table, outcome: Callable[[Table], Floats] | None = None
) -> Arranged:
    """Providers are in order of id, so that the order of the rows changes nothing.

    Where rows are patients, `outcome` reads theirs, and gaps in covariates are imputed.
    """
    if outcome is None:
        table = drop_numeric_gaps(table, settings.covariates)
    ids = table.ids(*settings.key_columns).in_order()
    if len(ids.names) < 2:
        raise InputError(_too_few(table, settings.provider, len(ids.names)))
    # NumPy sorts short integers by radix, in linear time.
    rows = np.argsort(ids.codes.astype(np.min_scalar_type(len(ids.names))), kind="stable")
    design = sparse_design(table, settings.covariates, rows)
    table, codes = table.take(rows), ids.codes[rows]
    imputed = None
    if outcome:
        design, imputed = with_gaps_filled(table, design, codes, lambda: outcome(table))
    design = design.only(identified(table, design))
    fixed = ~design.matrix.varies_within(codes)
    if fixed.sum() > len(ids.names) - 2:
        columns = dict.fromkeys(np.array(design.columns)[fixed])
        raise InputError(
            f"{listing(columns)} would explain every difference between {len(ids.names)} "
            f"providers, with {counted(fixed.sum(), 'term')} fixed for each provider. "
            "Use fewer `covariates`."
        )
    return Arranged(table, ids.names, codes, design, imputed)


def _too_few(table: Table, provider: str, providers: int) -> str:
    reasons = table.excluded["reason"].unique()
    advice = f"Rows were left out for {listing(reasons, 3)}." if len(reasons) else ""
    return (
        f"'{table.header(provider)}' has {counted(providers, 'provider')} with usable data, and a "
        f"comparison needs at least 2. {advice or 'Check `provider` and `where`.'}"
    )
