"""Zoomed views of the place where a classifier's network sees most. A small subject may show in one of them."""

import cv2
import numpy as np

PLACES = "places"  # the output that holds a grid of logits for where the subject is
_WINDOWS = (0.7, False), (0.5, True), (0.35, False)  # each one's share of the picture's sides, and whether to mirror it
_MOST_ENLARGED = 2  # a smaller window would show the network a blur, and nothing new


def closer_views(image: np.ndarray, places: np.ndarray, input_side: int) -> list[np.ndarray]:
    """Ever smaller parts of the picture, each as near to centred on the strongest cell as the edges allow.

    A thumbnail has none.
    """
    grid, size = np.array(places.shape[:2]), np.array(image.shape[:2])
    centre = (np.array(np.unravel_index(places.argmax(), places.shape)[:2]) + 0.5) / grid
    views = []
    for share, is_mirrored in _WINDOWS:
        if share * size.max() * _MOST_ENLARGED < input_side:
            break
        top, left = ((centre - share / 2).clip(0, 1 - share) * size).astype(int)
        height, width = np.ceil(share * size).astype(int)
        view = image[top : top + height, left : left + width]
        views.append(cv2.flip(view, 1) if is_mirrored else view)
    return views
