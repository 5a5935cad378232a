"""The only import of onnxruntime. The package's `__init__` has turned its telemetry off before it loads."""

import onnxruntime as ort

ort.disable_telemetry_events()

__all__ = ["ort"]
