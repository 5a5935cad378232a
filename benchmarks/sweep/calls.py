"""The Python calls, on JPEG bytes."""

from collections.abc import Iterator
from functools import partial

from benchmarks.models import open_model
from benchmarks.sweep.floor import Row, beside_floor
from benchmarks.sweep.pictures import as_jpeg, unusual_pictures
from sdk import PlateReader, PlateTracker
from sdk.vision.classifier import SHIPPED_CLASSIFIERS

_BATCH = 4


def rows(device: str) -> Iterator[Row]:
    """Each shipped predictor on each unusual picture."""
    predictors = {name: open_model(name, device) for name in ("plates", *SHIPPED_CLASSIFIERS)}
    for picture, image in unusual_pictures():
        encoded = as_jpeg(image)
        for name, predictor in predictors.items():
            yield name, picture, *beside_floor(partial(predictor.predict, encoded), predictor, encoded)
            if isinstance(predictor, PlateReader):
                batch, floor = beside_floor(partial(predictor.predict_batch, [encoded] * _BATCH), predictor, encoded)
                yield "plates, batch", picture, batch / _BATCH, floor
                update = partial(PlateTracker(predictor).update, encoded, 0.0)
                yield "tracker", picture, *beside_floor(update, predictor, encoded)
