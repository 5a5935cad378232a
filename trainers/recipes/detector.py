"""Your own objects, boxed in a YOLO, VOC or COCO folder (Keras, from a pretrained MobileNetV4)."""

import keras
import numpy as np
from keras import layers, ops

from sdk.cli.running import positive
from sdk.runtime.spec import ModelSpec
from trainers.datasets import credits
from trainers.keras_backend import mobilenet
from trainers.keras_backend.layers import FusedBatchNorm, pixels
from trainers.recipe import Option, Recipe, Schedule
from trainers.tasks.box_detection import BoxDetectionTask
from trainers.tasks.box_loss import STRIDE, cell_centres

_WIDTH = 48  # channels of the feature pyramid
_TYPICAL_SIDE = 6 * STRIDE


def network(spec: ModelSpec) -> keras.Model:
    image = pixels(spec)
    coarse = mobilenet.features(image, frozen_norm=True)
    backbone = keras.Model(image, coarse)
    fine, middle = (backbone.get_layer(f"blocks.{stage}.0.dw_start.conv.depthwise").input for stage in (2, 3))

    # A feature pyramid (Lin et al., 2017), of which only the finest level is read.
    x = _unit(_unit(coarse, 1, "head.32.in"), 3, "head.32")
    x = _unit(_doubled(x) + _unit(middle, 1, "head.16.in"), 3, "head.16")
    x = _unit(_doubled(x) + _unit(fine, 1, "head.8.in"), 3, "head.8")

    mostly_empty = keras.initializers.Constant(-4.0)
    logits = layers.Conv2D(len(spec.labels), 1, bias_initializer=mostly_empty, name="head.classes")(x)
    pose = layers.Reshape((-1, 4))(layers.Conv2D(4, 1, kernel_initializer="zeros", name="head.boxes")(x))
    sizes = _TYPICAL_SIDE * ops.exp(ops.clip(pose[..., 2:], -5, 5))
    centres = 0.25 * sizes * pose[..., :2] + cell_centres(spec)[np.newaxis]
    boxes = layers.Concatenate(name="boxes")([centres - sizes / 2, centres + sizes / 2])
    scores = layers.Activation("sigmoid", name="scores")(layers.Reshape((-1, len(spec.labels)))(logits))
    return keras.Model(image, [boxes, scores])


def _unit(x: keras.KerasTensor, kernel: int, name: str) -> keras.KerasTensor:
    x = layers.Conv2D(_WIDTH, kernel, padding="same", use_bias=False, name=f"{name}.conv")(x)
    return layers.ReLU()(FusedBatchNorm(name=f"{name}.norm")(x))


def _doubled(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Resizing(2 * x.shape[1], 2 * x.shape[2])(x)


def _yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise ValueError("expected yes or no")
    return text == "yes"


OPTIONS = (
    Option("size", positive, "the input's longer side (default: chosen from the boxes)"),
    Option("mirror", _yes_or_no, "yes or no: whether a mirror image keeps its classes (default: yes for one class)"),
)
SCHEDULE = Schedule("muon", 0.001, batch=8, epochs=24, head_rate=3e-3)
TERMS = f"{credits.OWN}; {mobilenet.TERMS}"
RECIPE = Recipe("keras", BoxDetectionTask, TERMS, network, SCHEDULE, mobilenet.load_imagenet_weights, options=OPTIONS)
