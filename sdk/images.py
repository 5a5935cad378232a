"""The one image loader: a path, encoded bytes, a PIL image or an array in; upright 8-bit BGR out."""

import io
import os
import re
import struct
from functools import cache
from importlib import import_module
from typing import IO, TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageOps

from sdk.errors import ImageError, SdkError, explain_missing_extras, one_line

ImageLike: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray

MAX_PIXELS = 250_000_000
MAX_SIDE = 65_535
SUFFIXES = frozenset(
    [".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".ppm", ".pgm", ".pbm"]
    + [".heic", ".heif"]
    + [".avif", ".jxl"]  # not read, but a photo in a folder must be refused aloud
)
_VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov")
_PILLOW_PLUGINS = ("Jpeg", "Png", "WebP", "Bmp", "Tiff", "Gif", "Ppm")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1", b"ftyphevc")
_JPEG_END = b"\xff\xd9"
_LARGEST_HEAP_BLOCK = 32_000_000  # glibc learns from no larger one
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, Image.DecompressionBombError)


def load_image(image: ImageLike) -> np.ndarray:
    """An 8-bit BGR array comes back as it is, so the result must not be written to."""
    if isinstance(image, np.ndarray):
        return _from_array(image)
    name = "the picture"
    try:
        if isinstance(image, str | os.PathLike):
            name = os.fspath(image)
            if re.match(r"[A-Za-z][\w+.-]+://", name):
                raise ImageError("got a URL, and edgesight fetches nothing; download it and pass the file or its bytes")
            with open(name, "rb") as file:
                return _decode(file, name)
        if isinstance(image, bytes | bytearray | memoryview):
            return _decode(io.BytesIO(image), "the data")
        if isinstance(image, Image.Image):
            _check_size(*image.size, name)
            return _from_pillow(image)
    except _DECODER_ERRORS as error:
        raise ImageError(f"cannot read {name}: {getattr(error, 'strerror', None) or one_line(error)}") from error
    hint = " (cv2.imread gives None for a file that it cannot read: pass the path)" if image is None else ""
    raise ImageError(f"expected a path, encoded bytes, a PIL image or an array, got {type(image).__name__}{hint}")


def _check_size(width: int, height: int, name: str) -> None:
    if width * height == 0:
        raise ImageError(f"{name} is empty: {width}x{height} pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(
            f"{name} is {width}x{height}, past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE} pixels a side; reduce it"
        )


def _open_header(file: IO[bytes], name: str) -> Image.Image:
    start = file.read(16)
    file.seek(0)
    if not start:
        raise ImageError(f"{name} is empty (0 bytes)")
    # Image.open refuses a 200-megapixel photo, by a process-wide limit that is not ours to change.
    for plugin in _PILLOW_PLUGINS:
        import_module(f"PIL.{plugin}ImagePlugin")
        factory, accepts = Image.OPEN[plugin.upper()]
        if accepts and accepts(start) is True:
            return factory(file, "")
    if start[4:12] in _HEIC_BRANDS:
        try:
            with explain_missing_extras():
                from pillow_heif import HeifImageFile
        except SdkError as error:
            raise ImageError(f"{name} is HEIC, and {error}") from None
        return HeifImageFile(file)
    hint = "; for a video, use `watch` or PlateTracker" if name.lower().endswith(_VIDEO_SUFFIXES) else ""
    raise ImageError(f"{name} is not a picture; expected JPEG, PNG, WebP, BMP, TIFF, GIF, PPM or HEIC{hint}")


def _decode(file: IO[bytes], name: str) -> np.ndarray:
    picture = _open_header(file, name)
    _check_size(*picture.size, name)
    if picture.format not in ("JPEG", "MPO"):
        return _from_pillow(picture)
    file.seek(0)
    data = file.read()
    if data.endswith(_JPEG_END) and picture.mode != "CMYK":
        # OpenCV decodes straight to BGR, which saves two copies on the commonest input.
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        if pixels is not None:
            _keep_freed_pages()
            return pixels
    picture = _open_header(io.BytesIO(data + _JPEG_END), name)
    if data.rfind(_JPEG_END) < data.rfind(b"\xff\xda"):  # the last scan never ends
        width, height = picture.size
        bottom = np.asarray(picture.crop((0, height - max(height // 10, 32), width, height)))
        if (bottom == 128).all():  # the decoder's filling for rows that it never got
            raise ImageError(f"{name} is cut short: over a tenth of the picture is missing; copy it again")
    return _from_pillow(picture)


@cache
def _keep_freed_pages() -> None:
    """glibc keeps free memory up to twice the largest block that it has seen freed, and decoding takes two blocks.

    So each photo from one camera would get new pages, which doubles the time to decode it. Untouched, this is free.
    """
    np.empty(_LARGEST_HEAP_BLOCK, np.uint8)


def _from_pillow(picture: Image.Image) -> np.ndarray:
    picture.load()
    if picture.getexif().get(0x0112, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I") or picture.mode == "F":
        values = np.asarray(picture)
        if picture.mode == "F" and values.max() <= 1:
            values = values * 255
        return _from_array(values.clip(0, 65535).astype(np.uint16))
    if picture.mode == "La":
        picture = picture.convert("LA")
    mode, order = ("RGBA", "BGRA") if picture.has_transparency_data else ("RGB", "BGR")
    raw = (picture if picture.mode == mode else picture.convert(mode)).tobytes("raw", order)
    return _from_array(np.frombuffer(raw, np.uint8).reshape(picture.height, picture.width, -1))


def _from_array(array: np.ndarray) -> np.ndarray:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise ImageError(f"expected an array of height x width (x 1, 3 or 4 channels), got shape {array.shape}")
    _check_size(array.shape[1], array.shape[0], "the array")
    if array.dtype != np.uint8:
        if array.dtype.kind != "u" or array.itemsize != 2:
            raise ImageError(f"expected a uint8 or uint16 array, got {array.dtype}; scale it to 0..255 as uint8")
        # Industrial cameras put 10 or 12 bits in 16 without scaling them.
        peak = int(array.max())
        shift = next(bits for bits in (8, 10, 12, 16) if peak < 1 << bits) - 8
        array = (array >> shift).astype(np.uint8)
    array = np.ascontiguousarray(array)
    if channels == 1:
        return cv2.merge([array] * 3)
    return array if channels == 3 else _flatten_alpha(array)


def _flatten_alpha(bgra: np.ndarray) -> np.ndarray:
    *planes, alpha = cv2.split(bgra)
    if alpha.min() == 255 or not alpha.any():  # screen grabbers leave the fourth channel at zero
        return cv2.merge(planes)
    bgr = cv2.merge(planes)
    # White strokes would vanish on the usual white ground.
    ground = 0 if np.mean(cv2.mean(bgr, alpha)[:3]) > 180 else 255
    flat = Image.composite(
        Image.fromarray(bgr), Image.new("RGB", alpha.shape[::-1], (ground,) * 3), Image.fromarray(alpha)
    )
    return np.asarray(flat)
