"""The summary figures."""

import numpy as np

from provstat.analyses.agreement.exhibits import agreement_columns
from provstat.analyses.agreement.fitting import Pair
from provstat.results.fields import COUNT, Figure


def figures(pairs: list[Pair], providers: int) -> dict[str, Figure]:
    count = {"providers_compared": Figure(providers, "Providers", COUNT, headline=True)}
    if len(pairs) > 1:
        mean = float(np.mean([pair.tau.value for pair in pairs]))
        return {"tau_a": Figure(mean, "Mean tau-a of the pairs", headline=True), **count}
    return {
        name: Figure(values[0], field.label, field.quantity, headline=True)
        for name, (values, field) in agreement_columns(pairs).items()
    } | count
