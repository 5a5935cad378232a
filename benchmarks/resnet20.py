"""An untrained ResNet-20 (He et al., 2016) to time the CIFAR model against.

It needs the `export` extra. Batch norm is left out, since it folds into the convolutions.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sdk.cli.running import run_command
from sdk.files import refuse_existing, write_bytes
from sdk.runtime.spec import METADATA_KEY, ModelSpec
from trainers.datasets.cifar import LABELS


def build() -> onnx.ModelProto:
    """The network with random weights, as a model file that `Classifier` opens."""
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def add(operator: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"x{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    def conv(x: str, channels: int, filters: int, kernel: int = 3, stride: int = 1) -> str:
        for shape in (filters, channels, kernel, kernel), (filters,):
            values = np.random.default_rng(len(weights)).normal(0, 0.05, shape).astype(np.float32)
            weights.append(numpy_helper.from_array(values, f"w{len(weights)}"))
        return add("Conv", x, weights[-2].name, weights[-1].name, strides=[stride] * 2, pads=[kernel // 2] * 4)

    x = add("Cast", add("Transpose", "image", perm=[0, 3, 1, 2]), to=onnx.TensorProto.FLOAT)
    x, channels = add("Relu", conv(x, 3, 16)), 16
    for filters in [16] * 3 + [32] * 3 + [64] * 3:
        stride = filters // channels
        y = conv(add("Relu", conv(x, channels, filters, 3, stride)), filters, filters)
        x, channels = add("Relu", add("Add", y, x if stride == 1 else conv(x, channels, filters, 1, stride))), filters
    logits = add("Flatten", conv(add("GlobalAveragePool", x), 64, 10, 1))
    image = helper.make_tensor_value_info("image", onnx.TensorProto.UINT8, ["batch", 32, 32, 3])
    output = helper.make_tensor_value_info(logits, onnx.TensorProto.FLOAT, ["batch", 10])
    graph = helper.make_graph(nodes, "resnet20", [image], [output], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    helper.set_model_props(model, {METADATA_KEY: ModelSpec("classifier", 32, 32, "rgb", labels=LABELS).to_json()})
    return model


def main(argv: list[str] | None = None) -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m benchmarks.resnet20", description=__doc__)
    parser.add_argument("out", type=Path, metavar="FILE.onnx")
    out = parser.parse_args(argv).out
    refuse_existing(out, overwrite=False)
    write_bytes(out, build().SerializeToString())


if __name__ == "__main__":
    sys.exit(run_command(main))
