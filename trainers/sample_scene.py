"""The sample picture, drawn from shapes and the bundled font: python -m trainers.sample_scene FILE.jpg"""

import sys

import cv2
import numpy as np

from trainers.synthesis import camera
from trainers.synthesis.glyphs import Glyphs
from trainers.synthesis.plate_designs import DESIGNS, Design
from trainers.synthesis.plate_rendering import render_face

PLATE_CENTRE = 640, 520


def draw_scene(text: str = "粤B7K29Q", design: Design = DESIGNS[0]) -> np.ndarray:
    """A car from the front, at 1280x720."""
    rng = np.random.default_rng(3)
    sky_to_road = np.array([[[215, 195, 170]], [[170, 170, 165]], [[95, 95, 95]], [[70, 70, 72]]], np.uint8)
    image = cv2.resize(sky_to_road, (1280, 720))

    def mirrored(colour: tuple[int, int, int], *right_half: tuple[int, int], joined: bool = True) -> None:
        right = np.array(right_half)
        left = right[::-1] * (-1, 1)
        for points in [np.vstack([right, left])] if joined else [right, left]:
            cv2.fillPoly(image, [(points + (640, 0)).astype(np.int32)], colour, cv2.LINE_AA)

    mirrored((35, 35, 35), (370, 620), (400, 670))
    mirrored((20, 20, 20), (240, 560), (335, 560), (335, 660), (245, 660), joined=False)
    mirrored((205, 205, 200), (200, 110), (235, 130), (300, 280), (345, 350), (355, 540), (325, 600))
    mirrored((75, 60, 45), (205, 135), (265, 275))
    mirrored((30, 30, 30), (170, 375), (150, 455))
    for top in range(385, 450, 16):
        mirrored((130, 130, 130), (150, top), (148, top + 5))
    mirrored((250, 245, 235), (195, 375), (325, 355), (325, 410), (185, 425), joined=False)
    mirrored((40, 40, 40), (230, 545), (250, 590))
    face = render_face(design, text, Glyphs(), rng, pixels_a_mm=0.5)
    left, top = PLATE_CENTRE[0] - face.shape[1] // 2, PLATE_CENTRE[1] - len(face) // 2
    image[top : top + len(face), left : left + face.shape[1]] = face
    return camera.noise(cv2.GaussianBlur(image, (3, 3), 0.7), rng, 2)


if __name__ == "__main__":
    cv2.imwrite(sys.argv[1], draw_scene(), [cv2.IMWRITE_JPEG_QUALITY, 85])
