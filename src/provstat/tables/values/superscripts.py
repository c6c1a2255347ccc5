"""Text with raised characters. Without its formatting, 43 with a footnote mark 2 would be 432."""

from collections.abc import Sequence

_RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain_text(runs: Sequence[tuple[str, bool]]) -> str:
    """One cell's runs, each with whether it is raised, as text that needs no formatting."""
    level = "".join(text for text, raised in runs if not raised)
    mark = "".join(text for text, raised in runs if raised).strip(" ()[]")
    # Unicode has raised digits, and 1st needs no help. Any other mark on a number is bracketed.
    legible = mark.lower() in ("", "st", "nd", "rd", "th") or (
        mark.isdigit() and runs[-1][0] == mark
    )
    if level.strip() and not legible and not any(map(str.isalpha, level)):
        return f"{level} [{mark}]"
    return "".join(text.translate(_RAISED_DIGITS) if raised else text for text, raised in runs)
