"""The real plates, loaded and split into training and validation by their text."""

import zlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.errors import DataError
from sdk.media.pictures import load_image
from sdk.plates.grammar import Layout, kind_of
from sdk.vision.geometry import frame_of, sides
from trainers.datasets import plates

# The CRC-32s of crops whose label a model judged wrong or illegible. A single wrong label is learnt along with its
# picture's style, and then gives sure misreads of every plate in that style.
_DOUBTED = Path(__file__).with_name("doubted_crops.txt")


@dataclass(frozen=True)
class Sighting:
    """One plate in a picture."""

    image: np.ndarray
    corners: np.ndarray
    text: str | None
    colour: str | None = None
    layout: Layout = Layout.ONE_ROW
    source: str = ""
    others: tuple[np.ndarray, ...] = ()  # the corners of the picture's other plates


@dataclass
class Corpus:
    crops: list[Sighting] = field(default_factory=list)  # their corners are only the picture's own
    patches: list[Sighting] = field(default_factory=list)
    scenes: list[Sighting] = field(default_factory=list)
    foreign: list[Sighting] = field(default_factory=list)
    backgrounds: list[np.ndarray] = field(default_factory=list)
    lookalikes: list[np.ndarray] = field(default_factory=list)  # plate-sized patches with no plate

    @cached_property
    def varied_scenes(self) -> list[Sighting]:
        """CCPD's are all of one kind. A corpus with no others gives those."""
        return [scene for scene in self.scenes if not scene.source.startswith("ccpd")] or self.scenes


def held_out_rank(key: str) -> int:
    """From 0 to 999, and the same on every machine. The lowest ranks go to validation."""
    return zlib.crc32(key.encode()) % 1000


def is_held_out(key: str) -> bool:
    return held_out_rank(key) < 100


def load_corpus(folder: Path) -> tuple[Corpus, Corpus]:
    """Training and validation, from `folder`/train's crops, patches, scenes and backgrounds."""
    if not (folder / "train" / "scenes").is_dir():
        raise DataError(f"{folder} has no train/scenes; docs/training.md describes the plate data's layout")
    halves = Corpus(), Corpus()
    doubted = {int(checksum, 16) for checksum in _DOUBTED.read_text().split()}
    for part in "crops", "patches", "scenes", "backgrounds":
        for photo in plates.read(folder / "train" / part):
            if part == "crops" and zlib.crc32(photo.path.read_bytes()) in doubted:
                continue
            image = load_image(photo.path)
            texts = [plate.text for plate in photo.plates if plate.text]
            corpus = halves[any(map(is_held_out, texts or [photo.path.name]))]
            if part == "backgrounds":
                (corpus.backgrounds if len(image) > 100 else corpus.lookalikes).append(image)
            for plate in photo.plates:
                corners = frame_of(image) if plate.corners is None else plate.corners
                others = tuple(each.corners for each in photo.plates if each is not plate and each.corners is not None)
                colour = plate.colour or _evident_colour(image, corners, plate.text)
                sighting = Sighting(image, corners, plate.text, colour, source=photo.source, others=others)
                if photo.source.startswith("foreign"):
                    corpus.foreign.append(sighting)
                elif plate.text:
                    getattr(corpus, part).append(sighting)
    return halves


def _evident_colour(image: np.ndarray, corners: np.ndarray, text: str | None) -> str | None:
    """The data has no colour labels. This gives one where the text or the pixels leave no doubt."""
    kind = kind_of(text or "")
    if kind != "ordinary":
        return {"small-new-energy": "green", "large-new-energy": "yellow-green", "police": "white"}.get(kind)
    centre, size = corners.mean(0).tolist(), np.maximum(np.multiply(sides(corners), 0.6), 1).astype(int).tolist()
    blue, green, red = cv2.mean(cv2.getRectSubPix(image, size, centre))[:3]
    if blue > 1.12 * red + 4 and blue > 0.95 * green:
        return "blue"
    return "yellow" if min(red, green) > 1.45 * blue + 6 and red > 0.9 * green else None


class Urn:
    """Draws sightings so that common provinces and serials (皖, 88888) do not drown the rest."""

    def __init__(self, sightings: list[Sighting], evenness: float = 0.5) -> None:
        self._sightings = sightings
        texts = [sighting.text or "?" for sighting in sightings]
        provinces, serials = Counter(text[0] for text in texts), Counter(text[2:] for text in texts)
        weights = [
            max(provinces[text[0]], 60) ** -evenness
            * serials[text[2:]] ** -0.5
            * (2.5 if each.colour == "yellow" else 1)
            for text, each in zip(texts, sightings, strict=True)
        ]
        self._cumulative = np.cumsum(weights)

    def draw(self, rng: Generator) -> Sighting:
        return self._sightings[int(np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1]))]
