"""The multivariate normal model behind the imputations, and its fit by EM.

A table has the design's terms and then the measures, in SDs and in monotone order. The parameters
are a lower-triangular `root` (measures, columns) that turns a row of it into independent standard
normals: each row of the root is a measure's regression on the columns before it.
"""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.composite.gaps import Batch, batch_gaps, draw_gaps, expect_gaps
from provstat.methods.composite.indicators import Indicators, usable_indicators
from provstat.methods.composite.matrices import correlation_of
from provstat.methods.composite.monotone import Level, monotone_levels, monotone_order

RIDGE = 1.0  # the prior is worth this many providers, with uncorrelated measures
_NO_EFFECT = 1e30  # a ridge that holds a coefficient at zero
_TOLERANCE = 1e-3
_MOST_STEPS = 200


@dataclass(frozen=True, slots=True)
class Model:
    """`whole` is the table with zeros in its gaps, and its rows in the user's order.

    Inner gaps lie within their row's level. `reported`, `levels` and `batches` are of the rows that
    have one; the rest, with the prior, are summed once in `settled` (levels, columns, columns).
    `measures` (their places in the table), `centre` and `spread` are in the user's order.
    """

    whole: Floats
    reported: Floats
    levels: list[Level]
    batches: list[Batch]
    settled: Floats
    indicators: Indicators
    rows: Floats  # (measures,) that each regression rests on
    freedom: Floats  # (measures,) of each residual variance's posterior
    measures: Ints
    centre: Floats
    spread: Floats

    @property
    def terms(self) -> int:
        return len(self.indicators.informs)

    def expect_inner_gaps(self, table: Floats, root: Floats) -> Floats:
        """Put them at their means, and return the scatter that those means lack in each level."""
        covariances = expect_gaps(table, *self._conditionals(root), self.batches)
        return covariances.summed(len(self.levels), table.shape[1])

    def draw_inner_gaps(self, table: Floats, root: Floats, random: np.random.Generator) -> None:
        draw_gaps(table, *self._conditionals(root), self.batches, random)

    def best_root(self, table: Floats, lacking: Floats) -> Floats:
        scales = np.eye(len(self.rows), table.shape[1], self.terms)
        scales *= np.sqrt(self.rows + RIDGE)[:, None]
        return self._root(table, self.settled + lacking, scales)

    def drawn_root(self, table: Floats, random: np.random.Generator) -> Floats:
        """A draw from the posterior, by Bartlett's decomposition."""
        scales = np.tril(random.standard_normal((len(self.rows), table.shape[1])), self.terms)
        np.fill_diagonal(scales[:, self.terms :], np.sqrt(random.chisquare(self.freedom)))
        return self._root(table, self.settled, scales)

    def moments(self, root: Floats) -> tuple[Floats, Floats]:
        """The coefficients (terms, measures), and the covariance of the residuals."""
        inverse = np.linalg.inv(root[:, self.terms :])
        return -(inverse @ root[:, : self.terms]).T, inverse @ inverse.T

    def _conditionals(self, root: Floats) -> tuple[Floats, Floats]:
        """Each row's pull and each level's precision, among the columns that the level has."""
        pull, precisions = np.empty(self.reported.shape), []
        for level in self.levels:
            width = level.columns.stop
            own, cells = root[: width - self.terms], (level.rows, slice(width))
            precisions.append(own.T @ own)
            np.matmul(self.reported[cells], -precisions[-1][:width, :width], out=pull[cells])
        return pull, np.array(precisions)

    def _root(self, table: Floats, extras: Floats, scales: Floats) -> Floats:
        """`scales` times the inverse Cholesky factor of each regression's scatter."""
        terms, root = self.terms, np.zeros(scales.shape)
        scatter = np.zeros(extras[0].shape)
        for level, extra in zip(self.levels, extras, strict=True):
            width = level.columns.stop
            rows = table[level.rows, :width]
            scatter = scatter[:width, :width] + extra[:width, :width] + rows.T @ rows
            own = slice(level.columns.start - terms, width - terms), slice(width)
            penalised = scatter.copy()
            penalised[level.unseen, level.unseen] = _NO_EFFECT
            factor = np.linalg.cholesky(penalised)
            root[own] = np.linalg.solve(factor.T, scales[own].T).T
        if not self.indicators.informs.all():
            slopes = root[:, terms:]
            restricted = self.indicators.restrict(self.moments(root)[0], slopes.T @ slopes)
            root[:, :terms] = -slopes @ restricted.T
        return root


@dataclass(frozen=True, slots=True)
class Mode:
    """The fit by EM. `rate` is the factor by which its steps shrank at the end.

    That is the largest fraction of information that the inner gaps hold, so it also says how slowly
    a chain of random draws forgets where it has been.
    """

    model: Model
    root: Floats
    rate: float

    def correlation(self) -> Floats:
        """Without the prior, so that complete data give their own."""
        model, design = self.model, self.model.indicators.design
        coefficients, covariance = model.moments(self.root)
        explained = (design - design.mean(axis=0)) @ coefficients
        scatter = (len(design) + RIDGE) * covariance - RIDGE * np.eye(len(covariance))
        scatter += explained.T @ explained
        return correlation_of(scatter)[np.ix_(model.measures, model.measures)]


def fit_mode(values: Floats, flags: Bools | None = None, order: Ints | None = None) -> Mode:
    """Values are (providers, measures) with NaN for a gap; flags are (providers, families).

    `order` is one of the measures that does not depend on how they were listed, to settle ties.
    """
    flags = np.zeros((len(values), 0), dtype=bool) if flags is None else flags
    model = _model(values, flags, np.arange(values.shape[1]) if order is None else order)
    table = model.reported.copy()
    root = np.eye(values.shape[1], table.shape[1], model.terms)
    fits = [np.vstack(model.moments(root))]
    steps: list[float] = []
    while len(steps) < _MOST_STEPS and (len(steps) < 3 or steps[-1] > _TOLERANCE):
        root = model.best_root(table, model.expect_inner_gaps(table, root))
        fits = [fits[-1], np.vstack(model.moments(root))]
        steps.append(float(np.linalg.norm(fits[1] - fits[0])))
    return Mode(model, root, steps[-1] / steps[-2] if steps[-2] > 1e-9 else 0.0)


def _model(values: Floats, flags: Bools, order: Ints) -> Model:
    gaps = np.isnan(values)
    centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0, ddof=1)
    providers, measures = monotone_order(gaps[:, order])
    measures = order[measures]
    missing = gaps[providers][:, measures]
    indicators = usable_indicators(flags[providers], missing)
    design, terms = indicators.design, indicators.design.shape[1]
    table = np.hstack([design, ((values - centre) / spread)[providers][:, measures]])
    inner, levels = np.isnan(table), monotone_levels(missing, design)
    table = np.ascontiguousarray(np.where(inner, 0.0, table))
    level_of, rows = np.empty(len(table), dtype=np.intp), np.empty(table.shape[1])
    for place, level in enumerate(levels):
        level_of[level.rows], rows[level.columns] = place, level.rows.stop
        inner[level.rows, level.columns.stop :] = False
    unsettled = np.asarray(inner.any(axis=1))
    settled = np.array([x.T @ x for x in (table[y.rows][~unsettled[y.rows]] for y in levels)])
    settled[0, terms:, terms:] += RIDGE * np.eye(len(measures))
    later = np.arange(len(measures))[::-1]
    return Model(
        whole=table[np.argsort(providers)],
        reported=table[unsettled],
        levels=[level.among(unsettled) for level in levels],
        batches=batch_gaps(inner[unsettled], level_of[unsettled]),
        settled=settled,
        indicators=indicators,
        rows=rows[terms:],
        freedom=_freedom(missing, terms) - later - (len(table) - rows[terms:]),
        measures=np.argsort(measures),
        centre=centre,
        spread=spread,
    )


def _freedom(missing: Bools, terms: int) -> float:
    """Degrees of freedom that charge each measure for its regression on the others.

    The usual posterior does not, and its intervals are too narrow when providers are few. The
    charge is limited by the least reported measure, or the posterior would not be proper.
    """
    providers, measures = missing.shape
    spare = providers - missing.sum(axis=0).max() - measures - terms
    return float(max(providers - terms + RIDGE - np.clip(spare / 2, 0, measures - 1), measures + 1))
