"""The indicator, read for each provider in each period."""

from dataclasses import dataclass

import numpy as np

from provstat.analyses.trend import Trend
from provstat.errors import InputError, counted, listing
from provstat.inputs.indicator.indicator import Indicator, Units
from provstat.inputs.indicator.measurements import read_plain_values
from provstat.inputs.indicator.reading import read_indicator
from provstat.inputs.periods import Timeline, read_periods, timeline, without_overlap
from provstat.inputs.settings_checks import refuse_double_roles
from provstat.methods.arrays import Floats, ratio
from provstat.methods.funnel.expected import expected_rates
from provstat.methods.midrange.counts import Counts
from provstat.methods.midrange.links import Link, to_natural
from provstat.methods.midrange.normal_model import Measurements, fit_measurements
from provstat.methods.trend.panel import Panel
from provstat.tables import Table, limits

_MOST_PERIODS = 2_000
_MOST_CELLS = 10_000_000


@dataclass(frozen=True)
class History:
    """The panel's rows are `providers`. The indicator has an entry for each filled cell."""

    providers: list[str]
    periods: Timeline
    panel: Panel
    indicator: Indicator
    units: Units

    @property
    def shown(self) -> Floats:
        """(providers, periods), with NaN for a gap or a suppressed count."""
        known = self.panel.present & (self.panel.slack == 0)
        return np.where(known, self.panel.values * self.units.per, np.nan)


def read(settings: Trend, table: Table) -> History:
    roles = ["provider", "period", "events", "total", "exposure", "expected", "score", "estimate"]
    for other in roles[:1] + roles[2:]:
        refuse_double_roles(settings, table, ["period", other])
    table = table.drop_gaps(*settings.key_columns)
    _refuse_one_period(table, settings.period)
    table = without_overlap(table, settings.period)
    indicator = read_plain_values(settings, table) or read_indicator(settings, table)

    assert indicator.positions is not None
    # Periods are read in the order of the file, which can be all that shows their order in time.
    in_file = np.argsort(indicator.positions)
    table = table.at(indicator.positions[in_file])
    _refuse_one_period(table, settings.period)
    ids, periods = table.ids(settings.provider).in_order(), read_periods(table, settings.period)
    shape = len(ids.names), len(periods.names)
    remedy = "Give longer periods, such as months."
    limits.refuse_over(_MOST_PERIODS, shape[1], "periods", remedy)
    limits.refuse_over(_MOST_CELLS, shape[0] * shape[1], "pairs of provider and period", remedy)

    data, units, line = indicator.data, indicator.units, timeline(periods.names)
    link: Link = data.link
    if isinstance(data, Measurements):
        columns = _measured(data)
    else:
        columns = _counted(data, indicator.trials, indicator.design_effects)
        if indicator.terms:
            link, units = "log", Units(units.header, "ratio", 1, False, 1)
    grids = np.zeros((len(columns), *shape))
    grids[:, ids.codes, periods.codes] = np.array(columns)[:, in_file]
    values, sizes, noise, slack = grids
    panel = Panel(
        link=link,
        counted=isinstance(data, Counts),
        times=line.times,
        values=values,
        sizes=sizes,
        noise=noise,
        slack=slack,
    )
    return History(ids.names, line, panel, indicator, units)


def _refuse_one_period(table: Table, column: str) -> None:
    names = table.ids(column).names
    if len(names) < 2:
        raise InputError(
            f"'{table.header(column)}' has {counted(len(names), 'period')} with usable data"
            f"{f' ({listing(names)})' * len(names)}, and a change needs at least 2. Check "
            "`period`, `where` and `by`, or use FUNNEL for one period."
        )


def _counted(data: Counts, trials: Floats | None, effects: Floats | None) -> list[Floats]:
    """Values, sizes, noise and slack. With covariates, the sizes are expected events."""
    sizes = data.sums(data.size)
    noise = np.ones(len(sizes)) if trials is None else 1 - sizes / trials
    if data.covariates.shape[1]:
        rates = expected_rates(data)
        sizes = data.sums(rates * data.size).clip(1e-12)
        if data.link == "logit":
            noise = 1 - data.sums(rates**2 * data.size) / sizes
    noise = noise if effects is None else noise * effects
    slack = data.sums(data.most - data.least) / 2
    return [data.sums(data.events) / sizes, sizes, noise.clip(1e-6), ratio(slack, sizes)]


def _measured(data: Measurements) -> list[Floats]:
    """As for counts. Published values weigh alike in the average."""
    means, errors = data.sums(data.values) / data.sizes, data.errors
    if data.covariates.shape[1]:
        fit = fit_measurements(data, tested=False)
        means, errors = data.adjusted_means(fit), data.mean_errors(fit)
    elif errors is None:
        within = np.sum((data.values - data.repeated(means)) ** 2)
        errors = np.sqrt(within / max(len(data.values) - len(means), 1) / data.sizes)
    values = to_natural(data.link, means)
    noise = (errors * values if data.link == "log" else errors) ** 2
    return [values, data.sizes, noise, np.zeros(len(values))]
