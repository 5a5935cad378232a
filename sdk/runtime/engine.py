"""The only import of onnxruntime, so that its telemetry is off before it loads."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime as ort  # noqa: E402

ort.disable_telemetry_events()

__all__ = ["ort"]
