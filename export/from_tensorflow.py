"""A SavedModel: to ONNX through tf2onnx, and run in TensorFlow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tf2onnx import optimizer, tf_loader, tfonnx

from export.graph import OPSET
from export.request import ExportError


def to_native(source: Path, folder: Path) -> Path:
    if source.is_dir():
        return source
    model = keras.saving.load_model(source, compile=False, safe_mode=True)
    if any(layer.compute_dtype != "float32" for layer in model.layers if "float" in layer.compute_dtype):
        raise ExportError(f"{source} uses mixed precision; rebuild it in float32, call set_weights, and save that")
    model.export(str(folder), verbose=False)
    return folder


def _signature(native: Path) -> tuple[Any, Any]:
    loaded = tf.saved_model.load(str(native))
    if "serving_default" not in loaded.signatures:
        raise ExportError(f"{native} has no serving_default signature; save it with model.export(folder)")
    return loaded, loaded.signatures["serving_default"]


def convert(native: Path, onnx_file: Path) -> None:
    frozen, inputs, outputs = tf_loader.from_saved_model(str(native), None, None, signatures=["serving_default"])
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(frozen, name="")
    with tf_loader.tf_session(graph=imported):
        graph = tfonnx.process_tf_graph(imported, input_names=inputs, output_names=outputs, opset=OPSET)
    onnx_file.write_bytes(optimizer.optimize_graph(graph).make_model("edgesight").SerializeToString())


def open_native(native: Path) -> Callable[[np.ndarray], list[np.ndarray]]:
    loaded, signature = _signature(native)

    # `loaded` owns the variables, and must live as long as the function.
    def run(inputs: np.ndarray, _owner: object = loaded) -> list[np.ndarray]:
        return [output.numpy() for _, output in sorted(signature(tf.constant(inputs)).items())]

    return run
