"""What a result was measured on."""

import platform
import re
import sys
from datetime import datetime, timezone
from pathlib import Path

import cv2
import numpy as np

import sdk
from sdk.runtime.cores import usable_cores
from sdk.runtime.engine import ort


def _from_proc(file: str, field: str) -> str | None:
    path = Path("/proc") / file
    found = re.search(rf"^{field}\s*:\s*(.+)", path.read_text(), re.MULTILINE) if path.exists() else None
    return found[1] if found else None


def describe() -> dict[str, object]:
    """The date, the processor and the libraries' versions."""
    flags = (_from_proc("cpuinfo", "(?:flags|Features)") or "").split()
    return {
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "processor": _from_proc("cpuinfo", "(?:model name|Model)") or platform.processor() or platform.machine(),
        "features": " ".join(
            each for each in ("avx2", "avx512f", "avx512_vnni", "avx_vnni", "asimd", "asimddp") if each in flags
        ),
        "cores": usable_cores(),
        "system": platform.platform(),
        "python": platform.python_version(),
        "edgesight": sdk.__version__,
        "onnxruntime": ort.__version__,
        "opencv": cv2.__version__,
        "numpy": np.__version__,
    }


def peak_memory_mb() -> float | None:
    """Of this process. Linux's ru_maxrss would include the parent's peak."""
    if peak := _from_proc("self/status", "VmHWM"):
        return int(peak.split()[0]) * 1024 / 1e6
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return None
