"""A file for each provider, in one folder."""

import hashlib
import re
from os import PathLike
from pathlib import Path

from provstat import progress
from provstat.errors import InputError, suggestion
from provstat.report.files import save_web_page, save_workbook
from provstat.report.packs import PackedAnalysis
from provstat.report.packs.anonymous import seen_by
from provstat.report.saving import check_target
from provstat.results.findings import Run

_PLAIN_ID = re.compile(r"[A-Z0-9][A-Z0-9_-]{0,59}")


def pack_folder(settings: PackedAnalysis) -> Path:
    """Refuses one that cannot be used, so that this is known before a long run."""
    if not isinstance(settings.packs, str | PathLike) or not str(settings.packs).strip():
        raise InputError("`packs` must be the name of a folder.")
    folder = Path(settings.packs).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"`packs` names '{folder}', which is a file. Name a folder.")
    return folder


def write_packs(settings: PackedAnalysis, run: Run) -> int:
    """Gives the number written. A provider's earlier pack is replaced."""
    folder, suffix = pack_folder(settings), f".{settings.pack_format}"
    providers = _recipients(settings, run)
    paths = {x: folder / f"{settings.name()}-{file_stem(x)}{suffix}" for x in providers}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder for `packs` could not be made: {error.strerror}.") from None
    for path in paths.values():  # before any is written, or old and new would be mixed
        check_target(path, run.inputs, [suffix])
    save = save_workbook if suffix == ".xlsx" else save_web_page
    on_step = progress.stage("Writing packs", len(paths))
    for step, (provider, path) in enumerate(paths.items(), start=1):
        save(settings.pack(seen_by(run, provider, settings.pack_tables), provider), path)
        on_step(step)
    return len(paths)


def _recipients(settings: PackedAnalysis, run: Run) -> list[str]:
    parts = [*run.overall, *run.measures]
    names = {x: y for z in parts for x, y in zip(z.providers, z.names or z.providers, strict=True)}
    chosen = []
    for wanted in settings.packs_for:
        owners = [wanted] if wanted in names else [x for x in names if names[x] == wanted]
        if not owners:
            hint = suggestion(wanted, list(dict.fromkeys([*names, *names.values()])))
            raise InputError(f"`packs_for` names '{wanted}', which has no result. {hint}")
        chosen += owners
    return chosen or list(names)


def file_stem(provider: str) -> str:
    """Depends on the id alone, so that next month's pack never takes another provider's name.

    Windows takes "a" for "A", so all but a plain code in capitals gains a digest of the whole id.
    """
    if _PLAIN_ID.fullmatch(provider):
        return provider
    readable = re.sub(r"\W+", "-", provider).strip("-")[:40]
    return f"{readable}.{hashlib.sha256(provider.encode()).hexdigest()[:10]}"
