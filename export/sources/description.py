"""How an outside network wants its input: from its graph, its own files and the user's flags. The rest is asked for."""

from dataclasses import replace

import numpy as np
import onnx

from export.graph.edit import dimensions_of, image_input
from export.graph.pixels import Feeding
from export.request import ExportError, Layout, Request
from export.sources.heads import Head, recognise_head
from export.sources.hints import Hints, hints_of
from export.sources.labels import class_names, read_labels
from sdk.errors import ModelError
from sdk.runtime.session import Session
from sdk.runtime.spec import ModelSpec

_QUESTIONS = {
    "labels": "--labels (a file with one name a line, or names with commas between)",
    "colour": "--colour (rgb or bgr)",
    "size": "--size (height and width)",
    "mean": "--mean",
    "std": "--std (the network gets (pixel - mean) / std, of pixels 0..255; --mean 0 --std 1 if it scales them itself)",
}
_TRIAL_SIDE = 320  # for a side that nothing has told yet; PP-OCR also pads its lines to this width
_CHANNEL_AXIS: dict[Layout, int] = {"nchw": 1, "nhwc": 3}


def describe(model: onnx.ModelProto, metadata: dict[str, str], request: Request) -> tuple[ModelSpec, Feeding, Head]:
    """The model's spec, how it is fed, and what its output is. Its input is resized if `--size` differs."""
    layout = _layout(model, request)
    dimensions = dimensions_of(image_input(model))
    channels = dimensions.pop(_CHANNEL_AXIS[layout])
    own_height, own_width = dimensions[1:]
    from_graph = Hints(
        colour="grey" if channels == 1 else None, size=(own_height, own_width) if own_height and own_width else None
    )
    hints = _from_flags(request).over(from_graph).over(hints_of(request.source, metadata))

    size = hints.size or (own_height or _TRIAL_SIDE, own_width or _TRIAL_SIDE)
    channels = channels or (1 if hints.colour == "grey" else 3)
    head = recognise_head(_trial_output(model, layout, size, channels), size, str(request.source))
    hints = hints.over(head.conventions)
    takes_any_width = head.kind == "text-reader" and not own_width and not request.size and hints.fit == "line"
    if takes_any_width and own_height:
        hints = hints.over(Hints(size=size))

    missing = [question for name, question in _QUESTIONS.items() if not getattr(hints, name)]
    if missing:
        raise ExportError(f"{request.source} does not say how it is to be fed; pass {', '.join(missing)}")
    assert hints.mean and hints.std
    spec = _spec(hints, head, request)
    _check(spec, hints.mean, hints.std, channels, head)
    if takes_any_width:
        spec = replace(spec, width=None, min_width=spec.size[0])
    dtype = onnx.helper.tensor_dtype_to_np_dtype(image_input(model).type.tensor_type.elem_type).name
    return spec, Feeding(layout == "nchw", hints.mean, hints.std, dtype), head


def _from_flags(request: Request) -> Hints:
    return Hints(
        labels=read_labels(request.labels) if request.labels else None,
        colour=request.colour,
        size=request.height_and_width,
        fit=request.fit or ("crop" if request.resize else None),
        resize=request.resize,
        mean=tuple(request.mean) if request.mean else None,
        std=tuple(request.std) if request.std else None,
    )


def _layout(model: onnx.ModelProto, request: Request) -> Layout:
    dimensions = dimensions_of(image_input(model))
    possible = [name for name, axis in _CHANNEL_AXIS.items() if dimensions[axis] in (1, 3)]
    if request.layout:
        return request.layout
    if len(possible) != 1:
        raise ExportError(f"the shape of {request.source}'s input does not tell its layout; pass --layout nchw or nhwc")
    return possible[0]


def _trial_output(model: onnx.ModelProto, layout: Layout, size: tuple[int, int], channels: int) -> list[np.ndarray]:
    """The outputs for a flat picture. A network may run at sizes other than the one that its file declares."""
    image = image_input(model)
    declared, dims = dimensions_of(image), image.type.tensor_type.shape.dim
    shape = [1, channels, *size] if layout == "nchw" else [1, *size, channels]
    is_resized = any(own not in (0, asked) for own, asked in zip(declared[1:], shape[1:], strict=True))
    if is_resized:
        for dim, side in zip(dims[1:], shape[1:], strict=True):
            dim.dim_value = side
        del model.graph.value_info[:]
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
    dtype = onnx.helper.tensor_dtype_to_np_dtype(image.type.tensor_type.elem_type)
    try:
        return Session(model.SerializeToString(), origin="it").run(np.zeros(shape, dtype))
    except ModelError as error:
        takes = f"; the model declares {'x'.join(str(each or '?') for each in declared[1:])}" if is_resized else ""
        raise ExportError(f"the model does not run at --size {size[0]} {size[1]}{takes} ({error.__cause__})") from None


def _spec(hints: Hints, head: Head, request: Request) -> ModelSpec:
    assert hints.labels and hints.size and hints.colour and hints.mean
    fit = hints.fit or "stretch"
    if request.resize and (fit != "crop" or request.resize < min(hints.size)):
        raise ExportError(f"--resize goes with --fit crop, and is at least the input's side of {min(hints.size)}")
    spec = ModelSpec(
        head.kind,
        *hints.size,
        hints.colour,
        fit,
        head.check_labels(hints.labels if head.kind == "text-reader" else class_names(hints.labels)),
        crop_share=min(hints.size) / hints.resize if hints.resize and fit == "crop" else 1.0,
        interpolation="linear" if hints.is_bilinear or request.resize or fit == "line" else "area",
        thresholds=head.thresholds,
        provenance={"source": request.source.resolve().name, "mean": hints.mean, "std": hints.std},
    )
    # A line is padded with the grey that the network gets as zero.
    return replace(spec, padding=round(float(np.mean(hints.mean)))) if fit == "line" else spec


def _check(spec: ModelSpec, mean: tuple[float, ...], std: tuple[float, ...], channels: int, head: Head) -> None:
    if channels != spec.channels:
        raise ExportError(f"--colour {spec.colour} has {spec.channels} channels, but the model takes {channels}")
    if spec.fit not in head.fits:
        raise ExportError(f"--fit is {spec.fit}; for {head.name}, expected {' or '.join(head.fits)}")
    if spec.fit == "ink" and spec.colour != "grey":
        raise ExportError(f"--fit ink gives a grey picture, but --colour is {spec.colour}")
    if not {len(mean), len(std)} <= {1, spec.channels}:
        raise ExportError(f"--mean and --std each take one value, or one a channel ({spec.channels})")
    if min(std) < 1:
        raise ExportError(
            "--mean and --std are for pixels of 0..255; multiply values for 0..1 by 255 (0.229 is 58.395)"
        )
