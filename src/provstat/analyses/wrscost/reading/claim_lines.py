"""Rows that are claim lines: adding them up to episodes, and giving each to a provider."""

from dataclasses import dataclass, replace

import numpy as np

from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.reading.columns import Columns, read_columns
from provstat.errors import counted, listing
from provstat.methods.arrays import Bools, Floats, Ints
from provstat.methods.wrscost.attribution import Attribution, attribute
from provstat.methods.wrscost.grouping import largest, totals
from provstat.tables import Labels, Table


@dataclass(frozen=True, slots=True)
class _Lines:
    columns: Columns
    episode: Ints  # (lines,); lines with no id share the first code
    identified: Bools  # (lines,)
    attribution: Attribution

    def largest(self, codes: Ints) -> Ints:
        """Of the codes on each episode's lines."""
        count = len(self.attribution.cost)
        return largest(self.episode, np.where(self.identified, codes, -1), count)

    def leader(self) -> Ints:
        return self.largest(np.where(self.attribution.leads, self.columns.provider.codes, -1))


def episodes_of_lines(settings: Wrscost, table: Table) -> tuple[Columns, Ints]:
    """The episodes, with a cost of NaN where they are left out, and each line's episode."""
    lines = _lines(settings, table)
    columns, found = lines.columns, lines.attribution
    for name in [*settings.treatment_set, *filter(None, [settings.patient, settings.period])]:
        _refuse_differences(table, name, lines, lines.identified, "the lines of one episode")
    treatment_set = lines.largest(columns.treatment_set.codes)
    period = columns.period and Labels(lines.largest(columns.period.codes), columns.period.names)

    table.drop_gaps(*settings.episode)
    shared = "lines" if settings.cost_of == "episode" else "cost"
    reasons = {
        f"A line of the episode has no value in '{table.header(settings.cost)}'": (
            _uncosted(settings, table, lines)
        ),
        "No line of the episode gives its treatment set": treatment_set < 0,
        "The episode's lines add up to a negative cost": found.cost < 0,
        f"No provider has {settings.min_share * 100:g}% of the episode's {shared}": found.short,
        f"Providers tie for the largest share of the episode's {shared}": found.tied,
    }
    if period:
        reasons["No line of the episode gives its period"] = period.gaps
    for reason, episodes in reasons.items():
        table.drop(episodes[lines.episode], reason)
    usable = ~np.any(list(reasons.values()), axis=0)

    return Columns(
        provider=_leaders(table, lines, usable),
        treatment_set=Labels(treatment_set, columns.treatment_set.names),
        cost=np.where(usable, found.cost, np.nan),
        patient=None if columns.patient is None else lines.largest(columns.patient),
        period=period,
    ), lines.episode


def leading_lines(settings: Wrscost, table: Table) -> Ints:
    """For each line, one of its episode's provider, so that `by` keeps episodes whole."""
    lines, rows = _lines(settings, table.afresh()), np.arange(len(table))
    provider = lines.columns.provider.codes
    leads = (provider >= 0) & (provider == lines.leader()[lines.episode])
    for name in settings.by:
        _refuse_differences(table, name, lines, leads, "one provider's lines of one episode")
    deciding = lines.largest(np.where(leads & ~table.ids(*settings.by).gaps, rows, -1))
    unknown = lines.largest(np.where(leads, rows, -1))
    deciding = np.where(deciding < 0, unknown, deciding)[lines.episode]
    return np.where(deciding < 0, rows, deciding)


def _lines(settings: Wrscost, table: Table) -> _Lines:
    columns = read_columns(settings, table)
    episode = table.ids(*settings.episode).codes + 1
    repeated = settings.cost_of == "episode"
    shares = np.ones(len(table)) if repeated else np.nan_to_num(columns.cost)
    found = attribute(episode, columns.provider.codes, shares, settings.min_share)
    if repeated:
        found = replace(found, cost=_repeated_totals(settings, table, episode, columns.cost))
    return _Lines(columns, episode, episode > 0, found)


def _repeated_totals(settings: Wrscost, table: Table, episode: Ints, cost: Floats) -> Floats:
    total = np.full(episode.max(initial=-1) + 1, np.nan)
    np.fmax.at(total, episode, cost)
    table.refuse(
        settings.cost,
        (episode > 0) & (cost < total[episode]),
        "differs between the lines of one episode, so is not its total",
        "Make them agree or, if each line has its own cost, set `cost_of` to line.",
    )
    return total


def _uncosted(settings: Wrscost, table: Table, lines: _Lines) -> Bools:
    """The episodes whose cost is not known. Some files give it on one line, and blank the rest."""
    if settings.cost_of == "episode":
        return np.isnan(lines.attribution.cost)
    gaps, header = np.isnan(lines.columns.cost), table.header(settings.cost)
    costed = totals(lines.episode, ~gaps & lines.identified)
    blank = gaps & (costed > 0)[lines.episode]
    if blank.any():
        blank &= table.gaps(header).text == "blank"  # a mark, such as *, stands for an amount
    meaning = settings.blank_costs or ("zero" if costed.max(initial=0) == 1 else "unknown")
    if blank.any():
        taken, other = ("as zero", "unknown") if meaning == "zero" else ("as unknown", "zero")
        table.note(
            f"A blank in '{header}' counted {taken} where another line of the episode has a cost. "
            f"To overrule this, set `blank_costs` to {other}.",
            "gaps",
        )
    return totals(lines.episode, gaps & ~blank if meaning == "zero" else gaps) > 0


def _refuse_differences(table: Table, name: str, lines: _Lines, among: Bools, what: str) -> None:
    codes = np.where(among, table.ids(name).codes, -1)
    differs = (codes >= 0) & (codes != lines.largest(codes)[lines.episode])
    if differs.any():
        first = (lines.episode == lines.episode[differs.argmax()]) & (codes >= 0)
        one_of_each = np.unique(np.where(first, codes, -1), return_index=True)[1]
        table.refuse(
            name,
            first & np.isin(np.arange(len(codes)), one_of_each),
            f"has different values on {what}",
            "Make them agree or, if these are different episodes, add the column to `episode`.",
        )


def _leaders(table: Table, lines: _Lines, usable: Bools) -> Labels:
    """Only providers that lead an episode are profiled: the rest may be of another specialty."""
    leader, names = lines.leader(), lines.columns.provider.names
    leads = np.bincount(leader[usable], minlength=len(names)) > 0
    attributed = counted(usable.sum(), "episode")
    table.note(f"{counted(len(table), 'claim line')} made {attributed} with a provider.")
    if others := [names[code] for code in np.flatnonzero(~leads)]:
        text = f"No episode went to {counted(len(others), 'provider')}: {listing(others, 20)}."
        table.note(text, "left_out")
    codes = np.where(usable, np.append(np.cumsum(leads) - 1, -1)[leader], -1)
    return Labels(codes, [names[code] for code in np.flatnonzero(leads)])
