"""Saving annotated copies, and knowing them again."""

import os
import re
from pathlib import Path

import cv2
import numpy as np

from sdk.files import write_bytes

_MARKER = ".edgesight-drawings"
_ENDING = re.compile(r"\.[0-9a-f]{12}\.jpg$")


def save_drawing(folder: Path, name: str, identity: str, drawing: np.ndarray) -> Path:
    """Save NAME.HASH.jpg. The hash of `identity` keeps a/1.jpg, b/1.jpg and a/1.png apart, and spares the originals."""
    import hashlib  # it loads OpenSSL, which would add megabytes to every command

    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]
    path = folder / f"{name[:60]}.{digest}.jpg"
    write_bytes(path, cv2.imencode(".jpg", drawing)[1].tobytes())
    (folder / _MARKER).touch()
    return path


def is_drawing(path: str) -> bool:
    """Whether `save_drawing` made this file."""
    return _ENDING.search(path) is not None and Path(path).with_name(_MARKER).exists()
