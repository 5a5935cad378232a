"""Finding the pictures and videos under a folder, in the same order on every machine."""

import os
from collections.abc import Iterator
from pathlib import Path

_PICTURE_SUFFIXES = frozenset(
    [".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".bmp", ".tif", ".tiff", ".gif"]
    + [".ppm", ".pgm", ".pbm", ".heic", ".heif"]
    + [".jxl"]  # not read, but a photo in a folder must be refused aloud
)
_VIDEO_SUFFIXES = frozenset(
    [".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".asf", ".3gp", ".mpg", ".mpeg", ".vob", ".ogv"]
    + [".ts", ".mts", ".m2ts", ".dav", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg"]
)


def is_picture(path: str | Path) -> bool:
    """Whether the name ends as a picture's does."""
    return os.path.splitext(path)[1].lower() in _PICTURE_SUFFIXES


def is_video(path: str | Path) -> bool:
    """Whether the name ends as a video's does."""
    return os.path.splitext(path)[1].lower() in _VIDEO_SUFFIXES


def is_clutter(name: str) -> bool:
    """What systems and NAS boxes leave among photos, often under a picture's name."""
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def pictures_under(folder: Path) -> Iterator[str]:
    """The pictures among `files_under`."""
    return filter(is_picture, files_under(folder))


def files_under(folder: Path) -> Iterator[str]:
    """Every file but clutter, to any depth and through links, in name order."""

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
        yield from (os.path.join(parent, name) for name in sorted(files) if not is_clutter(name))
