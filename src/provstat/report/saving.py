"""Output is written whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from provstat.errors import InputError, listing

WEB_PAGES = (".html", ".htm")


def check_target(
    path: Path, inputs: Iterable[str | Path] = (), suffixes: Sequence[str] = (".xlsx",)
) -> None:
    """Refuse a path that a report cannot or must not be saved to."""
    if path.exists() and any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise InputError(f"'{path.name}' is an input, and is never replaced. Choose another name.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"'{path.name}' must end in {listing(suffixes, quote=False, last='or')}.")
    if not path.parent.is_dir():
        raise InputError(f"The folder '{path.parent}' does not exist. Create it or choose another.")
    # A Mac lets an open workbook be replaced, and Excel would then save its own copy back.
    owner = path.with_name(f"~${path.name}")
    if path.exists() and owner.exists():
        raise InputError(
            f"'{path.name}' is open in Excel. Close it or choose another name. "
            f"If it is not open, delete the leftover '{owner.name}' beside it."
        )


def save_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".provstat-{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except PermissionError:
        raise InputError(
            f"'{path.name}' could not be written. If it is open in Excel, close it; "
            "otherwise choose a folder that you can write to."
        ) from None
    except OSError as error:
        raise InputError(f"'{path.name}' could not be written: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()
