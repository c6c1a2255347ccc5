"""An order of providers and measures that puts as many gaps as it can at the ends of the rows.

Gaps at the end of a row say nothing about the regression of each measure on those before it, so
they need not be filled to estimate it (monotone data augmentation). A chain that fills them has to
forget its own draws, and is slow where most of a measure is missing.
"""

from dataclasses import dataclass, replace

import numpy as np

from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.composite.indicators import informative

_WORTH_A_LEVEL = 0.9  # of the rows of the level before
_ROWS_PER_COLUMN = 2


@dataclass(frozen=True, slots=True)
class Level:
    """`rows` have nothing after `columns`, which are regressed on these rows and all above.

    `unseen` are the terms of the design whose effects those rows cannot show.
    """

    rows: slice
    columns: slice
    unseen: Ints

    def among(self, kept: Bools) -> "Level":
        """In a table of only the `kept` rows."""
        start, stop = (int(kept[:end].sum()) for end in (self.rows.start, self.rows.stop))
        return replace(self, rows=slice(start, stop))


def monotone_order(missing: Bools) -> tuple[Ints, Ints]:
    """Providers, those that report furthest first, and measures.

    From the end, each measure is the one most often lacked by providers that lack all after it.
    """
    lacking, left = missing, np.argsort(-missing.sum(axis=0), kind="stable").tolist()
    backwards = []
    while left:
        backwards.append(left.pop(int(lacking.sum(axis=0)[left].argmax())))
        lacking = lacking[lacking[:, backwards[-1]]]
    providers = np.argsort(missing[:, backwards].argmin(axis=1), kind="stable")
    return providers, np.array(backwards[::-1])


def monotone_levels(missing: Bools, design: Floats) -> list[Level]:
    """Widest first, for a table in that order whose columns are the design's, then the measures'.

    A level keeps enough rows for its regressions, even if their gaps must then be filled.
    """
    (providers, measures), terms = missing.shape, design.shape[1]
    reporting = providers - missing[::-1].argmin(axis=0)
    needed = np.maximum.accumulate(reporting[::-1])[::-1]
    needed = np.maximum(needed, _ROWS_PER_COLUMN * (terms + measures))
    levels, rows, first = [], providers, terms
    for column, fewer in enumerate([*needed[1:].tolist(), 0], terms + 1):
        if fewer <= _WORTH_A_LEVEL * rows:
            unseen = np.flatnonzero(~informative(design[:rows]))
            levels.append(Level(slice(fewer, rows), slice(first, column), unseen))
            rows, first = fewer, column
    return levels[::-1]
