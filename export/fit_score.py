"""Fit a shipped recogniser's score on the whole pipeline: python -m export.fit_score DATA RECOGNIZER.onnx..."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from export.model_files import rewrite_spec
from sdk.plates.reader import PlateReader
from sdk.plates.recognizer import PlateRecognizer
from sdk.runtime.model import Model
from sdk.vision.confidence import Confidence
from trainers import european_scoring, plate_scoring
from trainers.datasets.plate_corpus import PlateSample
from trainers.plate_scoring import fit_confidence, outcomes


def fit_score(
    files: Sequence[Path], samples: Iterable[PlateSample], fixed: dict[str, float] | None = None
) -> Confidence:
    """Fit on the first file, with the shipped detector, and store the weights in each: they are one model's twins."""
    recognizer = PlateRecognizer(files[0], device="cpu", threads=1)
    reader = PlateReader(recognizer=recognizer, min_score=0, device="cpu", threads=1)
    found = outcomes(reader, recognizer.text_format, samples)
    confidence = Confidence({**fit_confidence(found).weights, **(fixed or {})})
    for file in files:
        spec = Model(file, device="cpu").spec
        provenance = spec.provenance | {"score_fitted_on_reads": len(found)}
        rewrite_spec(file, replace(spec, confidence=dict(confidence.weights), provenance=provenance))
    return confidence


if __name__ == "__main__":
    data, *recognizers = map(Path, sys.argv[1:])
    text_format = Model(recognizers[0], device="cpu").spec.text
    if text_format and text_format.regions:
        print(fit_score(recognizers, plate_scoring.chinese_samples(data), plate_scoring.FIXED_WEIGHTS).weights)
    else:
        print(fit_score(recognizers, european_scoring.european_samples(data), european_scoring.FIXED_WEIGHTS).weights)
