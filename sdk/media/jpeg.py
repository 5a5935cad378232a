"""JPEG files, decoded when they are asked for, and at a half, a quarter or an eighth of their size where that will do.

Ordinary files go through simplejpeg, which decodes straight to BGR and prints nothing. Pillow takes the odd ones.
"""

import math
from contextlib import suppress

import numpy as np
import simplejpeg

from sdk.errors import ImageError
from sdk.media.frame import Frame
from sdk.media.pixels import SIDEWAYS, check_size, explain_decoding_errors, turn_upright
from sdk.runtime.timing import stage

START = b"\xff\xd8"
_END = b"\xff\xd9"
_START_OF_SCAN = b"\xff\xda"
_START_OF_EXIF = b"Exif\0\0"

_REDUCTIONS = 8, 4, 2  # the decoder has fast code for these
_SCALE_TOLERANCE = 0.9  # a reduction may fall this far short of the scale that was asked for
_SMALL_FILE = 200_000  # bytes; searching a larger file for EXIF data takes longer than parsing its header

# libjpeg decodes to the last row in spite of these, and fills the rows that it has no data for with grey.
_WARNINGS = "Corrupt JPEG data", "Premature end", "Invalid SOS parameters"
_FILLING_GREY = 128
_MOST_ROWS_MISSING = 0.1  # of the height
_TALLEST_BLOCK = 32  # rows; data is lost a whole row of blocks at a time
_FEWEST_SCANS = 6  # of the usual ten, a progressive file needs the first five whole for its fine detail


class JpegFrame(Frame):
    """A JPEG file's bytes. Making one reads only the header; `name` is for error messages.

    Most of the work is the same at every scale, so ask first for the finest scale that you are likely to need.
    """

    def __init__(self, data: bytes, name: str) -> None:
        self._data = data.rstrip(b"\0")  # a download that broke off can leave the rest of its file as zeros
        self._name = name
        self._decoded: tuple[int, np.ndarray] | None = None  # the least reduction so far, and its pixels
        self._is_ordinary = False
        with suppress(ValueError, KeyError):  # KeyError: a chroma sampling that simplejpeg has no name for
            height, width, colour_space, _ = simplejpeg.decode_jpeg_header(self._data)
            self._is_ordinary = colour_space not in ("CMYK", "YCCK")
        self._orientation = 1
        # Importing Pillow would add a tenth to the start of a process that reads one plain JPEG.
        if not self._is_ordinary or len(data) > _SMALL_FILE or _START_OF_EXIF in data:
            from sdk.media import pillow_images

            with explain_decoding_errors(name):
                header = pillow_images.open_jpeg(self._data)
                width, height = header.size
                self._orientation = pillow_images.orientation_of(header)
        check_size(width, height, name)
        self._stored_size = width, height
        self.width, self.height = (height, width) if self._orientation in SIDEWAYS else (width, height)

    def pixels(self, scale: float = 1.0) -> np.ndarray:
        """See `Frame.pixels`. What comes may be up to a tenth coarser than `scale`."""
        reduction = next((each for each in _REDUCTIONS if 1 / each >= scale * _SCALE_TOLERANCE), 1)
        decoded = self._decoded
        if decoded is None or decoded[0] > reduction:
            with explain_decoding_errors(self._name):
                decoded = self._decoded = reduction, turn_upright(self._decode(reduction), self._orientation)
        return decoded[1]

    @stage("decode")
    def _decode(self, reduction: int) -> np.ndarray:
        if not self._is_ordinary:
            return self._decode_with_pillow(reduction)
        width, height = (math.ceil(side / reduction) for side in self._stored_size)
        # With a buffer of our own, a warning costs no second decoding: many cameras' files raise one.
        pixels = np.zeros((height, width, 3), np.uint8)
        try:
            simplejpeg.decode_jpeg(self._data, "BGR", min_width=width, min_height=height, buffer=pixels)
        except ValueError as error:
            if not str(error).startswith(_WARNINGS):
                return self._decode_with_pillow(reduction)
            self._refuse_if_grey(pixels[-_rows_to_check(height, reduction) :])
            if "premature end" in str(error).lower():
                self._refuse_if_blurred()
        return pixels

    def _decode_with_pillow(self, reduction: int) -> np.ndarray:
        from sdk.media import pillow_images

        picture = pillow_images.open_jpeg(self._data + _END)  # Pillow refuses a file that lacks only its end marker
        picture.draft(None, (max(picture.width // reduction, 1), max(picture.height // reduction, 1)))
        top = max(picture.height - _rows_to_check(picture.height, reduction), 0)
        self._refuse_if_grey(np.asarray(picture.crop((0, top, picture.width, picture.height))))
        return pillow_images.to_bgr(picture)

    def _refuse_if_grey(self, bottom: np.ndarray) -> None:
        if bottom.min() >= _FILLING_GREY - 1 and bottom.max() <= _FILLING_GREY:  # CMYK is stored inverted
            raise ImageError(f"{self._name} is cut short: over a tenth of the picture is missing; copy it again")

    def _refuse_if_blurred(self) -> None:
        """A progressive file that ends early has all its rows, but not their detail."""
        from sdk.media import pillow_images

        is_progressive = pillow_images.open_jpeg(self._data).info.get("progressive")
        if is_progressive and self._data.count(_START_OF_SCAN) < _FEWEST_SCANS:
            raise ImageError(f"{self._name} is cut short: the picture's fine detail is missing; copy it again")


def _rows_to_check(height: int, reduction: int) -> int:
    """How many rows at the bottom of a reduced picture must be missing for it to be refused."""
    return max(int(height * _MOST_ROWS_MISSING), _TALLEST_BLOCK // reduction)
