"""`tracking`: the tracker on clips made from labelled photos. Each car comes, waits and leaves, in blur and noise."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.conditions import main_plates, placed, reframe
from benchmarks.timing import milliseconds
from sdk import PlateEvent, PlateReader, PlateTracker
from sdk.vision.scores import SURE
from sdk.vision.tracker_votes import difference
from trainers.datasets import plates
from trainers.datasets.plates import LabelledPhoto

_SIZE = 1920, 1080
_RATE = 10  # frames a second
_APPROACH, _WAIT, _EXIT = 14, 5, 3  # frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `tracking`."""
    parser.add_argument("--data", type=Path, required=True, metavar="SET", help="photos labelled with text and corners")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Score and time the tracker."""
    return {"tracking": score_tracking(plates.read(options.data), options.device, options.threads)}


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
    tracker = PlateTracker(PlateReader(device=device, threads=threads))
    events: list[PlateEvent] = []
    arrivals: dict[str, float] = {}
    durations: list[float] = []

    def show(frame: np.ndarray) -> None:
        events.extend(tracker.update(frame, len(durations) / _RATE))

    for _, image, corners, label in main_plates(photos):
        if label.text and label.text not in arrivals:
            arrivals[label.text] = len(durations) / _RATE
            for frame in _drive(image, corners, grain, rng):
                durations.append(milliseconds(show, frame))
    events += tracker.flush()

    last_events = list({event.id: event for event in events}.values())
    counts = Counter(event.text for event in last_events)
    misreads = {text: _misreads(last_events, text, arrival) for text, arrival in arrivals.items()}
    failed = [text for text in arrivals if counts[text] != 1 or misreads[text]]
    every_misread = [event for text, arrival in arrivals.items() for event in _misreads(events, text, arrival)]
    return {
        "vehicles": len(arrivals),
        "once_and_right": len(arrivals) - len(failed),
        "wrong_and_sure": sum(event.score >= SURE for event in every_misread),
        "frames_a_second": 1000 / float(np.mean(durations)),
        "failed": {text: [f"{each.text} {each.score:.2f}" for each in misreads[text]] for text in failed},
    }


def _misreads(events: list[PlateEvent], text: str, arrival: float) -> list[PlateEvent]:
    """The events that give this car a wrong text, and are not of another car in its photo's background."""
    seconds = (_APPROACH + _WAIT + _EXIT) / _RATE
    during = [event for event in events if 0 <= event.best_time - arrival + 1e-6 < seconds]
    return [event for event in during if 0 < difference(event.text, text) < 0.5]
