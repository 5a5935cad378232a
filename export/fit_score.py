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
from trainers.datasets.plate_corpus import PlateSample
from trainers.european_scoring import european_samples
from trainers.plate_scoring import chinese_samples, fit_confidence, outcomes


def fit_score(files: Sequence[Path], samples: Iterable[PlateSample]) -> Confidence:
    """Fit on the first file, with the shipped detector, and store the weights in each: they are one model's twins."""
    recognizer = PlateRecognizer(files[0], device="cpu", threads=1)
    reader = PlateReader(recognizer=recognizer, min_score=0, device="cpu", threads=1)
    found = outcomes(reader, recognizer.text_format, samples)
    confidence = fit_confidence(found)
    for file in files:
        spec = Model(file, device="cpu").spec
        provenance = spec.provenance | {"score_fitted_on_reads": len(found)}
        rewrite_spec(file, replace(spec, confidence=dict(confidence.weights), provenance=provenance))
    return confidence


if __name__ == "__main__":
    data, *recognizers = map(Path, sys.argv[1:])
    text_format = Model(recognizers[0], device="cpu").spec.text
    samples_of = chinese_samples if text_format and text_format.regions else european_samples
    print(fit_score(recognizers, samples_of(data)).weights)
