"""What every plate recogniser learns, in any country: a rectified view in; its text, colour, layout and cover out."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from sdk.plates import evidence
from sdk.plates.looks import Look, LookDecoder
from sdk.plates.views import CROP_MARGIN, unfold
from sdk.runtime.spec import ModelSpec
from sdk.text.format import ONE_ROW, UNREADABLE, TextFormat
from sdk.vision.confidence import Confidence
from sdk.vision.geometry import frame_of, region
from sdk.vision.rectify import even_light
from trainers.datasets.plate_corpus import NOT_A_PLATE, PARTIAL, PlateSample
from trainers.synthesis import plate_views
from trainers.synthesis.chance import pick
from trainers.synthesis.plate_covers import cover
from trainers.synthesis.plate_staging import Scenery
from trainers.tasks import losses
from trainers.tasks.sampled import SampledTask
from trainers.tasks.task import Ops, Sample, Tensor, Verdict, stack

COLOURS = ("blue", "yellow", "green", "yellow-green", "white", "black", "unknown")
LONGEST_TEXT = 12
# Until a score is fitted on whole photos, these weights stand, but for those that validation views can settle.
FIRST_CONFIDENCE = {
    "bias": 0.3,
    "read": 0.9,
    "covered": -5.0,
    "wrong_colour": -3.0,
    "looks_disagree": -1.0,
    "out_of_frame": -4.0,
    "unlike_a_plate": -2.0,
}

_TRAIT_WEIGHTS = {"colour": 0.3, "layout": 1.0, "cover": 1.0}
# The shares of the samples that are no plate, are mirrored, are cut by the picture's edge, and are covered.
_NO_PLATE, _MIRRORED, _CUT, _COVERED = 0.035, 0.025, 0.05, 0.15
# From these shares of a character's place, a cover counts as one; and as so much that the plate cannot be read.
_NO_COVER_UNDER, _COVER_FROM, _UNREADABLE_FROM = 0.02, 0.08, 0.85
_NO_CUT_UNDER, _CUT_FROM, _UNREADABLE_CUT = 0.035, 0.055, 0.125  # likewise, in shares of the plate's width
_WIDEST_BLUR = {"rendered": 1.8, "ccpd-hard": 0.6}  # pixels; real plates are somewhat blurred as they come
_USUAL_BLUR = 1.25


def recognizer_spec(text: TextFormat, colours: tuple[str, ...] = COLOURS) -> ModelSpec:
    """The spec of a recogniser for plates of this format."""
    traits = {"colour": colours, "layout": (ONE_ROW, *text.layouts, PARTIAL, NOT_A_PLATE), "cover": ("none", "some")}
    labels = (*text.alphabet, UNREADABLE)
    return ModelSpec(
        "plate-recognizer",
        32,
        128,
        labels=labels,
        traits=traits,
        text=text,
        confidence=FIRST_CONFIDENCE,
    )


class RecognizerTask(SampledTask):
    """Subclasses draw whole plates. This adds poor corners, poor cameras, covers, cuts, reflections and lettering.

    A target is the characters' indices, padded with -1, and then an index for each trait; -1 where none is known.
    """

    def __init__(self, spec: ModelSpec, scenery: Scenery, held: list[PlateSample], worsened: list[PlateSample]) -> None:
        """Validation is on the `held` plates as they are, and on augmented copies of the `worsened` ones."""
        self.scenery, self._held, self._worsened = scenery, held, worsened
        self.adopt(spec)

    @abstractmethod
    def plate(self, rng: Generator) -> PlateSample:
        """A whole plate, real or rendered. Characters outside the alphabet are taught as unreadable."""

    def no_plate(self, rng: Generator) -> PlateSample:
        """Something that is no plate of this format."""
        if rng.random() < 0.6:
            return self.scenery.lettering(rng)
        image = self.scenery.backdrop(rng, self.spec.size)
        return PlateSample(image, frame_of(image), None, layout=NOT_A_PLATE)

    def adopt(self, spec: ModelSpec) -> None:
        assert spec.text
        self.spec, self._format, rng = spec, spec.text, np.random.default_rng(0)
        self._indices = {label: index for index, label in enumerate(spec.labels)}
        self.validation = stack(
            [*map(self._plain, self._held), *(self._augmented(each, rng) for each in self._worsened)]
        )

    def sample(self, rng: Generator) -> Sample:
        choice = rng.random()
        if choice < _NO_PLATE:
            return self._augmented(self.no_plate(rng), rng)
        plate = self.plate(rng)
        if choice < _NO_PLATE + _MIRRORED:  # mostly as a wet floor shows it; or as a window does, or upside down
            order = pick([[3, 2, 1, 0]] * 4 + [[1, 0, 3, 2], [2, 3, 0, 1]], rng)
            return self._augmented(replace(plate, corners=plate.corners[order], layout=NOT_A_PLATE), rng)
        if choice < _NO_PLATE + _MIRRORED + _CUT and not plate.is_crop:
            lost = rng.uniform(0.02, 0.14) if rng.random() < 0.7 else rng.uniform(0.14, 0.4)
            return self._augmented(_cut(plate, rng, lost), rng, lost=lost)
        return self._augmented(plate, rng, is_covered=choice > 1 - _COVERED)

    def repeat(self, sample: Sample, rng: Generator) -> Sample:
        return sample

    def _plain(self, plate: PlateSample) -> Sample:
        corners = plate.corners if plate.is_crop else region(plate.corners, *CROP_MARGIN)
        view = unfold(plate.image, corners, self.spec.size, self._format.layouts.get(plate.layout, ()))
        return even_light(view), self._target(plate.text, colour=plate.colour, layout=ONE_ROW, cover="none")

    def _augmented(self, plate: PlateSample, rng: Generator, is_covered: bool = False, lost: float = 0.0) -> Sample:
        rows = self._format.layouts.get(plate.layout, ()) if rng.random() < 0.75 else ()
        view = unfold(plate.image, _roughly_placed(plate, rng, is_close=lost > 0), self.spec.size, rows)
        text, layout = plate.text, ONE_ROW if rows else plate.layout
        covering = _answer(lost, _NO_CUT_UNDER, _CUT_FROM)
        if lost >= _UNREADABLE_CUT:
            layout = PARTIAL
        if is_covered:
            covered = cover(view, rng, self.scenery.backdrop(rng, self.spec.size))
            view, covering = covered.view, _answer(covered.changed, _NO_COVER_UNDER, _COVER_FROM)
            if covered.hidden >= _UNREADABLE_FROM and layout == ONE_ROW:
                layout, covering = PARTIAL, "some"
        if layout != ONE_ROW:
            text = None
        elif text and text[0] in self._format.regions and plate.layout == ONE_ROW and _loses_region(plate, rng):
            # An unreadable province gets a random label, so that the network doubts and does not guess the commonest.
            view, text = plate_views.smear_first_character(view, rng), pick(self._format.regions, rng) + text[1:]
        view, is_grey = plate_views.degrade(view, rng, _WIDEST_BLUR.get(plate.source, _USUAL_BLUR))
        colour = "unknown" if is_grey else plate.colour
        return even_light(view), self._target(text, colour=colour, layout=layout, cover=covering)

    def _target(self, text: str | None, **answers: str | None) -> np.ndarray:
        unreadable = self._indices.get(UNREADABLE, -1)
        characters = [self._indices.get(each, unreadable) for each in self._format.as_stamped(text or "")]
        if -1 in characters:
            characters = []
        traits = [
            known.index(answers[trait]) if answers[trait] in known else -1 for trait, known in self.spec.traits.items()
        ]
        return np.array(characters + [-1] * (LONGEST_TEXT - len(characters)) + traits, np.int32)

    def loss(self, ops: Ops, targets: Tensor, columns: Tensor, traits: Tensor) -> Tensor:
        text = losses.ctc(ops, targets[:, :LONGEST_TEXT], columns) * ops.cast(targets[:, 0] >= 0, "float32")
        # About one real label in a hundred is wrong, and should pull less.
        loss, start = ops.mean(ops.minimum(text, 2.4 + 0.6 * text)), 0
        for at, (trait, answers) in enumerate(self.spec.traits.items()):
            logits, start = traits[:, start : start + len(answers)], start + len(answers)
            loss += _TRAIT_WEIGHTS[trait] * losses.cross_entropy(ops, targets[:, LONGEST_TEXT + at], logits)
        return loss

    @classmethod
    def judge(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> Verdict:
        looks, right = _looks(spec, outputs, targets)
        chances = np.array([look.chance * look.whole for look in looks])
        return Verdict(right, [look.text for look in looks], float(1 - (chances * right).mean()))

    @classmethod
    def calibrate(cls, spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> ModelSpec:
        """Validation views settle how far to trust the text's own probability; `export.fit_score` fits all the rest."""
        assert spec.text
        looks, right = _looks(spec, outputs, targets)
        signs = [{"read": evidence.of_reading(look, [look], spec.text)["read"]} for look in looks]
        return replace(spec, confidence=dict(Confidence.fit(signs, right, start=spec.confidence, stiffness=5).weights))


def _looks(spec: ModelSpec, outputs: list[np.ndarray], targets: np.ndarray) -> tuple[list[Look], np.ndarray]:
    decoder = LookDecoder(spec)
    looks = decoder.decode(*outputs)
    truths = ["".join(spec.labels[index] for index in row[: -len(spec.traits)] if index >= 0) for row in targets]
    stamped = [decoder.text_format.as_stamped(look.text) for look in looks]
    return looks, np.array([text == truth for text, truth in zip(stamped, truths, strict=True)])


def _answer(share: float, none_under: float, some_from: float) -> str | None:
    return "none" if share < none_under else "some" if share >= some_from else None


def _loses_region(plate: PlateSample, rng: Generator) -> bool:
    return plate.source == "ccpd-hard" or (not plate.is_crop and rng.random() < 0.035)


def _cut(plate: PlateSample, rng: Generator, lost: float) -> PlateSample:
    plate = plate_views.cut_off(plate, rng, lost)
    if rng.random() < 0.4:  # the corners enclose only what is left
        return replace(plate, corners=plate.corners.clip(0.01, np.array(plate.image.shape[1::-1], np.float32) - 0.01))
    return plate


def _roughly_placed(plate: PlateSample, rng: Generator, is_close: bool) -> np.ndarray:
    """The corners as a refiner, or a person with a cropping tool, gives them."""
    if plate.is_crop:
        return plate_views.misplace(plate.corners, rng, across=(-0.018, 0.055), down=(-0.06, 0.13), slant=0.075)
    if plate.layout == ONE_ROW and not is_close and rng.random() < 0.18:  # cut by a box
        return plate_views.misplace(plate.corners, rng, across=(-0.02, 0.13), down=(0.03, 0.35), slant=0.25)
    lowest = -0.11 if plate.layout == ONE_ROW else -0.04
    return plate_views.misplace(plate.corners, rng, across=(-0.036, 0.055), down=(lowest, 0.1), slant=0.06)
