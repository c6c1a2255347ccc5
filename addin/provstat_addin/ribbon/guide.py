"""Help: a guide that needs no network, made from the buttons and the declarations."""

from provstat import ANALYSES, __version__
from provstat.report.book import Book
from provstat.report.workbook import Page
from provstat_addin.formulas.wrappers import argument_help, formula_name
from provstat_addin.ribbon import buttons

_STEPS = (
    "1. Click a cell of your table, then the button of an analysis. A setup sheet appears.",
    "2. On it, check the role of each column. Each setting has a line of help beside it.",
    "3. Press Run. The results arrive on new sheets, and hold values only.",
    "4. When the data change or grow, press Run again. The result sheets are refreshed, "
    "and what you have built on them follows. To keep a result sheet as it is, rename it.",
)
_TROUBLE = (
    "Hidden and filtered rows are analysed like any other. To leave rows out, use Keep only or "
    "Leave out on the setup sheet.",
    'A formula that shows an error explains it if you give "notes" as its `show` argument.',
    "If nothing runs, open Doctor in provstat's folder, or run: python -m provstat_addin doctor",
    "Where add-ins are blocked, this command runs the same setup sheets: provstat run book.xlsx",
)


def guide() -> bytes:
    book = Book()
    page = Page(book, "Help", 30)
    page.paragraph(f"provstat {__version__}", "title")
    every_button = [*buttons.RUNNING, *buttons.SHARING, buttons.EXAMPLES, *buttons.SUPPORT]
    sections = {
        "From a table to a report": _STEPS,
        "Buttons": tuple(f"{each.label}: {each.tip}" for each in every_button),
        "Good to know": _TROUBLE,
    }
    for name, analysis in ANALYSES.items():
        sections[f"{name.upper()}: {analysis.question()}"] = (
            analysis.explanation(),
            f"As a formula: ={formula_name(analysis)}({', '.join(argument_help(analysis))})",
        )
    for heading, paragraphs in sections.items():
        page.heading(heading)
        for paragraph in paragraphs:
            page.paragraph(paragraph)
    page.finish()
    return book.content()
