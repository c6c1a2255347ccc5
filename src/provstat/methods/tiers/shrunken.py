"""Estimates that are posterior already, on the scale on which their intervals are symmetric."""

import numpy as np

from provstat.methods.arrays import Floats
from provstat.methods.midrange.links import Link, to_link
from provstat.methods.midrange.posterior import Posterior


def symmetric_posterior(limits: Floats, whole: float) -> tuple[Posterior, Link]:
    """`limits` are the estimates and both ends, (3, providers). The result is of limits / whole."""
    links: list[Link] = ["identity"]
    if limits.min() > 0:
        links += ["log", "logit"] if limits.max() < whole else ["log"]
    found = {link: Posterior(*to_link(link, limits / whole)) for link in links}

    def lean(link: Link) -> float:
        """Small providers' intervals are wide enough to show it."""
        each = found[link]
        return round(abs(float(np.mean((each.centres - each.estimates) / each.errors))), 9)

    link = min(links, key=lean)
    return found[link], link
