"""Folders for work in progress. What a killed export leaves of one, the next export removes."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sdk.files import try_lock

_WORK, _STAGING = "edgesight-export-", ".edgesight-export-"
_LOCK = "lock"


@contextmanager
def work_folder() -> Iterator[Path]:
    """A temporary folder."""
    with _scratch(Path(tempfile.gettempdir()), _WORK) as folder:
        yield folder


def place_folder(source: Path, target: Path) -> None:
    """Copy a folder so that `target` is either whole or absent. It replaces a folder that is there."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with _scratch(target.parent, _STAGING) as staging:
        shutil.copytree(source, staging / "new")
        if target.exists():
            shutil.copymode(target, staging / "new")
            target.rename(staging / "old")
        (staging / "new").rename(target)


@contextmanager
def _scratch(parent: Path, prefix: str) -> Iterator[Path]:
    for folder in parent.glob(f"{prefix}*"):
        if _is_abandoned(folder):
            shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name, (Path(name) / _LOCK).open("wb", 0) as lock:
        try_lock(lock)
        lock.seek(0)
        lock.write(b"held")  # an empty file may be one that its maker is about to lock
        yield Path(name)


def _is_abandoned(folder: Path) -> bool:
    with suppress(OSError), (folder / _LOCK).open("r+b") as lock:
        return (folder / _LOCK).stat().st_size > 0 and try_lock(lock)
    return False
