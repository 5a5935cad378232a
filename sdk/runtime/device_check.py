"""Checking that the shipped models give the CPU's answers on another device, and timing both."""

import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from sdk.errors import DeviceError
from sdk.runtime.agreement import largest_difference
from sdk.runtime.model import Model
from sdk.runtime.model_file import shipped, shipped_names

TOLERANCE = 0.02  # of the outputs' range; GPUs multiply in TF32 or float16 by default
_BATCH = 8
_TIMED_CALLS = 20


@dataclass(frozen=True)
class Comparison:
    """One shipped model on a device. Times are medians for one picture; `fault` says what is wrong, if anything."""

    name: str
    cpu_ms: float
    device_ms: float | None = None
    difference: float | None = None  # the largest, as a share of the outputs' range
    fault: str | None = None


def compare_with_cpu(device: str) -> Iterator[Comparison]:
    """Run each shipped model on `device`, alone and in a batch, beside its float file on the CPU."""
    for name in shipped_names():
        reference = Model(shipped(name, on_cpu=False), device="cpu")
        inputs = patterns(reference.blank_input().shape[1:])
        cpu_ms = _milliseconds(Model(None, default=name, device="cpu"), inputs[:1])
        try:
            model = Model(shipped(name, on_cpu=False), device=device)
            difference = max(
                largest_difference(reference.run(batch), model.run(batch)) for batch in (inputs[:1], inputs)
            )
            device_ms = _milliseconds(model, inputs[:1])
        except DeviceError as error:
            yield Comparison(name, cpu_ms, fault=str(error))
            continue
        fault = None if difference <= TOLERANCE else f"{name} on {device} differs from the CPU by {difference:.1%}"
        yield Comparison(name, cpu_ms, device_ms, difference, fault)


def patterns(shape: tuple[int, ...]) -> np.ndarray:
    """A batch of blotches, from coarse to fine."""
    height, width, channels = shape
    rng = np.random.default_rng(0)
    blotches = [rng.integers(256, size=(3 + 4 * index,) * 2 + (channels,), dtype=np.uint8) for index in range(_BATCH)]
    return np.stack([cv2.resize(each, (width, height)).reshape(shape) for each in blotches])


def _milliseconds(model: Model, inputs: np.ndarray) -> float:
    seconds = []
    for _ in range(_TIMED_CALLS):
        began = time.perf_counter()
        model.run(inputs)
        seconds.append(time.perf_counter() - began)
    return 1000 * statistics.median(seconds)
