"""Tiny networks in the layouts that other toolkits export, whose right answers are known."""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper


def network(path, shape, body, opset=13, metadata=None, **weights):
    """Save a graph from `x` to `y`, given in ONNX's text form."""
    header = f'<ir_version: 7, opset_import: ["": {opset}, "custom": 1]>'
    model = onnx.parser.parse_model(f"{header} g (float[{shape}] x) => (float y) {{ {body} }}")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    for name, value in weights.items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    return path


def brightest_channel(path, shape="N,3,8,8", ending="y = Identity(means)", opset=13, flatten="Flatten(pooled)"):
    """A classifier whose logits are the means of its input's channels."""
    body = f"mixed = Conv(x, w)\n pooled = GlobalAveragePool(mixed)\n means = {flatten}\n {ending}"
    return network(path, shape, body, opset, w=np.eye(3)[..., None, None], one_row=[1, 3])


def yolo(path, layout, metadata=None):
    """A detector of 64x64 and two classes. It finds class 1 at (12, 20, 44, 36), surer the brighter channel 0 is."""
    cells = np.array([(x, y, stride) for stride in (8, 16, 32) for y, x in np.ndindex(64 // stride, 64 // stride)])
    rows = np.column_stack(
        [(cells[:, :2] + 0.5) * cells[:, 2:], np.full((len(cells), 2), 8), np.zeros((len(cells), 3))]
    )
    rows[27, :5] = 28, 28, 32, 16, 1  # the cell (3, 3) of the finest grid
    brightness = np.zeros_like(rows)
    brightness[27, 6] = 1 / 255 if layout.startswith("yolox") else 1
    if layout == "yolox":
        rows[:, :4] = np.column_stack([rows[:, :2] / cells[:, 2:] - cells[:, :2], np.log(rows[:, 2:4] / cells[:, 2:])])
    elif layout == "yolov5":
        rows, brightness = np.tile(rows, (3, 1)), np.tile(brightness, (3, 1))
    elif layout == "yolov8":
        rows, brightness = np.delete(rows, 4, axis=1).T, np.delete(brightness, 4, axis=1).T
    body = """
        peaks = GlobalMaxPool(x)
        first = Conv(peaks, pick)
        peak = Reshape(first, one_each)
        scores = Mul(peak, brightness)
        y = Add(scores, rows)"""
    pick, one_each = np.eye(3)[:1, :, None, None], [-1, 1, 1]
    weights = {"rows": rows[None], "brightness": brightness[None], "pick": pick, "one_each": one_each}
    return network(path, "N,3,64,64", body, metadata=metadata, **weights)


def colour_reader(path, blank_first=True, ending="y = Softmax<axis=2>(steps)", metadata=None):
    """A CTC recogniser of height 16 and any width. It reads a stripe of channel 0, 1 or 2 as its symbol 0, 1 or 2."""
    symbols, blank = 10 * (np.eye(3) * 1.5 - 0.5), np.zeros((1, 3))
    weights, bias = np.vstack([blank, symbols, blank]), np.array([5.0, 0, 0, 0, -9])  # the last is a space
    if not blank_first:
        weights, bias = np.roll(weights, -1, axis=0), np.roll(bias, -1)
    body = f"""
        columns = AveragePool<kernel_shape=[16, 8], strides=[16, 8]>(x)
        logits = Conv(columns, w, b)
        row = Squeeze(logits, two)
        steps = Transpose<perm=[0, 2, 1]>(row)
        {ending}"""
    return network(path, "N,3,16,W", body, metadata=metadata, w=weights[..., None, None], b=bias, two=[2])
