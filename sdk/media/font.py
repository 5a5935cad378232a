"""The bundled font, so that Chinese shows on a machine that has no CJK font."""

from functools import lru_cache
from pathlib import Path

from PIL import ImageFont

FONT_FILE = Path(__file__).parent / "fonts" / "NotoSansSC-Subset.otf"


@lru_cache(maxsize=16)
def font(size: int) -> ImageFont.FreeTypeFont:
    """The font at this size in pixels."""
    return ImageFont.truetype(FONT_FILE, size)
