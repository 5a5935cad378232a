"""Plate readers timed in turns in one run, each in a process of its own and on one thread, in CPU time."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdk import SdkError
from sdk.runtime.batching import chunks

OURS = "edgesight"
_HERE = Path(__file__).parent
_TURN = 16  # pictures that one reader takes before the next; shorter turns would time its cold caches

Picture = np.ndarray | bytes  # decoded, or a JPEG file's bytes


@dataclass(frozen=True)
class Outcome:
    """One reader's least CPU time on a picture, and the texts that it read."""

    milliseconds: float
    texts: list[str]


class Contender:
    """A running benchmarks/contender.py. `kind` and `argument` choose its reader; `checkout` is where its `sdk` is."""

    def __init__(
        self, name: str, kind: str, argument: str = "", *, checkout: Path = _HERE.parent, python: Path | None = None
    ) -> None:
        self.name = name
        self._command = [str(python or sys.executable), str(_HERE / "contender.py"), kind, argument]
        self._environment = os.environ | {"PYTHONPATH": str(checkout.absolute()), "OMP_NUM_THREADS": "1"}

    def __enter__(self) -> "Contender":
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, env=self._environment)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def take_turn(self, pictures: list[Picture]) -> list[Outcome]:
        """Have the reader read each picture once, after a warm-up."""
        assert self._process.stdin and self._process.stdout
        # Plain values, since the other Python may have another numpy.
        message = [(None, each) if isinstance(each, bytes) else (each.shape, each.tobytes()) for each in pictures]
        with suppress(BrokenPipeError):
            pickle.dump(message, self._process.stdin, protocol=4)
            self._process.stdin.flush()
        answer = self._process.stdout.readline()
        if not answer:
            raise SdkError(f"{self.name} could not read the pictures; its own error is above")
        return [Outcome(*each) for each in json.loads(answer)]


def ours(device: str) -> Contender:
    """This checkout's reader."""
    return Contender(OURS, "edgesight", device)


def baseline(checkout: Path, device: str) -> Contender:
    """The reader of another checkout of edgesight."""
    if not (checkout / "sdk" / "__init__.py").is_file():
        raise SdkError(f"{checkout} has no sdk folder; --baseline takes a checkout of edgesight")
    return Contender("baseline", "edgesight", device, checkout=checkout)


def peer(place: Path) -> Contender:
    """we0091234's reader, given the folder of its two files; or hyperlpr2, given a Python that has it."""
    if place.is_file():
        return Contender("hyperlpr2", "hyperlpr2", python=place)
    from benchmarks.we0091234 import FILES

    if not all((place / name).is_file() for name in FILES):
        raise SdkError(f"--peer takes a folder with {' and '.join(FILES)}, or a Python with hyperlpr2; got {place}")
    return Contender("we0091234", "we0091234", str(place))


@contextmanager
def running(contenders: list[Contender]) -> Iterator[None]:
    """Keep the contenders' processes for the length of the block."""
    with ExitStack() as stack:
        for contender in contenders:
            stack.enter_context(contender)
        yield


def compete(contenders: list[Contender], pictures: Iterable[Picture], rounds: int) -> dict[str, list[Outcome]]:
    """Each contender's outcome for each picture. Taking turns lets a busy machine slow them all alike."""
    outcomes: dict[str, list[Outcome]] = {contender.name: [] for contender in contenders}
    for turn in chunks(pictures, _TURN):
        tries: dict[str, list[list[Outcome]]] = {name: [] for name in outcomes}
        for _ in range(rounds):
            for contender in contenders:
                tries[contender.name].append(contender.take_turn(turn))
        for name, by_round in tries.items():
            for of_picture in zip(*by_round, strict=True):
                outcomes[name].append(min(of_picture, key=lambda outcome: outcome.milliseconds))
    return outcomes
