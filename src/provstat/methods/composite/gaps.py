"""The normal distribution of each row's gaps, given the values that the row has.

With precision matrix Ω and a row r (zero at the gaps), its gaps g have covariance inverse(Ω[g, g])
and mean inverse(Ω[g, g])·pull[g], where the pull is −Ωr. Rows with the same pattern of gaps share
that block, so it is factorised once, and patterns of the same shape are solved in one call.
"""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints

_LARGEST_BATCH = 250_000  # matrix entries
_ROW_STEPS = (2, 9, 33)  # patterns with about as many rows go together, to limit the padding


@dataclass(frozen=True, slots=True)
class Batch:
    """Patterns with k gaps each, and `rows` (patterns,) rows.

    `blocks` (patterns, k, k) index the flat precisions. `cells` (patterns, k, most rows)
    index the flat table; a pattern with fewer rows is padded by repeating its last.
    """

    cells: Ints
    blocks: Ints
    rows: Ints


@dataclass(frozen=True, slots=True)
class Covariances:
    """Of each pattern's gaps about their means: `blocks` (patterns, k, k) for each batch."""

    batches: list[Batch]
    blocks: list[Floats]

    def summed(self, levels: int, width: int) -> Floats:
        """Over the rows of each level, (levels, columns, columns)."""
        total = np.zeros(levels * width * width)
        for batch, block in zip(self.batches, self.blocks, strict=True):
            np.add.at(total, batch.blocks.ravel(), (block * batch.rows[:, None, None]).ravel())
        return total.reshape(levels, width, width)

    def of_sum(self, weights: Floats, rows: int) -> Floats:
        """The variance of each row's weighted sum."""
        variances = np.zeros(rows)
        for batch, block in zip(self.batches, self.blocks, strict=True):
            own = weights[batch.cells[:, :, :1] % len(weights)]
            variances[batch.cells[:, 0] // len(weights)] = (own.swapaxes(1, 2) @ block @ own)[:, 0]
        return variances


def batch_gaps(missing: Bools, level: Ints) -> list[Batch]:
    """`level` (rows,) says which of the precisions (levels, columns, columns) each row has."""
    width = missing.shape[1]
    packed = np.column_stack([np.packbits(missing, axis=1), level.astype(np.uint8)])
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    _, pattern, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    order, starts = np.argsort(pattern, kind="stable"), np.cumsum(sizes) - sizes
    patterns = missing[order[starts]]
    counts = patterns.sum(axis=1)
    steps = np.where(sizes < _ROW_STEPS[-1], np.digitize(sizes, _ROW_STEPS), sizes)
    shapes = steps * (width + 1) + counts
    batches = []
    for shape in np.unique(shapes[counts > 0]):
        alike, count = np.flatnonzero(shapes == shape), shape % (width + 1)
        pieces = min(len(alike), 1 + len(alike) * count**2 // _LARGEST_BATCH)
        for part in np.array_split(alike, pieces):
            columns = np.nonzero(patterns[part])[1].reshape(len(part), count, 1)
            places = np.minimum(np.arange(sizes[part].max()), sizes[part, None] - 1)
            cells = order[starts[part, None] + places][:, None] * width + columns
            lines = level[order[starts[part]], None, None] * width + columns
            batches.append(Batch(cells, lines * width + columns.swapaxes(1, 2), sizes[part]))
    return batches


def expect_gaps(
    table: Floats, pull: Floats, precisions: Floats, batches: list[Batch]
) -> Covariances:
    """Fill the gaps with their means."""
    blocks = [np.asarray(np.linalg.inv(precisions.take(x.blocks)), float) for x in batches]
    for batch, block in zip(batches, blocks, strict=True):
        table.put(batch.cells, block @ pull.take(batch.cells))
    return Covariances(batches, blocks)


def draw_gaps(
    table: Floats,
    pull: Floats,
    precisions: Floats,
    batches: list[Batch],
    random: np.random.Generator,
) -> None:
    """Fill the gaps with random draws."""
    for batch in batches:
        blocks = precisions.take(batch.blocks)
        target = np.linalg.cholesky(blocks) @ random.standard_normal(batch.cells.shape)
        target += pull.take(batch.cells)
        _, gaps, rows = target.shape
        drawn = np.linalg.inv(blocks) @ target if rows > gaps else np.linalg.solve(blocks, target)
        table.put(batch.cells, drawn)
