"""What a recipe is, and how one is found by name."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from sdk.errors import SdkError
from sdk.runtime.spec import ModelSpec
from trainers.tasks.task import Task

_FOLDER = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Schedule:
    optimizer: Literal["sgd", "adam", "rmsprop", "muon"]
    rate: float
    batch: int
    epochs: int
    label_smoothing: float = 0.0
    head_rate: float = 2e-3  # under Muon, Adam's rate for the last layers

    def rate_share(self, progress: float) -> float:
        """Muon warms up and then decays to nothing; the tutorials' optimizers keep one rate."""
        return min(progress / 0.02 + 0.02, 1.0, (1 - progress) / 0.85) if self.optimizer == "muon" else 1.0


@dataclass(frozen=True)
class Recipe:
    framework: Literal["keras", "paddle"]
    data: Callable[[Path], Task]
    terms: str  # whose data, on which terms; it goes into the model file
    network: Callable[[ModelSpec], Any]  # float pixels of 0..255 in; NHWC for Keras, NCHW for Paddle
    schedule: Schedule
    start: Callable[[Any], None] | None = None  # loads pretrained weights into the network


def summaries() -> dict[str, str]:
    """Each recipe's first line, read without importing its framework."""
    return {
        path.stem.replace("_", "-"): (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
        for path in sorted(_FOLDER.glob("[a-z]*.py"))
    }


def load_recipe(name: str) -> Recipe:
    if name not in summaries():
        raise SdkError(f"there is no recipe {name!r}; choose from {', '.join(summaries())}")
    recipe: Recipe = import_module(f"trainers.recipes.{name.replace('-', '_')}").RECIPE
    return recipe
