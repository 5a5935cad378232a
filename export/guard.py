"""INT8's guard: quantising as many layers as the limit on lost accuracy allows."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import onnx

from export.calibration import Range, equalise, measure_ranges
from export.graph.stem import widen_stem
from export.losses import loss_for
from export.quantize import layers_of, quantize
from export.request import ExportError
from export.samples import most_inputs, spread, with_variations
from export.sources.source import Source, network_of
from sdk.runtime.agreement import Network

_CALIBRATION_PICTURES = 256
_SENSITIVITY_PICTURES = 24
_JUDGED_INPUTS = 1500  # with none changed, this many bound the share that would change at 0.2%
_ONE_SIDED_95 = 1.645  # standard errors


@dataclass(frozen=True)
class Damage:
    """What quantising cost, in points of accuracy. Either measure may be missing."""

    expected: float | None  # an upper bound, from the agreement with float on pictures and their variations
    measured: float | None  # on the labelled pictures

    @property
    def worst(self) -> float:
        """The larger of the two."""
        return max(each for each in (self.expected, self.measured) if each is not None)


class Guard:
    """Judges INT8 forms of a source against a limit in points."""

    def __init__(self, source: Source, max_drop: float) -> None:
        self._source, self._max_drop = source, max_drop
        self._float, self._inputs = network_of(source.model), source.all_inputs
        self._loss = loss_for(source.spec)
        self._count = min(_JUDGED_INPUTS, most_inputs(*self._inputs.shape[1:3]))
        self.float_accuracy = self.accuracy(self._float)
        labelled = 0 if self.float_accuracy is None else len(source.samples.inputs)
        if self._loss is None and labelled * max_drop < 100:
            raise ExportError(
                f"INT8 of a {source.spec.kind} is judged on labelled pictures, and {labelled} cannot show a loss of "
                f"{max_drop} points; export a run folder with more validation pictures, or raise --max-drop"
            )

    def accuracy(self, network: Network) -> float | None:
        """In points, on the labelled pictures if there are any."""
        source = self._source
        if source.task is None or source.samples.targets is None:
            return None
        return 100 * source.task.judge(source.spec, network(source.samples.inputs), source.samples.targets).accuracy

    def damage(self, network: Network) -> Damage:
        """What this form of the network loses."""
        accuracy = self.accuracy(network)
        measured = None if accuracy is None or self.float_accuracy is None else self.float_accuracy - accuracy
        return Damage(self._expected_loss(network), measured)

    def passes(self, damage: Damage) -> bool:
        """Whether both measures are within the limit."""
        return damage.worst <= self._max_drop + 1e-9

    def refusal(self, damage: Damage) -> ExportError:
        """The error for a form that does not pass."""
        return ExportError(
            f"INT8 loses {damage.worst:.2f} points of accuracy, past the limit of {self._max_drop}; "
            "export without --int8, or raise --max-drop"
        )

    def describe(self, damage: Damage) -> list[str]:
        """The report's lines."""
        if damage.expected is None:
            return []
        return [
            f"INT8 is expected to lose at most {damage.expected:.2f} points, by its agreement with float32 on "
            f"{self._count} inputs made of {min(len(self._inputs), self._count)} pictures"
        ]

    def _expected_loss(self, network: Network) -> float | None:
        if self._loss is None:
            return None
        losses, answers = [], 0
        for picture in with_variations(self._inputs, self._count):
            loss, count = self._loss(self._source.spec, self._float(picture[None]), network(picture[None]))
            losses.append(loss)
            answers += count
        if not answers:
            raise ExportError("the model finds nothing in these pictures, so INT8 cannot be judged; add --pictures")
        # The losses are rare and independent, so their sum varies by the root of the sum of their squares.
        return 100 * (sum(losses) + _ONE_SIDED_95 * math.hypot(*losses)) / answers


def calibration_inputs(source: Source) -> np.ndarray:
    """The inputs that set the ranges. Few pictures are eked out with variations, or others would be clipped."""
    inputs = source.all_inputs
    count = min(_CALIBRATION_PICTURES, most_inputs(*inputs.shape[1:3]) // 4 + 1)
    return inputs[spread(len(inputs), count)] if len(inputs) >= count else np.stack([*with_variations(inputs, count)])


def quantize_within_limit(source: Source, guard: Guard) -> tuple[onnx.ModelProto, list[str]]:
    """The INT8 graph and the report's lines. The layers that INT8 hurts most stay float, until the guard passes it."""
    model, inputs = deepcopy(source.model), calibration_inputs(source)
    widen_stem(model, source.spec.width or (source.spec.scan.stride if source.spec.scan else 1))
    ranges = measure_ranges(model, inputs)
    equalise(model, ranges)
    layers = [name for name in layers_of(model.graph) if name not in source.float_layers]
    if not layers:
        raise ExportError("the model has no float32 convolution or dense layer to quantise; export without --int8")
    for kept in _layers_to_keep(model, ranges, layers, inputs):
        quantized = quantize(model, ranges, source.float_layers.union(kept))
        damage = guard.damage(network_of(quantized))
        if guard.passes(damage):
            note = [f"{len(kept)} of {len(layers)} layers stay in float, to keep within the limit"] if kept else []
            return quantized, [*guard.describe(damage), *note]
    raise guard.refusal(damage)


def _layers_to_keep(
    model: onnx.ModelProto, ranges: dict[str, Range], layers: list[str], inputs: np.ndarray
) -> Iterator[list[str]]:
    """No layer, and then ever more of the most sensitive: those that move the outputs most when quantised alone."""
    yield []
    inputs = inputs[spread(len(inputs), _SENSITIVITY_PICTURES)]
    expected, all_layers = network_of(model)(inputs), set(layers_of(model.graph))

    def error(layer: str) -> float:
        found = network_of(quantize(model, ranges, all_layers - {layer}))(inputs)
        return sum(float(np.mean((a - b) ** 2) / (a.var() + 1e-12)) for a, b in zip(expected, found, strict=True))

    ranked, count = sorted(layers, key=error, reverse=True), 1
    while count < len(layers):
        yield ranked[:count]
        count = max(count + 1, count * 3 // 2)
