"""`jpeg`: the whole of `predict` on JPEG bytes, beside what `cv2.imdecode` alone takes for them."""

import argparse
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks import contest
from benchmarks.models import SAMPLE, spread_over
from benchmarks.photos import as_jpeg, resized_photo
from sdk.cli.inputs import expand
from sdk.cli.running import positive
from sdk.media.pictures import load_image

_MEGAPIXELS = 0.3, 1, 2, 5, 12, 16, 48
_TRAILER_BYTES = 1_000_000  # phones append a depth map or a short video


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `jpeg`."""
    add = parser.add_argument
    add("--pictures", nargs="+", default=[str(SAMPLE)], metavar="PATH", help="resized to each size; default: a sample")
    add("--count", type=positive, default=8, metavar="N", help="how many of them to take; default: %(default)s")
    add("--megapixels", type=float, nargs="+", default=_MEGAPIXELS, metavar="N")
    add("--baseline", type=Path, metavar="DIR", help="also time this other checkout of edgesight")
    add("--rounds", type=positive, default=2, metavar="N", help="each file's least time counts")


def run(options: argparse.Namespace) -> dict[str, Any]:
    """A row for each size, with and without data after the picture. Each figure is the median over the photos."""
    photos = [load_image(path) for path in spread_over(expand(options.pictures), options.count)]
    contenders = [contest.ours(options.device), contest.Contender("imdecode", "imdecode")]
    if options.baseline:
        contenders.append(contest.baseline(options.baseline, options.device))
    trailer, rows = np.random.default_rng(0).bytes(_TRAILER_BYTES), []
    with contest.running(contenders):
        for megapixels in options.megapixels:
            files = [as_jpeg(resized_photo(photo, megapixels)) for photo in photos]
            bits = median(8 * len(file) / (megapixels * 1e6) for file in files)
            for name, ending in (f"{megapixels:g} MP", b""), (f"{megapixels:g} MP, trailing data", trailer):
                outcomes = contest.compete(contenders, [file + ending for file in files], options.rounds)
                rows.append({"files": name, "bits a pixel": bits} | _figures(outcomes))
    return {"tables": {"CPU milliseconds on JPEG bytes": rows}}


def _figures(outcomes: dict[str, list[contest.Outcome]]) -> dict[str, float]:
    figures = {name: median(outcome.milliseconds for outcome in each) for name, each in outcomes.items()}
    for other in [name for name in outcomes if name != contest.OURS]:
        pairs = zip(outcomes[contest.OURS], outcomes[other], strict=True)
        figures[f"share of {other}"] = median(ours.milliseconds / theirs.milliseconds for ours, theirs in pairs)
    return figures
