"""How a network wants its input, from its graph and the user's flags. What neither tells is asked for."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from export.request import ExportError, Request
from sdk.runtime.spec import ModelSpec

_QUESTIONS = {
    "labels": "--labels (a file with one name a line, or names with commas between)",
    "colour": "--colour (rgb or bgr)",
    "size": "--size (height and width)",
    "layout": "--layout (nchw or nhwc)",
    "mean": "--mean",
    "std": "--std (the network gets (pixel - mean) / std, of pixels 0..255; --mean 0 --std 1 if it scales them itself)",
}


@dataclass(frozen=True)
class Feeding:
    """The way from uint8 NHWC pixels to the network's own input."""

    channels_first: bool
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    dtype: str = "float32"

    def apply(self, images: np.ndarray) -> np.ndarray:
        scaled = ((images - np.array(self.mean)) / np.array(self.std)).astype(self.dtype)
        return np.ascontiguousarray(scaled.transpose(0, 3, 1, 2)) if self.channels_first else scaled


def image_input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    if len(inputs) != 1 or len(inputs[0].type.tensor_type.shape.dim) != 4:
        raise ExportError(
            f"expected one input of four dimensions, got {[onnx.helper.printable_value_info(each) for each in inputs]}"
        )
    return inputs[0]


def describe(model: onnx.ModelProto, request: Request) -> tuple[ModelSpec, Feeding]:
    if len(model.graph.output) != 1:
        raise ExportError(f"a classifier has one output, and {request.source} has {len(model.graph.output)}")
    tensor = image_input(model).type.tensor_type
    dims = [max(dim.dim_value, 0) for dim in tensor.shape.dim]
    layouts = [name for name, at in (("nchw", 1), ("nhwc", 3)) if dims[at] in (1, 3) and request.layout in (None, name)]
    layout = layouts[0] if len(layouts) == 1 else request.layout
    channels, *own_size = dims[1:] if layout == "nchw" else (dims[3], *dims[1:3])
    size = (request.size * 2)[:2] if request.size else own_size if layout and all(own_size) else None
    colour = request.colour or ("grey" if layout and channels == 1 else None)

    answers = vars(request) | {"layout": layout, "size": size, "colour": colour}
    missing = [question for name, question in _QUESTIONS.items() if not answers[name]]
    if missing:
        raise ExportError(f"{request.source} does not say how it is to be fed; pass {', '.join(missing)}")
    assert size and colour and request.labels and request.mean and request.std

    if any(own not in (0, asked) for own, asked in zip(own_size, size, strict=True)):
        raise ExportError(f"--size is {size[0]} {size[1]}, but the model takes {own_size[0]} {own_size[1]}")
    provenance = {"source": request.source.name, "mean": request.mean, "std": request.std}
    spec = ModelSpec(
        "classifier", size[0], size[1], colour, request.fit or "stretch", _labels(request.labels), provenance=provenance
    )
    if channels not in (0, spec.channels):
        raise ExportError(f"--colour {colour} has {spec.channels} channels, but the model takes {channels}")
    if spec.fit == "ink" and colour != "grey":
        raise ExportError(f"--fit ink gives a grey picture, but --colour is {colour}")
    if not {len(request.mean), len(request.std)} <= {1, spec.channels}:
        raise ExportError(f"--mean and --std each take one value, or one a channel ({spec.channels})")
    if min(request.std) < 1:
        raise ExportError(
            "--mean and --std are for pixels of 0..255; multiply values for 0..1 by 255 (0.229 is 58.395)"
        )
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name
    return spec, Feeding(layout == "nchw", tuple(request.mean), tuple(request.std), dtype)


def _labels(given: str) -> tuple[str, ...]:
    if "," in given:
        return tuple(name.strip() for name in given.split(","))
    try:
        return tuple(line.strip() for line in Path(given).read_text("utf-8-sig").strip().splitlines())
    except (OSError, UnicodeDecodeError) as error:
        raise ExportError(f"cannot read the labels in {given} as UTF-8 text: {error}") from error
