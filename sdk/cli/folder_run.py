"""Running a job on the files that the command line names, to standard output or to `--out`."""

import argparse
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from sdk.cli.inputs import expand
from sdk.cli.jobs import Job, Record
from sdk.cli.journal import Journal
from sdk.cli.tables import columns_for, format_of, printable, write_records
from sdk.cli.workers import Finished, run_here, run_on_cluster
from sdk.errors import SdkError
from sdk.files import atomic, refuse_existing, resolve_output
from sdk.media.listing import is_picture, is_video
from sdk.runtime.cores import usable_cores
from sdk.runtime.model_file import SHIPPED

# The options that may differ between a run and its resumption; `run` is the command's function.
_FREE_TO_CHANGE = "paths", "format", "out", "overwrite", "workers", "threads", "cluster", "run"
_MODEL_OPTIONS = "model", "detector", "refiner", "recognizer"
_FEWEST_FOR_A_PROGRESS_BAR = 20


def run_job(job: Job, options: argparse.Namespace, reads_videos: bool = False) -> int:
    """Write the job's table, and give the exit status: 1 if any file failed."""
    if options.out:
        _check_out(options.out, options.overwrite)
    paths = expand(options.paths, with_videos=reads_videos)
    form, columns = options.format or format_of(options.out), columns_for(options.command, paths)
    run = _Run(job, options, len(paths))
    if not options.out:
        records = (record for _, records in run.process(paths) for record in records)
        # In text, an error's line on standard error is its row.
        write_records((each for each in records if form != "text" or "error" not in each), sys.stdout, form, columns)
        return run.exit_status
    _check_inputs_beside(options.out, paths)
    with Journal(options.out, _settings(options), options.overwrite) as journal:
        waiting = [path for path in paths if path not in journal]
        if len(waiting) < len(paths):
            print(f"resuming: {len(paths) - len(waiting)} of {len(paths)} are done", file=sys.stderr)
        for path, finished in run.process(waiting):
            journal.add(path, finished)
        refuse_existing(options.out, options.overwrite)  # it may have appeared meanwhile
        with atomic(options.out) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
            write_records(journal.records(paths), file, form, columns)
    return run.exit_status


class _Run:
    """Hands files to the workers, and shows the progress and the errors."""

    def __init__(self, job: Job, options: argparse.Namespace, total: int) -> None:
        self._job, self._options, self._total = job, options, total
        self.exit_status = 0

    def process(self, paths: list[str]) -> Iterator[tuple[str, list[Record]]]:
        options = self._options
        if options.cluster:
            finished = run_on_cluster(self._job, paths, options.cluster)
        else:
            finished = run_here(self._job, paths, options.workers or (1 if options.threads else usable_cores()))
        for path, records in self._with_progress(finished, len(paths)):
            for record in records:
                if "error" in record:
                    self.exit_status = 1
                    print(f"error: {printable(record['error'])}", file=sys.stderr)
            yield path, [{"path": path} | record for record in records]

    def _with_progress(self, finished: Iterable[Finished], count: int) -> Iterable[Finished]:
        rows_show_it = not self._options.out and sys.stdout.isatty()
        if count < _FEWEST_FOR_A_PROGRESS_BAR or rows_show_it or not sys.stderr.isatty():
            return finished
        from tqdm import tqdm

        return tqdm(finished, total=self._total, initial=self._total - count, unit=" files")


def _check_out(out: Path, overwrite: bool) -> None:
    if out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise SdkError(f"cannot write a workbook; pass --out {out.with_suffix('.csv')}, which Excel opens")
    for path in out, resolve_output(out):
        if is_picture(path) or is_video(path) or path.suffix.lower() == ".onnx":
            raise SdkError(f"--out takes a table, such as results.csv, and {path} is a picture, a video or a model")
    refuse_existing(out, overwrite)


def _check_inputs_beside(out: Path, paths: list[str]) -> None:
    """Spare an existing `out` where replacing it cannot be what the user wants."""
    if not out.exists():
        return
    for path in paths:
        if not os.path.lexists(path):
            raise SdkError(f"{path} does not exist, so {out} is left as it is; put a path with spaces in quotes")
        if os.path.exists(path) and out.samefile(path):
            raise SdkError(f"{out} is one of the inputs; choose another name for --out")


def _settings(options: argparse.Namespace) -> dict[str, object]:
    """All that decides a file's rows, but for the file. Models count by their content, since files get replaced."""
    settings = {name: value for name, value in vars(options).items() if name not in _FREE_TO_CHANGE}
    named = [Path(settings[name]) for name in _MODEL_OPTIONS if settings.get(name)]
    models = [path for path in (*named, *sorted(SHIPPED.glob("*.onnx"))) if path.is_file()]
    return settings | {"folder": os.getcwd(), "models": [zlib.crc32(path.read_bytes()) for path in models]}
