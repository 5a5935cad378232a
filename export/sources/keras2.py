"""An .h5 file of Keras 2, such as Teachable Machine's. Keras 3 reads it once its configuration is mended."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import h5py
import keras


def is_keras2_file(path: Path) -> bool:
    """Whether Keras 2 saved a whole model in this file."""
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return "model_config" in file.attrs and str(file.attrs.get("keras_version", "")).startswith("2.")


def load_keras2(path: Path) -> keras.Model:
    """The model, loaded from a mended copy of the file."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder) / "model.h5")
        with h5py.File(copy, "r+") as file:
            file.attrs["model_config"] = json.dumps(_mended(json.loads(file.attrs["model_config"])))
        return keras.saving.load_model(copy, compile=False, safe_mode=True)


def _mended(layer: dict[str, Any]) -> dict[str, Any]:
    kind, config = layer["class_name"], layer["config"]
    if kind in ("DepthwiseConv2D", "SeparableConv2D", "Conv2DTranspose"):
        config.pop("groups", None)  # always 1, and Keras 3 refuses the name
    for inner in config.get("layers", []):
        _mended(inner)
    # Keras 3 takes a list of one tensor for a list, and hands it on as one to the next layer.
    for ends in "input_layers", "output_layers":
        if len(config.get(ends, ())) == 1:
            config[ends] = config[ends][0]
    return layer
