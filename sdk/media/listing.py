"""Finding the pictures under a folder, in the same order on every machine."""

import os
from collections.abc import Iterator
from pathlib import Path

from sdk.media.pictures import SUFFIXES


def is_clutter(name: str) -> bool:
    """What systems and NAS boxes leave among photos, often under a picture's name."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def pictures_under(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # a link can lead back up
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for name in sorted(files):
            if not is_clutter(name) and os.path.splitext(name)[1].lower() in SUFFIXES:
                yield os.path.join(parent, name)
