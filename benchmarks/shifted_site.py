"""Crops as one poor camera gives them, to measure fine-tuning: python -m benchmarks.shifted_site SET OUT [COUNT]"""

import sys
from pathlib import Path

import cv2
import numpy as np

from sdk.media.pictures import load_image
from sdk.plates.chinese import CHINESE
from trainers.datasets import plates


def interlaced(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An analogue camera on a moving car: the two fields lie apart, and the cable adds a ghost."""
    crop = cv2.resize(crop, (128, 40), interpolation=cv2.INTER_AREA)
    padded = np.pad(crop, ((0, 0), (8, 0), (0, 0)), "edge")
    crop[::2] = padded[::2, 8 - rng.integers(2, 5) :][:, :128]
    return cv2.addWeighted(crop, 0.7, padded[:, :128], 0.3, 0)


if __name__ == "__main__":
    photos, out, rng = plates.read(Path(sys.argv[1])), Path(sys.argv[2]), np.random.default_rng(0)
    out.mkdir(parents=True)
    for index in rng.permutation(len(photos)).tolist()[: int(sys.argv[3]) if sys.argv[3:] else None]:
        if CHINESE.is_legal(text := photos[index].plates[0].text or ""):
            encoded = cv2.imencode(".png", interlaced(load_image(photos[index].path), rng))[1]
            (out / f"{text}_{index}.png").write_bytes(encoded.tobytes())
