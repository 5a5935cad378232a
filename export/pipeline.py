"""An export from end to end. Nothing is written until all of it has been verified."""

from export.request import ExportError, Request
from export.scratch import place_folder, work_folder
from export.sources import open_source
from export.targets import model_file, port
from sdk.files import refuse_existing, write_bytes

_FORMAT_OF_ENDING = {".tflite": "litert", ".param": "ncnn", ".ncnn": "ncnn", ".xml": "openvino"}


def export(request: Request) -> list[str]:
    """Write the model, and return the report's lines."""
    _check(request)
    with work_folder() as work:
        source = open_source(request, work)
        if request.format == "onnx":
            content, lines = model_file.build(source, request)
            size = len(content)
        else:
            folder, size, lines = port.build(source, request, work)
        if request.native and source.native:
            place_folder(source.native, request.native)
            lines.append(f"wrote {request.native}, verified in the framework's own runtime")
        if request.format == "onnx":
            write_bytes(request.out, content)
        else:
            place_folder(folder, request.out)
    return [*source.report, *lines, f"wrote {request.out} ({size / 1000:.0f} kB)"]


def _check(request: Request) -> None:
    """Refuse at once what would otherwise fail after the slow part."""
    if request.size and len(request.size) > 2:
        raise ExportError(f"--size has {len(request.size)} numbers; expected a height and a width")
    if request.native and request.native.exists():
        raise ExportError(f"{request.native} exists already; give --native a new folder")
    if request.format != "onnx":
        port.check(request)
        return
    if other := _FORMAT_OF_ENDING.get(request.out.suffix.lower()):
        raise ExportError(f"{request.out} would hold ONNX; for {other}, pass --format {other} and a folder as --out")
    if request.out.is_dir() or request.out.resolve() == request.source.resolve():
        raise ExportError(f"--out is {request.out}; expected the name of a new .onnx file")
    refuse_existing(request.out, request.overwrite)
