"""A run in the terminal."""

from io import StringIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from provstat.errors import counted
from provstat.report import blocks
from provstat.report.page_one import page_one
from provstat.report.provider_table import provider_table
from provstat.report.values import Column
from provstat.results.exhibits import Exhibit
from provstat.results.fields import Figure
from provstat.results.findings import Run

_ENDS = 8  # rows shown from each end of a long table
_WIDEST_CELL = 32
_MOST_NOTES = 20
_STYLES = {
    **dict.fromkeys(["title", "heading"], "bold"),
    **dict.fromkeys(["subtitle", "quiet"], "dim"),
    **dict.fromkeys(["better", "lower"], "blue"),
    **dict.fromkeys(["worse", "higher"], "yellow"),
    "marked": "magenta",
}


def as_text(result: Run) -> str:
    output = StringIO()
    print_result(result, Console(file=output, width=100, force_jupyter=False))
    return output.getvalue().rstrip()


def print_result(result: Run, console: Console) -> None:
    """Page one without its chart, the ends of the provider table, and the notes."""
    page = page_one(result)
    for block in [*page.blocks, *page.unprinted]:
        _print_block(block, console)
    console.print()
    print_table(provider_table(result), console)
    if others := [name for name in result.exhibits if name != "providers"]:
        console.print(literal(f"Other tables: {', '.join(others)}", "dim"))
    # Whoever types the settings needs their names, so these notes are not reworded.
    on_page = {each.text for each in page.blocks if isinstance(each, blocks.Text)}
    notes = [each for each in result.remarks if each.text not in on_page]
    notes.sort(key=lambda note: note.weight != "caution")
    most = max(_MOST_NOTES, sum(note.weight == "caution" for note in notes))
    for note in notes[:most]:
        console.print(literal(f"Note: {note.text}"))
    if len(notes) > most:
        console.print(literal(f"{counted(len(notes) - most, 'more note')}: show 'notes'.", "dim"))


def _print_block(block: blocks.Block, console: Console) -> None:
    if isinstance(block, blocks.Text):
        if block.style in ("heading", "verdict"):
            console.print()
        console.print(literal(block.whole, _STYLES.get(block.style, "")))
    elif isinstance(block, blocks.Figures):
        figures = Table(box=None, show_header=False, pad_edge=False)
        figures.add_column()
        figures.add_column(justify="right", no_wrap=True)
        for each in block.figures:
            figures.add_row(literal(each.label), each.text, style="bold" if each.headline else "")
        console.print(figures)
    elif isinstance(block, blocks.Table):
        table = ruled_table()
        for column in block.printed:
            table.add_column(literal(column.label), justify="right" if column.quantity else "left")
        for row in zip(*(column.texts() for column in block.printed), strict=True):
            table.add_row(*map(literal, row))
        console.print(literal(block.title, "bold"), table, literal(block.caption, "dim"), sep="\n")
    else:
        console.print()


def print_part(part: Figure | Exhibit | str | list[str], console: Console) -> None:
    if isinstance(part, Exhibit):
        print_table(blocks.Table.of(part), console, whole=True)
        return
    text = part.text if isinstance(part, Figure) else part
    for line in [text] if isinstance(text, str) else text:
        console.print(literal(line))


def print_table(source: blocks.Table, console: Console, *, whole: bool = False) -> None:
    """Unless whole, the ends of the table and the columns that fit."""
    length, columns = len(source), source.printed
    cut = not whole and length > 3 * _ENDS
    ends = [slice(_ENDS), slice(-_ENDS, None)] if cut else [slice(None)]
    cells = [
        [
            literal(text, _STYLES.get(text.lower(), "") if each.verdicts else "")
            for end in ends
            for text in each.take(end).texts()
        ]
        for each in columns
    ]
    table = ruled_table()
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
    console.print(literal(source.title, "bold"))
    width = console.width
    console.width = max(width, used)  # never squeeze a number
    console.print(table)
    console.width = width
    if cut or len(table.columns) < len(source.columns):
        size = f"{length:,} rows and {len(source.columns)} columns in all."
        console.print(literal(size, "dim"))


def ruled_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)


def literal(text: str, style: str = "") -> Text:
    """User text, with no markup read from it and no control codes passed on."""
    return Text("".join(each if each.isprintable() else " " for each in text), style)


def _width(column: Column, texts: list[Text], whole: bool) -> int:
    longest = max((text.cell_len for text in texts), default=0)
    header = max([*map(len, column.label.split()), min(len(column.label) // 3, 20), 1])
    return max(longest if whole else min(longest, _WIDEST_CELL), min(header, _WIDEST_CELL))
