"""The pictures in a run folder."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator

from sdk.files import atomic
from sdk.media.font import FONT_FILE
from sdk.runtime.spec import ModelSpec
from trainers.run_folder import Checkpoint
from trainers.tasks.task import Task

_TEXT: dict[str, Any] = {"fontproperties": FontProperties(fname=FONT_FILE, size=8), "parse_math": False}
_SHOWN = 32


def draw_data(folder: Path, task: Task) -> None:
    """Draw what the network is shown."""
    images, captions = zip(*task.gallery()[:100], strict=True)
    _grid(folder / "classes.png", task.spec, images, captions)
    augmented = next(task.batches(np.random.default_rng(0), _SHOWN))[0]
    _grid(folder / "augmented.png", task.spec, list(augmented), [""] * len(augmented))


def draw_results(folder: Path, task: Task, checkpoint: Checkpoint, outputs: list[np.ndarray]) -> None:
    """Draw how the run went, and what its best epoch made of the validation pictures."""
    images, targets = task.validation
    verdict = task.judge(task.spec, outputs, targets)
    mixed = np.random.default_rng(0).permutation(len(images))
    shown = [*mixed[~verdict.right[mixed]][: _SHOWN // 2], *mixed[verdict.right[mixed]]][:_SHOWN]
    captions = [f"{'right' if verdict.right[at] else 'wrong'}: {verdict.answers[at]}" for at in shown]
    colours = ["green" if verdict.right[at] else "red" for at in shown]
    _grid(folder / "predictions.png", task.spec, list(images[shown]), captions, colours)
    _curves(folder / "curves.png", checkpoint)
    task.draw(folder, outputs)


def _grid(
    path: Path, spec: ModelSpec, images: Sequence[np.ndarray], captions: Sequence[str], colours: Sequence[str] = ()
) -> None:
    columns = min(len(images), 8)
    rows = math.ceil(len(images) / columns)
    height, width = images[0].shape[:2]
    figure = Figure((1.6 * columns, rows * (1.5 * height / width + 0.3)))
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.25 / figure.get_figheight(), 0.08, 0.2 * width / height)
    for index, (image, caption) in enumerate(zip(images, captions, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.imshow(image[..., ::-1] if spec.colour == "bgr" else image, "gray", vmin=0, vmax=255)
        axes.set_title(caption[:28], color=colours[index] if colours else "black", pad=3, **_TEXT)
        axes.set_axis_off()
    save_figure(figure, path)


def _curves(path: Path, checkpoint: Checkpoint) -> None:
    figure = Figure((9, 3.5), layout="tight")
    epochs = range(1, len(checkpoint.history) + 1)
    for axes, field, title in zip(
        figure.subplots(1, 2), ("loss", "accuracy"), ("training loss", "validation accuracy"), strict=True
    ):
        axes.plot(epochs, [getattr(epoch, field) for epoch in checkpoint.history], marker=".")
        axes.axvline(checkpoint.best_epoch, color="grey", linestyle=":", label="best epoch")
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    save_figure(figure, path)


def draw_confusion(path: Path, labels: Sequence[str], targets: np.ndarray, chosen: np.ndarray) -> None:
    """A table of how often each true class was taken for each other."""
    counts = np.zeros((len(labels),) * 2, int)
    np.add.at(counts, (targets, chosen), 1)
    figure = Figure((min(4 + 0.15 * len(labels), 16),) * 2, layout="tight")
    axes = figure.subplots()
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    if len(labels) <= 100:
        names = [label[:24] for label in labels]
        axes.set_xticks(range(len(labels)), names, rotation=90, **_TEXT)
        axes.set_yticks(range(len(labels)), names, **_TEXT)
        for row, column in zip(*counts.nonzero(), strict=True):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", size=6, color=colour)
    axes.set(xlabel="predicted", ylabel="true")
    save_figure(figure, path)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure atomically, in the format of the path's ending."""
    with atomic(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:], dpi=90)
