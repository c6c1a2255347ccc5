"""A document as a file."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from provstat.report.blocks import Document
from provstat.report.saving import WEB_PAGES, check_target, save_whole

Inputs = Iterable[str | Path]


def save_workbook(document: Document, path: str | PathLike[str], inputs: Inputs = ()) -> None:
    from provstat.report.book import new_book
    from provstat.report.workbook import add_document

    with new_book(path, inputs) as book:
        add_document(book, document)


def save_web_page(document: Document, path: str | PathLike[str], inputs: Inputs = ()) -> None:
    from provstat.report.web_page import as_page

    check_target(Path(path), inputs, WEB_PAGES)
    save_whole(Path(path), as_page(document).encode())
