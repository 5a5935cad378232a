"""MobileNetV4-Conv-Small (Qin et al., 2024), laid out to take timm's ImageNet weights."""

import keras
import numpy as np

from sdk.errors import DataError, one_line
from trainers.keras_backend.layers import FusedBatchNorm

WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
TERMS = f"starts from {WEIGHTS} (Apache-2.0, trained on ImageNet)"
_MEAN, _DEVIATION = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])

# Each block: kernel before the expansion, kernel after it, expanded channels, output channels.
_STAGES = {
    2: [(5, 5, 192, 96), *[(0, 3, 192, 96)] * 4, (3, 0, 384, 96)],
    3: [(3, 3, 576, 128), (5, 5, 512, 128), (0, 5, 512, 128), (0, 5, 384, 128), (0, 3, 512, 128), (0, 3, 512, 128)],
}


def features(
    rgb: keras.KerasTensor,
    *,
    thumbnail: bool = False,
    blocks: int = 12,
    frozen_norm: bool = False,
    train_depthwise: bool = False,
) -> keras.KerasTensor:
    """The first `blocks` of the 12 bottlenecks.

    For a `thumbnail` two early strides are left out, so that the bottlenecks see it as if 3.5 times as large.
    Depthwise kernels learn only with `train_depthwise`: on a CPU, their gradients take over a third of each step.
    """

    def unit(
        x: keras.KerasTensor,
        name: str,
        filters: int | None,
        kernel: int,
        stride: int = 1,
        relu: bool = True,
        pad: bool = True,
    ) -> keras.KerasTensor:
        if stride > 1:  # PyTorch pads both sides, where "same" would pad one
            x = keras.layers.ZeroPadding2D(kernel // 2)(x)
        options = {"strides": stride, "padding": "same" if pad and stride == 1 else "valid", "use_bias": False}
        if filters is None:
            x = keras.layers.DepthwiseConv2D(
                kernel, name=f"{name}.conv.depthwise", trainable=train_depthwise, **options
            )(x)
        else:
            x = keras.layers.Conv2D(filters, kernel, name=f"{name}.conv", **options)(x)
        x = FusedBatchNorm(frozen_norm, name=f"{name}.bn")(x)
        return keras.layers.ReLU()(x) if relu else x

    x = keras.layers.Rescaling(1 / _DEVIATION.mean(), -_MEAN / _DEVIATION.mean())(rgb)
    x = unit(x, "stem", 32, 3, 1 if thumbnail else 2)
    x = unit(unit(x, "blocks.0.0", 32, 3, 2), "blocks.0.1", 32, 1)
    x = unit(x, "blocks.1.0", 96, 3, pad=False) if thumbnail else unit(x, "blocks.1.0", 96, 3, 2)
    x = unit(x, "blocks.1.1", 64, 1)
    layout = [(stage, index, *block) for stage, rows in _STAGES.items() for index, block in enumerate(rows)]
    for stage, index, first_kernel, middle_kernel, expanded, filters in layout[:blocks]:
        name = f"blocks.{stage}.{index}"
        y = unit(x, f"{name}.dw_start", None, first_kernel, relu=False) if first_kernel else x
        y = unit(y, f"{name}.pw_exp", expanded, 1)
        if middle_kernel:
            y = unit(y, f"{name}.dw_mid", None, middle_kernel, 1 if index else 2)
        y = unit(y, f"{name}.pw_proj", filters, 1, relu=False)
        x = x + y if index else y
    return unit(x, "blocks.4.0", 960, 1) if blocks == len(layout) else x


def load_imagenet_weights(network: keras.Model) -> None:
    """Give the layers of `features` timm's weights, which are downloaded on first use."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    try:
        stored = load_file(hf_hub_download(WEIGHTS, "model.safetensors", revision=_REVISION))
    except OSError as error:
        raise DataError(f"cannot download {WEIGHTS} from huggingface.co: {one_line(error)}") from error
    weights = {name.replace(".bn1.", ".bn."): array for name, array in stored.items()}
    for layer in network.layers:
        name = {"stem.conv": "conv_stem", "stem.bn": "bn1"}.get(layer.name, layer.name)
        if name.endswith(".depthwise"):
            layer.set_weights([weights[name.replace(".depthwise", ".weight")].transpose(2, 3, 0, 1)])
        elif f"{name}.running_mean" in weights:
            layer.set_weights([weights[f"{name}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")])
        elif f"{name}.weight" in weights:
            layer.set_weights([weights[f"{name}.weight"].transpose(2, 3, 1, 0)])
