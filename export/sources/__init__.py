"""What can be exported. Each kind of source is opened as a `Source`: a float graph that takes pixels, and its spec."""

from pathlib import Path

from export.request import ExportError, Request
from export.sources.formats import format_of
from export.sources.outside import open_outside_model
from export.sources.own_file import is_own_file, open_own_file
from export.sources.run import open_run
from export.sources.source import Source
from trainers.run_folder import RunFolder


def open_source(request: Request, work: Path) -> Source:
    """Convert the request's source, and verify the result against it."""
    path = request.source
    if RunFolder(path).exists():
        return open_run(request, work)
    module = format_of(path)
    if request.native and path.suffix.lower() not in (".keras", ".h5", ".hdf5"):
        raise ExportError("--native is for run folders and Keras files; this source is an inference model already")
    if request.int8 and not request.pictures:
        raise ExportError("--int8 calibrates on real pictures; pass a folder of them as --pictures")
    return open_own_file(request, work) if is_own_file(path) else open_outside_model(request, module, work)
