"""Fit the score of the plate tracker's events, on traffic generated from the photos that training held out."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from tabulate import tabulate

from sdk import PlateReader
from sdk.cli.running import positive, run_command
from sdk.errors import DataError
from sdk.files import refuse_existing, write_bytes
from sdk.media.pictures import load_image
from sdk.plates.tracking import LEGIBLE_WIDTH
from sdk.vision.confidence import Confidence
from sdk.vision.geometry import frame_of, region, sides
from sdk.vision.scores import SURE
from sdk.vision.tracker_tracks import PLAUSIBLE, Track
from sdk.vision.tracker_votes import Observation, weigh
from trainers.datasets.plate_corpus import is_held_out, labelled_photos
from trainers.synthesis.traffic import SIZE, film

_LEAST_SOURCE_WIDTH = 70  # pixels; a smaller plate's label is less to be trusted
_MOMENTS = 3  # of each pass, at which the track's verdict is taken
_CHECKED_SHARE = 0.25  # of the vehicles, which are left out of a first fit to check it
_BANDS = 0, 0.5, 0.8, SURE, 0.97, 0.99, 1.01
# Where generated traffic says little, an event scores as its reads do, and disagreement counts against it.
_PRIOR = {"best_odds": 0.5, "mean_odds": 0.5, "dissent": -2.0}
_STIFFNESS = 3.0


@dataclass(frozen=True)
class Vehicle:
    """A plate with its surroundings."""

    image: np.ndarray
    corners: np.ndarray
    text: str


@dataclass(frozen=True)
class Moment:
    """What a track knew at one time, and the truth."""

    voters: list[Observation]
    text: str


def held_out_vehicles(data: Path, rng: Generator) -> list[Vehicle]:
    """The held-out plates of whole photos; and the held-out crops, which bring more provinces, laid over those."""
    vehicles, crops = [], []
    for part, photo in labelled_photos(data):
        for plate in photo.plates if is_held_out(photo) else []:
            if plate.text and part == "crops":
                crops.append((load_image(photo.path), plate.text))
            elif plate.text and plate.corners is not None and sides(plate.corners)[0] >= _LEAST_SOURCE_WIDTH:
                vehicles.append(_cut_out(load_image(photo.path), plate.corners, plate.text))
    if not vehicles:
        raise DataError(f"{data} has no held-out plate with text and corners")
    return vehicles + [_laid_over(vehicles[rng.integers(len(vehicles))], *crop) for crop in crops]


def _cut_out(image: np.ndarray, corners: np.ndarray, text: str) -> Vehicle:
    reach = sides(corners)[0] * np.array([2.5, 1.5])
    (left, top), (right, bottom) = (corners.mean(0) + [-reach, reach]).clip(0).astype(int)
    return Vehicle(image[top:bottom, left:right].copy(), (corners - (left, top)).astype(np.float32), text)


def _laid_over(host: Vehicle, crop: np.ndarray, text: str) -> Vehicle:
    place = region(host.corners, -0.03, -0.08, 1.03, 1.08).astype(np.float32)  # a crop has a margin
    matrix = cv2.getPerspectiveTransform(frame_of(crop), place)
    image = host.image.copy()
    cv2.warpPerspective(crop, matrix, image.shape[1::-1], image, borderMode=cv2.BORDER_TRANSPARENT)
    return Vehicle(image, host.corners, text)


def moments_of(vehicle: Vehicle, reader: PlateReader, rng: Generator) -> Iterator[Moment]:
    """Film the vehicle once, read each frame, and stop the track at a few random moments."""
    observations = []
    for shot in film(vehicle.image, vehicle.corners, rng):
        found = (
            Observation(plate, shot.frame.time, (0, 0, *SIZE), LEGIBLE_WIDTH) for plate in reader.predict(shot.frame)
        )
        observations += [each for each in found if abs(each.centre - complex(*shot.centre)) < shot.width / 2][:1]
    if not observations:
        return
    track = Track(observations[0], 0, Confidence(_PRIOR))
    stops = rng.permutation(len(observations))[:_MOMENTS]
    for number, observation in enumerate(observations):
        track.add(observation)
        if number in stops and track.best_score >= PLAUSIBLE:
            yield Moment(track.voters, vehicle.text)


def fit(moments: list[Moment]) -> Confidence:
    """The weights that best tell the right verdicts from the wrong."""
    verdicts = [weigh(moment.voters, Confidence(_PRIOR)) for moment in moments]
    is_right = [verdict.text == moment.text for verdict, moment in zip(verdicts, moments, strict=True)]
    return Confidence.fit([verdict.evidence for verdict in verdicts], is_right, start=_PRIOR, stiffness=_STIFFNESS)


def reliability(moments: list[Moment], confidence: Confidence) -> str:
    """A table of how often the verdicts in each band of scores are right."""
    verdicts = [weigh(moment.voters, confidence) for moment in moments]
    scores = np.array([verdict.score for verdict in verdicts])
    is_right = np.array([verdict.text == moment.text for verdict, moment in zip(verdicts, moments, strict=True)])
    bands = {f"from {low}": (low <= scores) & (scores < high) for low, high in zip(_BANDS, _BANDS[1:], strict=False)}
    bands["sure in sight"] = np.array([verdict.is_sure for verdict in verdicts])
    rows = [
        (name, band.sum(), scores[band].mean(), is_right[band].mean()) for name, band in bands.items() if band.any()
    ]
    return tabulate(rows, ("score", "verdicts", "mean score", "share right"), floatfmt=".3f")


def main(argv: list[str] | None = None) -> None:
    """Fit, print a check on vehicles that a first fit left out, and write the weights."""
    parser = argparse.ArgumentParser("python -m trainers.event_score", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="the plate data, with train/ in it")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.json")
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
    parser.add_argument("--passes", type=positive, default=2000, metavar="N", help="default: %(default)s")
    options = parser.parse_args(argv)
    refuse_existing(options.out, options.overwrite)

    rng, reader = np.random.default_rng(0), PlateReader(device="cpu", threads=1)
    vehicles = held_out_vehicles(options.data, rng)
    order = np.resize(rng.permutation(len(vehicles)), options.passes)
    moments = [moment for index in order for moment in moments_of(vehicles[index], reader, rng)]
    checked = {text for text in sorted({moment.text for moment in moments}) if rng.random() < _CHECKED_SHARE}
    first_fit = fit([moment for moment in moments if moment.text not in checked])
    print(reliability([moment for moment in moments if moment.text in checked], first_fit))

    fitted_on = f"{options.passes} generated passes of {len(set(order))} held-out plates"
    record = {"fitted_on": fitted_on, "weights": fit(moments).weights}
    write_bytes(options.out, json.dumps(record, indent=1).encode() + b"\n")


if __name__ == "__main__":
    sys.exit(run_command(main))
