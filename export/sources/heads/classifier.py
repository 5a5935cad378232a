"""A classifier's output: logits, probabilities, or one number for the second of two classes."""

from dataclasses import dataclass

import numpy as np
import onnx

from export.graph.edit import Builder, set_outputs
from export.request import ExportError
from export.sources.heads.head import Head, add_logarithm, are_probabilities, last_step
from sdk.vision.scores import softmax


@dataclass(frozen=True)
class ClassifierHead(Head):
    """It ends in one logit a class."""

    scores: int

    name = "a classifier"
    kind = "classifier"
    fits = "stretch", "crop", "ink", "line"

    @classmethod
    def recognise(cls, outputs: list[np.ndarray], size: tuple[int, int]) -> Head | None:
        """One row of scores."""
        return cls(outputs[0].size) if len(outputs) == 1 and outputs[0].squeeze().ndim <= 1 else None

    def check_labels(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """One a score, or two for a single score."""
        if len(labels) != max(self.scores, 2):
            raise ExportError(f"the model gives {self.scores} scores, but --labels names {len(labels)} classes")
        return labels

    def attach(self, model: onnx.ModelProto, outputs: np.ndarray) -> list[np.ndarray]:
        """End in logits. Returns probabilities."""
        scores = outputs.reshape(len(outputs), -1).astype(np.float32)
        ends_in_sigmoid = last_step(model, ("Identity", "Reshape", "Flatten", "Squeeze", "Cast")).op_type == "Sigmoid"
        if ends_in_sigmoid and self.scores > 1:
            raise ExportError(
                "the model ends in a sigmoid for each class, so it tags pictures; Classifier picks one class"
            )
        builder = Builder(model.graph)
        end = builder.add("Flatten", builder.add("Cast", model.graph.output[0].name, to=onnx.TensorProto.FLOAT))
        if self.scores == 1:  # a probability p becomes (1 - p, p), and a logit z becomes (0, z)
            factors, shifts = np.array([[-1, 1], [1, 0]] if ends_in_sigmoid else [[0, 1], [0, 0]], np.float32)
            end = builder.add("Add", builder.add("Mul", end, factors), shifts)
            scores = scores * factors + shifts
        if are_probabilities(scores):
            end = add_logarithm(builder, end)
        else:
            scores = softmax(scores)
        model.graph.node.extend(builder.nodes)
        set_outputs(model.graph, [end])
        return [scores]

    @staticmethod
    def comparable(outputs: list[np.ndarray]) -> list[np.ndarray]:
        """Probabilities, since the logarithm of a tiny one is mostly rounding."""
        return [softmax(outputs[0])]
