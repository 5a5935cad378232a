"""A model file on a device. This file owns every onnxruntime session of the SDK."""

import time
from functools import cache
from typing import Any

import numpy as np

from sdk.errors import DeviceError, ModelError, SdkError, one_line
from sdk.runtime import model_file
from sdk.runtime.devices import installed_devices, provider_for, usable_cores
from sdk.runtime.engine import ort
from sdk.runtime.model_file import ModelPath
from sdk.runtime.spec import METADATA_KEY, Kind, ModelSpec
from sdk.runtime.timing import NetworkCall, current_record

_SMALL_MODEL_BYTES = 4_000_000  # waking a second thread costs more than it saves on these
_MOST_DEFAULT_THREADS = 4
_CPU_BATCH_PIXELS = 32_768  # a larger batch falls out of the cache, and only costs memory
_ACCELERATOR_BATCH_PIXELS = 4_000_000


class Model:
    def __init__(
        self,
        model: ModelPath | None,
        kind: Kind | None = None,
        *,
        default: str | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        """With no `model`, it opens the shipped model named `default`, or else named after the kind."""
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise SdkError(f"threads is {threads!r}; expected a whole number of 1 or more, or None")
        self._asked = device, threads
        path = model_file.shipped(default or str(kind), resolve(device) == "cpu") if model is None else model
        self.origin = str(path)
        self.content = model_file.read(path)
        self._open()
        if kind and self.spec.kind != kind:
            raise ModelError(f"{self.origin} is a {self.spec.kind} model, where a {kind} model is needed")

    def _open(self) -> None:
        self.device, threads = resolve(self._asked[0]), self._asked[1]
        is_small = len(self.content) < _SMALL_MODEL_BYTES
        self.threads = threads or (1 if is_small else min(usable_cores(), _MOST_DEFAULT_THREADS))
        self._session = open_runtime(self.content, self.device, self.threads, self.origin)
        self.provider: str = self._session.get_providers()[0]
        metadata = self._session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise ModelError(
                f"{self.origin} has no edgesight spec; add one with: python -m export {self.origin} --out NEW.onnx"
            )
        self.spec = ModelSpec.from_json(metadata[METADATA_KEY], self.origin)
        model_file.check_seal(self.content, self.origin)
        image = self._session.get_inputs()[0]
        self._input, self._takes_one = image.name, image.shape[0] == 1
        self._outputs = [output.name for output in self._session.get_outputs()]

    def batch_size(self, pixels: int) -> int:
        """How many inputs of this size to run at once."""
        budget = _CPU_BATCH_PIXELS * self.threads if self.device == "cpu" else _ACCELERATOR_BATCH_PIXELS
        return 1 if self._takes_one else max(budget // pixels, 1)

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        """The outputs for any number of uint8 NHWC inputs."""
        size = self.batch_size(images.shape[1] * images.shape[2])
        if len(images) <= size:
            return self.run_at_once(images)
        parts = [self.run_at_once(images[start : start + size]) for start in range(0, len(images), size)]
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def run_at_once(self, images: np.ndarray) -> list[np.ndarray]:
        record, began = current_record.get(), time.perf_counter()
        try:
            outputs = list(self._session.run(self._outputs, {self._input: images}))
        except Exception as error:  # onnxruntime's errors share no other base
            failure = ModelError if self.device == "cpu" else DeviceError
            raise failure(f"{self.origin} failed to run on {self.device}: {one_line(error)}") from error
        if record:
            record.calls.append(NetworkCall(self, images, time.perf_counter() - began))
        return outputs

    def __getstate__(self) -> dict[str, Any]:
        # The model travels with the pickle, since a worker on another machine may not have the file.
        return {name: getattr(self, name) for name in ("_asked", "origin", "content")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()


def open_runtime(content: bytes, device: str, threads: int, origin: str = "the model") -> Any:
    """A bare onnxruntime session that is really on that device."""
    provider = provider_for(device)
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it keeps a plan for every picture size that it has seen
    options.log_severity_level = 4  # failures are raised, and need not be printed too
    try:
        session = ort.InferenceSession(content, options, providers=[provider], enable_fallback=False)
    except Exception as error:
        if device == "cpu":
            raise ModelError(
                f"{origin} is damaged or no ONNX model; copy or export it again ({one_line(error)})"
            ) from error
        open_runtime(content, "cpu", 1, origin)  # blame the file if it opens nowhere
        raise DeviceError(f"{device} cannot load {origin}: {one_line(error)}; see `python -m sdk doctor`") from error
    if session.get_providers()[0] != provider[0]:
        raise DeviceError(
            f"{device} is installed but did not start (no driver or libraries?); see `python -m sdk doctor`"
        )
    session.disable_fallback()
    return session


def resolve(device: str) -> str:
    if device == "auto":
        return "cuda" if "cuda" in installed_devices() and not fault_of("cuda") else "cpu"
    return "cpu" if provider_for(device)[0] == "CPUExecutionProvider" else device


@cache
def fault_of(device: str) -> str | None:
    """Why the device cannot run a model, or None if it can. Only trying tells."""
    try:
        session = Model(None, "plate-refiner", device=device, threads=1)
        session.run(np.zeros((1, *session.spec.size[::-1], 3), np.uint8))
    except DeviceError as error:
        return str(error)
    return None
