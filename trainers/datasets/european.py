"""Real European crops to validate on. They are OpenALPR's, under the AGPL, so no shipped model learns from them."""

import csv
from pathlib import Path

from sdk.media.pictures import load_image
from sdk.plates.chinese import TWO_ROWS
from sdk.text.format import ONE_ROW
from sdk.vision.geometry import frame_of
from trainers.datasets import plates
from trainers.datasets.plate_corpus import PlateSample
from trainers.datasets.plates import LabelledPhoto, PlateLabel

_ONE_ROW_TEXTS = Path(__file__).with_name("european_crops.csv")


def one_row_photos(folder: Path) -> list[LabelledPhoto]:
    """Those crops of `eu-unlabelled` that a model labelled. None has a text of the European test set."""
    _title, *table = _ONE_ROW_TEXTS.read_text("utf-8").splitlines()
    return [LabelledPhoto(folder / row["image"], [PlateLabel(row["text"])]) for row in csv.DictReader(table)]


def validation_crops(abroad: Path) -> list[PlateSample]:
    """The crops of `eu-unlabelled` and `eu-two-row`, where the folder has them."""
    sets = ("eu-unlabelled", one_row_photos, ONE_ROW), ("eu-two-row", plates.read, TWO_ROWS)
    crops = []
    for name, read, layout in sets:
        for photo in read(abroad / name) if (abroad / name).is_dir() else ():
            image = load_image(photo.path)
            crops.append(PlateSample(image, frame_of(image), photo.plates[0].text, layout=layout))
    return crops
