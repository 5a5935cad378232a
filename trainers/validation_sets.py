"""Write the held-out plates as sets for `benchmarks`, to steer by: python -m trainers.validation_sets DATA OUT"""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from sdk.media.pictures import load_image
from sdk.vision.geometry import sides
from trainers.datasets.plate_corpus import (
    CAMERA_PARTS,
    PlateSample,
    is_held_out,
    labelled_photos,
    load_corpus,
    samples_of,
)
from trainers.synthesis import camera
from trainers.synthesis.chance import pick
from trainers.synthesis.plate_designs import DESIGNS
from trainers.synthesis.plate_rendering import ChinesePlates
from trainers.synthesis.plate_staging import swap_plate


def write_set(folder: Path, samples: Iterable[PlateSample]) -> None:
    folder.mkdir(parents=True)
    lines = []
    for number, each in enumerate(samples):
        name = f"{number:05}.jpg"
        (folder / name).write_bytes(cv2.imencode(".jpg", each.image)[1].tobytes())
        plate = {"text": each.text, "corners": None if each.is_crop else each.corners.tolist(), "colour": each.colour}
        lines.append(json.dumps({"image": name, "plates": [plate] if each.text else []}, ensure_ascii=False))
    (folder / "labels.jsonl").write_text("\n".join(lines), "utf-8")


def _camera_photos(data: Path) -> Iterator[PlateSample]:
    """At full size, once for each plate that has a text."""
    for part, photo in labelled_photos(data):
        if part in CAMERA_PARTS and is_held_out(photo):
            yield from (each for each in samples_of(photo, load_image(photo.path)) if each.text)


def _reduced(plate: PlateSample, rng: Generator) -> PlateSample:
    """The plate 40 to 70 pixels wide, in a 720p frame."""
    scale = rng.uniform(40, 70) / sides(plate.corners)[0]
    small = cv2.resize(plate.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[:720, :1280]
    image = cv2.copyMakeBorder(small, 0, 720 - len(small), 0, 1280 - small.shape[1], cv2.BORDER_REPLICATE)
    return replace(plate, image=image, corners=plate.corners * np.float32(scale))


def write_sets(data: Path, out: Path) -> None:
    held, rng = load_corpus(data)[1], np.random.default_rng(0)
    varied = held.varied_scenes
    hosts = [each for each in varied * 3 + held.scenes if sides(each.corners)[0] > 80]
    plates = ChinesePlates(data / "glyphs")

    def rendered(number: int) -> PlateSample:
        legal = [design for design in DESIGNS if design.kind != "unknown"]
        plate = swap_plate(pick(hosts, rng), plates.face(rng, legal[number % len(legal)]), rng)
        return replace(plate, image=camera.noise(camera.recolour(plate.image, rng, 0.5), rng, 3))

    write_set(out / "varied", varied)
    write_set(out / "ccpd", (each for each in held.scenes if each.source in ("ccpd-blue", "ccpd-green")))
    write_set(out / "ccpd-hard", (each for each in held.scenes + held.patches if each.source == "ccpd-hard"))
    write_set(out / "cameras", _camera_photos(data))
    write_set(out / "small", (_reduced(each, rng) for each in _camera_photos(data)))
    write_set(out / "crops", held.crops)
    pasted = [swap_plate(pick(hosts, rng), crop, rng) for crop in held.crops[::2]]
    write_set(out / "pasted", pasted)
    # Real plates of every source, for `benchmarks conditions` and `hazards` to make hard sets of.
    write_set(out / "mixed", [*varied, *pasted[::5], *islice(_camera_photos(data), 0, None, 8)])
    write_set(out / "rendered", map(rendered, range(800)))
    write_set(
        out / "no-plate", [PlateSample(image, np.zeros((4, 2)), None) for image in held.backgrounds] + held.foreign
    )


if __name__ == "__main__":
    write_sets(Path(sys.argv[1]), Path(sys.argv[2]))
