"""A document as HTML: one file with no script, which prints well. Notebooks show it too."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from string import Template

from provstat.report import theme
from provstat.report.blocks import Block, Document, Facts, Figures, Plot, Section, Table, Text
from provstat.report.scorecard.parts import GridPage, ProviderPage
from provstat.report.scorecard.web_pages import grid_html, provider_html
from provstat.report.values import Column
from provstat.results.charts import Picture

_TAGS = {"title": "h1", "heading": "h2"}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MOST_ROWS = 20_000  # beyond which a browser is slow
_NOTEBOOK_ROWS = 15
_PRINTED_WIDTH = 125  # characters of 8-point text across the paper


def as_page(document: Document) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(document.title)}</title><style>@page {{ margin: 14mm }}</style></head>\n"
        f"<body>{_body(document, _MOST_ROWS)}</body></html>\n"
    )


def as_fragment(document: Document) -> str:
    """For a notebook: page one, and the top of the first table."""
    return _body(Document(document.title, document.parts[:2]), _NOTEBOOK_ROWS)


def _body(document: Document, most_rows: int) -> str:
    parts = []
    for part in document.parts:
        if isinstance(part, Section):
            pages = ["\n".join(map(_block, part.blocks)) + _unprinted(part.unprinted)]
        elif isinstance(part, GridPage):
            pages = [grid_html(part, most_rows)]
        elif isinstance(part, ProviderPage):
            pages = provider_html(part)
        else:
            pages = [_table(part.table, "h1", most_rows)]
        parts += [f'<section aria-label="{escape(part.name)}">\n{x}\n</section>\n' for x in pages]
    return f'<div class="provstat"><style>{_style()}</style>\n{"".join(parts)}</div>'


def _style() -> str:
    rules = Template(files(__package__).joinpath("report.css").read_text("utf-8"))
    return rules.substitute(vars(theme)) + "".join(
        f".provstat .{word} {{ background: {fill} }} "
        f".provstat td.{word}, .provstat .{word} b {{ color: {ink}; font-weight: 600 }}\n"
        for word, (fill, ink) in theme.VERDICTS.items()
    )


def _unprinted(blocks: Sequence[Block]) -> str:
    if not blocks or not isinstance(heading := blocks[0], Text):
        return ""
    return _folded(heading.text, "".join(map(_block, blocks[1:])))


def _folded(summary: str, inner: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{inner}</details>"


def _block(block: Block) -> str:
    match block:
        case Text():
            tag = _TAGS.get(block.style, "p")
            lead = f"<b>{escape(block.lead)}</b> " if block.lead else ""
            return f'<{tag} class="{block.style}">{lead}{escape(block.text)}</{tag}>'
        case Figures():
            return _pairs("figures", ((each.label, each.text) for each in block.figures))
        case Facts():
            return _pairs("facts", block.pairs)
        case Table():
            return _table(block, "h2", _MOST_ROWS)
        case Plot():
            caption = f"<figcaption>{escape(block.chart.title)}</figcaption>"
            return f"<figure>{caption}{_drawn(block)}</figure>"


def _drawn(plot: Plot) -> str:
    chart = plot.chart
    if isinstance(chart, Picture):
        png = b64encode(chart.png).decode()
        return f'<img alt="{escape(chart.title)}" src="data:image/png;base64,{png}">'
    from provstat.report.svg import as_svg  # matplotlib is slow to import

    return as_svg(plot, chart)


def _pairs(kind: str, pairs: Iterable[tuple[str, str]]) -> str:
    rows = "".join(f"<div><dt>{escape(x)}</dt><dd>{escape(y)}</dd></div>" for x, y in pairs)
    return f'<dl class="{kind}">{rows}</dl>'


def _table(table: Table, heading: str, most_rows: int) -> str:
    cut = f"The first {most_rows:,} of {len(table):,} rows." if len(table) > most_rows else ""
    title = f"<{heading}>{escape(table.title)}</{heading}>" if table.title else ""
    caption = escape(f"{table.caption} {cut}".strip())
    note = f'<p class="quiet">{caption}</p>' if caption else ""
    table = replace(table, columns=[each.take(slice(most_rows)) for each in table.columns])
    printed = table.printed[table.grouped_by :]
    grids = "".join(_grid(table, each) for each in _page_widths(printed))
    if folded := [column for column in table.columns if column.folded]:
        grids += _folded("More columns", _grid(table, [*_keys(printed), *folded]))
    return title + (note + grids if title else grids + note)


def _keys(columns: Sequence[Column]) -> Sequence[Column]:
    """The columns that say whose a row is."""
    ids = [place for place, each in enumerate(columns[:6]) if each.name in ("provider", "label")]
    return columns[: max(ids, default=0) + 1]


def _page_widths(columns: Sequence[Column]) -> list[list[Column]]:
    """A table too wide for the paper is cut into several, since print is never made smaller."""

    def width(column: Column) -> int:
        longest_word = max(map(len, column.label.split()), default=0)
        return max(min(column.longest(), 18), min(longest_word, 14)) + 2

    keys = _keys(columns)
    tables, used = [[*keys]], sum(map(width, keys))
    for column in columns[len(keys) :]:
        if used + width(column) > _PRINTED_WIDTH and len(tables[-1]) > len(keys):
            tables.append([*keys])
            used = sum(map(width, keys))
        tables[-1].append(column)
        used += width(column)
    return tables


def _grid(table: Table, columns: Sequence[Column]) -> str:
    """Some of the table's columns, with a heading wherever a new group starts."""
    head = "".join(f"<th{_side(each)}>{escape(each.label)}</th>" for each in columns)
    groups = list(zip(*(x.texts() for x in table.columns[: table.grouped_by]), strict=True))
    marked, lines = table.marked_rows(), []
    for row, cells in enumerate(zip(*map(_cells, columns), strict=True)):
        if groups and (not row or groups[row] != groups[row - 1]):
            name = escape(", ".join(groups[row]))
            lines.append(f'<tr class="group"><th colspan="{len(columns)}">{name}')
        lines.append(('<tr class="marked">' if row in marked else "<tr>") + "".join(cells))
    rows = "\n".join(lines)
    return (
        f'<div class="grid"><table><thead><tr>{head}</thead><tbody>\n{rows}</tbody></table></div>'
    )


def _side(column: Column) -> str:
    return ' class="n"' if column.quantity else ""


def _cells(column: Column) -> list[str]:
    cells = []
    for value, text in zip(column.values, column.texts(), strict=True):
        look = _side(column) or ' class="short"' * (len(text) < 12 and " " in text)
        if column.verdicts and text.lower() in theme.VERDICTS:
            look = f' class="{text.lower()}"'
        elif column.shaded and isinstance(value, float):
            look += f' style="background:{theme.shade(theme.DIVERGING, (value + 1) / 2)}"'
        cells.append(f"<td{look}>{escape(text)}")
    return cells
