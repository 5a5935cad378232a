"""Reading a plate's text, colour and kind, with no segmentation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sdk.errors import SdkError
from sdk.media.pictures import ImageLike, load_image
from sdk.plates.candidates import Candidate
from sdk.plates.decode import character_scores, choose, likely_texts
from sdk.plates.grammar import COLOURS, PROVINCES, Layout, kind_of
from sdk.plates.rectify import even_light, unfold
from sdk.plates.refiner import PlateRefiner
from sdk.results import Reading
from sdk.runtime.batching import chunks, several
from sdk.runtime.model import Model
from sdk.runtime.model_file import ModelPath
from sdk.vision.geometry import frame_of, region
from sdk.vision.scores import after_second_look, logit, sigmoid, softmax

Place = tuple[np.ndarray, np.ndarray]  # a picture, and a plate's corners in it

_LOOK_AGAIN_UNDER = 0.93
_HOPELESS = 0.2  # the chance of being a whole plate under which other cuts are not worth trying
_OTHER_CUTS = (-0.035, -0.08, 1.035, 1.08), (-0.02, 0.05, 1.0, 0.95)
_HOME_ODDS = 30  # the home province is taken to be as common as all the others together
_FOLDED = Layout.TWO_ROWS, Layout.SMALL_TWO_ROWS
_GREENS = slice(COLOURS.index("green"), COLOURS.index("yellow-green") + 1)


@dataclass(frozen=True)
class _Look:
    texts: dict[str, float]
    colours: list[float]
    layouts: list[float]

    @property
    def whole(self) -> float:
        return self.layouts[Layout.ONE_ROW]


class PlateRecognizer:
    def __init__(
        self,
        model: ModelPath | None = None,
        *,
        home_province: str | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        if home_province is not None and home_province not in tuple(PROVINCES):
            raise SdkError(f"home_province is {home_province!r}; expected one of {PROVINCES}")
        self.model = Model(model, "plate-recognizer", device=device, threads=threads)
        self.home_province = home_province

    @property
    def device(self) -> str:
        return self.model.device

    def predict(self, crop: ImageLike) -> Reading:
        """Read a picture that is one plate, of one row or two."""
        return self.predict_batch([crop])[0]

    def predict_batch(self, crops: Iterable[ImageLike]) -> list[Reading]:
        batches = chunks(map(load_image, several(crops)), 8 if self.device == "cpu" else 256)
        return [reading for batch in batches for reading in self._read_crops(batch)]

    @cached_property
    def _refiner(self) -> PlateRefiner:
        return PlateRefiner(device=self.device, threads=self.model.threads)

    def _read_crops(self, crops: list[np.ndarray]) -> list[Reading]:
        """A crop that reads badly may be loose or slanted, so it is straightened and read again."""
        readings = self.read([(crop, frame_of(crop)) for crop in crops])
        unsure = [
            Candidate(at, frame_of(crop), 1.0)
            for at, crop in enumerate(crops)
            if readings[at].score < _LOOK_AGAIN_UNDER
        ]
        straightened = self._refiner.refine(crops, unsure) if unsure else []
        for place, again in zip(
            straightened, self.read([(crops[each.photo], each.corners) for each in straightened]), strict=True
        ):
            other, best = sorted((readings[place.photo], again), key=lambda each: each.score)
            score = after_second_look(best.score, other.score, best.text == other.text)
            readings[place.photo] = replace(best, score=score)
        return readings

    def read(self, places: Sequence[Place]) -> list[Reading]:
        layouts = [Layout.ONE_ROW] * len(places)
        looks = [[look] for look in self._look(places, layouts)]
        for index, (look,) in enumerate(looks):
            if sum(look.layouts[each] for each in _FOLDED) > look.whole:
                layouts[index] = max(_FOLDED, key=look.layouts.__getitem__)

        def look_again(cuts: list[tuple[int, np.ndarray]]) -> None:
            again = self._look([(places[at][0], quad) for at, quad in cuts], [layouts[at] for at, _ in cuts])
            for (at, _), look in zip(cuts, again, strict=True):
                looks[at].append(look)

        folded = [at for at, layout in enumerate(layouts) if layout in _FOLDED and looks[at][0].layouts[layout] > 0.25]
        layouts = [layout if at in folded else Layout.ONE_ROW for at, layout in enumerate(layouts)]
        look_again([(at, places[at][1]) for at in folded])
        for at in folded:
            del looks[at][0]
        unsure = [
            at for at, (look,) in enumerate(looks) if look.whole > _HOPELESS and _chance(look) < _LOOK_AGAIN_UNDER
        ]
        look_again([(at, region(places[at][1], *cut)) for at in unsure for cut in _OTHER_CUTS])
        return [self._reading(_average(each), layout) for each, layout in zip(looks, layouts, strict=True)]

    def _look(self, places: Sequence[Place], layouts: list[Layout]) -> list[_Look]:
        if not places:
            return []
        spec = self.model.spec
        views = [even_light(unfold(*place, spec.size, layout)) for place, layout in zip(places, layouts, strict=True)]
        logits, traits = self.model.run(np.array(views))
        columns = softmax(logits)
        if self.home_province:
            provinces = columns[..., : len(PROVINCES)]
            share = provinces.sum(-1, keepdims=True)
            provinces[..., spec.labels.index(self.home_province)] *= _HOME_ODDS
            provinces *= share / (provinces.sum(-1, keepdims=True) + 1e-30)
        colours, kinds = softmax(traits[:, : len(COLOURS)]).tolist(), softmax(traits[:, len(COLOURS) :]).tolist()
        return [
            _Look(likely_texts(each, spec.labels), *rest) for each, *rest in zip(columns, colours, kinds, strict=True)
        ]

    def _reading(self, look: _Look, layout: Layout) -> Reading:
        text, chance = choose(look.texts)
        colour = COLOURS[look.colours.index(max(look.colours))]
        # Only green plates have eight characters, and a text with its last one lost or invented can look legal.
        chance *= 1 - 0.9 * (sum(look.colours[_GREENS]) if len(text) == 7 else look.colours[COLOURS.index("blue")])
        calibration = self.model.spec.calibration
        chance *= look.whole
        score = sigmoid(calibration.get("slope", 1.0) * logit(chance) + calibration.get("offset", 0.0))
        # The calibration is fitted on whole plates, and must not lift what is no plate.
        score = score if chance > 0.5 else min(score, chance)
        rows = 2 if layout in _FOLDED else 1
        return Reading(text, score, character_scores(text, look.texts), colour, kind_of(text, colour, layout), rows)


def _chance(look: _Look) -> float:
    return choose(look.texts)[1] * look.whole


def _average(looks: list[_Look]) -> _Look:
    if len(looks) == 1:
        return looks[0]
    texts: Counter[str] = Counter()
    for look in looks:
        texts.update({text: chance / len(looks) for text, chance in look.texts.items()})
    colours, layouts = (np.mean([getattr(look, name) for look in looks], 0).tolist() for name in ("colours", "layouts"))
    return _Look(dict(texts), colours, layouts)
