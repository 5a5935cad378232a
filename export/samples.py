"""The pictures on which a model from elsewhere is verified and calibrated."""

from pathlib import Path

import cv2
import numpy as np

from export.request import ExportError
from sdk.media.listing import pictures_under
from sdk.media.pictures import load_image
from sdk.runtime.spec import ModelSpec
from sdk.vision.preprocess import prepare

_MOST = 500
UNLABELLED = -1


def sample_inputs(folder: Path | None, spec: ModelSpec) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets. A picture is labelled if its folder is named after a class. With no folder, patterns."""
    if folder is None:
        rng = np.random.default_rng(0)
        patterns = [
            cv2.resize(rng.integers(256, size=(side, side, 3), dtype=np.uint8), spec.size) for side in range(2, 26, 3)
        ]
        return np.stack([prepare(each, spec) for each in patterns]), np.full(len(patterns), UNLABELLED)
    paths = list(pictures_under(folder))
    if not paths:
        raise ExportError(f"{folder} holds no pictures")
    paths = paths[:: -(-len(paths) // _MOST)]
    indices = {label: index for index, label in enumerate(spec.labels)}
    targets = np.array([indices.get(Path(path).parent.name, UNLABELLED) for path in paths])
    return np.stack([prepare(load_image(path), spec) for path in paths]), targets
