"""The recogniser's task: a rectified view in; its text, colour and layout out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from sdk.plates.decode import choose, likely_texts
from sdk.plates.grammar import ALPHABET, COLOURS, PROVINCES, Layout, as_stamped
from sdk.plates.rectify import even_light, unfold, warp
from sdk.runtime.spec import ModelSpec
from sdk.vision.geometry import frame_of, region
from sdk.vision.scores import logit, softmax
from trainers.datasets.plate_corpus import Sighting, Urn, load_corpus
from trainers.synthesis import plate_views
from trainers.synthesis.glyphs import Glyphs
from trainers.synthesis.plate_staging import Stage, pick, swap_plate
from trainers.tasks import losses
from trainers.tasks.sampled import Sample, SampledTask, stack
from trainers.tasks.task import Ops, Tensor, Verdict

SPEC = ModelSpec("plate-recognizer", 32, 128, labels=tuple(ALPHABET))
LONGEST_TEXT = 8


def encode_target(text: str | None, colour: str | None, layout: Layout) -> np.ndarray:
    """The characters' indices, then the colour's and the layout's; -1 where there is none to learn."""
    target = np.full(LONGEST_TEXT + 2, -1, np.int32)
    target[: len(text or "")] = [ALPHABET.index(character) for character in as_stamped(text or "")]
    target[-2:] = COLOURS.index(colour) if colour in COLOURS else -1, layout
    return target


def plain_sample(plate: Sighting) -> Sample:
    view = even_light(unfold(plate.image, plate.corners, SPEC.size, plate.layout))
    return view, encode_target(plate.text, plate.colour, Layout.ONE_ROW)


def augmented_sample(plate: Sighting, rng: Generator) -> Sample:
    is_bare = plate.image.shape[1::-1] == tuple(plate.corners[2])  # a crop, as loose or tight as it came
    if is_bare:
        corners = plate_views.misplace(plate.corners, rng, across=(-0.022, 0.055), down=(-0.06, 0.13), slant=0.075)
    elif rng.random() < 0.22 and plate.layout == Layout.ONE_ROW:  # cut by a box
        corners = plate_views.misplace(plate.corners, rng, across=(-0.02, 0.13), down=(0.03, 0.35), slant=0.25)
    else:
        lowest = -0.13 if plate.layout == Layout.ONE_ROW else -0.05
        corners = plate_views.misplace(plate.corners, rng, across=(-0.048, 0.05), down=(lowest, 0.08), slant=0.06)

    text, layout = plate.text, plate.layout
    if plate.source == "rendered" and layout == Layout.ONE_ROW and rng.random() < 0.03:
        # Corners that miss most of the first character must not give a sure guess at it.
        corners, layout = region(plate.corners, rng.uniform(0.085, 0.13), 0, 1, 1), Layout.PARTIAL
    if layout in (Layout.TWO_ROWS, Layout.SMALL_TWO_ROWS) and rng.random() < 0.75:
        view, layout = unfold(plate.image, corners, SPEC.size, layout), Layout.ONE_ROW
    else:
        view = warp(plate.image, corners, SPEC.size)
    if layout != Layout.ONE_ROW:
        text = None
    elif (
        text
        and text[0] in PROVINCES
        and plate.layout == layout
        and (plate.source == "ccpd-hard" or (not is_bare and rng.random() < 0.02))
    ):
        # An unreadable province gets a random label, so that the network learns to doubt and not to guess 皖.
        view, text = plate_views.smear_province(view, rng), pick(PROVINCES, rng) + text[1:]
    softest = {"rendered": 1.9, "ccpd-hard": 0.6}.get(plate.source, 1.25)
    view, is_grey = plate_views.degrade(view, rng, softest)
    return even_light(view), encode_target(text, "unknown" if is_grey else plate.colour, layout)


def _readings(
    spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray
) -> tuple[list[str], np.ndarray, np.ndarray]:
    texts, chances = zip(*(choose(likely_texts(each, spec.labels)) for each in softmax(outputs[0])), strict=True)
    truths = ["".join(spec.labels[index] for index in target[:-2] if index >= 0) for target in targets]
    right = np.array([as_stamped(text) == truth for text, truth in zip(texts, truths, strict=True)])
    return list(texts), np.array(chances) * softmax(outputs[1][:, -len(Layout) :])[:, Layout.ONE_ROW], right


class RecognizerTask(SampledTask):
    """The recogniser's loss, metric and calibration, whatever its samples come from."""

    spec = SPEC

    def loss(self, ops: Ops, targets: Tensor, columns: Tensor, traits: Tensor) -> Tensor:
        text = losses.ctc(ops, targets[:, :-2], columns) * ops.cast(targets[:, 0] >= 0, "float32")
        text = ops.minimum(text, 3 + 0.4 * text)  # about one real label in a hundred is wrong, and should pull less
        colour = losses.cross_entropy(ops, targets[:, -2], traits[:, : -len(Layout)])
        layout = losses.cross_entropy(ops, targets[:, -1], traits[:, -len(Layout) :])
        return ops.mean(text) + 0.3 * colour + layout

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        texts, chances, right = _readings(spec, outputs, targets)
        return Verdict(right, texts, float(1 - (chances * right).mean()))

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        """Platt scaling of the recogniser's probabilities, drawn towards no change where there is little evidence."""
        _, chances, right = _readings(spec, outputs, targets)
        features = np.array([(logit(chance), 1) for chance in chances])
        unchanged = np.array([1.0, 0.0])
        weights = np.zeros(2)
        for _ in range(30):  # Newton's method
            fitted = 0.5 + 0.5 * np.tanh(features @ weights / 2)
            curvature = features.T * (fitted * (1 - fitted)) @ features + 5 * np.eye(2)
            weights -= np.linalg.solve(curvature, features.T @ (fitted - right) + 5 * (weights - unchanged))
        return replace(spec, calibration={"slope": round(float(weights[0]), 3), "offset": round(float(weights[1]), 3)})


class ReadingTask(RecognizerTask):
    epoch_size = 48_000
    shows = 2

    def __init__(self, folder: Path) -> None:
        self._corpus, held = load_corpus(folder)
        self._stage = Stage(Glyphs(folder / "glyphs"), self._corpus.backgrounds)
        self._crops = Urn(self._corpus.crops)
        self._framed = Urn(self._corpus.patches + self._corpus.scenes, evenness=0.35)
        # Worsened copies give the calibration the doubtful reads that it needs.
        real = [plate for plate in held.crops + held.patches[::2] + held.scenes if plate.source != "ccpd-hard"]
        rng = np.random.default_rng(0)
        worsened = [augmented_sample(plate, rng) for plate in held.crops]
        self.validation = stack([*map(plain_sample, real), *worsened])

    def sample(self, rng: Generator) -> Sample:
        choice = rng.random()
        if choice < 0.41:
            plate = self._crops.draw(rng)
        elif choice < 0.59:
            plate = self._framed.draw(rng)
        elif choice < 0.92:
            plate = self._rendered(rng)
        elif choice < 0.96:
            whole = pick([self._crops.draw, self._framed.draw, self._rendered], rng)(rng)
            plate = pick([plate_views.cut_off, plate_views.cover], rng)(whole, rng)
            if rng.random() < 0.3:  # the corners enclose only what is left
                plate = replace(plate, corners=plate.corners.clip(0, np.array(plate.image.shape[1::-1], np.float32)))
        else:
            plate = self._not_a_plate(rng)
        return augmented_sample(plate, rng)

    def _rendered(self, rng: Generator) -> Sighting:
        face = self._stage.face(rng)
        if rng.random() < 0.25:
            host = pick(self._corpus.patches, rng)
            if host.source != "ccpd-hard":
                return swap_plate(host, face, rng)
        return self._stage.mount(face, rng)

    def _not_a_plate(self, rng: Generator) -> Sighting:
        choice = rng.random()
        if choice < 0.3:
            return self._stage.lettering(rng)
        if choice < 0.55:
            return replace(pick(self._corpus.foreign, rng), layout=Layout.NOT_A_PLATE)
        if choice < 0.62:
            upright = self._crops.draw(rng)
            return replace(upright, corners=np.roll(upright.corners, 2, 0), layout=Layout.NOT_A_PLATE)
        image = pick(self._corpus.lookalikes, rng) if choice < 0.8 else self._stage.backdrop(rng, SPEC.size)
        return Sighting(image, frame_of(image), None, layout=Layout.NOT_A_PLATE)
