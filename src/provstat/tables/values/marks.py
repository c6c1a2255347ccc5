"""What publishers and spreadsheets write in place of a value. Patterns are case-blind."""

UNSAVED_FORMULA = "#FORMULA!"
"""Stands for a formula that has no value in the file, because no spreadsheet has calculated it."""

CONFLICT = "#REPEATED!"
"""Stands for a joined cell whose id has several rows, with different values."""

ERROR = (
    r"^(#(N/A|NV|GETTING_DATA|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY"
    r"|UNKNOWN|PYTHON|FORMULA|REPEATED|ERROR|WERT|BEZUG|ZAHL|VALEUR)!|NAME\?|###+)|Err:\d+)$"
)

_PHRASES = (
    r"\b(not (yet )?(available|applicable|reported|required|enough|offered|measured|calculated"
    r"|recorded|rated|collected|published|submitted|provided|shown|eligible)|no (data|results?)"
    r"|too few|too (small|new) to|insufficient (data|cases|sample|evidence|volume)"
    r"|cannot be calculated|issues with .* data|shows only a star rating"
    r"|number of cases .*too small|(data|value|results?) (suppressed|withheld|unavailable))\b"
)
_SYMBOLS = r"[*:.?_~^†‡…–—−-]*|n/a|n\.a\.?|nan|null|<na>|\(blank\)|missing|suppressed"

GAP_IN_TEXT = rf"^({_SYMBOLS})$|{_PHRASES}"
"""A gap in any column."""

GAP_IN_NUMBERS = (
    rf"{GAP_IN_TEXT}|^(na|nr|nd|ns|n/[rds]|[cuxz#]|\[[a-z]{{1,3}}\]|[$£€] ?-"
    r"|(<=?|≤|(fewer|less) than|under) ?\d+([.,]\d+)? ?%?)$"
    r"|^\D*\b(unknown|not known|not stated|unavailable|withheld|redacted|masked|suppressed"
    r"|missing|insufficient|too small|too new)\b"
)
"""A gap among numbers. Among text, `z`, `NA` and `<5` may be an id or an age band."""

KEPT_AS_TEXT = r'^="([\w.]*\d[\w.]*)"$'
"""How an export keeps leading zeros from Excel: ="010001"."""

MANGLED_ID = r"^\d([.,]\d+)?E\+\d+$"
"""What Excel makes of a long id, or of one like 05E123."""

YES = frozenset({"1", "true", "yes", "y", "t"})
NO = frozenset({"0", "false", "no", "n", "f"})
