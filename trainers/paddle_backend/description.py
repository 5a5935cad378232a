"""A Paddle network as JSON data, and back. Paddle has no such form of its own that can be trained on."""

from collections.abc import Callable
from typing import Any

from paddle import nn

from trainers.paddle_backend.layers import Rescale

Description = dict[str, Any]

# For each kind of layer, the arguments that build one like it.
_ARGUMENTS: dict[type, Callable[[Any], dict[str, Any]]] = {
    nn.Conv2D: lambda layer: {
        **{name: getattr(layer, f"_{name}") for name in ("in_channels", "out_channels", "kernel_size", "stride")},
        **{name: getattr(layer, f"_{name}") for name in ("padding", "padding_mode", "dilation", "groups")},
        "bias_attr": False if layer.bias is None else None,
    },
    nn.BatchNorm2D: lambda layer: {
        name: getattr(layer, f"_{name}") for name in ("num_features", "momentum", "epsilon")
    },
    nn.Linear: lambda layer: {
        "in_features": layer.weight.shape[0],
        "out_features": layer.weight.shape[1],
        "bias_attr": False if layer.bias is None else None,
    },
    nn.MaxPool2D: lambda layer: {
        "kernel_size": layer.ksize,
        **{name: getattr(layer, name) for name in ("stride", "padding", "ceil_mode")},
    },
    nn.Flatten: lambda layer: {"start_axis": layer.start_axis, "stop_axis": layer.stop_axis},
    nn.Dropout: lambda layer: {"p": layer.p, "axis": layer.axis, "mode": layer.mode},
    nn.ReLU: lambda layer: {},
    Rescale: lambda layer: {"mean": layer.mean, "deviation": layer.deviation},
}
_CLASSES = {kind.__name__: kind for kind in _ARGUMENTS}


def describe(layer: nn.Layer) -> Description | None:
    """None if the network has a layer that is not in the table above."""
    kind = type(layer)
    if kind is nn.Sequential:
        children = {name: describe(child) for name, child in layer.named_children()}
        return {"layer": "Sequential", "children": children} if all(children.values()) else None
    return {"layer": kind.__name__, "arguments": _ARGUMENTS[kind](layer)} if kind in _ARGUMENTS else None


def rebuild(description: Description) -> nn.Layer:
    """The network that `describe` gave."""
    if description["layer"] == "Sequential":
        return nn.Sequential(*((name, rebuild(child)) for name, child in description["children"].items()))
    return _CLASSES[description["layer"]](**description["arguments"])
