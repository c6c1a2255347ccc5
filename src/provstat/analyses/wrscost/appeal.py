"""One provider's appeal pack: its result, what it adds up from, and what was left out."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from provstat.analyses.wrscost import Wrscost
from provstat.analyses.wrscost.charts import among_peers
from provstat.analyses.wrscost.exhibits import PERCENTILE, RATING_NAMES
from provstat.errors import counted
from provstat.methods.wrscost.peers import FEWEST_PEERS, LARGEST_SHARE
from provstat.report.blocks import Block, Document, Facts, Listing, Part, Plot, Section, Table, Text
from provstat.results.comparisons import Comparison
from provstat.results.exhibits import Columns, Exhibit, exhibit, group_column
from provstat.results.fields import MONEY, PEOPLE, Field, number
from provstat.results.findings import Run

_OF_THE_SET = ["expected_cost", "set_rank", "set_episodes", "percentile"]
_FEW_PEERS = (
    f"sets with fewer than {FEWEST_PEERS} other providers, or where one has over "
    f"{LARGEST_SHARE:.0%} of the others' episodes"
)


def pack(settings: Wrscost, run: Run, provider: str) -> Document:
    """With `by`, a provider has a result in each group that it works in."""
    name = run.measures[0].names[0]
    title = f"{run.title}: {name}" + f" ({provider})" * (name != provider)
    parts: list[Part] = []
    for place, own in enumerate(run.measures, start=1):
        suffix = f" {place}" * (len(run.measures) > 1)
        parts += [replace(x, name=x.name + suffix) for x in _parts(settings, run, own, title)]
    method = [Text("How the result was worked out", "heading"), *map(Text, run.method)]
    parts += [Section("Method", method, one_page=True)] if run.method else []
    return Document(title, parts)


def _parts(settings: Wrscost, run: Run, own: Comparison, title: str) -> list[Section | Listing]:
    subtitle = "; ".join([own.measure, *(f"{x}: {y}" for x, y in own.group.items())])
    blocks: list[Block] = [
        Text(title, "title"),
        Text(subtitle, "subtitle"),
        Text(_verdict(settings, own), "verdict"),
    ]
    listings = []
    if "episodes" in run.exhibits:  # not where small counts are hidden
        row, episodes, left_out = (_in_group(run.exhibits[x], own) for x in settings.pack_tables)
        drivers = _drivers(episodes.frame)
        blocks += _details(settings, row.frame.iloc[0], drivers, left_out)
        tables = {"Drivers": drivers, "Episodes": _episodes(episodes), "Left out": left_out}
        listings = [Listing(x, Table.of(y)) for x, y in tables.items() if y and len(y.frame)]
    if not np.isnan(own.estimate[0]) and np.isfinite(own.estimate).sum() > FEWEST_PEERS:
        blocks.append(Plot(among_peers(own), {own.providers[0]: "You"}, own.providers[:1]))
    return [Section("Summary", blocks, one_page=True), *listings]


def _in_group(table: Exhibit, own: Comparison) -> Exhibit:
    frame = table.frame.reset_index(drop=True)
    for header, value in own.group.items():
        column = group_column(header, [*table.fields, "label"])
        frame = frame[frame[column] == value].drop(columns=column)
    return replace(table, frame=frame.drop(columns="label", errors="ignore"))


def _verdict(settings: Wrscost, own: Comparison) -> str:
    reason = own.reason[0].replace(" its ", " your ").replace(" it had ", " you had ")
    if np.isnan(side := own.sides[0]):
        return f"You were not rated. {reason}."
    mean, low, high = (PERCENTILE.text(x[0]) for x in (own.estimate, own.low, own.high))
    if settings.ratings == "shares":
        why = "The cheapest and costliest quarters are rated low and high, even if by chance."
    else:
        why = f"That difference is {'more than' if side else 'no more than'} chance would explain."
    care = "for comparable care" if settings.treatment_set else "with no allowance for case mix"
    return (
        f"You are rated {RATING_NAMES[int(side) + 1]} cost. On a scale where 50 is the typical "
        f"episode and 100 the costliest, {care}, your episodes average {mean} (95% interval {low} "
        f"to {high}). {why} You are number {own.rank[0]:,.0f} of the "
        f"{np.isfinite(own.rank).sum():,} rated, counting from the cheapest."
    ) + f" {reason}." * bool(reason)


def _details(
    settings: Wrscost, row: "pd.Series[Any]", drivers: Exhibit | None, left_out: Exhibit
) -> list[Block]:
    facts = [
        ("Episodes compared", f"{row['episodes']:,}"),
        (left_out.title, f"{len(left_out.frame):,}"),
    ]
    if drivers:
        total = drivers.frame.iloc[-1]
        facts += [
            (drivers.fields[x].label, MONEY.text(total[x]))
            for x in ("cost", "expected_cost", "cost_difference")
        ]
    if not np.isnan(row["reliability"]):
        scale = "from 0 (differences between providers are all chance) to 1 (all real)"
        facts.append(("Reliability", f"{row['reliability']:.2f}, on a scale {scale}"))
    prose = [
        "Each episode is ranked by cost within its treatment set: the comparable episodes of all "
        "providers. The rating counts every episode alike, so the money does not decide it."
    ]
    if row["interaction_p_value"] < settings.significance:
        prose.append(
            "Your standing differs between treatment sets by more than chance would explain, so "
            "the rating does not describe all of your care. The drivers show where."
        )
    if settings.where or settings.exclude or settings.by:
        prose.append("Rows that were filtered out or had no group are neither compared nor listed.")
    prose.append(
        "To check the result, look for episodes that are not yours, or have the wrong cost or "
        "treatment set. Sicker patients within a set are not allowed for. Cost says nothing "
        "of quality."
    )
    return [Facts(facts), *map(Text, prose)]


def _drivers(episodes: pd.DataFrame) -> Exhibit | None:
    """Every set, furthest in the direction of the result first. None if no set may be shown."""
    if episodes["few_peers"].all():
        return None
    points = (episodes["percentile"] - 50) / len(episodes)
    parts = episodes[["cost", "expected_cost", "percentile"]].assign(points=points, episodes=1)
    sets = parts.groupby(episodes["treatment_set"]).sum()
    sets = sets.sort_values("points", ascending=bool(points.sum() < 0), kind="stable")
    hidden = list(episodes.loc[episodes["few_peers"], "treatment_set"].unique())
    caption = (
        "An episode's expected cost is the mean of its set. Points add up to your distance from 50."
    )
    if hidden:
        caption += (
            f" So that no other provider's costs can be worked out, {_FEW_PEERS}, are shown only "
            "together and with one other set."
        )
        hidden.append(sets.drop(hidden)["points"].abs().idxmin())
    together = [sets.loc[hidden].sum().rename(f"{counted(len(hidden), 'set')} together")]
    sums = pd.DataFrame([*together * bool(hidden), sets.sum().rename("Total")])
    rows = pd.concat([sets.drop(hidden), sums])
    columns: Columns = {
        "treatment_set": (rows.index, Field("Treatment set")),
        "episodes": (rows["episodes"].astype(int), Field("Episodes", PEOPLE)),
        "mean": (rows["percentile"] / rows["episodes"], Field("Mean cost percentile", PERCENTILE)),
        "points": (rows["points"], Field("Points above 50", number(2))),
        "cost": (rows["cost"], Field("Cost", MONEY)),
        "expected_cost": (rows["expected_cost"], Field("Expected cost", MONEY)),
        "cost_difference": (
            rows["cost"] - rows["expected_cost"],
            Field("Cost above expected", MONEY),
        ),
    }
    columns = {name: (np.asarray(x), field) for name, (x, field) in columns.items()}
    return exhibit("What your result adds up from", None, columns, caption)


def _episodes(episodes: Exhibit) -> Exhibit:
    """Expected cost is left to the drivers, or their rows that are together could be told apart."""
    frame, hidden = episodes.frame.copy(), episodes.frame["few_peers"]
    frame[_OF_THE_SET] = frame[_OF_THE_SET].mask(hidden, axis=0)
    caption = (
        "Rank 1 is the cheapest of all providers' episodes in the set, and ties share a rank. The "
        "percentile is 100 × (rank − ½) / episodes in the set."
    ) + f" These are blank in {_FEW_PEERS}, though the episodes count." * bool(hidden.any())
    shown = frame.drop(columns=["expected_cost", "rank", "few_peers"])
    return replace(episodes, title="Your episodes", frame=shown, caption=caption)
