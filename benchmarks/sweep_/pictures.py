"""Each interface on unusual inputs, beside its floor: decoding plus the bare onnxruntime calls."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks.models import SAMPLE, Predictor, open_model, sessions_of
from benchmarks.timing import milliseconds, time_inside
from sdk import PlateReader, PlateTracker
from sdk.classifier import SHIPPED_CLASSIFIERS
from sdk.images import load_image


def _pictures() -> Iterator[tuple[str, np.ndarray]]:
    photo, rng = load_image(SAMPLE), np.random.default_rng(0)
    yield "thumbnail", cv2.resize(photo, (320, 180), interpolation=cv2.INTER_AREA)
    yield "720p", photo
    yield "4K", cv2.resize(photo, (3840, 2160))
    yield "48 MP", cv2.resize(photo[:, 160:-160], (8000, 6000))
    yield "panorama", np.hstack([photo] * 12)
    yield "noise", rng.integers(256, size=(1080, 1920, 3), dtype=np.uint8)
    page = np.full((2339, 1654, 3), 245, np.uint8)
    for line in range(60):
        words = " ".join("".join(rng.choice(list("ABCDEFGH0123456789"), 7)) for _ in range(9))
        cv2.putText(page, words, (60, 60 + 38 * line), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2)
    yield "page of text", page
    yield (
        "50 plates",
        np.tile(cv2.resize(photo[330:670, 340:940], (384, 216), interpolation=cv2.INTER_AREA), (5, 10, 1)),
    )


def _row(predictor: Predictor, call: Callable[[bytes], object], encoded: bytes, count: int = 1) -> dict[str, float]:
    totals: list[float] = []
    floors = []
    call(encoded)
    while len(totals) < 3 or (sum(totals) < 200 and len(totals) < 50):
        decoding = milliseconds(cv2.imdecode, np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
        with time_inside([("network", each, "run_at_once") for each in sessions_of(predictor)]) as inside:
            totals.append(milliseconds(call, encoded))
        floors.append(decoding + inside["network"] / count)
    total, floor = statistics.median(totals) / count, statistics.median(floors)
    return {"ms": total, "floor_ms": floor, "ratio": total / floor}


def sweep(device: str) -> list[dict[str, Any]]:
    predictors = {name: open_model(name, device) for name in ("plates", *SHIPPED_CLASSIFIERS)}
    reader = predictors["plates"]
    assert isinstance(reader, PlateReader)
    rows = []
    for picture, image in _pictures():
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
        results = {name: _row(each, each.predict, encoded) for name, each in predictors.items()}
        results["plates, batch of 4"] = _row(reader, lambda data: reader.predict_batch([data] * 4), encoded, 4)
        results["tracker"] = _row(reader, partial(PlateTracker(reader).update, time=0.0), encoded)
        rows += [{"input": picture, "interface": name, **result} for name, result in results.items()]
    return rows
