"""One look at a plate: what a recogniser's network makes of one view of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from sdk.errors import ModelError
from sdk.runtime.model import Model
from sdk.runtime.spec import ModelSpec
from sdk.text.ctc import Texts, best_path, choose, likely_texts
from sdk.text.format import ONE_ROW, TextFormat
from sdk.vision.rectify import even_light
from sdk.vision.scores import softmax

Traits = dict[str, dict[str, float]]  # for each side question, such as "colour", the probability of each answer

_WORTH_A_SEARCH = 0.02


@dataclass(frozen=True)
class Look:
    """The likely texts, the chosen one with its probability, and the answers to the side questions."""

    texts: Texts
    text: str
    chance: float
    traits: Traits

    @property
    def whole(self) -> float:
        """The probability that the view shows one whole line of a plate."""
        return self.traits["layout"][ONE_ROW]

    @property
    def uncovered(self) -> float:
        """The probability that nothing hides any part of a character."""
        return self.traits["cover"]["none"] if "cover" in self.traits else 1.0


class LookDecoder:
    """Makes looks of a recogniser's outputs. The `home` region is taken to be as common as all the others together."""

    def __init__(self, spec: ModelSpec, home: str | None = None) -> None:
        if spec.text is None or "layout" not in spec.traits:
            raise ModelError("the recogniser does not say what its plates look like; export it again")
        self._spec, self.text_format = spec, spec.text
        self._trait_starts = [0, *accumulate(map(len, spec.traits.values()))]
        self._regions = [spec.labels.index(region) for region in spec.text.regions]
        self._home = spec.text.regions.index(home) if home else None

    def decode(self, logits: np.ndarray, trait_logits: np.ndarray) -> list[Look]:
        """A look for each view of a batch."""
        columns = softmax(logits)
        if self._home is not None:
            self._favour_home(columns)
        looks = []
        for each, odds in zip(columns, np.exp(trait_logits, dtype=float).tolist(), strict=True):
            traits = self._traits(odds)
            # What is no line of a plate has flat columns, on which a search takes longest and is worth least.
            search = likely_texts if traits["layout"][ONE_ROW] > _WORTH_A_SEARCH else best_path
            looks.append(make_look(self._as_written(search(each, self._spec.labels)), traits, self.text_format))
        return looks

    def _favour_home(self, columns: np.ndarray) -> None:
        regions = columns[..., self._regions]
        any_region = regions.sum(-1, keepdims=True)
        regions[..., self._home] *= len(self._regions) - 1
        columns[..., self._regions] = regions * any_region / (regions.sum(-1, keepdims=True) + 1e-30)

    def _as_written(self, stamped_texts: Texts) -> Texts:
        texts: Texts = {}
        for stamped, chance in stamped_texts.items():
            written = self.text_format.as_written(stamped)
            texts[written] = texts.get(written, 0.0) + chance
        return texts

    def _traits(self, odds: list[float]) -> Traits:
        traits = {}
        for (trait, answers), start in zip(self._spec.traits.items(), self._trait_starts, strict=False):
            own = odds[start : start + len(answers)]
            total = sum(own)
            traits[trait] = {answer: each / total for answer, each in zip(answers, own, strict=True)}
        return traits


class ViewReader:
    """A recogniser's network, and the search over its output."""

    def __init__(self, model: Model, home: str | None = None) -> None:
        self.model, self.decoder = model, LookDecoder(model.spec, home)

    def read(self, views: Sequence[np.ndarray]) -> list[Look]:
        """A look for each view of the model's size."""
        return self.decoder.decode(*self.model.run(np.array([even_light(view) for view in views]))) if views else []


def make_look(texts: Texts, traits: Traits, text_format: TextFormat) -> Look:
    """A look with the best of the texts chosen."""
    return Look(texts, *choose(texts, text_format), traits)


def average(looks: Sequence[Look], text_format: TextFormat) -> Look:
    """Several looks at one plate, each with an equal say."""
    if len(looks) == 1:
        return looks[0]
    traits = {trait: _mean([look.traits[trait] for look in looks]) for trait in looks[0].traits}
    return make_look(_mean([look.texts for look in looks]), traits, text_format)


def _mean(distributions: list[dict[str, float]]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for distribution in distributions:
        total.update(distribution)
    return {name: chance / len(distributions) for name, chance in total.items()}
