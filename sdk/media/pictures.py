"""The one picture loader: a path, encoded bytes, a PIL image or an array in; upright 8-bit BGR out.

Pillow is imported only when it is needed, since it would add a tenth to the start of a process that reads a JPEG.
"""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np

from sdk.errors import ImageError
from sdk.media import jpeg
from sdk.media.frame import ArrayFrame, Frame
from sdk.media.pixels import check_size, explain_decoding_errors, from_array, turn_upright

if TYPE_CHECKING:
    import PIL.Image

Encoded: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview
ImageLike: TypeAlias = "Encoded | PIL.Image.Image | np.ndarray | Frame"


def open_frame(image: ImageLike) -> Frame:
    """A `Frame` of the picture. A JPEG is decoded only once its pixels are asked for, so that can raise too."""
    if isinstance(image, Frame):
        return image
    if isinstance(image, np.ndarray):
        return ArrayFrame(from_array(image))
    if isinstance(image, str | os.PathLike | bytes | bytearray | memoryview):
        return _open_only_page(image)
    return ArrayFrame(_from_pil_image(image))


def load_image(image: ImageLike) -> np.ndarray:
    """The picture at its full size. An 8-bit BGR array comes back as it is, so the result must not be written to."""
    return open_frame(image).pixels()


def open_pages(source: Encoded) -> Iterator[tuple[int | None, Frame]]:
    """Each page of a TIFF that has several, with its number from 1; or any other picture, with None."""
    with _open(source) as (file, name):
        if _is_jpeg(file):
            yield None, jpeg.JpegFrame(file.read(), name)
            return
        from sdk.media import pillow_images

        indices = pillow_images.page_indices(pillow_images.open_header(file, name))
        for number, index in enumerate(indices, 1):
            yield number if len(indices) > 1 else None, ArrayFrame(pillow_images.decode(file, name, index))


def count_pixels(source: Encoded) -> int:
    """Width times height, from the header alone. Decoding takes up to 7 bytes a pixel, or 16 for 16-bit colour."""
    with _open(source) as (file, name):
        if _is_jpeg(file):
            frame = jpeg.JpegFrame(file.read(), name)
            return frame.width * frame.height
        from sdk.media import pillow_images

        picture = pillow_images.open_header(file, name)
        picture.seek(pillow_images.page_indices(picture)[0])
        return picture.width * picture.height


def _open_only_page(source: Encoded) -> Frame:
    with _open(source) as (file, name):
        if _is_jpeg(file):
            return jpeg.JpegFrame(file.read(), name)
        from sdk.media import pillow_images

        indices = pillow_images.page_indices(pillow_images.open_header(file, name))
        if len(indices) > 1:
            raise ImageError(
                f"{name} has {len(indices)} pages; pass each as a PIL image, or use the command line, which reads all"
            )
        return ArrayFrame(pillow_images.decode(file, name, indices[0]))


@contextmanager
def _open(source: Encoded) -> Iterator[tuple[IO[bytes], str]]:
    """A binary file, and its name for messages. What a decoder raises in the block becomes an `ImageError`."""
    if not isinstance(source, str | os.PathLike):
        with explain_decoding_errors("the data"):
            yield io.BytesIO(source), "the data"
        return
    path = os.fspath(source)
    if re.match(r"[A-Za-z][\w+.-]+://", path):
        raise ImageError("got a URL, and edgesight fetches nothing; download it and pass the file or its bytes")
    refuse_special_file(path)
    with explain_decoding_errors(path), open(path, "rb") as file:
        yield file, path


def refuse_special_file(path: str) -> None:
    """Raise an `ImageError` for what is missing, or is a pipe or a device, whose opening can wait for ever."""
    with explain_decoding_errors(path):
        mode = os.stat(path).st_mode
    if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
        raise ImageError(f"{path} is a pipe or a device; expected a file")


def _is_jpeg(file: IO[bytes]) -> bool:
    start = file.read(len(jpeg.START))
    file.seek(0)
    return start == jpeg.START


def _from_pil_image(image: object) -> np.ndarray:
    from PIL import Image

    from sdk.media import pillow_images

    if not isinstance(image, Image.Image):
        hint = " (cv2.imread gives None for a file that it cannot read: pass the path)" if image is None else ""
        raise ImageError(f"expected a path, encoded bytes, a PIL image or an array, got {type(image).__name__}{hint}")
    check_size(*image.size, "the picture")
    with explain_decoding_errors("the picture"):
        return turn_upright(pillow_images.to_bgr(image), pillow_images.orientation_of(image))
