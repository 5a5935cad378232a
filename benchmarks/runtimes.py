"""Which runtime is fastest on this box: each model's size, time and agreement in every format that is installed."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from benchmarks.models import spread_over
from benchmarks.timing import milliseconds
from sdk import SdkError
from sdk.media.listing import pictures_under
from sdk.media.pictures import load_image
from sdk.runtime.agreement import largest_difference
from sdk.runtime.device_check import patterns
from sdk.runtime.model import Model
from sdk.runtime.model_file import shipped, shipped_names
from sdk.runtime.ports import RUNTIMES, SAMPLE_INPUT, Port
from sdk.vision.fitting import in_colour

Row = dict[str, Any]
Entry = tuple[Row, Callable[[], object] | None]  # a row, and the call to time for it

_MOST_PICTURES = 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments of `runtimes`."""
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help="a shipped name, FILE.onnx or a port's folder; default: all shipped")
    add("--formats", nargs="+", choices=RUNTIMES, default=list(RUNTIMES), help="default: all that are installed")
    add("--pictures", type=Path, metavar="DIR", help="to compare the outputs on; default: patterns")
    add("--seconds", type=float, default=1.0, help="of timing for each model")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """One table. A model is exported to each format here; a port's folder needs only its runtime."""
    names = options.models or shipped_names()
    rows = _timed([_stored_port(Path(name), options) for name in names if Path(name).is_dir()], options.seconds)
    for name in tqdm([name for name in names if not Path(name).is_dir()], "exporting", disable=None, leave=False):
        with tempfile.TemporaryDirectory() as folder:
            rows += _timed(_forms_of(name, Path(folder), options), options.seconds)
    return {"tables": {"Runtimes: one input; the difference is a share of the outputs' range": rows}}


def _stored_port(folder: Path, options: argparse.Namespace) -> Entry:
    port = Port(folder, options.threads)
    call = partial(port.run_native, np.load(folder / SAMPLE_INPUT))
    return _row(str(folder), port.format, port.size, port.check_sample()), call


def _forms_of(name: str, folder: Path, options: argparse.Namespace) -> list[Entry]:
    is_shipped = name in shipped_names()
    files = dict.fromkeys([shipped(name, on_cpu=False), shipped(name, on_cpu=True)] if is_shipped else [Path(name)])
    models = [Model(file, device=options.device, threads=options.threads) for file in files]
    inputs = _inputs(models[0], options.pictures)
    expected = Model(models[0].content, device="cpu").run(inputs)

    entries: list[Entry] = []
    for model in models:
        form = "onnx int8" if model.spec.provenance.get("precision") == "int8" else "onnx"
        row = _row(name, form, len(model.content), largest_difference(expected, model.run(inputs)))
        entries.append((row, partial(model.run, inputs[:1])))
    for form in options.formats:
        if refusal := _export(models[0].origin, form, inputs.shape[1:3], folder / form):
            entries.append((_row(name, form, None, None) | {"note": refusal}, None))
            continue
        port = Port(folder / form, options.threads)
        row = _row(name, form, port.size, largest_difference(expected, port.run(inputs)))
        entries.append((row, partial(port.run_native, port.native_input(inputs[:1]))))
    return entries


def _export(file: str, form: str, size: tuple[int, ...], out: Path) -> str | None:
    """Export as a user would. Returns why that failed, if it did."""
    if not RUNTIMES[form].is_installed:
        return f'not installed: pip install ".[{form}]"'
    command = [sys.executable, "-m", "export", file, "--format", form, "--out", str(out), "--size", *map(str, size)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if not result.returncode:
        return None
    last_line = result.stderr.strip().rpartition("\n")[2]
    return last_line or "the export was killed"


def _inputs(model: Model, pictures: Path | None) -> np.ndarray:
    shape = model.blank_input().shape[1:]
    if pictures is None:
        return patterns(shape)
    paths = list(pictures_under(pictures))
    if not paths:
        raise SdkError(f"--pictures is {pictures}; expected a folder that holds pictures")
    chosen = spread_over(paths, _MOST_PICTURES)
    return np.stack([in_colour(cv2.resize(load_image(path), shape[1::-1]), model.spec) for path in chosen])


def _row(model: str, form: str, size: int | None, difference: float | None) -> Row:
    shown = None if difference is None else f"{difference:.0e}"
    return {
        "model": model,
        "format": form,
        "kB": size and round(size / 1000),
        "ms": None,
        "difference": shown,
        "note": "",
    }


def _timed(entries: list[Entry], seconds: float) -> list[Row]:
    """The rows with their median times. The calls take turns, so that a busy machine slows all alike."""
    timed: list[tuple[Row, Callable[[], object], list[float]]] = [(row, call, []) for row, call in entries if call]
    end = time.perf_counter() + seconds
    while timed and (not timed[0][2] or time.perf_counter() < end):
        for _, call, times in timed:
            call()  # brings its weights back into the cache
            times.append(milliseconds(call))
    for row, _, times in timed:
        row["ms"] = statistics.median(times)
    if len(timed) > 1:
        min((row for row, _, _ in timed), key=lambda row: row["ms"])["note"] = "fastest"
    return [row for row, _ in entries]
