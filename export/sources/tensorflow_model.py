"""A SavedModel or a Keras file: to ONNX through tf2onnx, and run in TensorFlow."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
from tf2onnx import optimizer, tf_loader, tfonnx

from export.graph.simplify import OPSET
from export.request import ExportError, Request
from export.sources.keras2 import is_keras2_file, load_keras2
from sdk.runtime.agreement import Network


def to_native(request: Request, folder: Path) -> Path:
    """A SavedModel as it is, or else the Keras file written as one."""
    source = request.source
    if source.is_dir():
        return source
    model = (
        load_keras2(source)
        if is_keras2_file(source)
        else keras.saving.load_model(source, compile=False, safe_mode=True)
    )
    if any(layer.compute_dtype != "float32" for layer in model.layers if "float" in layer.compute_dtype):
        raise ExportError(f"{source} uses mixed precision; rebuild it in float32, call set_weights, and save that")
    model.export(str(folder), verbose=False)
    return folder


def convert(native: Path, work: Path) -> onnx.ModelProto:
    """The SavedModel's graph."""
    frozen, inputs, outputs = tf_loader.from_saved_model(str(native), None, None, signatures=["serving_default"])
    with tf.Graph().as_default() as imported:
        tf.import_graph_def(frozen, name="")
    with tf_loader.tf_session(graph=imported):
        graph = tfonnx.process_tf_graph(imported, input_names=inputs, output_names=outputs, opset=OPSET)
    model: onnx.ModelProto = optimizer.optimize_graph(graph).make_model("edgesight")
    return model


def open_native(native: Path) -> Network:
    """The SavedModel in TensorFlow."""
    loaded = tf.saved_model.load(str(native))
    if "serving_default" not in loaded.signatures:
        raise ExportError(f"{native} has no serving_default signature; save it with model.export(folder)")

    # `loaded` owns the variables, and must live as long as the function.
    def run(inputs: np.ndarray, owner: Any = loaded) -> list[np.ndarray]:
        outputs = owner.signatures["serving_default"](tf.constant(inputs))
        return [output.numpy() for _, output in sorted(outputs.items())]

    return run
