"""An untrained ResNet-20 (He et al., 2016) to time the CIFAR model against: python -m benchmarks.resnet20 FILE.onnx

It needs the `export` extra. Batch norm is left out, since it folds into the convolutions.
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

from sdk.runtime.spec import METADATA_KEY, ModelSpec
from trainers.datasets.cifar import LABELS


def build() -> onnx.ModelProto:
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


if __name__ == "__main__":
    onnx.save(build(), sys.argv[1])
