"""Views of photos for the cat classifier: reframed, zoomed in, or pasted small into another photo."""

import cv2
import numpy as np
from numpy.random import Generator

from sdk.media.resizing import resize
from trainers.datasets.cat_photos import Photo
from trainers.synthesis import camera

View = tuple[np.ndarray, np.ndarray]  # a square BGR picture, and boxes that each hold a cat, as shares of its side

_WHOLE = np.array([[0.0, 0.0, 1.0, 1.0]])


def cat_boxes(photo: Photo) -> np.ndarray:
    """Where the cats are. One that has no box may be anywhere."""
    return _WHOLE if photo.has_cat and not len(photo.boxes) else photo.boxes


def reframed(photo: Photo, side: int, rng: Generator) -> View:
    """Most of the photo, a little turned. It always keeps most of one cat, so that its class holds."""
    kept = _subject(photo, rng, share_of_box=0.75, share_of_photo=rng.uniform(0.3, 0.95))
    reach = rng.random(4) ** 0.6  # from the part that is kept out to the photo's edges
    return _cut(photo, kept + reach * (_WHOLE[0] - kept), (side, side), rng)


def pasted(photo: Photo, ground: Photo, side: int, rng: Generator) -> View:
    """The photo's subject, small, in a photo with no cat. Other subjects are pasted too, so the seam tells nothing."""
    image = reframed(ground, side, rng)[0]
    width, height = np.minimum(side * rng.uniform(0.24, 0.7) * rng.uniform(0.8, 1.25, 2), side).astype(int).tolist()
    window = _subject(photo, rng, share_of_box=rng.uniform(1.05, 1.5), share_of_photo=rng.uniform(0.85, 1))
    patch = _cut(photo, window, (width, height), rng)[0]
    left, top = rng.integers(side - width + 1), rng.integers(side - height + 1)
    fade = rng.uniform(0.05, 0.4)
    across, down = (np.minimum((1 - np.abs(np.linspace(-1, 1, count))) / fade, 1) for count in (width, height))
    share = np.outer(down, across).astype(np.float32)
    place = image[top : top + height, left : left + width]
    place[:] = cv2.blendLinear(patch, place, share, 1 - share)
    box = np.array([[left, top, left + width, top + height]]) / side
    return image, box if photo.has_cat else box[:0]


def worn(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Another camera: its colours, and sometimes few pixels, poor light or grain."""
    if rng.random() < 0.22:
        side = int(len(image) * rng.uniform(0.25, 0.6))
        image = cv2.resize(resize(image, (side, side)), image.shape[:2])
    if rng.random() < 0.08:
        image = camera.grey(image, rng)
    if rng.random() < 0.1:
        image = camera.noise(image, rng, rng.uniform(2, 10))
    return camera.recolour(image, rng, 0.7) if rng.random() < 0.7 else image


def _subject(photo: Photo, rng: Generator, *, share_of_box: float, share_of_photo: float) -> np.ndarray:
    """A window about one of the boxed cats, or else anywhere in the photo."""
    if len(photo.boxes):
        areas = np.prod(photo.boxes[:, 2:] - photo.boxes[:, :2], 1) + 1e-6
        box = photo.boxes[rng.choice(len(areas), p=areas / areas.sum())]
        centre, size = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) * share_of_box
    else:
        size = np.full(2, max(share_of_photo, 0.6) if photo.has_cat else share_of_photo)
        centre = rng.uniform(size / 2, 1 - size / 2)
    size = np.maximum(size, 0.1)
    return np.clip(np.concatenate([centre - size / 2, centre + size / 2]), 0, 1)


def _cut(photo: Photo, window: np.ndarray, size: tuple[int, int], rng: Generator) -> View:
    """The window stretched to `size`, perhaps mirrored and turned, and the boxes that stay in sight."""
    height, width = photo.image.shape[:2]
    left, top = (window[:2] * (width - 1, height - 1)).astype(int)
    right, bottom = (window[2:] * (width - 1, height - 1)).astype(int) + 1
    image = cv2.resize(photo.image[top:bottom, left:right], size)
    boxes = np.clip((cat_boxes(photo) - np.tile(window[:2], 2)) / np.tile(window[2:] - window[:2], 2), 0, 1)
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    if rng.random() < 0.5:
        image, boxes = mirrored((image, boxes))
    if rng.random() < 0.3:  # too little to move a box by a cell
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.uniform(-20, 20), 1.05)
        image = cv2.warpAffine(image, turn, size, borderMode=cv2.BORDER_REFLECT)
    return image, boxes


def mirrored(view: View) -> View:
    """Left and right swapped."""
    image, boxes = view
    return cv2.flip(image, 1), np.column_stack([1 - boxes[:, 2], boxes[:, 1], 1 - boxes[:, 0], boxes[:, 3]])
