"""The short way for a whole, ordinary JPEG: straight to BGR, which saves two copies and Pillow's import."""

import struct
from functools import cache

import cv2
import numpy as np

from sdk.media.pixels import check_size

START, END = b"\xff\xd8", b"\xff\xd9"
_FRAMES = 0xFFC0, 0xFFC1, 0xFFC2
_BEFORE_THE_FRAME = frozenset([0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, *range(0xFFE0, 0xFFF0)])  # tables and metadata
_SEGMENT = struct.Struct(">HHBHHB")
_LARGEST_HEAP_BLOCK = 32_000_000  # glibc learns from no larger one


def decode(data: bytes, name: str) -> np.ndarray | None:
    """None for a file that is cut short, in CMYK or odd in any other way."""
    size = _size(data) if data.endswith(END) else None
    if size is None:
        return None
    check_size(*size, name)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    _keep_freed_pages()
    return pixels


def _size(data: bytes) -> tuple[int, int] | None:
    at = len(START)
    while at + _SEGMENT.size <= len(data):
        marker, length, bits, height, width, channels = _SEGMENT.unpack_from(data, at)
        if marker not in _BEFORE_THE_FRAME:
            return (width, height) if marker in _FRAMES and bits == 8 and channels in (1, 3) else None
        at += 2 + length
    return None


@cache
def _keep_freed_pages() -> None:
    """glibc keeps free memory up to twice the largest block that it has seen freed, and decoding takes two blocks.

    So each photo from one camera would get new pages, which doubles the time to decode it. Untouched, this is free.
    """
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)
