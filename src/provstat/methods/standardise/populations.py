"""Standard populations, and their weights for other age bands. The manual gives the sources."""

from dataclasses import dataclass

import numpy as np

from provstat.methods.arrays import Floats, Ints


@dataclass(frozen=True)
class Population:
    """`people` are in the bands that begin at `starts`. The last band has no end."""

    name: str
    starts: tuple[int, ...]
    people: tuple[int, ...]

    def merged(self, edges: Floats) -> Ints:
        """The places of the edges to keep, of consecutive bands.

        Neighbours within one band of the standard are merged, as is whatever cuts its last band.
        """
        first = np.searchsorted(self.starts, edges[:-2], side="right")
        last = np.searchsorted(self.starts, edges[2:], side="left")
        needless = (first == last) | (edges[1:-1] > self.starts[-1])
        return np.flatnonzero(np.concatenate([[True], ~needless, [True]]))

    def between(self, edges: Floats) -> Floats:
        """The people between merged edges. A band that is cut has as many in each of its years."""
        younger = np.cumsum([0, *self.people])
        below = np.interp(edges, self.starts, younger[:-1], right=younger[-1])
        below[0] = min(below[0], younger[-2])
        return np.asarray(np.diff(below))


# fmt: off
POPULATIONS = {
    "esp2013": Population(
        "the 2013 European Standard Population",
        (0, 1, *range(5, 95, 5)),
        (1_000, 4_000, 5_500, 5_500, 5_500, 6_000, 6_000, 6_500, 7_000, 7_000, 7_000, 7_000,
         6_500, 6_000, 5_500, 5_000, 4_000, 2_500, 1_500, 1_000),
    ),
    "who": Population(
        "the WHO World Standard Population",
        tuple(range(0, 105, 5)),
        (88_569, 86_870, 85_970, 84_670, 82_171, 79_272, 76_073, 71_475, 65_877, 60_379, 53_681,
         45_484, 37_187, 29_590, 22_092, 15_195, 9_097, 4_398, 1_500, 400, 50),
    ),
    "us2000": Population(
        "the 2000 US Standard Population",
        (0, 1, *range(5, 90, 5)),
        (13_818, 55_317, 72_533, 73_032, 72_169, 66_478, 64_529, 71_044, 80_762, 81_851, 72_118,
         62_716, 48_454, 38_793, 34_264, 31_773, 26_999, 17_842, 15_508),
    ),
}
# fmt: on
