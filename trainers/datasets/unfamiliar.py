"""Real pictures of none of a shipped classifier's classes, which its rejection is fitted on."""

from pathlib import Path
from typing import Literal

import numpy as np

from sdk.errors import DataError
from sdk.media.listing import pictures_under
from trainers.datasets.pictures import load_reduced

OPTION_HELP = "the folder with `letters`, `cats` and `plates`, whose pictures then teach what is of no class"
TERMS = "Intel scenes, MSRA-TD500, BSDS500, EasyPR and, for digits, EMNIST's letters (terms mostly not confirmed)"
UNLIKE_DIGITS = "ACDEFHJKMNPRTUVWXY"  # O, I, L, S, Z, G, Q and B can pass for digits

Part = Literal["fitting", "validation", "test"]

_SHORT_SIDE = 192


def letters(root: Path, part: Part, kinds: str = UNLIKE_DIGITS) -> list[np.ndarray]:
    """Handwritten letters. Of each eight, five are for fitting, one is for validation and two are for the test."""
    places = {"fitting": (0, 2, 4, 5, 6), "validation": (1,), "test": (3, 7)}[part]
    folders = [folder for kind in kinds if (folder := root / "letters" / kind).is_dir()]
    paths = [path for folder in folders for at, path in enumerate(pictures_under(folder)) if at % 8 in places]
    return loaded(paths, root / "letters")


def backgrounds(root: Path) -> list[np.ndarray]:
    """Landscapes, streets, shop fronts and patches of such photos."""
    plain, scenes = root / "plates/train/backgrounds", root / "cats/train/non-cat"
    return loaded(sorted(plain.glob("*.webp")), plain) + loaded(sorted(scenes.glob("scene*")), scenes)


def loaded(paths: list[Path] | list[str], place: Path) -> list[np.ndarray]:
    """The pictures that were found in `place`, reduced."""
    if not paths:
        raise DataError(f"{place} is missing or has no pictures; docs/training.md describes the data sets")
    return [image for _, image, _ in load_reduced(paths, _SHORT_SIDE)]
