"""Saving annotated copies."""

import hashlib
import os
from pathlib import Path

import cv2
import numpy as np

from sdk.files import write_bytes


def save_drawing(folder: Path, name: str, identity: str, drawing: np.ndarray) -> Path:
    """The hash of `identity` keeps a/1.jpg, b/1.jpg and a/1.png apart, and spares the originals."""
    digest = hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]
    path = folder / f"{name[:60]}.{digest}.jpg"
    write_bytes(path, cv2.imencode(".jpg", drawing)[1].tobytes())
    return path
