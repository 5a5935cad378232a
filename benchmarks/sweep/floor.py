"""The least that a job could take: one decoding and the bare networks, and for a command the start of those."""

import io
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from benchmarks.sweep.cases import Timing
from benchmarks.timing import cpu_milliseconds
from sdk import SdkError
from sdk.media import jpeg
from sdk.media.frame import Frame
from sdk.media.pictures import open_frame
from sdk.runtime.timing import NetworkCall, recording

Work = Callable[[], object]
Arguments = tuple[object, ...]  # of `python`

_FEWEST_ROUNDS, _LEAST_MS = 3, 60  # of each timing
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
_BARE_START = """
import sys, numpy, onnxruntime, {modules}
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
sessions = [onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]) for path in sys.argv[1:]]
"""


def in_turns(work: Work, floor: Work, rounds: int = _FEWEST_ROUNDS) -> Timing:
    """The least CPU time of each. They take turns, so that a busy machine slows both."""
    totals: list[float] = []
    floors = []
    while len(totals) < rounds or sum(totals) < _LEAST_MS:
        totals.append(cpu_milliseconds(work))
        floors.append(cpu_milliseconds(floor))
    return min(totals), min(floors)


def network_calls(work: Work) -> list[NetworkCall]:
    """Do the work, and give the calls that it made into onnxruntime."""
    with recording() as record:
        work()
    return record.calls


def run_again(calls: Iterable[NetworkCall]) -> None:
    """The same networks on the same inputs, with nothing around them."""
    for call in calls:
        call.model.run_at_once(call.inputs)


class PictureFloor:
    """What `predict` cannot avoid for a picture. Calling it decodes the picture once, and runs the networks."""

    def __init__(self, predict: Callable[[Frame], object], picture: bytes | np.ndarray) -> None:
        frame = open_frame(picture)
        self.calls = network_calls(partial(predict, frame))
        self._decode: Work = lambda: None
        if isinstance(picture, bytes):
            self._decode = _quickest_decoding(picture, frame)

    def __call__(self) -> None:
        self._decode()
        run_again(self.calls)


def _quickest_decoding(encoded: bytes, frame: Frame) -> Work:
    """A JPEG is decoded only as finely as the predictor came to need. Other formats have no reduced decoding."""
    if encoded.startswith(jpeg.START):
        scale = frame.pixels(0).shape[1] / frame.width  # a frame keeps its finest decoding
        height, width = (int(scale * side) for side in simplejpeg.decode_jpeg_header(encoded)[:2])
        return partial(simplejpeg.decode_jpeg, encoded, "BGR", min_width=width, min_height=height)

    def with_pillow() -> object:
        return Image.open(io.BytesIO(encoded)).load()

    def with_opencv() -> object:
        return cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)

    return with_pillow if with_opencv() is None else min(with_pillow, with_opencv, key=cpu_milliseconds)


def python(*arguments: object) -> str:
    """The output of a new process, whose libraries keep to one thread where they are free to choose."""
    command = sys.executable, *map(str, arguments)
    done = subprocess.run(command, capture_output=True, env=os.environ | _ONE_THREAD, encoding="utf-8")
    if done.returncode:
        raise SdkError(f"python {' '.join(command[1:4])} failed: {done.stderr[-300:]}")
    return done.stdout


def command_ms(*arguments: object) -> float:
    """The CPU time of `python` with these arguments, and of all the processes that it starts."""
    before = _children_seconds()
    python(*arguments)
    return 1000 * (_children_seconds() - before)


def commands_in_turns(command: Arguments, floor: Arguments, rounds: int) -> Timing:
    """`in_turns` for two commands."""
    totals, floors = zip(*[(command_ms(*command), command_ms(*floor)) for _ in range(rounds)], strict=True)
    return min(totals), min(floors)


def bare_start(modules: str, calls: Iterable[NetworkCall]) -> Arguments:
    """A command that only imports numpy, onnxruntime and these modules, and opens the networks of these calls."""
    return "-c", _BARE_START.format(modules=modules), *{call.model.origin for call in calls}


def _children_seconds() -> float:
    if sys.platform == "win32":  # which keeps no such total, so the wall clock stands in
        return time.perf_counter()
    import resource

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
