"""Plate model files as a release shipped them. They are never made again: a new schema adds a folder beside them."""

import pytest

from sdk import PlateDetector, PlateReader
from tests.commands import ROOT
from tests.drawn import TEXT, face, texts
from trainers.sample_scene import draw_scene
from trainers.synthesis.plate_designs import DESIGNS

RELEASES = sorted((ROOT / "tests" / "stored_plates").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def files(request):
    return {path.name.removeprefix("plate-").partition(".")[0]: path for path in request.param.iterdir()}


@pytest.mark.parametrize("parts", ["detector", "refiner", "recognizer", "detector refiner recognizer"])
def test_they_read_alone_and_beside_todays(parts, files, scene):
    chosen = {part: files[part] for part in parts.split()}
    detector = PlateDetector(chosen.get("detector"), refiner=chosen.get("refiner"))
    reader = PlateReader(detector=detector, recognizer=chosen.get("recognizer"))
    (plate,) = reader.predict(scene)
    assert (plate.text, plate.colour, plate.kind) == (TEXT, "blue", "small-car") and plate.score > 0.9
    (lorry,) = reader.predict(draw_scene("鲁Q5678挂", DESIGNS[7]))
    assert (lorry.text, lorry.rows, lorry.kind) == ("鲁Q5678挂", 2, "trailer")
    assert texts(reader.predict(face())) == [TEXT]
    assert all(plate.score < 0.5 for plate in reader.predict(scene[:, :705]))
