"""Pictures and data sets that the tests draw for themselves."""

import gzip
import json

import cv2
import numpy as np

from trainers.sample_scene import draw_scene
from trainers.synthesis.glyphs import Glyphs, lettering
from trainers.synthesis.plate_designs import DESIGNS
from trainers.synthesis.plate_rendering import render_face

TEXT = "粤B7K29Q"
CORNERS = [[530, 485], [750, 485], [750, 555], [530, 555]]


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return path


def texts(plates):
    return [plate.text for plate in plates]


def face(text=TEXT, design=DESIGNS[0], seed=0):
    return render_face(design, text, Glyphs(), np.random.default_rng(seed), pixels_a_mm=0.5)


def digit(character, side=28, height=20, corner=(4, 7)):
    """Light on black."""
    shape = lettering(character, 96)
    shape = cv2.resize(shape, (shape.shape[1] * height // len(shape), height), interpolation=cv2.INTER_AREA)
    image = np.zeros((side, side), np.uint8)
    image[corner[0] : corner[0] + height, corner[1] : corner[1] + shape.shape[1]] = shape
    return image


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype(np.uint8).tobytes()


def mnist_files(count=400):
    rng = np.random.default_rng(0)
    labels = np.arange(count) % 10
    images = np.array([digit(str(label)) * rng.uniform(0.6, 1, (28, 28)) for label in labels])
    return {
        f"{split}-{name}-ubyte.gz": gzip.compress(idx(array))
        for split in ("train", "t10k")
        for name, array in (("images-idx3", images), ("labels-idx1", labels))
    }


def write_mnist(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in mnist_files().items():
        (folder / name).write_bytes(content)
    return folder


def write_shapes(folder, names=("圆", "方"), count=12, suffix=".png"):
    """Class folders of circles and squares."""
    rng = np.random.default_rng(0)
    for is_square, name in enumerate(names):
        for number in range(count):
            image = rng.integers(150, 256, (64, 64, 3), np.uint8)
            centre, radius, colour = (
                rng.integers(24, 40, 2),
                int(rng.integers(12, 20)),
                rng.integers(100, size=3).tolist(),
            )
            if is_square:
                cv2.rectangle(image, (centre - radius).tolist(), (centre + radius).tolist(), colour, -1)
            else:
                cv2.circle(image, centre.tolist(), radius, colour, -1)
            save(folder / name / f"{is_square}{number:04}_0{suffix}", image)
    return folder


def write_plate_corpus(folder, count=40):
    rng = np.random.default_rng(0)
    rows = {part: [] for part in ("crops", "patches", "scenes", "backgrounds")}

    def add(part, image, source, plates):
        name = f"{len(rows[part])}.jpg"
        save(folder / "train" / part / name, image)
        rows[part].append(json.dumps({"image": name, "source": source, "plates": plates}))

    for _ in range(count):
        text = DESIGNS[0].random_text(rng)
        scene = cv2.resize(draw_scene(text), (640, 360), interpolation=cv2.INTER_AREA)
        corners = np.array(CORNERS) / 2
        add("crops", face(text), "drawn", [{"text": text}])
        add(
            "patches",
            scene[210:310, 230:410],
            "ccpd-blue",
            [{"text": text, "corners": (corners - (230, 210)).tolist()}],
        )
        add("scenes", scene, "web-scenes", [{"text": text, "corners": corners.tolist()}])
        add("scenes", scene, "foreign-scenes", [{"box": corners[::2].ravel().tolist()}])
        add("backgrounds", scene[:200], "drawn", [])
        add("backgrounds", scene[180:216, 250:386], "drawn", [])
    for part, lines in rows.items():
        (folder / "train" / part / "labels.jsonl").write_text("\n".join(lines))
    return folder


def write_video(path, frames, rate=10):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), rate, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path
