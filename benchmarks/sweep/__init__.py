"""Each interface on unusual inputs, beside its floor."""

import argparse
from typing import Any

from benchmarks.sweep import calls, commands, serving, training

INTERFACES = {
    "python": calls.rows,
    "command-line": commands.folder_rows,
    "video": commands.video_rows,
    "http": serving.rows,
    "training": training.rows,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `sweep`."""
    plain = ["python", "command-line", "video"]
    parser.add_argument(
        "--interfaces", nargs="+", choices=INTERFACES, default=plain, help="default: those with no extra"
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Sweep the chosen interfaces."""
    return {"sweep": sweep(options.interfaces, options.device)}


def sweep(interfaces: list[str], device: str) -> list[dict[str, Any]]:
    """A row for each interface and input."""
    return [
        {"interface": interface, "input": given, "ms": ms, "floor_ms": floor, "ratio": ms / floor}
        for name in interfaces
        for interface, given, ms, floor in INTERFACES[name](device)
    ]
