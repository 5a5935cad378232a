"""From the command line's paths to a list of pictures."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from sdk.cli.drawings import is_drawing
from sdk.errors import SdkError
from sdk.media.listing import is_clutter, pictures_under
from sdk.media.pictures import SUFFIXES


def expand(arguments: list[str]) -> list[str]:
    """Each picture once, in the order given. What matches nothing stays in, and becomes an error row."""
    unique: dict[str, str] = {}
    for argument in arguments:
        names = (
            map(os.fsdecode, sys.stdin.buffer.read().removeprefix(b"\xef\xbb\xbf").splitlines())
            if argument == "-"
            else [argument]
        )
        for name in filter(str.strip, names):
            for path in _matches(name):
                if path == name or not is_drawing(path):  # an earlier run's annotated copy is no photo
                    unique.setdefault(os.path.abspath(path), path)
    if not unique:
        raise SdkError(f"found no pictures in {', '.join(arguments)}")
    return list(unique.values())


def _matches(name: str) -> Iterator[str]:
    if os.path.isdir(name):
        yield from pictures_under(Path(name))
    elif os.path.lexists(name) or not (found := _glob(Path(name))):
        yield name
    else:
        for path in found:
            if path.is_dir() or path.suffix.lower() in SUFFIXES:
                yield from _matches(str(path))


def _glob(pattern: Path) -> list[Path]:
    """The pattern starts after the last folder that exists, whose name may hold brackets."""
    root = next((parent for parent in pattern.parents if os.path.isdir(parent)), Path())
    found = map(Path, sorted(glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)))
    return [root / path for path in found if not any(map(is_clutter, path.parts))]
