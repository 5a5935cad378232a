"""The options that several commands share."""

import argparse
from typing import Any

from sdk.cli.running import positive
from sdk.plates.detector import PlateDetector
from sdk.plates.reader import DEFAULT_MIN_SCORE, PlateReader
from sdk.plates.regions import RECOGNIZERS


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Declare `--device`."""
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N, tensorrt, openvino, ...")


def add_threads_option(parser: argparse.ArgumentParser, default: int | None = None) -> None:
    """Declare `--threads`."""
    parser.add_argument("--threads", type=positive, default=default, metavar="N", help="for each model")


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    """Declare the plate reader's options, which `make_reader` takes."""
    add = parser.add_argument_group("plate reader").add_argument
    add("--region", type=str.lower, choices=RECOGNIZERS, default="cn", help="whose plates; default: %(default)s")
    add("--min-score", type=float, default=DEFAULT_MIN_SCORE, metavar="P", help="default: %(default)s")
    add("--home-province", metavar="P", help="the commonest province at this site, such as 粤")
    add("--roi", type=float, nargs=4, metavar=("X0", "Y0", "X1", "Y1"), help="look only here")
    add("--min-plate-width", type=positive, metavar="PIXELS", help="a larger width is faster")
    for name in "detector", "refiner", "recognizer":
        add(f"--{name}", metavar="FILE.onnx", help="in place of the shipped one")


def make_reader(options: argparse.Namespace, **changes: Any) -> PlateReader:
    """The reader that the command line describes, with `changes` in place of those options."""
    options = argparse.Namespace(**vars(options) | changes)
    where = {"device": options.device, "threads": options.threads}
    return PlateReader(
        region=options.region,
        detector=PlateDetector(options.detector, refiner=options.refiner, **where),
        recognizer=options.recognizer,
        min_score=options.min_score,
        home_province=options.home_province,
        roi=options.roi,
        min_plate_width=options.min_plate_width,
        **where,
    )
