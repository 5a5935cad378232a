"""What a model's own files say about feeding it: Paddle's `inference.yml`, and the metadata in an ONNX file."""

import ast
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from export.request import ExportError
from export.sources.formats import paddle_program
from sdk.errors import one_line
from sdk.files import decode_text
from sdk.runtime.spec import Colour, Fit


@dataclass(frozen=True)
class Hints:
    """Part of a model's description. None is unknown. `mean` and `std` are for pixels of 0..255."""

    labels: tuple[str, ...] | None = None
    colour: Colour | None = None
    size: tuple[int, int] | None = None  # height and width
    fit: Fit | None = None
    resize: int | None = None  # the short side before a centre crop
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    is_bilinear: bool | None = None  # whether it learnt from OpenCV's bilinear resizing

    def over(self, weaker: "Hints") -> "Hints":
        """These hints, with their gaps filled from the `weaker`."""
        known = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(weaker, **{name: value for name, value in known.items() if value is not None})


_PP_OCR = Hints(colour="bgr", fit="line", mean=(127.5,), std=(127.5,), is_bilinear=True)
_PASSIVE_STEPS = {"ToCHWImage", "KeepKeys", "MultiLabelEncode", "CTCLabelEncode", "ClsLabelEncode"}


def hints_of(source: Path, metadata: dict[str, str]) -> Hints:
    """All that the source says of itself. `metadata` is that of its ONNX form."""
    program = paddle_program(source)
    deploy_file = (program or source).with_name("inference.yml")
    # PaddleX also copies the file beside the inference.onnx that it converts to.
    if (program or source.stem == "inference") and deploy_file.is_file():
        return _from_deploy_file(deploy_file)
    if "character" in metadata:  # RapidOCR's copies of PP-OCR
        return replace(_PP_OCR, labels=tuple(each for each in metadata["character"].split("\n") if each))
    return _from_ultralytics(metadata) if "names" in metadata and "stride" in metadata else Hints()


def _from_ultralytics(metadata: dict[str, str]) -> Hints:
    task = metadata.get("task", "detect")
    if task not in ("detect", "classify"):
        raise ExportError(f"this is an Ultralytics model for the task {task!r}; expected detect or classify")
    names = ast.literal_eval(metadata["names"])
    labels = tuple(map(str, names.values() if isinstance(names, dict) else names))
    size = tuple(ast.literal_eval(metadata["imgsz"])) if "imgsz" in metadata else None
    return Hints(labels, "rgb", size, "crop" if task == "classify" else None, mean=(0.0,), std=(255.0,))


def _from_deploy_file(path: Path) -> Hints:
    import yaml

    try:
        config = yaml.safe_load(decode_text(path.read_bytes())) or {}
        if "PreProcess" not in config:  # PaddleDetection spells it otherwise
            raise ExportError(f"{path} describes no classifier or line recogniser, which are what Paddle can export")
        hints = Hints(labels=_deployed_labels(config.get("PostProcess") or {}), colour="rgb", fit="stretch")
        for step in config["PreProcess"]["transform_ops"]:
            ((name, options),) = step.items()
            hints = _from_step(name, options or {}, path).over(hints)
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise ExportError(f"cannot understand {path} ({one_line(error)}); move it away, and pass the flags") from error
    return hints


def _deployed_labels(steps: dict[str, Any]) -> tuple[str, ...] | None:
    if "MultiLabelThreshOutput" in steps:
        raise ExportError("the model gives several labels to a picture; Classifier picks one class")
    labels = steps.get("character_dict") or (steps.get("Topk") or {}).get("label_list")
    return tuple(map(str, labels)) if labels else None


def _from_step(name: str, options: dict[str, Any], path: Path) -> Hints:
    if name == "DecodeImage":
        is_bgr = options.get("img_mode") == "BGR" or options.get("to_rgb") is False
        return Hints(colour="bgr" if is_bgr else "rgb")
    if name == "ResizeImage":
        is_bilinear = options.get("backend", "cv2") == "cv2" and options.get("interpolation") in (None, "bilinear")
        if options.get("resize_short"):
            return Hints(resize=int(options["resize_short"]), is_bilinear=is_bilinear)
        return Hints(size=_height_and_width(options["size"]), is_bilinear=is_bilinear)
    if name == "CropImage":
        return Hints(size=_height_and_width(options["size"]), fit="crop")
    if name == "NormalizeImage":
        numerator, _, denominator = str(options.get("scale", "1/255")).partition("/")
        scale = float(numerator) / float(denominator or 1)
        mean, std = (tuple((np.array(options[key]) / scale).round(4).tolist()) for key in ("mean", "std"))
        return Hints(mean=mean, std=std)
    if name in ("RecResizeImg", "ClsResizeImg"):
        return replace(_PP_OCR, colour=None, size=tuple(options["image_shape"][1:]))
    if name not in _PASSIVE_STEPS:
        raise ExportError(f"{path} has the step {name}, which no classifier or line recogniser that we know has")
    return Hints()


def _height_and_width(size: int | str | list[int]) -> tuple[int, int]:
    """PaddleClas gives one side, or the width first."""
    return (int(size[1]), int(size[0])) if isinstance(size, list) else (int(size), int(size))
