"""Every picture but an ordinary JPEG or an array, through Pillow."""

import io
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageSequence, UnidentifiedImageError

from sdk.errors import ImageError, SdkError, explain_missing_extras
from sdk.media.listing import is_video
from sdk.media.pixels import MAX_PIXELS, bands, check_size, flatten_alpha, from_array, turn_upright

_FORMATS = "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "AVIF"  # not all of Pillow's: EPS would run Ghostscript
_HEIC_BRANDS = b"ftypheic", b"ftypheix", b"ftypmif1", b"ftypmsf1", b"ftyphevc"
_PREVIEW_OR_MASK = 0b101  # the bits of a TIFF's NewSubfileType that mark an image as no page


def open_header(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    """Identify a picture that is no JPEG, and check its size, without decoding it."""
    file.seek(0)
    start = file.read(64)
    file.seek(0)
    if not start:
        raise ImageError(f"{name} is empty (0 bytes)")
    try:
        is_heic = start[4:12] in _HEIC_BRANDS and b"avif" not in start
        picture = _open_heic(file, name) if is_heic else Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        hint = "; for a video, use `watch` or PlateTracker" if is_video(name) else ""
        formats = "JPEG, PNG, WebP, AVIF, BMP, TIFF, GIF, PPM or HEIC"
        raise ImageError(f"{name} is not a picture, or its header is damaged; expected {formats}{hint}") from None
    except Image.DecompressionBombError:
        limit = 2 * (Image.MAX_IMAGE_PIXELS or 0) // 10**6
        raise ImageError(
            f"{name} is past the limit of {limit} megapixels ({MAX_PIXELS // 10**6} megapixels for a JPEG); reduce it"
        ) from None
    check_size(*picture.size, name)
    return picture


def _open_heic(file: IO[bytes], name: str) -> ImageFile.ImageFile:
    try:
        with explain_missing_extras():
            from pi_heif import HeifImageFile  # registering it would change the host program's Pillow
    except SdkError as error:
        raise ImageError(f"{name} is HEIC, and {error}") from None
    return HeifImageFile(file)


def open_jpeg(data: bytes) -> ImageFile.ImageFile:
    """Read a JPEG's header. `Image.open` would refuse a phone's 200-megapixel photo."""
    from PIL.JpegImagePlugin import JpegImageFile

    return JpegImageFile(io.BytesIO(data))


def orientation_of(picture: Image.Image) -> int:
    """The EXIF orientation that is still to be applied; 1 is upright."""
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def page_indices(picture: Image.Image) -> list[int]:
    """Which images of a file are pages. Only a TIFF has several; an animation counts as its first frame."""
    if picture.format != "TIFF":
        return [0]
    kinds = [each.getexif().get(ExifTags.Base.NewSubfileType, 0) for each in ImageSequence.Iterator(picture)]
    return [index for index, kind in enumerate(kinds) if not kind & _PREVIEW_OR_MASK] or [0]


def decode(file: IO[bytes], name: str, index: int) -> np.ndarray:
    """Upright BGR from the image at `index` in a file."""
    picture = open_header(file, name)
    picture.seek(index)
    check_size(*picture.size, name)
    if _has_deep_colour(picture):
        return _decode_deep_colour(file, picture, index)
    pixels = _decode_plain_webp(file, picture)
    if pixels is None:
        pixels = to_bgr(picture)
    orientation = orientation_of(picture)
    del picture  # before turning makes another copy
    return turn_upright(pixels, orientation)


def _decode_plain_webp(file: IO[bytes], picture: Image.Image) -> np.ndarray | None:
    """Through OpenCV, if it is a still and opaque WebP. Pillow treats each as an animation, and takes twice as long."""
    if picture.format != "WEBP" or picture.mode != "RGB" or getattr(picture, "is_animated", False):
        return None
    file.seek(0)
    return cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)


def _has_deep_colour(picture: ImageFile.ImageFile) -> bool:
    """Whether the file has 16 bits for each colour. Pillow keeps the upper 8, which are black for a 10-bit sensor."""
    if picture.mode not in ("RGB", "RGBA") or not picture.tile:
        return False
    decoder_arguments = str(picture.tile[0][3])
    if picture.format == "PPM":
        return "65535" in decoder_arguments
    return picture.format in ("PNG", "TIFF") and ";16" in decoder_arguments


def _decode_deep_colour(file: IO[bytes], picture: Image.Image, index: int) -> np.ndarray:
    # OpenCV turns a TIFF upright itself. Pillow would decode a PNG again to look for EXIF data after its pixels.
    orientation = orientation_of(picture) if picture.format == "PNG" and "exif" in picture.info else 1
    file.seek(0)
    data = np.frombuffer(file.read(), np.uint8)
    if index:
        is_read, images = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, None, (index, index + 1))
        pixels = images[0] if is_read else None
    else:
        pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its 16-bit pixels are damaged")
    return turn_upright(from_array(pixels), orientation)


def to_bgr(picture: Image.Image) -> np.ndarray:
    """A new 8-bit BGR array from a picture of any mode, with no EXIF orientation applied."""
    picture.load()
    if picture.mode.startswith("I") or picture.mode == "F":
        return from_array(_deep_grey(picture))
    if picture.has_transparency_data:
        return flatten_alpha(lambda rows: _read_rows(picture, rows, "RGBA", "BGRA"), *picture.size)
    pixels = np.empty((picture.height, picture.width, 3), np.uint8)
    for rows in bands(*picture.size):
        pixels[rows] = _read_rows(picture, rows, "RGB", "BGR")
    return pixels


def _deep_grey(picture: Image.Image) -> np.ndarray:
    gain = 255 if picture.mode == "F" and picture.getextrema()[1] <= 1 else 1  # type: ignore[operator]
    values = np.empty((picture.height, picture.width), np.uint16)
    for rows in bands(*picture.size):
        values[rows] = (np.asarray(_crop_rows(picture, rows)) * gain).clip(0, 65535)
    return values


def _crop_rows(picture: Image.Image, rows: slice) -> Image.Image:
    is_whole = rows.stop - rows.start == picture.height
    return picture if is_whole else picture.crop((0, rows.start, picture.width, rows.stop))


def _read_rows(picture: Image.Image, rows: slice, mode: str, channel_order: str) -> np.ndarray:
    band = _crop_rows(picture, rows)
    if band.mode == "La":  # Pillow converts it to nothing else
        band = band.convert("LA")
    if band.mode != mode:
        band = band.convert(mode)
    return np.frombuffer(band.tobytes("raw", channel_order), np.uint8).reshape(band.height, band.width, -1)
