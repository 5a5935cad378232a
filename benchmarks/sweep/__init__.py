"""Each interface on unusual inputs, beside its floor."""

from typing import Any

from benchmarks.sweep import calls, commands, serving, training

INTERFACES = {
    "python": calls.rows,
    "command-line": commands.folder_rows,
    "video": commands.video_rows,
    "http": serving.rows,
    "training": training.rows,
}


def sweep(interfaces: list[str], device: str) -> list[dict[str, Any]]:
    return [
        {"interface": interface, "input": given, "ms": ms, "floor_ms": floor, "ratio": ms / floor}
        for name in interfaces
        for interface, given, ms, floor in INTERFACES[name](device)
    ]
