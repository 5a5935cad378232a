"""What a recipe is, and how one is found by name."""

import argparse
import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from sdk.errors import SdkError
from sdk.runtime.spec import ModelSpec
from trainers.tasks.task import Task

_FOLDER = Path(__file__).parent / "recipes"

Framework = Literal["keras", "paddle"]


@dataclass(frozen=True)
class Schedule:
    """How a network learns, and for how long: for `epochs`, unless `minutes` is set."""

    optimizer: Literal["sgd", "adam", "rmsprop", "muon"]
    rate: float
    batch: int
    epochs: int
    head_rate: float = 2e-3  # under Muon, Adam's rate for the last layers
    frozen_norm: bool = False  # keep batch norm's statistics, which a little data would spoil (Keras)
    minutes: float | None = None
    bfloat16: bool = False  # for convolutions, on TensorFlow; the weights stay in float32

    def rate_share(self, progress: float) -> float:
        """Muon warms up and then decays to nothing; the other optimizers keep one rate."""
        return min(progress / 0.02 + 0.02, 1.0, (1 - progress) / 0.85) if self.optimizer == "muon" else 1.0

    def changed(self, epochs: int | None, minutes: float | None, batch: int | None, rate: float | None) -> "Schedule":
        """With whichever of these the user gave."""
        minutes = minutes or (None if epochs else self.minutes)
        return replace(
            self, epochs=epochs or self.epochs, minutes=minutes, batch=batch or self.batch, rate=rate or self.rate
        )


@dataclass(frozen=True)
class Option:
    """A flag of one recipe: `Option("size", int, "...")` passes `--size 96` on as `data(folder, size=96)`."""

    name: str
    parse: Callable[[str], Any]
    help: str

    def checked(self, text: str) -> str:
        """The text as it is, since the run folder stores that, once it is known to parse."""
        try:
            self.parse(text)
        except ValueError as error:  # argparse would drop its message
            raise argparse.ArgumentTypeError(f"{error}; got {text!r}") from error
        return text


@dataclass(frozen=True)
class Recipe:
    """A model's data, network and schedule."""

    framework: Framework
    data: Callable[..., Task]  # takes the data folder, and the options that the user gave
    terms: str  # whose data, on which terms; it goes into the model file
    network: Callable[[ModelSpec], Any]  # float pixels of 0..255 in; NHWC for Keras, NCHW for Paddle
    schedule: Schedule
    start: Callable[[Any], None] | None = None  # loads pretrained weights into the network
    base: str | None = None  # or the shipped run that it begins from, unless --start names another
    # Makes an earlier run's weights fit other classes, given that run's spec and the new one.
    convert: Callable[[dict[str, Any], ModelSpec, ModelSpec], dict[str, Any]] | None = None
    options: tuple[Option, ...] = ()

    def parsed(self, texts: dict[str, Any]) -> dict[str, Any]:
        """The values of the options that were given."""
        known = {option.name: option for option in self.options}
        if unknown := texts.keys() - known:
            raise SdkError(f"the recipe has no option {', '.join(sorted(unknown))}")
        return {name: known[name].parse(str(text)) for name, text in texts.items()}


def summaries() -> dict[str, str]:
    """Each recipe's first line, read without importing its framework."""
    return {
        path.stem.replace("_", "-"): (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
        for path in sorted(_FOLDER.glob("[a-z]*.py"))
    }


def load_recipe(name: str) -> Recipe:
    """Import a recipe, and with it its framework."""
    if name not in summaries():
        raise SdkError(f"there is no recipe {name!r}; choose from {', '.join(summaries())}")
    recipe: Recipe = import_module(f"trainers.recipes.{name.replace('-', '_')}").RECIPE
    return recipe
