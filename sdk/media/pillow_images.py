"""Every picture but an ordinary JPEG or an array, through Pillow."""

import io
import struct
from importlib import import_module
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from sdk.errors import ImageError, SdkError, explain_missing_extras, one_line
from sdk.media import jpeg
from sdk.media.pixels import check_size, from_array

_VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov")
_PILLOW_PLUGINS = ("Jpeg", "Png", "WebP", "Bmp", "Tiff", "Gif", "Ppm")
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1", b"ftyphevc")
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, Image.DecompressionBombError)


def load(source: Image.Image | IO[bytes], name: str) -> np.ndarray:
    try:
        picture = source if isinstance(source, Image.Image) else _open_header(source, name)
        check_size(*picture.size, name)
        if not isinstance(source, Image.Image) and picture.format in ("JPEG", "MPO"):
            source.seek(0)
            picture = _mend_jpeg(source.read(), name)
        return _from_pillow(picture)
    except _DECODER_ERRORS as error:
        raise ImageError(f"cannot read {name}: {one_line(error)}") from error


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


def _mend_jpeg(data: bytes, name: str) -> Image.Image:
    picture = _open_header(io.BytesIO(data + jpeg.END), name)
    if data.rfind(jpeg.END) < data.rfind(b"\xff\xda"):  # the last scan never ends
        width, height = picture.size
        bottom = np.asarray(picture.crop((0, height - max(height // 10, 32), width, height)))
        if (bottom == 128).all():  # the decoder's filling for rows that it never got
            raise ImageError(f"{name} is cut short: over a tenth of the picture is missing; copy it again")
    return picture


def _from_pillow(picture: Image.Image) -> np.ndarray:
    picture.load()
    if picture.getexif().get(0x0112, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I") or picture.mode == "F":
        values = np.asarray(picture)
        if picture.mode == "F" and values.max() <= 1:
            values = values * 255
        return from_array(values.clip(0, 65535).astype(np.uint16))
    if picture.mode == "La":
        picture = picture.convert("LA")
    mode, order = ("RGBA", "BGRA") if picture.has_transparency_data else ("RGB", "BGR")
    raw = (picture if picture.mode == mode else picture.convert(mode)).tobytes("raw", order)
    return from_array(np.frombuffer(raw, np.uint8).reshape(picture.height, picture.width, -1))
