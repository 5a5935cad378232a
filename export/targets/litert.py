"""LiteRT (TensorFlow Lite), through TensorFlow's own converter."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tensorflow as tf

from export.targets.tensorflow_graph import to_tensorflow


def write(static: onnx.ModelProto, folder: Path, half: bool) -> None:
    """Write `model.tflite`."""
    converter = _converter(static)
    if half:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16]
    (folder / "model.tflite").write_bytes(converter.convert())


def write_int8(static: onnx.ModelProto, folder: Path, calibration: np.ndarray) -> None:
    """Write `model.tflite` with integer layers between a float input and float outputs."""
    converter = _converter(static)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([picture[None].astype(np.float32)] for picture in calibration)
    (folder / "model.tflite").write_bytes(converter.convert())


def _converter(static: onnx.ModelProto) -> Any:
    module = tf.Module()  # with one, the file gets a signature that names its input and outputs
    return tf.lite.TFLiteConverter.from_concrete_functions([to_tensorflow(static)], module)
