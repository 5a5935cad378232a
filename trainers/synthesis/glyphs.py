"""The shapes of plate characters, from a glyph folder or from the bundled font."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from sdk.media.font import font
from sdk.media.pictures import load_image


class Glyphs:
    """A glyph folder holds dark-on-white `STYLE_CHARACTER.jpg`, in the styles 140, green, 220, 220_up and 220_down."""

    def __init__(self, folder: Path | None = None) -> None:
        self._files = {path.stem: path for path in folder.rglob("*_*.jpg")} if folder else {}
        self._masks: dict[tuple[str, str, tuple[int, int]], np.ndarray] = {}

    def mask(self, character: str, style: str, size: tuple[int, int]) -> np.ndarray:
        """Ink is 255. The style "font" skips the folder."""
        key = character, style, size
        if key not in self._masks:
            names = [] if style == "font" else [f"{each}_{character}" for each in (style, style[:3], "140")]
            file = next((self._files[name] for name in names if name in self._files), None)
            shape = 255 - load_image(file)[:, :, 1] if file else _from_font(character)
            self._masks[key] = cv2.resize(shape, size, interpolation=cv2.INTER_AREA)
        return self._masks[key]


@cache
def _from_font(character: str) -> np.ndarray:
    shape = lettering(character, 128, 2)
    spare = max(len(shape) // 2 - shape.shape[1], 0) if character != "1" else shape.shape[1] // 3
    return np.pad(shape, ((0, 0), (spare // 2, spare // 2)))


def lettering(text: str, size: int, weight: int = 0) -> np.ndarray:
    """The text in the bundled font, cropped to its ink."""
    picture = Image.new("L", (size * (len(text) + 1), 2 * size))
    ImageDraw.Draw(picture).text((size // 4, 0), text, 255, font(size), stroke_width=weight)
    return np.asarray(picture.crop(picture.getbbox()))
