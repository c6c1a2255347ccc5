"""The page that stands alone: what was measured, the answer, who stands out, and the cautions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from provstat.errors import capitalised, counted, listing
from provstat.report.blocks import Block, Figures, Section, Style, Table, Text
from provstat.report.plots import plots
from provstat.report.scorecard.grid import VerdictGrid, verdict_grid
from provstat.report.scorecard.pages import grid_standouts, has_grid
from provstat.report.values import Column, columns_of, suited
from provstat.results.comparisons import Comparison
from provstat.results.findings import Findings, Group, Run
from provstat.results.standouts import Standouts, leading_standouts, names_of, with_standouts
from provstat.setting_labels import worded

_STANDOUT_LINES = 4
_GROUPS_IN_WORDS = 5
_PAGE_LINES, _CHART_LINES, _LINE_CHARACTERS = 62, 24, 112  # of text, at 8 point or more


@dataclass(frozen=True, slots=True)
class _Limits:
    """The most of each thing that the page shows."""

    figures: int
    names: int
    highlights: int
    caution_characters: int
    rows: int


# The first that fits is taken. Cautions are the last to give way.
_LIMITS = (
    _Limits(5, 12, 10, 1500, 24),
    _Limits(5, 12, 8, 1200, 16),
    _Limits(3, 8, 6, 1200, 12),
    _Limits(0, 4, 4, 1200, 8),
    _Limits(0, 4, 3, 800, 4),
    _Limits(0, 4, 2, 400, 2),
)


def page_one(run: Run) -> Section:
    grid = verdict_grid(run) if has_grid(run) else None
    for limits in _LIMITS:
        page = _page(run, grid, limits)
        if sum(map(_lines, page.blocks)) <= _PAGE_LINES:
            return page
    return replace(page, one_page=False)  # a second page, rather than smaller print


def _page(run: Run, grid: VerdictGrid | None, limits: _Limits) -> Section:
    headline = [each for each in run.figures.values() if each.headline][: limits.figures]
    blocks: list[Block] = [Text(run.title, "title"), Text(subject(run), "subtitle")]
    blocks.append(Text(run.answer, "verdict"))
    if grid:
        blocks += grid_standouts(grid, run.highlight, limits.names, limits.highlights)
        blocks += [] if run.groups else plots(run, run)[:1]
    elif run.groups:
        blocks += [_groups_table(run.groups, limits.rows), *_highlights(run, limits.highlights)]
        headline = []
    else:
        lines = standout_lines(run, limits.names)
        blocks += [Text("Who stands out, furthest first", "heading"), *lines] if lines else []
        blocks += [*_highlights(run, limits.highlights), *plots(run, run)[:1]]
        blocks += [_front_table(run, x, limits.rows) for x in run.front if x in run.exhibits]
    if headline:  # which must not read as more rows of a table
        blocks += [Text("Main figures", "heading")] * isinstance(blocks[-1], Table)
        blocks.append(Figures(headline))
    blocks += _cautions(run, limits.caution_characters)
    others = [each for each in run.figures.values() if all(each is not x for x in headline)]
    unprinted: list[Block] = [Text("Other figures", "heading"), Figures(others)] if others else []
    return Section("Summary", blocks, unprinted, one_page=True)


def _lines(block: Block) -> float:
    """Its height, roughly, with the space round it."""
    if isinstance(block, Text):
        size = {"title": 1.6, "subtitle": 1.1, "verdict": 1.15}.get(block.style, 1)
        lines = math.ceil(len(block.whole) * size / _LINE_CHARACTERS)
        return lines * size + (1.1 if block.style in ("heading", "verdict") else 0.5)
    if isinstance(block, Table):
        rows = zip(*([each.label, *each.texts()] for each in block.printed), strict=True)
        widths = [_LINE_CHARACTERS * share - 3 for share in block.shares()]
        wrapped = (
            max(len(x) / max(y, 1) for x, y in zip(row, widths, strict=True)) for row in rows
        )
        around = 2 * bool(block.title) + _lines(Text(block.caption))
        return sum(math.ceil(each) + 0.3 for each in wrapped) + around
    return 1.3 * len(block.figures) if isinstance(block, Figures) else _CHART_LINES


def standout_lines(findings: Findings, most_names: int) -> list[Text]:
    found = [x for each in leading_standouts(findings) for x in each]
    shown = found[:_STANDOUT_LINES]
    most = max(most_names // max(len(shown), 2), 2)
    lines = [_standout_line(findings, each, most) for each in shown]
    if rest := list(dict.fromkeys(each.comparison.measure for each in found[_STANDOUT_LINES:])):
        more = f"More stand out on {listing(rest, 3)}: see the table of providers."
        lines.append(Text(more, "quiet"))
    return lines


def position(comparison: Comparison, row: int, *, quoted: bool = True) -> str:
    """Where one provider lies, in a sentence."""
    text = suited(comparison.quantity, comparison.estimate).text
    estimate, low, high, benchmark = (
        text(each[row]) * quoted
        for each in (comparison.estimate, comparison.low, comparison.high, comparison.benchmark)
    )
    verdict, against = comparison.verdicts[row], f"the benchmark of {benchmark}"
    against = against if benchmark and comparison.benchmark[row] else "the benchmark"
    judged = {"similar": f"Does not stand out from {against}", "unknown": "Not judged"}
    sentence = judged.get(verdict, f"{verdict.capitalize()} than {against}")
    sentence += f", at {estimate}" if estimate else ""
    sentence += f" (95% interval {low} to {high})" if low and high else ""
    if not np.isnan(rank := comparison.rank[row]):
        sentence += f"; ranked {rank:,.0f} of {np.count_nonzero(~np.isnan(comparison.rank)):,}"
    reason = comparison.reason[row].rstrip(".")
    return f"{sentence}. {reason}." if reason else f"{sentence}."


def subject(run: Run) -> str:
    measures = list(dict.fromkeys(each.measure for each in run.measures))
    what = listing(measures, 4, quote=False) + (f" ({run.unit})" if run.unit else "")
    what = counted(len(measures), "indicator") if has_grid(run) and len(measures) > 4 else what
    providers = {x for each in run.measures for x in each.providers}
    scope = f"{what}, for {counted(len(providers), 'provider')}" if measures else ""
    kind = run.analysis if run.analysis not in run.title else ""
    parts = filter(None, (run.scope, scope, kind))
    return " ".join(f"{capitalised(each).rstrip('.')}." for each in parts)


def _is_index(findings: Findings, comparison: Comparison) -> bool:
    """An overall judgement with no interval only orders providers: its values are not quoted."""
    return comparison in findings.overall and bool(np.isnan(comparison.low).all())


def _standout_line(findings: Findings, found: Standouts, most: int) -> Text:
    comparison = found.comparison
    text = suited(comparison.quantity, comparison.estimate).text
    entries = found.names
    values = [text(comparison.estimate[row]) for row in found.rows[: most + 1]]
    if all(values) and not _is_index(findings, comparison):
        entries[: most + 1] = [f"{x} ({value})" for x, value in zip(entries, values, strict=False)]
    measure = f" on {comparison.measure}" if len(findings.leading) > 1 else ""
    lead = f"{len(entries):,} {found.phrase or found.verdict + measure}:"
    return Text(f"{names_of(entries, most)}.", cast("Style", found.verdict), lead)


def _highlights(run: Run, most: int) -> Iterator[Text]:
    several = len({each.measure for each in run.leading}) > 1 and not run.groups
    lines = []
    for provider in run.highlight:
        own = [each for each in run.leading if provider in each.providers]
        if own and run.decision and not run.groups:
            lines.append(_decision(run, own[0], provider))
            continue
        for each in own:
            row = list(each.providers).index(provider)
            about = [(each.names or each.providers)[row], *each.group.values()]
            lead = ", ".join(about + [each.measure] * several)
            lines.append(
                Text(position(each, row, quoted=not _is_index(run, each)), "marked", f"{lead}:")
            )
        if not own:
            lines.append(Text("No result can be shown.", "marked", f"{provider}:"))
    yield from lines[:most]
    if len(lines) > most:
        rest = counted(len(lines) - most, "more result")
        yield Text(f"{rest} of highlighted providers: see the table of providers.", "quiet")


def _decision(run: Run, comparison: Comparison, provider: str) -> Text:
    table = run.exhibits["providers"]
    own = columns_of(replace(table, frame=table.frame.loc[[provider]]))
    facts = [(x.label, x.texts()[0]) for x in own if x.name in (*run.decision, *run.printed)]
    name = (comparison.names or comparison.providers)[list(comparison.providers).index(provider)]
    return Text(
        " ".join(f"{label}: {text}." for label, text in facts if text), "marked", f"{name}:"
    )


def _cautions(run: Run, characters: int) -> list[Text]:
    cautions = [worded(note.text) for note in run.remarks if note.weight == "caution"]
    room = np.cumsum([len(each) + 60 for each in cautions]) <= characters
    shown = cautions[: max(int(room.sum()), 1)]
    lines = [Text(each, "caution") for each in shown]
    if len(cautions) > len(shown):
        rest = counted(len(cautions) - len(shown), "more caution")
        lines.append(Text(f"{rest}: see Method, at the back.", "quiet"))
    return [Text("Read with care", "heading"), *lines] if lines else []


def _front_table(run: Run, name: str, most: int) -> Table:
    exhibit = run.exhibits[name]
    if len(exhibit.frame) > most + 1:  # saying that one row is hidden takes as much room
        cut = f"The first {most} of {len(exhibit.frame):,} rows. {exhibit.caption}"
        exhibit = replace(exhibit, frame=exhibit.frame.head(most), caption=cut.strip())
    return Table.of(exhibit, run.highlight)


def _groups_table(groups: Sequence[Group], most: int) -> Table:
    shown = groups[:most]
    figures = [
        next((x for x in each.findings.figures.values() if x.headline), None)
        if each.findings
        else None
        for each in shown
    ]
    labels = {each.label for each in figures if each}
    # Figures that differ in kind each carry their own label.
    texts = [f"{x.label}: " * (len(labels) > 1) + x.text if x else "" for x in figures]
    rows = [_group_standouts(each) for each in shown]
    columns = [
        Column("group", ", ".join(groups[0].values), None, [each.name for each in shown]),
        Column("figure", min(labels) if len(labels) == 1 else "Main figure", None, [*texts]),
        Column("standouts", "Who stands out, furthest first", None, [*rows]),
    ]
    if len(groups) <= min(_GROUPS_IN_WORDS, most):
        verdicts = [with_standouts(x.findings) if x.findings else "Not analysed" for x in groups]
        columns[1:] = [Column("verdict", "Finding", None, [*verdicts])]
    rest = f"The first {most} of {len(groups):,} groups. All of them follow, under Charts."
    return Table("", columns, rest if len(groups) > most else "")


def _group_standouts(group: Group) -> str:
    if group.findings is None:
        return "Not analysed"
    leading = group.findings.leading
    if all(np.isnan(each.sides).all() for each in leading):
        return "Nobody was judged"
    found = [x for each in leading_standouts(group.findings) for x in each]
    parts = [
        f"{len(each.rows):,} {each.phrase or each.verdict}"
        + (f" on {each.comparison.measure}" if len(leading) > 1 and not each.phrase else "")
        + f": {each.names[0]}{' and others' * (len(each.rows) > 1)}."
        for each in found[:2]
    ]
    return " ".join(parts) + " More on other measures." * (len(found) > 2) or "Nobody"
