"""The grid and a provider's page as HTML."""

import math
from html import escape

from provstat.report.scorecard.grid import VerdictGrid
from provstat.report.scorecard.parts import (
    BAR,
    HEADINGS,
    KEY,
    MARKERS,
    OPACITY,
    REACH,
    GridPage,
    ProviderPage,
)
from provstat.report.theme import INK, OUTLIERS, VERDICTS
from provstat.setting_labels import worded

_ACROSS = 8  # measures, whose names then have room to be written across
_PER_TABLE = 24  # measures that fit across the paper
_WIDTH, _HEIGHT = 150, 22  # of a spine, in pixels
_SHAPES = {
    "circle": "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "square": "M-4-4h8v8h-8z",
    "triangle": "M0-5.5l5.5 10h-11z",
    "x": "M-4-3l1-1 3 3 3-3 1 1-3 3 3 3-1 1-3-3-3 3-1-1 3-3z",
    "diamond": "M0-6l6 6-6 6-6-6z",
}


def grid_html(page: GridPage, most_rows: int) -> str:
    grid = page.grid
    starts = range(0, len(grid.measures), _PER_TABLE)
    tables = "".join(_grid_table(page, slice(x, x + _PER_TABLE), most_rows) for x in starts)
    cut = f" The first {most_rows:,} of {len(grid.ids):,} rows." * (len(grid.ids) > most_rows)
    key = f'<p class="quiet">{escape(grid.key())}{cut}</p>'
    return f"<h1>Every provider on every indicator</h1>{key}{tables}"


def provider_html(page: ProviderPage) -> list[str]:
    """A page for each provider that is shown."""
    grid = page.grid
    sides = ["", "n", "", "n", "", "n", "spine", ""]
    head = "".join(f'<th class="{x}">{y}</th>' for x, y in zip(sides, HEADINGS, strict=True))
    notes = "".join(f'<p class="quiet key">{escape(worded(x))}</p>' for x in [KEY, *page.method])
    return [
        f'<p class="subtitle">{escape(page.title)}</p><h1>{escape(grid.label(row))}</h1>'
        f'<p class="verdict">{escape(grid.summary(row))}</p>'
        f'<div class="grid"><table class="spines"><thead><tr>{head}</thead><tbody>\n'
        + "\n".join(_line(grid, row, line) for line in grid.lines())
        + f"</tbody></table></div>{notes}"
        for row in map(grid.ids.index, page.shown)
    ]


def _grid_table(page: GridPage, columns: slice, most_rows: int) -> str:
    grid = page.grid
    kind = "marks" if len(grid.measures) <= _ACROSS else "marks upright"
    head = "".join(f"<th><span>{escape(x.name)}</span></th>" for x in grid.measures[columns])
    rows = []
    for row, own in enumerate(grid.ids[:most_rows]):
        marks = grid.marks(row)
        cells = (f"<td{_look(grid, row, x)}>{marks[x]}" for x in range(len(marks))[columns])
        name = escape(": ".join(filter(None, [grid.groups[row], grid.label(row)])))
        start = '<tr class="marked">' if own in page.marked else "<tr>"
        rows.append(f"{start}<td>{name}{''.join(cells)}\n")
    return (
        f'<div class="grid"><table class="{kind}"><thead><tr><th>Provider</th>{head}</thead>'
        f"<tbody>\n{''.join(rows)}</tbody></table></div>"
    )


def _look(grid: VerdictGrid, row: int, column: int) -> str:
    word = grid.verdict[row, column]
    if grid.outlier[row, column]:
        fill, ink = OUTLIERS[word]
        return f' class="{word}" style="background:{fill};color:{ink}"'
    return f' class="{word}"' if word in VERDICTS else ""


def _line(grid: VerdictGrid, row: int, line: int | str) -> str:
    if isinstance(line, str):
        return f'<tr><td colspan="{len(HEADINGS)}" class="section">{escape(line)}'
    measure, (verdict, note) = grid.measures[line], grid.words(row, line)
    left, right, *places = grid.spines[grid.spine[row, line]].tolist()
    text = measure.quantity.text
    return (
        f'<tr><td>{escape(measure.label)}<td class="n"><b>{text(grid.estimate[row, line])}</b>'
        f'<td class="quiet">{escape(note)}<td class="n">{text(grid.benchmark[row, line])}'
        f'<td{_look(grid, row, line)}>{verdict}<td class="n quiet">{text(left)}'
        f'<td class="spine">{_spine(places, grid.place[row, line], verdict)}'
        f'<td class="quiet">{text(right)}'
    )


def _spine(places: list[float], own: float, verdict: str) -> str:
    left, lower, upper, right, marker = ((x / REACH + 1) * _WIDTH / 2 for x in [*places, own])
    shapes = [
        f'<path d="M{start:.1f} 5H{end:.1f}v12H{start:.1f}z" fill="{BAR}" opacity="{opacity}"/>'
        for (start, end), opacity in zip([(left, right), (lower, upper)], OPACITY, strict=True)
        if not math.isnan(start)
    ]
    shapes.append(f'<path d="M{_WIDTH / 2} 0v{_HEIGHT}" stroke="{INK}"/>')
    if not math.isnan(marker):
        colour, shape = next(y for x, y in MARKERS.items() if verdict.startswith(x))
        shapes.append(
            f'<path transform="translate({marker:.1f} {_HEIGHT / 2})" d="{_SHAPES[shape]}" '
            f'fill="{colour}" stroke="#404040" stroke-width=".6"/>'
        )
    return f'<svg width="{_WIDTH}" height="{_HEIGHT}" aria-hidden="true">{"".join(shapes)}</svg>'
