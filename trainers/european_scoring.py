"""The pictures on which the European recogniser's score is fitted. None is under the AGPL, or was trained on."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sdk.vision.geometry import frame_of
from trainers.datasets import plates
from trainers.datasets.own_plates import patches_of, split_by_text
from trainers.datasets.plate_corpus import NOT_A_PLATE, PlateSample, load_corpus
from trainers.plate_scoring import hard_copies
from trainers.synthesis.chance import pick
from trainers.synthesis.european_designs import DESIGNS, OTHERS
from trainers.synthesis.european_plates import EuropeanPlates
from trainers.synthesis.plate_staging import Scenery, swap_plate

# A plate that ends at the picture's edge may go on beyond it, so even the clearest such read stays under 0.9.
FIXED_WEIGHTS = {"at_edge": -4.5}

_RENDERED = 1500
_POLISH_COPIES = 12  # each gets other covers and cameras


def european_samples(data: Path) -> list[PlateSample]:
    """Held-out Polish plates and fresh rendered ones on held-out cars, with hard copies of both, and no plates."""
    held, rng = load_corpus(data)[1], np.random.default_rng(0)
    scenery, rendered = Scenery(held.backgrounds), EuropeanPlates(data / "fonts", (*DESIGNS, OTHERS[0]))
    _, polish = split_by_text(patches_of(plates.read(data / "abroad" / "poland"), recognizer=None))
    hosts = [each for each in held.patches + held.scenes if each.source != "ccpd-hard"]
    pasted = [swap_plate(pick(hosts, rng), rendered.face(rng), rng) for _ in range(_RENDERED)]
    no_plates = [PlateSample(image, frame_of(image), None) for image in held.backgrounds + held.lookalikes]
    no_plates += [scenery.lettering(rng) for _ in held.lookalikes]
    hard = hard_copies(pasted[: _RENDERED // 2] + polish * _POLISH_COPIES, scenery, rng)
    return [*polish, *pasted, *hard, *(replace(each, layout=NOT_A_PLATE) for each in no_plates)]
