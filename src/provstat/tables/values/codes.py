"""Missing-value codes among numbers: 9 beside 1 to 5, 999 in a score out of 100, −97."""

import numpy as np

from provstat.methods.arrays import Floats, Ints

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_NEAR_NINES = [
    code for nines in _NINES for code in (nines - 1, nines - 2, nines / 9 * 8, nines / 9 * 7)
]
_LARGE = frozenset([*_NINES, *_NEAR_NINES, 999.9, 9999.9, 999.99, 9999.99])
_NEGATIVE = frozenset(-code for code in [*_LARGE, *range(1, 10)])
SUSPECTS = sorted({9, *_LARGE, *_NEGATIVE})


def codes_apart(values: Floats, *, counts: bool = False) -> list[float]:
    """The usual codes for a gap that lie well clear of the other values. NaNs are ignored.

    Only the ends of a column are ever suspects, so a tail that thins out, or a ceiling that the
    other values run up to, is left alone. Among `counts`, a 9 is always just nine.
    """
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if low not in _NEGATIVE and high not in _LARGE and (counts or high != 9):
        return []
    levels, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    below = _negative(levels, sizes)
    above = _large(levels[below:], sizes[below:])
    rest = slice(below, len(levels) - above)
    if not counts:
        above += _nine(levels[rest], sizes[rest])
    return [*levels[:below].tolist(), *levels[len(levels) - above :].tolist()]


def _run(levels: Floats, suspects: frozenset[float]) -> int:
    """How many of the first levels are suspects, leaving at least one level to compare with."""
    return next(
        (at for at, level in enumerate(levels[:-1]) if level not in suspects), len(levels) - 1
    )


def _large(levels: Floats, sizes: Ints) -> int:
    for number in range(_run(levels[::-1], _LARGE), 0, -1):
        codes, rest = levels[-number:], levels[:-number]
        repeated = sizes[-number:].max() > 1
        if sizes[:-number].sum() < 4 or not (repeated or codes[-1] in _NINES):
            continue
        # A lone 99 may well be the largest of some skewed counts, so it must lie further out.
        clearance = 1.5 if repeated else 4 if codes[0] < 100 else 2
        if codes[0] >= clearance * np.abs(rest).max() and not _is_price_list(rest, codes[0]):
            return number
    return 0


def _is_price_list(rest: Floats, suspect: float) -> bool:
    """999 is a fee like any other after 100, 250 and 500, or after 19, 49 and 199."""
    nines = np.sum((rest > 10) & (rest % 10 >= 9))
    in_step = len(rest) > 1 and suspect - rest[-1] < 4 * np.median(np.diff(rest))
    return bool(in_step or nines >= max(2, len(rest) / 2))


def _nine(levels: Floats, sizes: Ints) -> int:
    if len(levels) < 2 or levels[-1] != 9:
        return 0
    number = _run(levels[::-1], frozenset({7.0, 8.0, 9.0}))
    if levels[-number - 1] == 6:
        number = 1  # a scale of 1 to 7
    scale, used, suspects = levels[:-number], sizes[:-number], sizes[-number:].sum()
    clear = levels[-number] - scale[-1]
    if clear < 2 or scale[0] not in (0, 1) or (np.diff(scale) != 1).any():
        return 0
    if used.sum() < 2 * len(scale):
        return 0
    thinning = used[-1] <= 2 and used[-1] < 0.02 * used.sum() and suspects <= 2
    return number if not thinning and suspects >= (1 if clear >= 4 else 5) else 0


def _negative(levels: Floats, sizes: Ints) -> int:
    for number in range(_run(levels, _NEGATIVE), 0, -1):
        nearest, rest = levels[number - 1], levels[number:]
        repeated = sizes[:number].max() >= 3
        if nearest < -9:
            apart = nearest <= 3 * min(rest[0], 0) and (repeated or -nearest > rest[-1] / 2)
        elif rest[0] < 0 or _runs_through_zero(levels, sizes):
            apart = False
        elif nearest <= -7:
            apart = repeated or (rest[-1] <= 10 and sizes[number:].sum() >= 2 * len(rest))
        else:
            apart = repeated and (rest[0] >= 1 or rest[-1] >= 20) and sizes[number] != 1
        if apart:
            return number
    return 0


def _runs_through_zero(levels: Floats, sizes: Ints) -> bool:
    """A symmetric scale, or changes: many negatives, in a run of like size to the positives."""
    negative = levels < 0
    run = negative.sum() >= 3 and np.diff([*levels[negative], 0]).max() <= 2
    changes = run and 4 * sizes[negative].sum() >= sizes.sum() and levels[-1] <= -3 * levels[0]
    return bool(changes or levels[-1] == -levels[0])
