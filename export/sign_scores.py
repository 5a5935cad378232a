"""Fit `SignDetector`'s score on the held-out road scenes, and store it in the namer's file."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from export.model_files import rewrite_spec
from sdk.cli.running import run_command
from sdk.media.pictures import open_frame
from sdk.vision.confidence import Confidence, Evidence
from sdk.vision.geometry import boxes_to_quads, overlap
from sdk.vision.signs import OTHER, SignDetector
from trainers.datasets import boxes
from trainers.datasets.sign_corpus import is_held_out

# The scenes hold few errors, and no sign that is cut by the edge. Where they say little, these weights stand.
_EXPECTED = {"name": 1.0, "proposal": 0.3, "smallness": -1.0, "outside": -8.0}
_STIFFNESS = 2.0


def fit(detector: SignDetector, scenes: Path) -> Confidence:
    """An answer is right if a labelled sign has its class, and an IoU of 0.5 with it."""
    data = boxes.read(scenes)
    evidence: list[Evidence] = []
    is_right = []
    for picture in (each for each in data.pictures if is_held_out(each.path)):
        (proposals,) = detector.examine([open_frame(picture.path)])
        names = np.array([data.labels[index] for index in picture.classes], str)
        for quad, index, each in zip(proposals.quads, proposals.classes, proposals.evidence, strict=True):
            if detector.labels[index] != OTHER:  # such signs have no boxes there
                namesakes = boxes_to_quads(picture.boxes[names == detector.labels[index]])
                evidence.append(each)
                is_right.append(any(overlap(quad, truth, by_union=True) >= 0.5 for truth in namesakes))
    print(f"{sum(is_right)} of {len(is_right)} proposals are right")
    return Confidence.fit(evidence, is_right, start=_EXPECTED, stiffness=_STIFFNESS)


def main(argv: list[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m export.sign_scores", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that the two were trained on")
    parser.add_argument("--finder", type=Path, required=True, help="the finder's file")
    parser.add_argument("--namer", type=Path, required=True, help="the namer's file, which is changed")
    options = parser.parse_args(argv)
    detector = SignDetector(finder=options.finder, namer=options.namer, device="cpu")
    weights = dict(fit(detector, options.data / "signs" / "train" / "scenes").weights)
    rewrite_spec(options.namer, replace(detector.model.spec, confidence=weights))
    print(f"wrote {weights} to {options.namer}")


if __name__ == "__main__":
    sys.exit(run_command(main))
