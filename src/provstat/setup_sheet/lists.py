"""Several values in one cell: `Leeds; York; "Hull, East"`, or `Wound=1; "Age>=65"=yes`."""

import re
from collections.abc import Iterable

from provstat.arguments import as_text
from provstat.errors import InputError

NOTHING = "(none)"

_QUOTED = r'"(?:[^"]|"")*"'
_KEY = re.compile(rf'\s*({_QUOTED}|[^"=;\s][^=;\n]*)[ \t]*=')
_VALUE = re.compile(rf"[ \t\r]*({_QUOTED}|[^;\n]*)[ \t\r]*(?:[;\n]|\Z)")

Pair = tuple[str | None, str]  # a key, if there is one, and a value


def split(text: str, *, keyed: bool = False) -> list[Pair]:
    """The values of a cell. `(none)` is the empty value, with which a list stays empty."""
    pairs: list[Pair] = []
    position = 0
    while position < len(text):
        key = _KEY.match(text, position) if keyed else None
        value = _VALUE.match(text, key.end() if key else position)
        assert value is not None  # the pattern fits any text
        if key or value[1].strip():
            pairs.append((_unquoted(key[1]) if key else None, _unquoted(value[1])))
        position = value.end()
    return pairs


def joined(pairs: Iterable[tuple[str | None, object]]) -> str:
    return "; ".join(
        f"{_quoted(key)}={_quoted(value)}" if key else _quoted(value) for key, value in pairs
    )


def _quoted(value: object) -> str:
    text = as_text(value)
    if re.search(r'[";,=\n]', text) or text.lower() == NOTHING:
        return '"' + text.replace('"', '""') + '"'
    return text or NOTHING


def _unquoted(text: str) -> str:
    text = text.strip()
    if re.fullmatch(_QUOTED, text):
        return text[1:-1].replace('""', '"')
    if text.startswith('"'):
        raise InputError(f"The quotes in {text} must open and close round one whole value.")
    # "9, 999" could be one value or two, and the wrong reading might pass unseen.
    if "," in text:
        raise InputError(
            f"'{text}' holds a comma. Put semicolons between values, as in "
            f'{re.sub(r" *, *", "; ", text)}, or quotes round one value, as in "{text}".'
        )
    return "" if text.lower() == NOTHING else text
