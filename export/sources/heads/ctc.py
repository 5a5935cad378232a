"""A CTC line recogniser's output, such as PP-OCR's or a CRNN's: scores for each symbol and a blank, at each step."""

from dataclasses import dataclass

import numpy as np
import onnx

from export.graph.edit import Builder, set_outputs
from export.request import ExportError
from export.sources.heads.head import Head, add_logarithm, are_probabilities, last_step
from export.sources.hints import Hints
from sdk.vision.scores import softmax

_LEAST_BLANK_SHARE = 0.5  # of the steps of a flat picture


@dataclass(frozen=True)
class CtcHead(Head):
    """It ends in logits of shape (batch, steps, symbols + 1), with the blank last."""

    steps: int
    columns: int
    is_blank_first: bool
    is_time_major: bool

    name = "a CTC line recogniser"
    kind = "text-reader"
    fits = "line", "stretch"
    conventions = Hints(fit="line")

    @classmethod
    def recognise(cls, outputs: list[np.ndarray], size: tuple[int, int]) -> Head | None:
        """Steps along the width, which on a flat picture mostly choose the first or the last column: the blank."""
        if len(outputs) != 1 or outputs[0].ndim != 3 or 1 not in outputs[0].shape[:2]:
            return None
        steps = outputs[0].reshape(-1, outputs[0].shape[2])
        if len(steps) > size[1] or not np.ptp(steps):
            return None
        for blank in 0, steps.shape[1] - 1:
            if (steps.argmax(1) == blank).mean() >= _LEAST_BLANK_SHARE:
                return cls(len(steps), steps.shape[1], is_blank_first=blank == 0, is_time_major=len(outputs[0]) != 1)
        return None

    def check_labels(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """One for each column but the blank. PP-OCR's dictionaries leave out the space, which comes last."""
        if len(labels) == self.columns - 2 and " " not in labels:
            return (*labels, " ")
        if len(labels) != self.columns - 1:
            raise ExportError(
                f"the model looks like {self.name} of {self.columns - 1} symbols and a blank, but --labels names "
                f"{len(labels)}; a detector with its suppression built in cannot be exported"
            )
        return labels

    def attach(self, model: onnx.ModelProto, outputs: np.ndarray) -> list[np.ndarray]:
        """End in logits with the blank last. Returns probabilities."""
        if self.is_time_major:  # the pictures were run one at a time, and their steps put end to end
            outputs = outputs.reshape(-1, self.steps, self.columns)
        builder, end = Builder(model.graph), model.graph.output[0].name
        last = last_step(model, ("Identity",))
        if last.op_type in ("Softmax", "LogSoftmax"):
            end = last.input[0]
        elif are_probabilities(outputs):
            end = add_logarithm(builder, end)
        if self.is_blank_first:
            end = builder.add("Concat", builder.slice(end, 1, self.columns, 2), builder.slice(end, 0, 1, 2), axis=2)
        if self.is_time_major:
            end = builder.add("Transpose", end, perm=[1, 0, 2])
        end = builder.add("Cast", end, to=onnx.TensorProto.FLOAT)
        model.graph.node.extend(builder.nodes)
        set_outputs(model.graph, [end])
        probabilities = outputs if are_probabilities(outputs) else softmax(outputs)
        return [np.roll(probabilities, -1, 2) if self.is_blank_first else probabilities]

    @staticmethod
    def comparable(outputs: list[np.ndarray]) -> list[np.ndarray]:
        """Probabilities."""
        return [softmax(outputs[0])]
