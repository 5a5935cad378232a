"""A bound on the decoded pixels in hand, since a file of one megabyte can decode to a gigabyte."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException

MAX_PIXELS = 120_000_000  # a phone's 108-megapixel photo fits


class PixelBudget:
    """Lets threads work on pictures only while all of theirs together stay within `limit` pixels."""

    def __init__(self, limit: int = MAX_PIXELS) -> None:
        self._limit, self._held = limit, 0
        self._released = threading.Condition()
        self._next_in_line = threading.Lock()  # so that small pictures cannot keep a large one waiting for ever

    @contextmanager
    def hold(self, pixels: int) -> Iterator[None]:
        """Wait for room, and keep it during the block. A picture that can never fit is refused."""
        if pixels > self._limit:
            raise HTTPException(
                413, f"the picture has {pixels / 1e6:.0f} megapixels; send one of at most {self._limit / 1e6:.0f}"
            )
        with self._next_in_line, self._released:
            self._released.wait_for(lambda: self._held + pixels <= self._limit)
            self._held += pixels
        try:
            yield
        finally:
            with self._released:
                self._held -= pixels
                self._released.notify_all()
