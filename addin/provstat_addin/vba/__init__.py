"""The fixed VBA modules, and what the generated ones need."""

import re
from importlib.resources import files


def sources() -> dict[str, str]:
    modules = {each.name: each for each in files(__name__).iterdir() if each.name.endswith(".bas")}
    return {name.removesuffix(".bas"): modules[name].read_text("ascii") for name in sorted(modules)}


def literal(text: str) -> str:
    """A VBA expression for the text, in ASCII, because a module's code page varies by country."""
    quoted = '"' + text.replace('"', '""') + '"'
    return re.sub(r"[^ -~]", lambda found: f'" & ChrW({ord(found[0])}) & "', quoted)


def with_windows_line_ends(module: str) -> str:
    return "\r\n".join(module.splitlines()) + "\r\n"
