"""The one image loader: a path, encoded bytes, a PIL image or an array in; upright 8-bit BGR out.

Pillow is imported only when it is needed, since it would add a tenth to the start of a process that reads a JPEG.
"""

import io
import os
import re
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np

from sdk.errors import ImageError, one_line
from sdk.media import jpeg
from sdk.media.frame import ArrayFrame, Frame
from sdk.media.pixels import from_array

if TYPE_CHECKING:
    import PIL.Image

ImageLike: TypeAlias = "str | os.PathLike[str] | bytes | bytearray | memoryview | PIL.Image.Image | np.ndarray | Frame"

SUFFIXES = frozenset(
    [".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".ppm", ".pgm", ".pbm"]
    + [".heic", ".heif"]
    + [".avif", ".jxl"]  # not read, but a photo in a folder must be refused aloud
)


def open_frame(image: ImageLike) -> Frame:
    return image if isinstance(image, Frame) else ArrayFrame(load_image(image))


def load_image(image: ImageLike) -> np.ndarray:
    """An 8-bit BGR array comes back as it is, so the result must not be written to."""
    if isinstance(image, Frame):
        return image.pixels()
    if isinstance(image, np.ndarray):
        return from_array(image)
    if isinstance(image, str | os.PathLike):
        return _read(os.fspath(image))
    if isinstance(image, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(image), "the data")
    from PIL import Image

    from sdk.media import pillow_images

    if isinstance(image, Image.Image):
        return pillow_images.load(image, "the picture")
    hint = " (cv2.imread gives None for a file that it cannot read: pass the path)" if image is None else ""
    raise ImageError(f"expected a path, encoded bytes, a PIL image or an array, got {type(image).__name__}{hint}")


def _read(path: str) -> np.ndarray:
    if re.match(r"[A-Za-z][\w+.-]+://", path):
        raise ImageError("got a URL, and edgesight fetches nothing; download it and pass the file or its bytes")
    try:
        with open(path, "rb") as file:
            return _decode(file, path)
    except (OSError, ValueError) as error:
        raise ImageError(f"cannot read {path}: {getattr(error, 'strerror', None) or one_line(error)}") from error


def _decode(file: IO[bytes], name: str) -> np.ndarray:
    is_jpeg = file.read(len(jpeg.START)) == jpeg.START
    file.seek(0)
    if is_jpeg and (pixels := jpeg.decode(file.read(), name)) is not None:
        return pixels
    from sdk.media import pillow_images

    file.seek(0)
    return pillow_images.load(file, name)
