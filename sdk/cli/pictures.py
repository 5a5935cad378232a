"""`plates` and `classify`: many pictures to one table."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sdk.cli.drawings import save_drawing
from sdk.cli.inputs import expand
from sdk.cli.journal import Journal
from sdk.cli.options import add_device_option, add_reader_options, add_threads_option, make_reader
from sdk.cli.running import positive
from sdk.cli.tables import printable, write_records
from sdk.cli.workers import Record, run_in_order
from sdk.errors import ImageError, SdkError
from sdk.files import atomic, refuse_existing
from sdk.media.drawing import draw
from sdk.media.pictures import load_image
from sdk.plates.reader import PlateReader
from sdk.results import to_record
from sdk.runtime.devices import usable_cores
from sdk.vision.classifier import Classifier, open_classifier

_FREE_TO_CHANGE = "paths", "format", "out", "overwrite", "workers", "threads", "run"  # before a resumption


@dataclass(frozen=True)
class _Job:
    predictor: PlateReader | Classifier
    arguments: dict[str, int]
    drawings: Path | None

    def __call__(self, path: str) -> Record:
        try:
            image = load_image(path)
            result = self.predictor.predict(image, **self.arguments)
        except ImageError as error:
            return {"path": path, "error": str(error)}
        if self.drawings:
            save_drawing(self.drawings, Path(path).stem, os.path.abspath(path), draw(image, result))
        return {"path": path} | to_record(result)


def add_plates_arguments(parser: argparse.ArgumentParser) -> None:
    _add_job_arguments(parser)
    add_reader_options(parser)


def add_classify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="digits|signs|cats|cifar|FILE.onnx")
    parser.add_argument("--top-k", type=positive, default=3, metavar="N", help="classes to list in jsonl")
    _add_job_arguments(parser)


def _add_job_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="file, folder, glob, or - for a list on standard input")
    add("--format", choices=("text", "jsonl", "csv"), help="default: by --out's ending, or text")
    add("--out", type=Path, metavar="FILE", help="the same command resumes a run that was killed")
    add("--overwrite", action="store_true", help="replace --out if it exists")
    add("--draw", type=Path, metavar="DIR", help="save annotated copies")
    add("--workers", type=positive, metavar="N", help="default: one a core, or 1 with --threads")
    add_device_option(parser)
    add_threads_option(parser)


def plates(options: argparse.Namespace) -> int:
    return _run(options, _Job(make_reader(options), {}, options.draw))


def classify(options: argparse.Namespace) -> int:
    classifier = open_classifier(options.model, device=options.device, threads=options.threads or 1)
    return _run(options, _Job(classifier, {"top_k": options.top_k}, options.draw))


def _run(options: argparse.Namespace, job: _Job) -> int:
    out: Path | None = options.out
    form = options.format or {".csv": "csv", ".jsonl": "jsonl"}.get(out.suffix.lower() if out else "", "text")
    if out:
        refuse_existing(out, options.overwrite)
        if out.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise SdkError(f"cannot write a workbook; pass --out {out.with_suffix('.csv')}, which Excel opens")
    paths = expand(options.paths)
    if out and out.exists() and (missing := next((path for path in paths if not os.path.lexists(path)), None)):
        raise SdkError(f"{missing} does not exist, so {out} is left as it is; put a path with spaces in quotes")
    failures = 0

    def process(waiting: list[str]) -> Iterator[Record]:
        nonlocal failures
        workers = options.workers or (1 if options.threads else usable_cores())
        records = run_in_order(job, waiting, workers, shares_device=job.predictor.device != "cpu")
        for record in _with_progress(records, len(waiting), len(paths), to_terminal=not out and sys.stdout.isatty()):
            if "error" in record:
                failures += 1
                print(f"error: {printable(record['error'])}", file=sys.stderr)
            yield record

    if out:
        settings = {name: value for name, value in vars(options).items() if name not in _FREE_TO_CHANGE}
        with closing(Journal(out, settings | {"folder": os.getcwd()}, options.overwrite)) as journal:
            waiting = [path for path in paths if path not in journal]
            if len(waiting) < len(paths):
                print(f"resuming: {len(paths) - len(waiting)} of {len(paths)} are done", file=sys.stderr)
            for record in process(waiting):
                journal.add(record)
            with atomic(out) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
                write_records(journal.records(paths), file, form, options.command)
        journal.path.unlink(missing_ok=True)
    else:  # in text, an error's line on standard error is its row
        shown = (record for record in process(paths) if form != "text" or "error" not in record)
        write_records(shown, sys.stdout, form, options.command)
    return 1 if failures else 0


def _with_progress(records: Iterable[Record], count: int, total: int, to_terminal: bool) -> Iterable[Record]:
    if count < 20 or to_terminal or not sys.stderr.isatty():
        return records
    from tqdm import tqdm

    return tqdm(records, total=total, initial=total - count, unit=" pictures")
