"""The sign namer's task: a small view of a proposal in; one of 43 classes, `other` or `not-a-sign` out."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from sdk.runtime.spec import ModelSpec
from sdk.vision.scores import softmax
from sdk.vision.signs import NOT_A_SIGN, OTHER
from trainers.datasets.sign_corpus import Corpus, Crop, Names, class_names, load_corpus
from trainers.synthesis import sign_views
from trainers.synthesis.chance import pick
from trainers.tasks.sampled import Sample, SampledTask, stack
from trainers.tasks.task import Ops, Tensor, Verdict

_SIDE = 32
_SPEC = ModelSpec("classifier", _SIDE, _SIDE, thresholds={"min_score": 0.5}, confidence={"name": 1.0})
_SMOOTHING = 0.02
_UNWEATHERED_SHARE = 0.35  # real crops have faults enough of their own
_UNBOXED_SIGN_CREDIT = 0.05  # what `other` earns on a piece of a road scene, where it may be the truth


class SignNamingTask(SampledTask):
    """A target holds the credit that each class earns, since some labels allow several."""

    epoch_size = 200_000

    def __init__(self, folder: Path) -> None:
        self.spec = replace(_SPEC, labels=class_names(folder))
        training, held = load_corpus(folder)
        rng = np.random.default_rng(0)
        self._index = {name: index for index, name in enumerate(self.spec.labels)}
        self._gtsrb = sign_views.balanced(sign_views.with_mirrors(training.gtsrb))
        self._belgiumts = sign_views.balanced(sign_views.with_mirrors(training.belgiumts))
        self._scene_crops = sign_views.with_mirrors(training.scene_crops)
        self._rendered = sign_views.rendered(training.german, 12_000, rng)
        self._clutter = _clutter(training)
        crops = [*held.gtsrb, *held.belgiumts, *held.scene_crops]
        signs = [(sign_views.view(crop.image, crop.box.tolist(), _SIDE), self._credits(crop.names)) for crop in crops]
        for crop in crops[::2]:  # plain views are nearly all right, and would hardly tell one epoch from another
            image = sign_views.weathered(sign_views.view(crop.image, crop.box.tolist(), _SIDE, rng), rng)
            signs.append((image, self._credits(crop.names)))
        self.validation = stack(signs + [self._no_sign(spot, rng) for spot in _clutter(held)[::5]])

    def sample(self, rng: Generator) -> Sample:
        choice = rng.random()
        if choice < 0.17:
            image, credits = self._no_sign(pick(self._clutter, rng), rng)
        elif choice < 0.33:  # as it is, since warping softens a picture
            crop = pick(self._gtsrb, rng)
            image, credits = crop.image.copy(), self._credits(crop.names)
        elif choice < 0.35:
            image, credits = self._part_of_a_sign(pick(self._scene_crops, rng), rng)
        else:
            real = self._gtsrb if choice < 0.7 else self._scene_crops if choice < 0.8 else self._belgiumts
            crop = pick(real if choice < 0.89 else self._rendered, rng)
            image, credits = sign_views.view(crop.image, crop.box.tolist(), _SIDE, rng), self._credits(crop.names)
        return (image if rng.random() < _UNWEATHERED_SHARE else sign_views.weathered(image, rng)), credits

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        return sample  # the network evens out the light, so another would teach it little

    def loss(self, ops: Ops, targets: Tensor, *outputs: Any, **named: Any) -> Tensor:
        log_chances = ops.log_softmax(outputs[0])
        earned = ops.logsumexp(log_chances + ops.log(targets + 1e-30), axis=-1)
        return -ops.mean((1 - _SMOOTHING) * earned + _SMOOTHING * ops.mean(log_chances, axis=-1))

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        chosen = outputs[0].argmax(1)
        right = targets[np.arange(len(chosen)), chosen] > 0
        return Verdict(right, [spec.labels[index] for index in chosen], _log_loss(outputs[0], targets, 1))

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        temperature = min(np.geomspace(0.3, 3, 60), key=lambda value: _log_loss(outputs[0], targets, value))
        return replace(spec, calibration={"temperature": round(float(temperature), 3)})

    def _credits(self, names: Names) -> np.ndarray:
        credits = np.zeros(len(self._index), np.float32)
        for name in names:
            credits[self._index[name]] = 1
        return credits

    def _no_sign(self, spot: tuple[np.ndarray, float, float], rng: Generator) -> Sample:
        image, x, y = spot
        reach = rng.uniform(5, 15)
        credits = self._credits((NOT_A_SIGN,))
        credits[self._index[OTHER]] = _UNBOXED_SIGN_CREDIT
        return sign_views.view(image, (x - reach, y - reach, x + reach, y + reach), _SIDE, rng), credits

    def _part_of_a_sign(self, crop: Crop, rng: Generator) -> Sample:
        """The finder may take the 0 of a large 50 for a small round sign."""
        corner, size = crop.box[:2], crop.box[2:] - crop.box[:2]
        centre, reach = corner + size * rng.random(2), size * rng.uniform(0.12, 0.22)
        box = [*(centre - reach), *(centre + reach)]
        return sign_views.view(crop.image, box, _SIDE, rng), self._credits((NOT_A_SIGN,))


def _clutter(corpus: Corpus) -> list[tuple[np.ndarray, float, float]]:
    scenes = corpus.german + corpus.signless + corpus.belgian[::2]
    return [(scene.levels[level], x, y) for scene in scenes for level, x, y in sign_views.blobs(scene)]


def _log_loss(logits: np.ndarray, credits: np.ndarray, temperature: float) -> float:
    return float(-np.log((softmax(logits, temperature) * credits).sum(1) + 1e-12).mean())
