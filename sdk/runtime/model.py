"""A model file on a device: its spec, its network, and how many inputs to run at once."""

import logging
import time
from typing import Any

import numpy as np

from sdk.errors import DeviceError, ModelError, SdkError
from sdk.runtime import model_file
from sdk.runtime.accelerator import Accelerator
from sdk.runtime.cores import usable_cores
from sdk.runtime.devices import CPU, installed_devices, provider_for
from sdk.runtime.model_file import ModelPath
from sdk.runtime.session import Session
from sdk.runtime.spec import METADATA_KEY, Kind, ModelSpec
from sdk.runtime.timing import NetworkCall, current_record

_SMALL_MODEL_BYTES = 4_000_000  # waking a second thread costs more than it saves on these
_MOST_DEFAULT_THREADS = 4
_CPU_BATCH_PIXELS = 32_768  # a thread; a larger batch falls out of the cache, and only costs memory
_TYPICAL_SIDE = 256  # of an input, for a model that takes any size
_TRIAL_CALLS = 7
_CLEAR_WIN = 0.8  # a GPU must take at most this share of the CPU's time, since a short trial is rough

logger = logging.getLogger(__name__)


class Model:
    """A model file, ready to run. It can be shared between threads, pickled, and used after a fork.

    `model` is a path or the file's bytes. With None, it is the shipped model named `default`, or else named after
    the kind. A file of another `kind` is refused. Afterwards, `device` tells what "auto" chose.

    >>> logits, = Model(None, "classifier", default="digits").run(np.zeros((5, 28, 28, 1), np.uint8))
    """

    def __init__(
        self,
        model: ModelPath | bytes | None,
        kind: Kind | None = None,
        *,
        default: str | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise SdkError(f"threads is {threads!r}; expected a whole number of 1 or more, or None")
        self._asked = device, threads
        if model is None:
            name = default or str(kind)
            self._open(model_file.shipped(name, on_cpu=True), model_file.shipped(name, on_cpu=False))
        else:
            self._open(model, model)
        if kind and self.spec.kind != kind:
            raise ModelError(f"{self.origin} is a {self.spec.kind} model, where a {kind} model is needed")

    def batch_size(self, pixels: int) -> int:
        """How many inputs of this many pixels are run at once."""
        if self._accelerator:
            return self._accelerator.batch_size(pixels)
        return max(self._batch_pixels // pixels, 1)

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        """The outputs for any number of uint8 NHWC inputs."""
        if len(images) == 1 or len(images) <= (size := self.batch_size(images.shape[1] * images.shape[2])):
            return self.run_at_once(images)
        parts = [self.run_at_once(images[start : start + size]) for start in range(0, len(images), size)]
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def run_at_once(self, images: np.ndarray) -> list[np.ndarray]:
        """The outputs for one batch, however large."""
        record = current_record.get()
        if record is None:
            return self._run(images)
        began = time.perf_counter()
        outputs = self._run(images)
        record.calls.append(NetworkCall(self, images, time.perf_counter() - began))
        return outputs

    def blank_input(self) -> np.ndarray:
        """A batch of one black picture, of the model's size or else of a typical one."""
        return np.zeros(
            (1, self.spec.height or _TYPICAL_SIDE, self.spec.width or _TYPICAL_SIDE, self.spec.channels), np.uint8
        )

    def _open(self, for_cpu: ModelPath | bytes, for_others: ModelPath | bytes, origin: str | None = None) -> None:
        device = self._asked[0]
        if device != "auto":
            is_cpu = provider_for(device)[0] == CPU
            self._load(for_cpu if is_cpu else for_others, "cpu" if is_cpu else device, origin)
            return
        self._load(for_cpu, "cpu", origin)
        if "cuda" in installed_devices():
            self._move_if_faster(for_others, "cuda", origin)

    def _load(self, file: ModelPath | bytes, device: str, origin: str | None) -> None:
        self.origin = origin or ("the model in memory" if isinstance(file, bytes) else str(file))
        self.content = file if isinstance(file, bytes) else model_file.read(file)
        is_small = len(self.content) < _SMALL_MODEL_BYTES
        self.threads = self._asked[1] or (1 if is_small else min(usable_cores(), _MOST_DEFAULT_THREADS))
        session = Session(self.content, "cpu", self.threads, self.origin)
        if METADATA_KEY not in session.metadata:
            raise ModelError(
                f"{self.origin} has no edgesight spec; add one with: python -m export {self.origin} --out NEW.onnx"
            )
        self.spec = ModelSpec.from_json(session.metadata[METADATA_KEY], self.origin)
        model_file.check_seal(self.content, self.origin)

        self.device, self.provider = device, provider_for(device)[0]
        self._batch_pixels = 0 if session.input_shape[0] == 1 else _CPU_BATCH_PIXELS * self.threads
        self._accelerator, self._run = None, session.run
        if device != "cpu":
            self._accelerator = Accelerator(self.content, session, device, self.threads, self.origin, self.spec.padding)
            self._run = self._accelerator.run
            self._run(self.blank_input())  # so that a device that cannot run it says so now

    def _move_if_faster(self, file: ModelPath | bytes, device: str, origin: str | None) -> None:
        """Small networks often run faster on a CPU than a picture can be sent to a GPU. Only trying tells."""
        rival = object.__new__(Model)
        rival._asked = self._asked
        try:
            rival._load(file, device, origin)
            here, there = self._seconds_a_call(), rival._seconds_a_call()
        except DeviceError as error:
            logger.info("%s stays on the CPU: %s", self.origin, error)
            return
        logger.info("%s takes %.3f ms on the CPU, and %.3f ms on %s", self.origin, 1000 * here, 1000 * there, device)
        if there < _CLEAR_WIN * here:
            vars(self).update(vars(rival))

    def _seconds_a_call(self) -> float:
        inputs, seconds = self.blank_input(), []
        for _ in range(_TRIAL_CALLS):
            began = time.perf_counter()
            self._run(inputs)
            seconds.append(time.perf_counter() - began)
        return min(seconds)

    def __getstate__(self) -> dict[str, Any]:
        # The model travels with the pickle, since a worker on another machine may not have the file.
        return {name: getattr(self, name) for name in ("_asked", "origin", "content")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._asked = state["_asked"]
        self._open(state["content"], state["content"], state["origin"])
