"""From the command line's paths to a list of pictures."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from sdk.errors import SdkError
from sdk.images import SUFFIXES
from sdk.listing import is_clutter, pictures_under


def expand(arguments: list[str], skipped_folder: Path | None = None) -> list[str]:
    """Each picture once, in the order given. What matches nothing stays in, and becomes an error row."""
    skipped = os.path.join(os.path.abspath(skipped_folder), "") if skipped_folder else None
    unique: dict[str, str] = {}
    for argument in arguments:
        names = (
            map(os.fsdecode, sys.stdin.buffer.read().removeprefix(b"\xef\xbb\xbf").splitlines())
            if argument == "-"
            else [argument]
        )
        for name in filter(str.strip, names):
            is_inside = skipped is not None and os.path.join(os.path.abspath(name), "").startswith(skipped)
            for path in _matches(name):
                # Annotated copies from an earlier run are not photos, unless they are what was asked for.
                if is_inside or not skipped or not os.path.abspath(path).startswith(skipped):
                    unique.setdefault(os.path.abspath(path), path)
    if not unique:
        raise SdkError(f"found no pictures in {', '.join(arguments)}")
    return list(unique.values())


def _matches(name: str) -> Iterator[str]:
    if os.path.isdir(name):
        yield from pictures_under(Path(name))
    elif os.path.lexists(name) or not (found := sorted(glob.glob(name, recursive=True))):
        yield name
    else:
        for path in found:
            is_unasked_clutter = any(map(is_clutter, set(Path(path).parts) - set(Path(name).parts)))
            if not is_unasked_clutter and (os.path.isdir(path) or os.path.splitext(path)[1].lower() in SUFFIXES):
                yield from _matches(path)
