"""A model on its way from any source to any target."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

from export.graph.pixels import Feeding, take_pixels
from export.graph.tidy import tidy
from export.request import ExportError
from export.samples import Samples, spread
from export.verify import EXACT, VERIFIED_PICTURES, check_agreement
from sdk.errors import ModelError
from sdk.runtime.agreement import Network, run_singly
from sdk.runtime.session import Session
from sdk.runtime.spec import ModelSpec
from trainers.tasks.task import Task

Outputs = list[np.ndarray]


@dataclass(frozen=True)
class Source:
    """A float graph that takes uint8 NHWC pixels, with its spec and the pictures that it can be judged on."""

    model: onnx.ModelProto
    spec: ModelSpec
    samples: Samples
    report: list[str] = field(default_factory=list)
    more_inputs: np.ndarray | None = None  # further pictures, with no targets
    task: type[Task] | None = None  # judges outputs against the samples' targets
    calibrates: bool = False  # whether the spec's calibration is yet to be fitted
    native: Path | None = None  # the framework's inference model
    float_layers: frozenset[str] = frozenset()  # the outputs of layers that are never quantised
    # Outputs as they are to be compared: logits that differ may stand for the same probabilities.
    comparable: Callable[[Outputs], Outputs] = list

    @property
    def all_inputs(self) -> np.ndarray:
        """Every picture that the source has."""
        more = [] if self.more_inputs is None else [self.more_inputs]
        return np.concatenate([self.samples.inputs, *more])


def verified_inputs(samples: Samples) -> np.ndarray:
    """The inputs on which two forms of a model are compared."""
    return samples.inputs[spread(len(samples.inputs), VERIFIED_PICTURES)]


def network_of(model: onnx.ModelProto) -> Network:
    """A graph in onnxruntime, for a batch of any size."""
    session = Session(model.SerializeToString(), origin="the converted model")
    return lambda inputs: run_singly(session.run, inputs)


def with_pixel_input(
    converted: onnx.ModelProto, spec: ModelSpec, feeding: Feeding, inputs: np.ndarray, work: Path
) -> onnx.ModelProto:
    """A converter's graph, made to take pixels and tidied. Its batch size is free unless the graph has it built in."""

    def with_batch(batch: str | int) -> onnx.ModelProto:
        model = deepcopy(converted)
        take_pixels(model, spec, feeding, batch)
        return tidy(model, spec, inputs[:1], work)

    try:
        model, pair = with_batch("batch"), inputs[[0, -1]]
        session = Session(model.SerializeToString())
        check_agreement(run_singly(session.run, pair), session.run(pair), "one picture", "a batch")
    except (ModelError, ExportError):
        return with_batch(1)
    return model


def verify_source(source: Source, expected: Outputs, name: object, tolerance: float = EXACT) -> str:
    """Check the graph against the original's outputs for `verified_inputs`. Returns the report's line."""
    found = source.comparable(network_of(source.model)(verified_inputs(source.samples)))
    difference = check_agreement(expected, found, str(name), "the exported model", tolerance)
    return f"verified on {source.samples.describe(len(found[0]))}: the SDK is within {difference:.1e} of the source"
