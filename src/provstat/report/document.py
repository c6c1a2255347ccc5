"""The report of a run: page one, the provider table, charts, other tables, and the back."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from provstat.declaration import GRID
from provstat.report.back import back, rows_left_out
from provstat.report.blocks import Block, Document, Listing, Part, Section, Table, Text
from provstat.report.page_one import page_one, standout_lines
from provstat.report.plots import plots
from provstat.report.provider_table import provider_table
from provstat.report.scorecard.pages import grid_pages, has_grid
from provstat.results.findings import Run
from provstat.setting_labels import worded

_MOST_PARTS = 6
_CHARTS_OF_ALL_GROUPS = 24  # beyond which each group has only its first


def document(run: Run, also: Collection[str] = ()) -> Document:
    """`also` names parts to make although they are not among the main ones."""
    charts = list(_group_findings(run) if run.groups else plots(run, run)[1:])
    opening: list[Part] = [page_one(run), *(grid_pages(run) if has_grid(run) else [])]
    opening.append(Listing("Providers", provider_table(run)))
    opening += [Section("Charts", charts)] if charts else []
    closing = [*rows_left_out(run)]
    main = max(_MOST_PARTS - len(opening) - len(closing) - 1, 0)
    exhibits = {x: each for x, each in run.exhibits.items() if x not in ("providers", GRID)}
    wanted = {*map(part_name, [*list(exhibits)[:main], *run.more_tables]), *also}
    if "Comparisons" in wanted or "All" in wanted:
        exhibits["comparisons"] = run.every_exhibit()["comparisons"]
    tables = [
        Listing(part_name(name), Table.of(each, run.highlight))
        for name, each in exhibits.items()
        if part_name(name) in wanted or "All" in wanted
    ]
    made = {each.name for each in tables}
    unmade = [name for name in exhibits if part_name(name) not in made]
    return Document(run.title, [*opening, *tables, *closing, back(run, unmade)])


def part_name(table: str) -> str:
    return table.replace("_", " ").capitalize()


def _group_findings(run: Run) -> Iterator[Block]:
    most = None if len(run.charts) <= _CHARTS_OF_ALL_GROUPS else 1
    for group in run.groups:
        yield Text(group.name, "heading")
        if group.findings is None:
            yield Text(worded(group.failure), "caution", "Not analysed.")
            continue
        yield Text(group.findings.verdict)
        yield from standout_lines(group.findings, 4)
        for plot in plots(run, group.findings)[:most]:
            title = f"{group.name}: {plot.chart.title}"
            yield replace(plot, chart=replace(plot.chart, title=title))
