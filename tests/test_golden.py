"""The shipped reader's outputs on drawn pictures. A change that moves them must mean to: python -m tests.test_golden"""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from sdk import PlateReader
from tests.drawn import face
from trainers.sample_scene import draw_scene
from trainers.synthesis.plate_designs import DESIGNS

GOLDEN = Path(__file__).with_name("golden_plates.json")


def pictures():
    scene = draw_scene("京A88K12")
    blurred_province = scene.copy()
    blurred_province[490:550, 532:563] = cv2.GaussianBlur(scene[490:550, 532:563], (0, 0), 9)
    return {
        "clear": scene,
        "small": cv2.resize(scene, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA),
        "tilted": cv2.warpAffine(scene, cv2.getRotationMatrix2D((640, 520), 30, 1), (1280, 720)),
        "two rows": draw_scene("鲁Q5678挂", DESIGNS[7]),
        "crop": face("京A88K12"),
        "blurred province": blurred_province,
        "seven characters on green": draw_scene("京AD1234", replace(DESIGNS[0], colour="green")),
        "at the edge": scene[:, :738],
        "taped": cv2.rectangle(scene.copy(), (630, 490), (655, 515), (235, 235, 235), -1),
    }


def outputs(reader, picture):
    (plate,) = reader.predict(picture)
    return plate.to_dict() | {"evidence": dict(plate.evidence)}


@pytest.mark.parametrize("name", pictures())
def test_the_reader_gives_its_golden_output(name):
    found, golden = outputs(PlateReader(min_score=0), pictures()[name]), json.loads(GOLDEN.read_bytes())[name]
    assert (found["text"][1:], found["colour"], found["rows"]) == (golden["text"][1:], golden["colour"], golden["rows"])
    # INT8 kernels round differently from one CPU to another.
    assert found["score"] == pytest.approx(golden["score"], abs=0.06)
    assert np.abs(np.subtract(found["corners"], golden["corners"])).max() < 2
    assert found["evidence"] == pytest.approx(golden["evidence"], abs=0.1, rel=0.15)


if __name__ == "__main__":
    results = {name: outputs(PlateReader(min_score=0), picture) for name, picture in pictures().items()}
    rounded = json.loads(json.dumps(results), parse_float=lambda number: round(float(number), 3))
    lines = [f"{json.dumps(name)}: {json.dumps(each, ensure_ascii=False)}" for name, each in rounded.items()]
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
