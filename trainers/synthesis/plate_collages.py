"""Collages of reduced scenes, as the plate detector sees a packed pyramid."""

import cv2
import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import Scan
from sdk.vision.geometry import sides
from trainers.datasets.plate_corpus import NOT_A_PLATE, Corpus, PlateSample
from trainers.synthesis import camera
from trainers.synthesis.chance import pick
from trainers.synthesis.plate_mix import AnyPlates
from trainers.synthesis.plate_staging import Scenery, light_at, paste, place_beside, place_over, tinted

Tile = tuple[int, int, int, int]  # left, top, right and bottom

SIDE = 192
_PADDING = 114
_DECOY_SHARE = 0.16
_BODY_PAINTS = (160, 70, 20), (200, 120, 40), (30, 180, 220), (20, 20, 20), (225, 225, 225), (110, 190, 90)


class Collages:
    """Draws up to four scenes a picture, each with a plate at a size within the scan's range, or a `decoy`."""

    def __init__(self, corpus: Corpus, faces: AnyPlates, decoys: list[PlateSample]) -> None:
        self._decoys = decoys
        self._corpus, self._faces, self._scenery = corpus, faces, Scenery(corpus.backgrounds)
        shares = [(corpus.scenes, 5), (corpus.varied_scenes, 4), (corpus.camera_scenes, 6), (corpus.patches, 2)]
        self._hosts = [part for part, share in [*shares, (corpus.foreign, 3)] if part for _ in range(share)]

    def draw(self, rng: Generator, scan: Scan) -> tuple[np.ndarray, list[tuple[np.ndarray, Tile]]]:
        """A collage, and the corners of each plate with the tile that it was drawn in."""
        image, plates = self._background(rng), []
        columns, rows = ([0, int(rng.integers(64, 128)), SIDE] if rng.random() < 0.93 else [0, SIDE] for _ in range(2))
        for left, right in zip(columns, columns[1:], strict=False):
            for top, bottom in zip(rows, rows[1:], strict=False):
                if rng.random() < 0.93:
                    tile, quads = self._scene(image[top:bottom, left:right].copy(), rng, scan)
                    image[top:bottom, left:right] = _light(tile, rng)
                    plates += [(quad + np.array([left, top], np.float32), (left, top, right, bottom)) for quad in quads]
        return _photograph(image, rng), plates

    def _background(self, rng: Generator) -> np.ndarray:
        photo = pick(self._corpus.backgrounds, rng)
        side = max(int(min(photo.shape[:2]) * rng.uniform(0.6, 1)), 1)
        top, left = rng.integers(photo.shape[0] - side + 1), rng.integers(photo.shape[1] - side + 1)
        image = cv2.resize(photo[top : top + side, left : left + side], (SIDE, SIDE), interpolation=_sampling(rng))
        if rng.random() < 0.5:  # there are few backgrounds, and other colours and turns make more of them
            image = cv2.flip(cv2.transform(image, np.eye(3)[rng.permutation(3)]), int(rng.integers(-1, 2)))
        return cv2.transpose(image) if rng.random() < 0.25 else image

    def _scene(self, tile: np.ndarray, rng: Generator, scan: Scan) -> tuple[np.ndarray, list[np.ndarray]]:
        host, face = self._host_and_face(rng)
        corners, *others = _draw_host(host, tile, rng, scan)
        if host.layout == NOT_A_PLATE:
            return tile, others
        if face:
            light = light_at(tile, corners, face.image, rng)
            if rng.random() < 0.12:  # a car of the plate's own colour
                tile = tinted(tile, np.multiply(cv2.mean(face.image)[:3], light), rng.uniform(0.35, 0.7))
            corners = _in_perspective(place_over(corners, face), rng)
            paste(tile, face.image, corners, light)
        elif rng.random() < 0.06:
            tile = tinted(tile, pick(_BODY_PAINTS, rng), rng.uniform(0.2, 0.5))
        choice = rng.random()
        if choice < 0.1:
            is_plate = choice < 0.04
            neighbour = self._faces.face(rng).image if is_plate else self._scenery.board(rng)
            place = place_beside(corners, rng, is_plate)
            paste(tile, neighbour, place, light_at(tile, corners, neighbour, rng))
            others += [place] * is_plate
        return tile, [*others, corners]

    def _host_and_face(self, rng: Generator) -> tuple[PlateSample, PlateSample | None]:
        """A picture, and the plate to lay over its own, if any."""
        if self._decoys and rng.random() < _DECOY_SHARE:
            return pick(self._decoys, rng), None
        choice = rng.random()
        if choice < 0.04:
            return self._scenery.lettering(rng), None
        if choice < 0.08:
            return self._scenery.mount(self._any_face(rng), rng, margin=rng.uniform(0.1, 0.5)), None
        if choice < 0.12:  # a picture that is all plate
            return self._any_face(rng), None
        return pick(pick(self._hosts, rng), rng), self._any_face(rng) if choice < 0.48 else None

    def _any_face(self, rng: Generator) -> PlateSample:
        return pick(self._corpus.crops, rng) if self._corpus.crops and rng.random() < 0.3 else self._faces.face(rng)


def _sampling(rng: Generator) -> int:
    """The SDK takes the nearest pixel of a photo, and averages some for the coarser levels."""
    return cv2.INTER_NEAREST if rng.random() < 0.7 else cv2.INTER_LINEAR


def _shown_width(host: PlateSample, rng: Generator, scan: Scan) -> float:
    """Mostly within the scan's range, and else too near or too far for this level of the pyramid."""
    if host.layout == NOT_A_PLATE:  # enlarged, a decoy would be a mere blur
        widest = min(sides(host.corners)[0], scan.widest)
        return rng.uniform(0.35, 1) * widest
    choice = rng.random()
    if choice < 0.05:
        return rng.uniform(1.5, 3.5) * scan.widest
    if choice < 0.11 and not host.is_crop:
        return rng.uniform(0.25, 1) * scan.narrowest
    return scan.narrowest * (scan.widest / scan.narrowest) ** rng.random()


def _draw_host(host: PlateSample, tile: np.ndarray, rng: Generator, scan: Scan) -> list[np.ndarray]:
    """Draw the host's picture into the tile, and give its plates' corners there."""
    size = np.array(tile.shape[1::-1])
    width = _shown_width(host, rng, scan)
    degrees = rng.uniform(-55, 55) if rng.random() < 0.18 else rng.normal(0, 5)
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    if rng.random() < 0.3:  # seen from the side
        linear = linear @ np.array([[rng.uniform(0.55, 1.15), 0], [rng.normal(0, 0.2), 1]])
    quads = [host.corners, *host.others]
    if rng.random() < 0.3:  # mirrored text does no harm at this size, and doubles the cars
        linear[:, 0] *= -1
        quads = [quad[[1, 0, 3, 2]] for quad in quads]
    linear *= width / sides(quads[0] @ linear.T)[0]
    room = np.maximum(size - np.ptp(quads[0] @ linear.T, axis=0), 0)
    shift = size / 2 + room * rng.uniform(-0.54, 0.54, 2) - linear @ quads[0].mean(0)
    if rng.random() < (0.8 if host.is_crop else 0.15):
        tile[:] = _PADDING if rng.random() < 0.75 else rng.integers(2) * 255
    matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
    cv2.warpAffine(host.image, matrix, size.tolist(), tile, _sampling(rng), cv2.BORDER_TRANSPARENT)
    return [np.array(quad @ linear.T + shift, np.float32) for quad in quads]


def _in_perspective(corners: np.ndarray, rng: Generator) -> np.ndarray:
    """Now and then, one end is up to twice as high as the other, as in a close-up from the side."""
    if rng.random() > 0.12:
        return corners
    top, bottom = pick([(0, 3), (1, 2)], rng)
    growth, grown = (corners[bottom] - corners[top]) * rng.uniform(0.1, 0.6), corners.copy()
    grown[top] -= growth
    grown[bottom] += growth
    return grown


def _light(tile: np.ndarray, rng: Generator) -> np.ndarray:
    choice = rng.random()
    if choice < 0.03:
        return camera.headlamp(tile, rng)
    if choice < 0.12:
        return camera.night(tile, rng)
    if choice < 0.19:
        return cv2.convertScaleAbs(tile, alpha=rng.uniform(0.15, 0.6), beta=rng.uniform(0, 25))
    if choice < 0.25:
        return cv2.convertScaleAbs(tile, alpha=rng.uniform(1.2, 2.2), beta=rng.uniform(0, 70))
    return tile


def _photograph(image: np.ndarray, rng: Generator) -> np.ndarray:
    light, focus, grain, infrared = rng.random(4).tolist()
    if light < 0.1:
        image = camera.lighting(image, rng)
    image = camera.recolour(image, rng)
    if focus < 0.15:
        image = cv2.GaussianBlur(image, (3, 3), rng.uniform(0.4, 0.9))
    elif focus < 0.22:
        image = cv2.blur(image, (3, 1))
    if grain < 0.3:
        image = camera.noise(image, rng, rng.uniform(1, 8))
    return camera.grey(image, rng) if infrared < 0.12 else image
