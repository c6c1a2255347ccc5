"""Every table of the result."""

from provstat.analyses.composite.exhibits.gaps import gap_exhibits
from provstat.analyses.composite.exhibits.measures import measure_exhibits
from provstat.analyses.composite.exhibits.providers import provider_exhibits
from provstat.analyses.composite.fitting import Fit
from provstat.analyses.composite.reading import Input
from provstat.results.exhibits import Exhibit


def exhibits(given: Input, found: Fit) -> dict[str, Exhibit]:
    return {
        **provider_exhibits(given, found.scores),
        **measure_exhibits(given.measures, found),
        **gap_exhibits(given.every, given.with_data, given.measures, found.imputations),
    }
