"""A run in a notebook."""

from html import escape

from provstat.results.findings import Run


def as_html(result: Run) -> str:
    figures = "".join(
        f"<tr><td>{escape(each.label)}</td><td>{escape(each.text)}</td></tr>"
        for each in result.figures.values()
    )
    first = next(iter(result.exhibits.values())).frame.to_html(max_rows=16, na_rep="")
    notes = "".join(f"<li>{escape(note)}</li>" for note in result.notes)
    return (
        f"<h3>{escape(result.title)}</h3><p>{escape(result.verdict)}</p>"
        f"<table>{figures}</table>{first}<ul>{notes}</ul>"
    )
