"""Turn a run folder, or a model trained elsewhere, into a verified model for the SDK or for another runtime."""

import argparse
import signal
import sys
from pathlib import Path
from typing import get_args

from export.request import Format, Layout, Request
from sdk.cli.running import positive, run_command
from sdk.runtime.spec import Colour, Fit


def main(argv: list[str] | None = None) -> None:
    """Export, and print the report."""
    parser = argparse.ArgumentParser("python -m export", description=__doc__)
    add = parser.add_argument
    add("source", type=Path, help="a run folder, Paddle model, SavedModel, .keras, .h5, or .onnx (ours or anyone's)")
    add("--out", type=Path, required=True, metavar="PATH", help="a .onnx file; for the other formats, a folder")
    add("--format", choices=get_args(Format), default=Request.format, help="default: %(default)s, which the SDK opens")
    add("--overwrite", action="store_true", help="replace --out if it exists")
    add("--native", type=Path, metavar="DIR", help="also write the Paddle inference model or the SavedModel")
    add("--pictures", type=Path, metavar="DIR", help="real pictures to verify and calibrate on")
    add("--size", type=positive, nargs="+", metavar="N", help="height and width, where the model leaves them open")
    precision = parser.add_mutually_exclusive_group().add_argument
    precision("--half", action="store_true", help="store the weights as float16: half the size, the same speed")
    precision("--int8", action="store_true", help="quantise, and report size, time and accuracy before and after")
    add("--max-drop", type=float, default=Request.max_drop, metavar="POINTS", help="that INT8 may lose (%(default)s)")
    add = parser.add_argument_group("for a model trained elsewhere, where its own files do not say").add_argument
    add("--labels", help="a file with one class name a line, or names with commas between")
    add("--colour", "--color", choices=get_args(Colour), help="the order of channels that it was trained on")
    add("--mean", type=float, nargs="+", help="subtracted from pixels of 0..255; one value, or one a channel")
    add("--std", type=float, nargs="+", help="the pixels are then divided by this")
    add("--layout", choices=get_args(Layout), help="where its input's shape does not tell")
    add("--fit", choices=get_args(Fit), help="how a picture becomes the input; a classifier's default is stretch")
    add("--resize", type=positive, metavar="N", help="bring the short side to this, and then crop the centre")
    request = Request(**vars(parser.parse_args(argv)))
    request.require_extra()  # before the import below, which would name only a part of what is missing

    from export.pipeline import export

    print("\n".join(export(request)))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a kill cleans up as Ctrl-C does
    sys.exit(run_command(main))
