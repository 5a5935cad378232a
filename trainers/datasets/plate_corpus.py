"""The real plates, loaded and split into training and validation by their text."""

import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.errors import DataError
from sdk.media.pictures import load_image
from sdk.plates.chinese import CHINESE
from sdk.text.format import ONE_ROW
from sdk.vision.geometry import frame_of, sides
from trainers.datasets import plates
from trainers.datasets.plates import LabelledPhoto

PARTIAL, NOT_A_PLATE = "partial", "not-a-plate"  # what a recogniser may find in place of a layout

# The CRC-32s of crops whose label a model judged wrong or illegible. A single wrong label is learnt along with its
# picture's style, and then gives sure misreads of every plate in that style.
_DOUBTED = Path(__file__).with_name("doubted_crops.txt")
_PARTS = "crops", "patches", "scenes", "backgrounds"
CAMERA_PARTS = "road", "gate"  # full-size photos, which are optional
_WIDEST_SCENE, _SCENE_SCALE = 700, 0.35  # a wider photo is kept as a reduced scene, and a patch for each plate
_PATCH_PLATE_WIDTH = 140
_TALLEST_LOOKALIKE = 100  # pixels; a taller background is a whole photo


@dataclass(frozen=True)
class PlateSample:
    """One plate in a picture."""

    image: np.ndarray
    corners: np.ndarray
    text: str | None
    colour: str | None = None
    layout: str = ONE_ROW
    source: str = ""
    others: tuple[np.ndarray, ...] = ()  # the corners of the picture's other plates
    is_box: bool = False  # the corners are only those of an upright box

    @property
    def is_crop(self) -> bool:
        """Whether the corners are merely the picture's own, as loose or tight as it came."""
        return self.image.shape[1::-1] == tuple(self.corners[2].tolist())


@dataclass
class Corpus:
    """Pictures by what they are good for."""

    crops: list[PlateSample] = field(default_factory=list)
    patches: list[PlateSample] = field(default_factory=list)  # plates with their surroundings, large enough to read
    scenes: list[PlateSample] = field(default_factory=list)
    camera_scenes: list[PlateSample] = field(default_factory=list)  # too reduced to read, and some have no text
    foreign: list[PlateSample] = field(default_factory=list)
    backgrounds: list[np.ndarray] = field(default_factory=list)
    lookalikes: list[np.ndarray] = field(default_factory=list)  # plate-sized patches with no plate

    @cached_property
    def varied_scenes(self) -> list[PlateSample]:
        """CCPD's are all of one kind. A corpus with no others gives those."""
        return [scene for scene in self.scenes if not scene.source.startswith("ccpd")] or self.scenes


def held_out_rank(key: str) -> int:
    """From 0 to 999, and the same on every machine. The lowest ranks go to validation."""
    return zlib.crc32(key.encode()) % 1000


def is_held_out(photo: LabelledPhoto) -> bool:
    """Whether the photo is among the tenth that no network learns from."""
    texts = [plate.text for plate in photo.plates if plate.text]
    return any(held_out_rank(key) < 100 for key in texts or [photo.path.name])


def labelled_photos(folder: Path) -> Iterator[tuple[str, LabelledPhoto]]:
    """Each photo under `folder`/train whose label is trusted, after the name of its part."""
    if not (folder / "train" / "scenes").is_dir():
        raise DataError(f"{folder} has no train/scenes; docs/plates.md describes the plate data's layout")
    doubted = {int(checksum, 16) for checksum in _DOUBTED.read_text().split()}
    for part in *_PARTS, *(each for each in CAMERA_PARTS if (folder / "train" / each).is_dir()):
        for photo in plates.read(folder / "train" / part):
            if part != "crops" or zlib.crc32(photo.path.read_bytes()) not in doubted:
                yield part, photo


def load_corpus(folder: Path) -> tuple[Corpus, Corpus]:
    """Training and validation."""
    training, held = Corpus(), Corpus()
    for part, photo in labelled_photos(folder):
        corpus, image = held if is_held_out(photo) else training, load_image(photo.path)
        samples = samples_of(photo, image)
        if part == "backgrounds":
            (corpus.backgrounds if len(image) > _TALLEST_LOOKALIKE else corpus.lookalikes).append(image)
        elif part in CAMERA_PARTS:
            if image.shape[1] > _WIDEST_SCENE:
                corpus.patches += [_patch(each) for each in samples if each.text and not each.is_box]
                image = cv2.resize(image, None, fx=_SCENE_SCALE, fy=_SCENE_SCALE)
                samples = [_in_picture(each, image, _SCENE_SCALE, np.zeros(2)) for each in samples]
            corpus.camera_scenes += samples
        elif photo.source.startswith("foreign"):
            corpus.foreign += samples
        else:
            getattr(corpus, part).extend(each for each in samples if each.text)
    return training, held


def samples_of(photo: LabelledPhoto, image: np.ndarray) -> list[PlateSample]:
    """A sample for each of the photo's plates."""
    samples = []
    for plate in photo.plates:
        corners = frame_of(image) if plate.corners is None else plate.corners
        others = tuple(each.corners for each in photo.plates if each is not plate and each.corners is not None)
        colour = plate.colour or _evident_colour(image, corners, plate.text)
        samples.append(PlateSample(image, corners, plate.text, colour, ONE_ROW, photo.source, others, plate.is_box))
    return samples


def _patch(plate: PlateSample) -> PlateSample:
    width = sides(plate.corners)[0]
    margin = np.array([0.45, 0.35]) * width
    start, end = np.maximum(plate.corners.min(0) - margin, 0).astype(int), (plate.corners.max(0) + margin).astype(int)
    scale = min(_PATCH_PLATE_WIDTH / width, 1)
    patch = cv2.resize(plate.image[start[1] : end[1], start[0] : end[0]], None, fx=scale, fy=scale)
    return _in_picture(plate, patch, scale, start)


def _in_picture(plate: PlateSample, image: np.ndarray, scale: float, start: np.ndarray) -> PlateSample:
    """The plate in a part of its picture that begins at `start`, and was scaled."""
    corners, *others = (np.array((quad - start) * scale, np.float32) for quad in (plate.corners, *plate.others))
    return replace(plate, image=image, corners=corners, others=tuple(others))


def _evident_colour(image: np.ndarray, corners: np.ndarray, text: str | None) -> str | None:
    """The data has no colour labels. This gives one where the text or the pixels leave no doubt."""
    kind = CHINESE.kind_of(text or "")
    if kind != "ordinary":
        return {"small-new-energy": "green", "large-new-energy": "yellow-green", "police": "white"}.get(kind)
    centre, size = corners.mean(0).tolist(), np.maximum(np.multiply(sides(corners), 0.6), 1).astype(int).tolist()
    blue, green, red = cv2.mean(cv2.getRectSubPix(image, size, centre))[:3]
    if blue > 1.12 * red + 4 and blue > 0.95 * green:
        return "blue"
    return "yellow" if min(red, green) > 1.45 * blue + 6 and red > 0.9 * green else None


class PlateSampler:
    """Draws plates so that common beginnings and serials (皖A, 88888) do not drown the rest."""

    def __init__(self, samples: list[PlateSample], evenness: float = 0.5) -> None:
        self._samples = samples
        texts = [sample.text or "?" for sample in samples]
        firsts, seconds = Counter(text[0] for text in texts), Counter(text[1:2] for text in texts)
        serials = Counter(text[2:] for text in texts)
        weights = [
            max(firsts[text[0]], 60) ** -evenness
            * max(seconds[text[1:2]], 200) ** (-evenness / 2)
            * serials[text[2:]] ** -0.5
            * (2.5 if each.colour == "yellow" else 1)
            for text, each in zip(texts, samples, strict=True)
        ]
        self._cumulative = np.cumsum(weights)

    def draw(self, rng: Generator) -> PlateSample:
        """One plate."""
        return self._samples[int(self._cumulative.searchsorted(rng.random() * self._cumulative[-1]))]
