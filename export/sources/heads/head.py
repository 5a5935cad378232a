"""What every kind of head does."""

from abc import ABC, abstractmethod

import numpy as np
import onnx

from export.graph.edit import Builder, makers_of
from export.sources.hints import Hints
from sdk.runtime.spec import Fit, Kind

_LEAST_PROBABILITY = 1e-30  # keeps a logarithm finite


class Head(ABC):
    """One layout of a network's output."""

    name: str  # with its article, for messages
    kind: Kind
    fits: tuple[Fit, ...]
    conventions = Hints()  # how every network of this layout is fed, unless the user says otherwise
    thresholds: dict[str, float] = {}

    @classmethod
    @abstractmethod
    def recognise(cls, outputs: list[np.ndarray], size: tuple[int, int]) -> "Head | None":
        """The head, if the outputs for one flat picture of this height and width have its layout."""

    @abstractmethod
    def check_labels(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """The labels for the spec. Raises if they do not suit the output."""

    @abstractmethod
    def attach(self, model: onnx.ModelProto, outputs: np.ndarray) -> list[np.ndarray]:
        """Give the graph our ending. Returns what the network's own `outputs` become, as `comparable` gives them."""

    @staticmethod
    def comparable(outputs: list[np.ndarray]) -> list[np.ndarray]:
        """The ending's outputs in a form in which a difference matters."""
        return outputs


def last_step(model: onnx.ModelProto, passing: tuple[str, ...]) -> onnx.NodeProto:
    """The node that gives the first output, looking back past operators of these types."""
    makers = makers_of(model.graph)
    last = makers[model.graph.output[0].name]
    while last.op_type in passing and last.input[0] in makers:
        last = makers[last.input[0]]
    return last


def add_logarithm(builder: Builder, probabilities: str) -> str:
    """Add the nodes that turn probabilities into logits."""
    bounds = np.array(_LEAST_PROBABILITY, np.float32), np.array(2, np.float32)
    return builder.add("Log", builder.add("Clip", probabilities, *bounds))


def are_probabilities(scores: np.ndarray) -> bool:
    """Whether the last axis holds shares of one."""
    return bool((scores >= 0).all() and np.allclose(scores.sum(-1), 1, atol=1e-3))
