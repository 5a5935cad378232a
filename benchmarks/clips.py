"""The tracker on clips made from labelled photos: each car drives up, waits, and leaves, through blur and noise."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.conditions import main_plates, placed, reframe
from benchmarks.timing import milliseconds
from sdk import PlateEvent, PlateReader, PlateTracker
from sdk.results import Plate
from trainers.datasets.plates import LabelledPhoto

_SIZE = 1920, 1080
_RATE = 10  # frames a second
_APPROACH, _WAIT, _EXIT = 14, 5, 3  # frames


class _Witness(PlateReader):
    """Keeps what the tracker was told, to score single frames on the very same pictures."""

    latest: list[Plate]

    def predict(self, image: Any) -> list[Plate]:
        self.latest = super().predict(image)
        return self.latest


def _drive(image: np.ndarray, corners: np.ndarray, grain: np.ndarray, rng: Generator) -> Iterator[np.ndarray]:
    for step in range(_APPROACH + _WAIT + _EXIT):
        nearness = min(step / _APPROACH, 1) + 0.12 * max(step - _APPROACH - _WAIT + 1, 0)
        centre = np.array([700 + 300 * nearness, 350 + 500 * nearness]) + rng.normal(0, 2, 2)
        frame = reframe(image, corners, placed(corners, 60 * 3**nearness, centre), _SIZE)[0]
        frame = cv2.blur(frame, tuple(rng.integers(1, 6, 2).tolist()))
        offset = rng.integers(len(grain) - _SIZE[1])
        yield cv2.add(frame, grain[offset : offset + _SIZE[1]], dtype=cv2.CV_8U)


def score_tracking(photos: list[LabelledPhoto], device: str, threads: int = 1) -> dict[str, Any]:
    """One unbroken stream: every car stops on the same spot, straight after the last."""
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 6, (_SIZE[1] + 200, _SIZE[0], 3)).round().astype(np.int8)
    reader = _Witness(device=device, threads=threads)
    tracker = PlateTracker(reader)
    events: list[PlateEvent] = []
    vehicles: dict[str | None, float] = {}
    times: list[float] = []
    frames_right = 0
    for _, image, corners, label in main_plates(photos):
        if label.text in vehicles:
            continue
        vehicles[label.text] = len(times) / _RATE
        for frame in _drive(image, corners, grain, rng):
            times.append(
                milliseconds(lambda picture: events.extend(tracker.update(picture, len(times) / _RATE)), frame)
            )
            frames_right += any(plate.text == label.text for plate in reader.latest)
    events += tracker.flush()

    def during(text: str | None) -> list[PlateEvent]:
        return [
            each for each in events if 0 <= each.best_time - vehicles[text] + 1e-6 < (_APPROACH + _WAIT + _EXIT) / _RATE
        ]

    def is_misreading(event: PlateEvent, text: str | None) -> bool:  # and not another car in the background
        return 0 < sum(a != b for a, b in zip(event.text, text or "", strict=False)) <= 3

    counts = Counter(event.text for event in events)
    failed = [
        text for text in vehicles if counts[text or ""] != 1 or any(is_misreading(each, text) for each in during(text))
    ]
    return {
        "vehicles": len(vehicles),
        "once_and_right": len(vehicles) - len(failed),
        "share_of_single_frames_right": frames_right / len(times),
        "frames_a_second": 1000 / float(np.mean(times)),
        "failed": {text: [f"{each.text} {each.score:.2f}" for each in during(text)] for text in failed},
    }
