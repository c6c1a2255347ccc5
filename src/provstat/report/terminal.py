"""A run in the terminal."""

from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from provstat.report.values import Column, columns_of, shown
from provstat.results.exhibits import Exhibit
from provstat.results.fields import Figure
from provstat.results.findings import Run

_ENDS = 8  # rows shown from each end of a long table
_WIDEST_CELL = 32


def as_text(result: Run) -> str:
    output = StringIO()
    print_result(result, Console(file=output, width=100, force_jupyter=False))
    return output.getvalue().rstrip()


def print_result(result: Run, console: Console) -> None:
    console.print(literal(result.title, "bold"), literal(result.verdict), sep="\n", end="\n\n")
    figures = Table(box=None, show_header=False, pad_edge=False)
    figures.add_column()
    figures.add_column(justify="right", no_wrap=True)
    for figure in result.figures.values():
        figures.add_row(literal(figure.label), figure.text, style="bold" if figure.headline else "")
    console.print(figures, end="")
    first, *others = result.exhibits
    console.print()
    print_exhibit(result.exhibits[first], console)
    if others:
        console.print(literal(f"Other tables: {', '.join(others)}", "dim"))
    for note in result.notes:
        console.print(literal(f"Note: {note}"))


def print_part(part: Figure | Exhibit | str | list[str], console: Console) -> None:
    if isinstance(part, Exhibit):
        print_exhibit(part, console, whole=True)
        return
    text = part.text if isinstance(part, Figure) else part
    for line in [text] if isinstance(text, str) else text:
        console.print(literal(line))


def print_exhibit(exhibit: Exhibit, console: Console, *, whole: bool = False) -> None:
    """Unless whole, the ends of the table and the columns that fit."""
    length = len(exhibit.frame)
    cut = not whole and length > 3 * _ENDS
    columns = columns_of(exhibit, [*range(_ENDS), *range(-_ENDS, 0)] if cut else slice(None))
    cells = [[literal(shown(value, each.quantity)) for value in each.values] for each in columns]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    used = 0
    for column, texts in zip(columns, cells, strict=True):
        width = _width(column, texts, whole)
        if not whole and table.columns and used + width > console.width:
            break
        used += width + 2
        table.add_column(
            literal(column.label), justify="right" if column.quantity else "left", width=width
        )
    for place, row in enumerate(zip(*cells[: len(table.columns)], strict=True)):
        if cut and place == _ENDS:
            table.add_row("...")
        table.add_row(*row)
    console.print(literal(exhibit.title, "bold"))
    width = console.width
    console.width = max(width, used)  # never squeeze a number
    console.print(table)
    console.width = width
    if cut or len(table.columns) < len(columns):
        size = f"{length:,} rows and {len(columns)} columns in all."
        console.print(literal(size, "dim"))


def literal(text: str, style: str = "") -> Text:
    """User text, with no markup read from it and no control codes passed on."""
    return Text("".join(each if each.isprintable() else " " for each in text), style)


def _width(column: Column, texts: list[Text], whole: bool) -> int:
    longest = max((text.cell_len for text in texts), default=0)
    header = max([*map(len, column.label.split()), min(len(column.label) // 3, 20), 1])
    return max(longest if whole else min(longest, _WIDEST_CELL), min(header, _WIDEST_CELL))
