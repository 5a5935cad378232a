"""Writing files so that a crash leaves either the old file or the new one, and reading the text that users save."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from sdk.errors import SdkError

_SCRATCH_NAMES = "." + "[0-9a-f]" * 12 + ".partial*"
_LOCKED_BYTE = 2**31 - 2  # Windows bars all other use of a locked byte, so it lies far from the start


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield an empty scratch file beside `path`, which takes its place if the block succeeds.

    A link's target is what gets replaced, and a replaced file keeps its permissions. The scratch files that killed
    processes left in the folder are removed.
    """
    target = resolve_output(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_scratch_once(target.parent)
    scratch = target.with_name(f".{os.urandom(6).hex()}.partial{path.suffix}")
    try:
        with open_beside(target, scratch) as held:
            try_lock(held)  # tells other processes that it is not abandoned
            yield scratch
            os.fsync(held.fileno())
            if target.exists():
                _copy_permissions(target, scratch)
            if sys.platform == "win32":  # which renames no open file
                held.close()
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a whole file atomically."""
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def refuse_existing(path: Path, overwrite: bool) -> None:
    """Raise unless `path` is free or the user has asked to overwrite it."""
    if path.exists() and not overwrite:
        raise SdkError(f"{path} exists already; choose another name, or pass --overwrite")


def resolve_output(path: Path) -> Path:
    """The file that writing to `path` changes. Raises for a folder, a pipe or a device, which must not be replaced."""
    if path.exists() and not path.is_file():
        raise SdkError(f"{path} is a folder, a pipe or a device; name a file to write")
    return Path(os.path.realpath(path))


def open_beside(target: Path, working_file: Path) -> BinaryIO:
    """Open or make a file that holds what `target` will. It is private if `target` exists, since that may be."""
    mode = 0o600 if target.exists() else 0o666
    return open(working_file, "a+b", opener=lambda name, flags: os.open(name, flags, mode))


def try_lock(file: BinaryIO) -> bool:
    """Lock an open file until it is closed or this process dies. False if another holds the lock."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(_LOCKED_BYTE)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # some network file systems have no locks, and must still be usable
        pass
    return True


def remove_abandoned_scratch(folder: Path) -> None:
    """Remove the scratch files of `atomic` that no living process is writing."""
    for scratch in folder.glob(_SCRATCH_NAMES):
        with suppress(OSError):
            with scratch.open("r+b") as file:
                # An empty one may be so new that its writer has not locked it yet.
                status = scratch.stat()
                is_abandoned = (status.st_size > 0 or time.time() - status.st_mtime > 1) and try_lock(file)
            if is_abandoned:
                scratch.unlink()


# Listing a folder at each write would make filling it quadratic.
_remove_abandoned_scratch_once = lru_cache(maxsize=64)(remove_abandoned_scratch)


def _copy_permissions(source: Path, destination: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # only root may give a file away
            os.chown(destination, source.stat().st_uid, source.stat().st_gid)
    with suppress(OSError):  # FAT has no permissions
        shutil.copymode(source, destination)


def decode_text(content: bytes, may_be_gbk: bool = True) -> str:
    """The text of a file as Notepad, Excel or a shell saves it: UTF-8, UTF-16 with its mark, GBK or Windows-1252."""
    if not content:  # bs4 would log a warning
        return ""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    encodings = ["utf-8", "gb18030", "cp1252"] if may_be_gbk else ["utf-8", "cp1252"]
    if declared := EncodingDetector.find_declared_encoding(content):  # in an XML file's first line
        encodings.insert(0, declared)
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""
