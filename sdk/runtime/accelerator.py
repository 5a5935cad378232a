"""Running a network on a GPU or NPU, where each new shape of input is costly.

CUDA plans its convolutions again whenever the shape differs from the last call's, and TensorRT builds a new engine.
So inputs are padded to one of a few shapes, and each of those has a session of its own.
"""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from sdk.errors import DeviceError
from sdk.runtime.devices import TENSORRT, provider_for
from sdk.runtime.engine import ort
from sdk.runtime.session import Session

Shape = tuple[int, ...]  # batch, height, width, channels

BATCH_SIZES = 1, 8, 64
_MOST_BATCH_PIXELS = 4_000_000
_LEAST_SIDE = 256  # sides double from here
_MOST_SESSIONS = 16  # each holds the weights and a work space on the device


class Accelerator:
    """Runs batches of any shape on `device`, which sees only a few. `graph` is the same network, opened anywhere."""

    def __init__(self, content: bytes, graph: Session, device: str, threads: int, origin: str, pad: int) -> None:
        self._pad = pad
        self._takes_one = graph.input_shape[0] == 1
        self._free_axes = _axes_to_pad(graph)

        input_name, is_tensorrt = graph.input_name, provider_for(device)[0] == TENSORRT

        @lru_cache(_MOST_SESSIONS)
        def session_for(shape: Shape) -> Session:
            options = tensorrt_options(content, input_name, shape) if is_tensorrt else {}
            return Session(content, device, threads, origin, options)

        self._session_for = session_for

    def batch_size(self, pixels: int) -> int:
        """The largest of the fixed batch sizes that suits inputs of this many pixels."""
        if self._takes_one or self._free_axes:  # every size would need a session for every batch size
            return 1
        return max(size for size in BATCH_SIZES if size == 1 or size * pixels <= _MOST_BATCH_PIXELS)

    def run(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs for one batch, less those that belong to the padding."""
        shape = self._fixed_shape(inputs.shape)
        if shape == inputs.shape:
            return self._session_for(shape).run(inputs)
        count, height, width, _ = inputs.shape
        padded = np.full(shape, self._pad, np.uint8)
        padded[:count, :height, :width] = inputs
        outputs = [output[:count] for output in self._session_for(shape).run(padded)]
        # The output's axes after the batch follow the input's free sides, in order.
        for output_axis, input_axis in enumerate(self._free_axes, start=1):
            share = inputs.shape[input_axis] / shape[input_axis]
            outputs = [each.take(range(round(share * each.shape[output_axis])), output_axis) for each in outputs]
        return outputs

    def _fixed_shape(self, shape: Shape) -> Shape:
        fixed = list(shape)
        fixed[0] = next((size for size in BATCH_SIZES if size >= shape[0]), shape[0])
        for axis in self._free_axes:
            fixed[axis] = max(_LEAST_SIDE, 1 << (shape[axis] - 1).bit_length())
        return tuple(fixed)


def _axes_to_pad(graph: Session) -> list[int]:
    """The input's free sides, if the padding can be cut from the outputs: a grid's rows and columns, a line's steps."""
    free = [axis for axis in (1, 2) if not isinstance(graph.input_shape[axis], int)]
    follows_input = all(len(shape) == len(free) + 2 for shape in graph.output_shapes)
    return free if follows_input else []


def tensorrt_options(content: bytes, input_name: str, shape: Shape) -> dict[str, str]:
    """A profile of exactly this shape, and a cache that saves building its engine at the next start."""
    import hashlib  # it loads OpenSSL, which is 3 MB that a CPU does not need

    sizes = "x".join(map(str, shape))
    # onnxruntime names an engine after the graph's layer names, so retrained weights need a folder of their own.
    name = f"{hashlib.sha256(content).hexdigest()[:16]}-{sizes}-onnxruntime-{ort.__version__}"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgesight" / "tensorrt" / name
    try:
        cache.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DeviceError(f"cannot keep TensorRT's engines in {cache} ({error}); set XDG_CACHE_HOME") from error
    profile = {f"trt_profile_{bound}_shapes": f"{input_name}:{sizes}" for bound in ("min", "opt", "max")}
    return profile | {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(cache)}
