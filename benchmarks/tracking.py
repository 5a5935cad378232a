"""`tracking`: the tracker on clips made from labelled photos."""

import argparse
from pathlib import Path
from typing import Any

from benchmarks.clips import score_tracking
from trainers.datasets import plates


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `tracking`."""
    parser.add_argument("--data", type=Path, required=True, metavar="SET", help="photos labelled with text and corners")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """Score and time the tracker."""
    return {"tracking": score_tracking(plates.read(options.data), options.device, options.threads)}
