"""From the command line's paths to a list of files."""

import codecs
import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from sdk.cli.drawings import is_drawing
from sdk.errors import SdkError
from sdk.files import decode_text
from sdk.media.listing import files_under, is_clutter, is_picture, is_video


def expand(arguments: list[str], with_videos: bool = False) -> list[str]:
    """Each picture once, in the order given. What matches nothing stays in, and becomes an error row.

    The videos in folders are among them `with_videos`; if not, a line on standard error counts them.
    """
    by_absolute_path: dict[str, str] = {}
    passed_over = set()
    for name in _names(arguments):
        for path in _matches(name):
            was_named = path == name
            if is_video(path) and not with_videos and not was_named:
                passed_over.add(path)
            elif was_named or not is_drawing(path):  # an earlier run's annotated copy is no photo
                by_absolute_path.setdefault(os.path.abspath(path), path)
    if passed_over:
        print(f"note: videos passed over: {len(passed_over)}; only `plates` reads them", file=sys.stderr)
    if not by_absolute_path:
        raise SdkError(f"found no pictures in {', '.join(arguments)}")
    return list(by_absolute_path.values())


def _names(arguments: list[str]) -> Iterator[str]:
    for argument in arguments:
        names = _listed_names(sys.stdin.buffer.read()) if argument == "-" else [argument]
        yield from (name for name in names if name.strip())


def _listed_names(content: bytes) -> list[str]:
    lines = content.removeprefix(codecs.BOM_UTF8).splitlines()
    if any(not line.isascii() and os.path.lexists(line) for line in lines):
        names = [os.fsdecode(line) for line in lines]  # as `find` prints them: the very bytes, in any encoding
    else:
        names = decode_text(content).splitlines()
    # Windows' "Copy as path" puts each in quotes.
    return [name if os.path.lexists(name) else name.strip().strip('"') for name in names]


def _matches(name: str) -> Iterator[str]:
    """The pictures and videos in a folder or a glob, or else the name itself."""
    if os.path.isdir(name):
        yield from (path for path in files_under(Path(name)) if is_picture(path) or is_video(path))
        return
    found = [] if os.path.lexists(name) else _glob(Path(name))
    if not found:
        yield name
    for path in found:
        if path.is_dir() or is_picture(path) or is_video(path):
            yield from _matches(str(path))


def _glob(pattern: Path) -> list[Path]:
    """The pattern starts after the last folder that exists, whose name may hold brackets."""
    root = next((parent for parent in pattern.parents if os.path.isdir(parent)), Path())
    found = map(Path, sorted(glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)))
    return [root / path for path in found if not any(map(is_clutter, path.parts))]
