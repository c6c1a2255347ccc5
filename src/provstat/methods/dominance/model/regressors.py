"""The terms of the outcomes' equations, in which a covariate of many categories stays as codes."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.model_matrix import ModelMatrix


@dataclass(frozen=True, eq=False)
class Regressors:
    """X (p, n), whose first term is the intercept: `matrix`, less `centres` (p,).

    Only coded terms have a centre. Taking it off would make them dense, so it comes off results.
    `categories` (p,) marks those that count as indicators even if gaps were given shares of them.
    """

    matrix: ModelMatrix
    centres: Floats
    categories: Bools

    @classmethod
    def of(cls, terms: Floats) -> "Regressors":
        return cls(ModelMatrix.of(terms.T), np.zeros(len(terms)), np.zeros(len(terms), bool))

    @classmethod
    def centred(cls, terms: ModelMatrix, categories: Bools | bool = False) -> "Regressors":
        """An intercept, and these terms about their means."""
        matrix = terms.with_intercept(terms.means, np.ones(terms.width))
        centres = np.append(0, terms.means * terms.coded)
        return cls(matrix, centres, np.append(False, terms.coded | categories))

    def __getitem__(self, rows: Ints | slice) -> "Regressors":
        return Regressors(self.matrix[rows], self.centres, self.categories)

    def plus(self, numbers: Floats) -> "Regressors":
        """With more terms (m, n) at the end."""
        more = 0, len(numbers)
        centres, categories = np.pad(self.centres, more), np.pad(self.categories, more)
        return Regressors(extended(self.matrix, numbers), centres, categories)

    def predict(self, coefficients: Floats) -> Floats:
        """BX, from (..., p) to (..., n)."""
        values = coefficients[..., self.matrix.places] @ self.matrix.numbers
        if len(self.matrix.codes):
            for row in np.ndindex(coefficients.shape[:-1]):
                values[row] += self._coded @ coefficients[row] - coefficients[row] @ self.centres
        return np.asarray(values)

    def totals(self, weights: Floats) -> Floats:
        """wX′, from (..., n) to (..., p)."""
        totals = np.zeros((*weights.shape[:-1], self.matrix.width))
        if len(self.matrix.codes):
            for row in np.ndindex(weights.shape[:-1]):
                totals[row] = self._coded.totals(weights[row])
        totals[..., self.matrix.places] = weights @ self.matrix.numbers.T
        return self._less_centres(totals)

    def provider_totals(self, weights: Floats, sizes: Ints) -> Floats:
        """The same for each run of so many rows, from (m, n) to (J, m, p)."""
        edges, numbers = [0, *np.cumsum(sizes).tolist()], self.matrix.numbers
        totals = np.zeros((len(sizes), len(weights), self.matrix.width))
        if len(self.matrix.codes):
            for place, own in enumerate(weights):
                totals[:, place] = self._coded.group_totals(own, np.array(edges[:-1])).T
        each = [weights[:, a:b] @ numbers[:, a:b].T for a, b in pairwise(edges)]
        totals[..., self.matrix.places] = each
        return self._less_centres(totals)

    def squares(self, weights: Floats | None = None, rows: Ints | None = None) -> Floats:
        """X·diag(w)·X′ for w ≥ 0, from (..., n) to (..., p, p), over these rows or else all."""
        matrix, step = self.matrix, self.matrix.block_rows
        count = matrix.shape[0] if rows is None else len(rows)
        each = () if weights is None else weights.shape[:-1]
        sums = np.zeros((*each, matrix.width, matrix.width))
        for start in range(0, count if sums.size else 0, step):
            own = slice(start, start + step)
            some = own if rows is None or count == matrix.shape[0] else rows[own]
            part = matrix[some]
            for place in np.ndindex(each):
                sums[place] += part.products(None if weights is None else weights[place][some])
        return self._less_centres(self._less_centres(sums).mT)

    @property
    def extremes(self) -> Floats:
        """Each term's least and greatest value, (2, p)."""
        return np.asarray(np.array(self.matrix.extremes) - self.centres)

    def indicator_steps(self, wanted: Bools) -> Floats:
        """The range (p,) of each wanted term that is a category or has two values, or else zero."""
        (low, high), two_valued = self.extremes, wanted.copy()
        for place, values in zip(self.matrix.places, self.matrix.numbers, strict=True):
            if wanted[place] and not self.categories[place]:
                two_valued[place] = ((values == low[place]) | (values == high[place])).all()
        return np.asarray((high - low) * two_valued)

    @cached_property
    def _coded(self) -> ModelMatrix:
        return replace(self.matrix, numbers=self.matrix.numbers[:0], places=self.matrix.places[:0])

    def _less_centres(self, sums: Floats) -> Floats:
        return sums - sums[..., :1] * self.centres


def extended(matrix: ModelMatrix, numbers: Floats) -> ModelMatrix:
    """With more terms (m, rows) at the end."""
    width = matrix.width + len(numbers)
    return ModelMatrix(
        np.vstack([matrix.numbers, numbers]),
        np.append(matrix.places, np.arange(matrix.width, width)),
        np.where(matrix.codes == matrix.width, width, matrix.codes),
        width,
    )
