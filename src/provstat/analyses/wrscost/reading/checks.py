"""Settings that contradict each other, or that would have no effect."""

from provstat.analyses.wrscost import Wrscost
from provstat.errors import InputError
from provstat.inputs.settings_checks import refuse_double_roles, refuse_unused
from provstat.tables import Table


def check_settings(settings: Wrscost, table: Table) -> None:
    _refuse_idle_options(settings)
    # An episode's id may be made of any other columns, so it is not among these.
    refuse_double_roles(settings, table, ["provider", "cost", "patient", "period", "treatment_set"])
    if settings.patient:
        refuse_unused(settings, ["independent_episodes"], "with `patient`")
    if settings.patient and settings.rate_by == "z_paper":
        raise InputError(
            "`z_paper` cannot allow for several episodes of one patient. "
            "Leave out `patient`, or `rate_by`."
        )
    if settings.cost_of == "line" and not settings.episode:
        raise InputError("Costs of claim lines need `episode`: name the column of episodes' ids.")
    if settings.cost_of == "episode":
        refuse_unused(settings, ["blank_costs"], "where each cost is a whole episode's")
    if 0 < settings.low_cost_percentile < 0.5:
        raise InputError(
            f"`low_cost_percentile` is {settings.low_cost_percentile:g}, which looks like a share. "
            "It runs from 0 to 100: for the cheapest 2.5%, give 2.5."
        )
    if settings.episode and (settings.where or settings.exclude):
        table.caution(
            "The filters chose claim lines before episodes were added up and attributed, so an "
            "episode may lack some of its cost. To compare a specialty on whole episodes, run by "
            "specialty instead.",
            "left_out",
        )


def _refuse_idle_options(settings: Wrscost) -> None:
    studies = settings.stability or settings.period or settings.panel_sizes
    needs = {
        "significance": (
            settings.ratings == "significance" or settings.panel_sizes,
            "ratings by significance",
        ),
        "outlier_percentile": (settings.outliers != "none" or studies, "`outliers` (cap or trim)"),
        "min_share": (settings.episode, "claim lines, named by `episode`"),
        "blank_costs": (settings.episode, "claim lines, named by `episode`"),
        "current_period": (settings.period, "`period`"),
        "panels": (settings.panel_sizes, "`panel_sizes`"),
    }
    for name, (applies, need) in needs.items():
        if not applies:
            refuse_unused(settings, [name], f"without {need}")
