"""`sweep`: each interface on small, usual and very large inputs, beside its floor."""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.sweep.cases import Bench, Case
from benchmarks.sweep.grids import as_markdown
from sdk import SdkError

# Each interface's module here, which has `cases(bench)`, and the package that it needs beyond a plain install.
INTERFACES = {
    "python": ("calls", None),
    "video": ("video", None),
    "command-line": ("commands", None),
    "http": ("serving", "fastapi"),
    "training": ("training", "tf2onnx"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `sweep`."""
    add = parser.add_argument
    add("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES, help="default: all that are installed")
    add("--only", type=_pattern, default="", metavar="REGEX", help="only the cells whose `JOB: INPUT` has a match")
    add("--models", type=Path, nargs="+", default=[], metavar="FILE.onnx", help="also time these from Python")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """A row for each chosen job and input, and the same as the tables of docs/benchmarks.md."""
    rows = []
    for interface in options.interfaces:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
            bench = Bench(options.device, options.models, Path(folder), cleanup)
            rows += [_row(case) for case in _cases(interface, bench) if options.only.search(case.name)]
    if not rows:
        raise SdkError(f"no cell fits --only {options.only.pattern!r}; expected one such as 'PlateReader.*: 48 MP'")
    if sys.dont_write_bytecode:
        print("note: PYTHONDONTWRITEBYTECODE is set, so commands may compile their code at each start", file=sys.stderr)
    return {"sweep": rows, "markdown": as_markdown(rows)}


def _cases(interface: str, bench: Bench) -> Iterator[Case]:
    module, package = INTERFACES[interface]
    if package and not find_spec(package):
        print(f"note: {interface} is left out, since {package} is not installed", file=sys.stderr)
        return iter(())
    return import_module(f"benchmarks.sweep.{module}").cases(bench)


def _row(case: Case) -> dict[str, Any]:
    ms, floor = case.measure()
    return {"table": case.table, "job": case.job, "input": case.input, "ms": ms, "floor_ms": floor, "ratio": ms / floor}


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"expected a regular expression, got {text!r}: {error}") from None
