"""DINOv2-small (Oquab et al., 2023) as a teacher: a small network learns to give its features. It is never shipped."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import keras
import numpy as np
from keras import ops

from sdk.errors import DataError, one_line

WEIGHTS = "facebook/dinov2-small"
TERMS = f"distilled from {WEIGHTS} (Apache-2.0)"
WIDTH = 384
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_PATCH, _HEADS, _BLOCKS = 14, 6, 12
_MEAN, _DEVIATION = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])

Weights = dict[str, np.ndarray]


def teacher(folder: Path, side: int, cells: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function from square RGB pictures to the features of each whole picture and then of its grid's cells.

    The weights are `folder`'s dinov2-small.safetensors, or else downloaded.
    """

    @cache  # built at the first call, so that the workers are forked before a device is opened
    def network() -> keras.Model:
        return _network(_read_weights(folder / "dinov2-small.safetensors"), side, cells)

    return lambda images: np.asarray(network().predict_on_batch(images))


def _read_weights(path: Path) -> Weights:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    try:
        stored = load_file(path if path.exists() else hf_hub_download(WEIGHTS, "model.safetensors", revision=_REVISION))
    except OSError as error:
        raise DataError(f"cannot download {WEIGHTS} ({one_line(error)}); put its weights at {path}") from error
    return {name: array.astype(np.float32) for name, array in stored.items()}


def _network(weights: Weights, side: int, cells: int) -> keras.Model:
    patches = 2 * cells  # along a side
    image = keras.Input((side, side, 3), dtype="uint8")
    x = ops.image.resize(ops.cast(image, "float32"), (patches * _PATCH, patches * _PATCH))
    x = keras.layers.Rescaling(1 / _DEVIATION, -_MEAN / _DEVIATION)(x)
    x = _embed(x, weights, patches)
    for block in range(_BLOCKS):
        name = f"encoder.layer.{block}"
        y = _attention(_norm(x, weights, f"{name}.norm1"), weights, f"{name}.attention")
        x = x + y * weights[f"{name}.layer_scale1.lambda1"]
        y = ops.gelu(_dense(_norm(x, weights, f"{name}.norm2"), weights, f"{name}.mlp.fc1"))
        x = x + _dense(y, weights, f"{name}.mlp.fc2") * weights[f"{name}.layer_scale2.lambda1"]
    x = _norm(x, weights, "layernorm")
    grid = keras.layers.AveragePooling2D(2)(ops.reshape(x[:, 1:], (-1, patches, patches, WIDTH)))
    return keras.Model(image, ops.concatenate([x[:, :1], ops.reshape(grid, (-1, cells * cells, WIDTH))], 1))


def _embed(x: keras.KerasTensor, weights: Weights, patches: int) -> keras.KerasTensor:
    """The class token and then a token a patch, each with its position added."""
    name = "embeddings.patch_embeddings.projection"
    projection = keras.layers.Conv2D(WIDTH, _PATCH, _PATCH)
    tokens = ops.reshape(projection(x), (-1, patches * patches, WIDTH))
    projection.set_weights([weights[f"{name}.weight"].transpose(2, 3, 1, 0), weights[f"{name}.bias"]])
    positions = weights["embeddings.position_embeddings"][0]
    trained = round((len(positions) - 1) ** 0.5)
    planes = positions[1:].T.reshape(WIDTH, trained, trained)
    resized = np.stack([cv2.resize(each, (patches, patches), interpolation=cv2.INTER_CUBIC) for each in planes], -1)
    first = weights["embeddings.cls_token"][0] + positions[:1]
    return ops.pad(tokens, [(0, 0), (1, 0), (0, 0)]) + np.concatenate([first, resized.reshape(-1, WIDTH)])[None]


def _attention(x: keras.KerasTensor, weights: Weights, name: str) -> keras.KerasTensor:
    tokens, depth = x.shape[1], WIDTH // _HEADS
    query, key, value = (
        ops.reshape(_dense(x, weights, f"{name}.attention.{part}"), (-1, tokens, _HEADS, depth))
        for part in ("query", "key", "value")
    )
    shares = ops.softmax(ops.einsum("bqhd,bkhd->bhqk", query, key) * depth**-0.5)
    mixed = ops.reshape(ops.einsum("bhqk,bkhd->bqhd", shares, value), (-1, tokens, WIDTH))
    return _dense(mixed, weights, f"{name}.output.dense")


def _dense(x: keras.KerasTensor, weights: Weights, name: str) -> keras.KerasTensor:
    layer = keras.layers.Dense(len(weights[f"{name}.bias"]), kernel_initializer="zeros", dtype="mixed_bfloat16")
    outputs = ops.cast(layer(x), "float32")
    layer.set_weights([weights[f"{name}.weight"].T, weights[f"{name}.bias"]])
    return outputs


def _norm(x: keras.KerasTensor, weights: Weights, name: str) -> keras.KerasTensor:
    layer = keras.layers.LayerNormalization(epsilon=1e-6)
    outputs = layer(x)
    layer.set_weights([weights[f"{name}.weight"], weights[f"{name}.bias"]])
    return outputs
