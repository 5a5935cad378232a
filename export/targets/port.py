"""A port: a folder with a model for another runtime, its spec, and a sample input and output."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from export.guard import Guard, calibration_inputs
from export.isolation import run_isolated
from export.request import ExportError, Request
from export.samples import Samples, with_fixed_size
from export.sources.source import Source, network_of, verified_inputs
from export.targets.model_file import finished_spec
from export.targets.onnx_static import to_static
from export.verify import EXACT, HALF_WEIGHTS, check_agreement
from sdk.files import refuse_existing
from sdk.runtime.ports import RUNTIMES, SAMPLE_INPUT, SAMPLE_OUTPUT, SPEC_FILE, Port
from sdk.runtime.spec import ModelSpec

_WITH_INT8 = ("litert",)


def check(request: Request) -> None:
    """Raise if the flags do not suit the format, or if the port would replace anything but an earlier port."""
    name, out = request.format, request.out
    if request.int8 and name not in _WITH_INT8:
        raise ExportError(f"--int8 is for onnx and litert; export {name} in float, and quantise with its own tools")
    if request.half and name == "onnx-static":
        raise ExportError("NPU toolchains take float32 weights, and halve them themselves; leave out --half")
    if out.exists() and not out.is_dir():
        raise ExportError(f"--out is the file {out}; --format {name} writes a folder")
    if out.is_dir() and any(out.iterdir()):
        refuse_existing(out, request.overwrite)
        ours = {SPEC_FILE, SAMPLE_INPUT}.union(*(runtime.files for runtime in RUNTIMES.values()))
        others = [each for each in out.iterdir() if each.name not in ours and not each.match(SAMPLE_OUTPUT.format("*"))]
        if others or not (out / SPEC_FILE).exists():
            raise ExportError(
                f"{out} holds files that are no port's, and --overwrite would lose them; name a new folder"
            )


def build(source: Source, request: Request, work: Path) -> tuple[Path, int, list[str]]:
    """The verified folder, inside `work`; the size of its model; and the report's lines."""
    return run_isolated(work, f"{request.source} to {request.format}", _build, source, request, work)


def _build(source: Source, request: Request, work: Path) -> tuple[Path, int, list[str]]:
    source = _at_fixed_size(source, request)
    spec, inputs, folder = source.spec, verified_inputs(source.samples), work / "port"
    expected = network_of(source.model)(inputs)
    folder.mkdir()
    writer = import_module(f"export.targets.{request.format.replace('-', '_')}")
    static = to_static(source.model, spec, work)
    if request.int8:
        writer.write_int8(static, folder, calibration_inputs(source))
    else:
        writer.write(static, folder, request.half)
    _write_spec(folder, spec, request, expected)

    port = Port(folder)
    found = port.run(inputs)
    if request.int8:
        guard = Guard(source, request.max_drop)
        damage = guard.damage(port.run)
        if not guard.passes(damage):
            raise guard.refusal(damage)
        lines = guard.describe(damage)
    else:
        names, tolerance = ("the model", f"its port to {request.format}"), HALF_WEIGHTS if request.half else EXACT
        difference = check_agreement(source.comparable(expected), source.comparable(found), *names, tolerance)
        pictures = source.samples.describe(len(inputs))
        lines = [f"verified in {RUNTIMES[request.format].module} on {pictures}: the port is within {difference:.1e}"]

    spec, accuracy_lines = finished_spec(source, port.run, request)
    _write_spec(folder, spec, request, expected)
    np.save(folder / SAMPLE_INPUT, port.native_input(inputs[:1]))
    # A float port is held to the original's answer. Each INT8 form rounds in its own way, and is held to its own.
    for index, output in enumerate(found if request.int8 else expected):
        np.save(folder / SAMPLE_OUTPUT.format(index), output[:1])
    return folder, port.size, [*lines, *accuracy_lines]


def _at_fixed_size(source: Source, request: Request) -> Source:
    """The source with one size: the model's own, or `--size`, or that of its pictures."""
    samples, asked = source.samples, request.height_and_width
    own_size = samples.inputs.shape[1:3]
    spec = with_fixed_size(source.spec, asked or own_size)
    size = spec.size[::-1]
    if asked and asked != size:
        raise ExportError(f"--size is {asked[0]} {asked[1]}, but the model takes {size[0]} {size[1]}")
    if spec.scan and any(side % spec.scan.stride for side in size):
        raise ExportError(f"--size is {size[0]} {size[1]}; this model takes multiples of {spec.scan.stride}")
    if size == own_size:
        return replace(source, spec=spec)
    # A run's targets are for pictures of their own size. So it is calibrated at that, and only verified at this.
    calibrated, _ = finished_spec(source, network_of(source.model), request)
    resized = np.stack([cv2.resize(each, spec.size).reshape(*size, -1) for each in verified_inputs(samples)])
    spec = with_fixed_size(calibrated, size)
    return replace(source, spec=spec, samples=Samples(resized, are_real=samples.are_real), more_inputs=None)


def _write_spec(folder: Path, spec: ModelSpec, request: Request, outputs: list[np.ndarray]) -> None:
    layout, (width, height) = RUNTIMES[request.format].layout, spec.size
    port = {
        "format": request.format,
        "input": f"float32 pixels of 0..255, {spec.colour}",
        "input_layout": layout,
        "input_shape": [1, spec.channels, height, width] if layout == "nchw" else [1, height, width, spec.channels],
        "output_shapes": [[1, *output.shape[1:]] for output in outputs],
    }
    fields = {"port": port, **json.loads(spec.to_json())}
    (folder / SPEC_FILE).write_text(json.dumps(fields, ensure_ascii=False, indent=1), "utf-8")
