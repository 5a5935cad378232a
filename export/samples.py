"""The pictures on which a model is verified, calibrated and judged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from export.request import ExportError
from sdk.media.listing import pictures_under
from sdk.media.pictures import load_image
from sdk.runtime.spec import ModelSpec
from sdk.vision.fitting import fit_line, letterbox
from sdk.vision.preprocess import prepare

_MOST_PICTURES = 500
_MOST_PIXELS = 100_000_000  # of all the pictures together
_DEFAULT_SIDE = 320


@dataclass(frozen=True)
class Samples:
    """uint8 NHWC inputs, and their targets if every one has a target."""

    inputs: np.ndarray
    targets: np.ndarray | None = None
    are_real: bool = True

    def describe(self, count: int) -> str:
        """How a report names that many of them."""
        return f"{count} pictures" if self.are_real else f"{count} patterns (--pictures gives real ones)"


def with_fixed_size(spec: ModelSpec, size: tuple[int, int] | None = None) -> ModelSpec:
    """The spec with a height and width: its own, or else those of `size`, or else usual ones."""
    height, width = size or (_DEFAULT_SIDE, spec.min_width or _DEFAULT_SIDE)
    return replace(spec, height=spec.height or height, width=spec.width or width)


def read_samples(folder: Path | None, spec: ModelSpec) -> Samples:
    """The folder's pictures as inputs of the spec's fixed size. With no folder, blotches from coarse to fine.

    A classifier's pictures have targets if each one's folder is named after a class.
    """
    if folder is None:
        rng = np.random.default_rng(0)
        blotches = [rng.integers(256, size=(side, side, 3), dtype=np.uint8) for side in range(2, 26, 3)]
        return Samples(np.stack([_fitted(cv2.resize(each, spec.size), spec) for each in blotches]), are_real=False)
    paths = list(pictures_under(folder)) if folder.is_dir() else []
    if not paths:
        raise ExportError(f"--pictures is {folder}; expected a folder that holds pictures")
    paths = [paths[index] for index in spread(len(paths), min(_MOST_PICTURES, most_inputs(*spec.size)))]
    inputs = np.stack([_fitted(load_image(path), spec) for path in paths])
    classes = [Path(path).parent.name for path in paths]
    if spec.kind == "classifier" and set(classes) <= set(spec.labels):
        return Samples(inputs, np.array([spec.labels.index(name) for name in classes]))
    return Samples(inputs)


def most_inputs(width: int, height: int) -> int:
    """How many inputs of this size an export works through at most, which bounds its time and memory."""
    return max(_MOST_PIXELS // (width * height), 1)


def spread(total: int, wanted: int) -> np.ndarray:
    """At most `wanted` indices below `total`, evenly apart, since pictures are often sorted by class."""
    return np.linspace(0, total - 1, min(wanted, total)).round().astype(int)


def with_variations(inputs: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """`count` inputs: first these themselves, and then these moved, relit, blurred and blended. Always the same."""
    rng = np.random.default_rng(0)
    originals = inputs[spread(len(inputs), count // 2)]
    yield from originals
    for index in range(count - len(originals)):
        varied = _moved(inputs[index % len(inputs)], rng)
        # A network is sure of the pictures that it learnt, however damaged it is. Between two of them it is not.
        if index % 4 == 0:
            share = rng.uniform(0.1, 0.5)
            varied = cv2.addWeighted(varied, 1 - share, _moved(inputs[rng.integers(len(inputs))], rng), share, 0)
        elif index % 4 == 1:
            varied = cv2.GaussianBlur(varied, (3, 3), rng.uniform(0.3, 1.0))
        relit = cv2.addWeighted(varied, rng.uniform(0.7, 1.2), varied, 0, rng.uniform(-20, 20))
        yield relit.reshape(inputs.shape[1:])


def _moved(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    height, width = image.shape[:2]
    squareness = min(height, width) / max(height, width)  # a long line of text must stay in its picture
    angle, zoom = squareness * rng.uniform(-12, 12), 1 + squareness * rng.uniform(-0.15, 0.25)
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom)
    motion[:, 2] += rng.uniform(-0.08, 0.08, 2) * min(height, width)
    return cv2.warpAffine(image, motion, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _fitted(image: np.ndarray, spec: ModelSpec) -> np.ndarray:
    if spec.fit.startswith("letterbox") or spec.scan:
        return letterbox(image, spec)[0]
    return fit_line(image, spec) if spec.fit == "line" else prepare(image, spec)
