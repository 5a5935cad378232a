"""A network on one device. This file owns every onnxruntime session of the SDK."""

import ctypes
import os
import weakref
from typing import Any

import numpy as np

from sdk.errors import DeviceError, ModelError, one_line
from sdk.runtime.devices import CPU, CUDA, TENSORRT, load_cuda_libraries, provider_for
from sdk.runtime.engine import ort

_DOCTOR = "see `python -m sdk doctor`"


class Session:
    """An onnxruntime session that is really on its device, raises our errors, and outlives a fork.

    `content` is any ONNX graph with one input, `origin` names it in errors, and `options` go to the provider, below
    those that `device` itself gives.
    """

    def __init__(
        self,
        content: bytes,
        device: str = "cpu",
        threads: int = 1,
        origin: str = "the model",
        options: dict[str, str] | None = None,
    ) -> None:
        self._content, self._device, self._threads, self._origin = content, device, threads, origin
        self.provider, given = provider_for(device)
        self._options = (options or {}) | given
        self._runtime = runtime = self._open()
        _OPEN_SESSIONS.add(self)
        self.metadata: dict[str, str] = runtime.get_modelmeta().custom_metadata_map
        # Names and shapes are copied, since onnxruntime's own descriptions keep its session alive.
        inputs, outputs = runtime.get_inputs(), runtime.get_outputs()
        if len(inputs) != 1:
            raise ModelError(f"{origin} has {len(inputs)} inputs; expected one, the picture")
        self.input_name: str = inputs[0].name
        self.input_shape: list[int | str | None] = inputs[0].shape
        self.output_shapes: list[list[int | str | None]] = [output.shape for output in outputs]
        self._output_names = [output.name for output in outputs]

    def run(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The network's outputs for one batch."""
        runtime = self._runtime or self._reopen()
        try:
            outputs: list[np.ndarray] = runtime.run(self._output_names, {self.input_name: inputs})
        except Exception as error:  # onnxruntime's errors share no other base
            failure = ModelError if self.provider == CPU else DeviceError
            raise failure(f"{self._origin} failed to run on {self._device}: {one_line(error)}") from error
        return outputs

    def _open(self) -> Any:
        device, origin = self._device, self._origin
        settings = ort.SessionOptions()
        settings.intra_op_num_threads = self._threads
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.enable_mem_pattern = False  # it keeps a plan for every picture size that it has seen
        settings.log_severity_level = 4  # failures are raised, and need not be printed too
        complaints = load_cuda_libraries() if self.provider in (CUDA, TENSORRT) else ""
        # Export keeps uneven padding out of convolutions, since cuDNN 9 has refused it. Do not fold it back in.
        unwanted = {"Pad_Fusion"} if self.provider in (CUDA, TENSORRT) else set()
        try:
            runtime = ort.InferenceSession(
                self._content,
                settings,
                providers=[(self.provider, self._options)],
                enable_fallback=False,
                disabled_optimizers=unwanted,
            )
        except Exception as error:
            if self.provider == CPU:
                raise ModelError(
                    f"{origin} is damaged or no ONNX model; copy or export it again ({one_line(error)})"
                ) from error
            Session(self._content, origin=origin)  # blame the file if it opens nowhere
            raise DeviceError(f"{device} cannot load {origin}: {one_line(error)}; {_DOCTOR}") from error
        if runtime.get_providers()[0] != self.provider:
            cause = complaints[:200] or "no driver or libraries?"
            raise DeviceError(f"{device} is installed but did not start ({cause}); {_DOCTOR}")
        runtime.disable_fallback()
        return runtime

    def _reopen(self) -> Any:
        if self.provider != CPU:
            raise DeviceError(
                f"{self._device} was opened before this process was forked, and cannot be used after; "
                'start workers with multiprocessing.get_context("spawn")'
            )
        self._runtime = self._open()
        return self._runtime

    def _abandon(self) -> None:
        """Let go of a session that was copied by a fork, without ever destroying it.

        Its worker threads were not copied, and its locks may be held by other threads that were not. Running it
        would wait for those locks, and destroying it for those workers, both for ever.
        """
        if self._runtime:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._runtime))
            self._runtime = None


_OPEN_SESSIONS: weakref.WeakSet[Session] = weakref.WeakSet()


def _abandon_all() -> None:
    for session in list(_OPEN_SESSIONS):
        session._abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_all)
