"""The commands that turn many pictures into one table."""

import argparse
from functools import partial
from pathlib import Path

from sdk.cli.folder_run import run_job
from sdk.cli.jobs import Job, PlatesJob
from sdk.cli.options import add_device_option, add_reader_options, add_threads_option, make_reader
from sdk.cli.running import positive
from sdk.cli.tables import FORMATS
from sdk.plates.pattern import PlatePattern
from sdk.text.reader import DigitReader, TextReader
from sdk.vision.classifier import open_classifier
from sdk.vision.detector import Detector
from sdk.vision.signs import SignDetector


def add_plates_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `plates`."""
    _add_job_arguments(parser)
    parser.add_argument("--plate", metavar="PATTERN", help="give only plates that fit, such as '*J3?A21'")
    add_reader_options(parser)


def plates(options: argparse.Namespace) -> int:
    """Read the plates in pictures, and the vehicles in videos."""
    pattern = None if options.plate is None else PlatePattern(options.plate)
    reader = make_reader(options)
    job = PlatesJob(reader.predict, reader.device, options.draw, "plates", reader=reader, pattern=pattern)
    return run_job(job, options, reads_videos=True)


def add_classify_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `classify`."""
    parser.add_argument("model", metavar="digits|signs|cats|cifar|FILE.onnx")
    _add_job_arguments(parser)
    parser.add_argument("--top-k", type=positive, default=3, metavar="N", help="classes to list in json and jsonl")


def classify(options: argparse.Namespace) -> int:
    """Give each picture's class."""
    classifier = open_classifier(options.model, device=options.device, threads=options.threads or 1)
    return run_job(Job(partial(classifier.predict, top_k=options.top_k), classifier.device, options.draw), options)


def add_detect_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `detect`."""
    parser.add_argument("model", metavar="signs|FILE.onnx")
    _add_job_arguments(parser)
    parser.add_argument("--min-score", type=float, metavar="P", help="default: the model's own")


def detect(options: argparse.Namespace) -> int:
    """Find and name the objects in each picture."""
    settings = {"min_score": options.min_score, "device": options.device, "threads": options.threads or 1}
    detector = SignDetector(**settings) if options.model == "signs" else Detector(options.model, **settings)
    return run_job(Job(detector.predict, detector.device, options.draw), options)


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `read`."""
    parser.add_argument("model", metavar="digits|FILE.onnx")
    _add_job_arguments(parser)


def read(options: argparse.Namespace) -> int:
    """Read each picture as one line of text."""
    settings = {"device": options.device, "threads": options.threads or 1}
    reader = DigitReader(**settings) if options.model == "digits" else TextReader(options.model, **settings)
    return run_job(Job(reader.predict, reader.device, options.draw), options)


def _add_job_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="file, folder, glob, or - for a list on standard input")
    add("--format", choices=FORMATS, help="default: by --out's ending, or text")
    add("--out", type=Path, metavar="FILE", help="the same command resumes a run that was killed")
    add("--overwrite", action="store_true", help="replace --out if it exists")
    add("--draw", type=_absolute_path, metavar="DIR", help="save annotated copies")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--workers", type=positive, metavar="N", help="default: one a core, or 1 with --threads")
    where("--cluster", metavar="ADDRESS", help="run on the workers of this Dask scheduler, which see the same files")
    add_device_option(parser)
    add_threads_option(parser)


def _absolute_path(text: str) -> Path:
    return Path(text).absolute()  # a cluster's workers have other working folders
