"""A regression's matrix of rows × terms, in which a column of many categories stays as codes."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints, starts_of

_BLOCK_ROWS = 8192
_ROWS_PER_TERM = 64


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    """`numbers` (n, rows) are the terms at `places` (n,). The other terms are indicators.

    `codes` (columns, rows) give the indicator that is 1 in each row, or `width` for none. Picking
    rows with an array of (providers, rows of each) gives the rows that shape.
    """

    numbers: Floats
    places: Ints
    codes: Ints
    width: int

    @staticmethod
    def of(matrix: "Floats | ModelMatrix") -> "ModelMatrix":
        if isinstance(matrix, ModelMatrix):
            return matrix
        rows, width = matrix.shape
        numbers = np.ascontiguousarray(matrix.T, float)
        return ModelMatrix(numbers, np.arange(width), np.empty((0, rows), np.intp), width)

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.numbers.shape[1:], self.width

    @property
    def block_rows(self) -> int:
        """Few enough to stay in the CPU's cache, and enough to repay a terms × terms result."""
        return max(_BLOCK_ROWS, _ROWS_PER_TERM * self.width)

    @cached_property
    def coded(self) -> Bools:
        """Which terms are held as codes."""
        coded = np.ones(self.width, dtype=bool)
        coded[self.places] = False
        return coded

    @cached_property
    def means(self) -> Floats:
        rows = self.shape[0]
        return self.totals(np.ones(rows)) / rows

    @cached_property
    def extremes(self) -> tuple[Floats, Floats]:
        """Each term's least and greatest value, or NaN if it has a gap."""
        sizes = np.bincount(self.codes.ravel(), minlength=self.width + 1)[:-1]
        least, greatest = np.array([sizes == self.shape[0], sizes > 0], float)
        least[self.places] = self.numbers.min(axis=1, initial=np.inf)
        greatest[self.places] = self.numbers.max(axis=1, initial=-np.inf)
        return least, greatest

    @property
    def ranges(self) -> Floats:
        return self.extremes[1] - self.extremes[0]

    def __getitem__(self, rows: Ints | slice) -> "ModelMatrix":
        if isinstance(rows, slice):
            return ModelMatrix(self.numbers[:, rows], self.places, self.codes[:, rows], self.width)
        return replace(self, numbers=_taken(self.numbers, rows), codes=_taken(self.codes, rows))

    def __matmul__(self, coefficients: Floats) -> Floats:
        values = (coefficients[self.places] @ self._flat).reshape(self.shape[:-1])
        for codes in self.codes:
            values += np.append(coefficients, 0.0)[codes]
        return np.asarray(values)

    def only(self, wanted: Bools) -> "ModelMatrix":
        """Some of the terms."""
        width, kept = int(wanted.sum()), wanted[self.places]
        moved = np.where(np.append(wanted, False), np.append(0, np.cumsum(wanted)), width)
        return ModelMatrix(self.numbers[kept], moved[self.places[kept]], moved[self.codes], width)

    def with_numbers(self, terms: Bools, values: Floats) -> "ModelMatrix":
        """With these values (n, rows) for some terms, which must be all of any column of codes."""
        kept = ~terms[self.places]
        places = np.append(self.places[kept], np.flatnonzero(terms))
        numbers = np.vstack([self.numbers[kept], values])[np.argsort(places)]
        codes = self.codes[~np.append(terms, False)[self.codes].any(axis=1)]
        return ModelMatrix(numbers, np.sort(places), codes, self.width)

    def dense(self) -> Floats:
        matrix = np.zeros(self.shape, order="F")
        matrix[:, self.places if len(self.codes) else slice(None)] = self.numbers.T
        for codes in self.codes:
            rows = np.flatnonzero(codes < self.width)
            matrix[rows, codes[rows]] = 1
        return matrix

    def with_intercept(self, origins: Floats, units: Floats) -> "ModelMatrix":
        """Ones, and then each number measured from its origin in its unit. Both are (terms,)."""
        numbers = np.empty((len(self.places) + 1, self._flat.shape[1]))
        numbers[0] = 1
        np.subtract(self._flat, origins[self.places, None], out=numbers[1:])
        numbers[1:] *= 1 / units[self.places, None]
        places, numbers = np.append(0, self.places + 1), numbers.reshape(-1, *self.shape[:-1])
        return ModelMatrix(numbers, places, self.codes + 1, self.width + 1)

    def totals(self, weights: Floats) -> Floats:
        """X′w."""
        totals = self._coded_totals(weights)
        totals[self.places] = self._flat @ weights.ravel()
        return totals

    def products(self, weights: Floats | None = None) -> Floats:
        """X′WX, for weights that are not negative."""
        # A matrix times its own transpose takes half the work.
        halved = self._flat if weights is None else self._flat * np.sqrt(weights.ravel().clip(0))
        among_numbers = halved @ halved.T
        if not len(self.codes):
            return np.asarray(among_numbers)
        weights = np.ones(self.shape[:-1]) if weights is None else weights
        products, side = np.diag(self._coded_totals(weights)), self.width + 1
        for place, values in zip(self.places, self.numbers, strict=True):
            products[place] = products[:, place] = self._coded_totals(values * weights)
        products[np.ix_(self.places, self.places)] = among_numbers
        for column, codes in enumerate(self.codes):
            for earlier in self.codes[:column]:
                pairs = np.bincount((codes * side + earlier).ravel(), weights.ravel(), side**2)
                table = pairs.reshape(side, side)[:-1, :-1]
                products += table + table.T
        return products

    def group_totals(self, weights: Floats, starts: Ints) -> Floats:
        """X′w in each run of rows, (terms, groups). `starts` has the first row of each."""
        groups, sizes = len(starts), np.diff(starts, append=len(weights))
        totals = np.zeros((self.width + 1, groups))
        for codes in self.codes:
            cells = codes * groups + np.repeat(np.arange(groups), sizes)
            totals += np.bincount(cells, weights, totals.size).reshape(totals.shape)
        totals[self.places] = np.add.reduceat(self.numbers * weights, starts, axis=1)
        return totals[:-1]

    def totals_along_rows(self, weights: Floats) -> Floats:
        """For rows shaped by provider: (nodes, providers, rows) → (terms, nodes, providers)."""
        nodes, providers, _ = weights.shape
        totals = np.zeros((nodes, self.width + 1, providers))
        for codes in self.codes:
            cells = (codes * providers + np.arange(providers)[:, None]).ravel()
            for total, own in zip(totals.reshape(nodes, -1), weights, strict=True):
                total += np.bincount(cells, own.ravel(), len(total))
        by_provider = weights.transpose(1, 0, 2) @ self.numbers.transpose(1, 2, 0)
        totals[:, self.places] = by_provider.transpose(1, 2, 0)
        return totals[:, :-1].transpose(1, 0, 2)

    def within_groups(self, starts: Ints) -> tuple[Floats, Floats]:
        """Each group's means (terms, groups), and the products of the rows' distances from them.

        A group is a run of rows, and `starts` has the first of each.
        """
        edges = np.append(starts, self.shape[0])
        sizes, groups = np.diff(edges), len(starts)
        means, products = np.zeros((self.width + 1, groups)), np.zeros((self.width, self.width))
        for codes in self.codes:
            cells = codes * groups + np.repeat(np.arange(groups), sizes)
            means += np.bincount(cells, minlength=means.size).reshape(means.shape) / sizes
        if len(self.codes):  # centring would make them dense, and counts lose no precision
            scaled = means[:-1] * np.sqrt(sizes)
            products -= scaled @ scaled.T
        # A row of codes costs next to nothing, so many more are needed to repay each result.
        rows = max(self.block_rows, int(self.coded.sum()) ** 2)
        firsts = starts_of(starts // rows)
        for first, last in zip(firsts, [*firsts[1:], groups], strict=True):
            block, own = self[edges[first] : edges[last]], slice(first, last)
            centres = np.add.reduceat(block.numbers, starts[own] - edges[first], 1) / sizes[own]
            centred = np.repeat(centres, sizes[own], axis=1)
            np.subtract(block.numbers, centred, out=centred)
            products += replace(block, numbers=centred).products()
            means[self.places, own] = centres
        return means[:-1], products

    def varies_within(self, groups: Ints) -> Bools:
        """Which terms differ within some group. `groups` (rows,) is sorted."""
        same, varies = groups[1:] == groups[:-1], np.zeros(self.width + 1, dtype=bool)
        for place, values in zip(self.places, self.numbers, strict=True):
            varies[place] = any(  # the first rows usually settle it
                ((some[1:] != some[:-1]) & same[: len(some) - 1]).any()
                for some in (values[:_BLOCK_ROWS], values)
            )
        for codes in self.codes:
            changes = np.flatnonzero((codes[1:] != codes[:-1]) & same)
            varies[codes[changes]] = varies[codes[changes + 1]] = True
        return varies[:-1]

    @cached_property
    def _flat(self) -> Floats:
        return self.numbers.reshape(len(self.places), math.prod(self.shape[:-1]))

    def _coded_totals(self, weights: Floats) -> Floats:
        totals = np.zeros(self.width + 1)
        for codes in self.codes:
            totals += np.bincount(codes.ravel(), weights.ravel(), len(totals))
        return totals[:-1]


def _taken(columns: np.ndarray, rows: Ints) -> np.ndarray:
    taken = np.empty((len(columns), *rows.shape), columns.dtype)
    for column, out in zip(columns, taken, strict=True):  # one at a time stays in the cache
        column.take(rows, out=out, mode="clip")
    return taken
