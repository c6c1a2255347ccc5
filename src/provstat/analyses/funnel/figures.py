"""The summary."""

from provstat.analyses.funnel.exhibits import suffix
from provstat.analyses.funnel.fitting import FunnelFit
from provstat.results.comparisons import side_words
from provstat.results.fields import COUNT, Better, Figure, number


def figures(fit: FunnelFit, better: Better | None) -> dict[str, Figure]:
    units, excess = fit.indicator.units, fit.overdispersion
    centre = f"{fit.centre} {units.noun}" if fit.centre in ("average", "target") else fit.centre
    found = {"target": Figure(fit.benchmark, centre.capitalize(), units.quantity, headline=True)}
    for level in fit.bands:
        counts, ending = fit.outside(level), suffix(fit, level)
        limits = f"the {level.percent:g}% limits" + ", allowing for overdispersion" * level.widened
        headline = level.percent == fit.deciding.percent and level.widened >= fit.deciding.widened
        found[f"outside{ending}"] = Figure(
            sum(counts), f"Outside {limits}", COUNT, headline=headline
        )
        for side, count, word in zip(["below", "above"], counts, side_words(better), strict=True):
            label = f"{side.capitalize()} {limits}" + f" ({word})" * bool(better)
            found[f"{side}{ending}"] = Figure(count, label, COUNT)
    phi = "Overdispersion factor (above 1 is more than chance)"
    return found | {
        "phi": Figure(excess.phi, phi, number(2), headline=True),
        "tau": Figure(excess.variance**0.5, "SD allowed for, on the transformed scale", number(5)),
        **fit.indicator.size_figures(),
    }
