"""The models that the server offers beside the plate reader, by task and name."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sdk.errors import SdkError
from sdk.runtime.model import Model
from sdk.text.reader import DigitReader, TextReader
from sdk.vision.classifier import SHIPPED_CLASSIFIERS, Classifier
from sdk.vision.detector import Detector
from sdk.vision.signs import SignDetector

_SHIPPED: dict[str, dict[str, Any]] = {
    "classify": SHIPPED_CLASSIFIERS,
    "detect": {"signs": SignDetector},
    "read": {"digits": DigitReader},
}
_TASK_AND_CLASS_OF_KIND: dict[str, tuple[str, Any]] = {
    "classifier": ("classify", Classifier),
    "detector": ("detect", Detector),
    "text-reader": ("read", TextReader),
}


class Catalogue:
    """The shipped models, and a user's `files` under their own names. Each is loaded when it is first used."""

    def __init__(self, files: Iterable[Path] = (), *, device: str = "auto", threads: int | None = None) -> None:
        self._openers: dict[str, dict[str, Callable[..., Any]]] = {task: dict(_SHIPPED[task]) for task in _SHIPPED}
        self._device, self._threads = device, threads
        self._loaded: dict[tuple[str, str], Any] = {}
        self._loading = threading.Lock()
        for path in files:
            self._add(path)

    def names(self, task: str) -> list[str]:
        """What there is for a task: "classify", "detect" or "read"."""
        return list(self._openers.get(task, ()))

    def predictor(self, task: str, name: str) -> Any:
        """The one predictor of that name, which all threads share."""
        with self._loading:
            if (task, name) not in self._loaded:
                self._loaded[task, name] = self._openers[task][name](device=self._device, threads=self._threads)
            return self._loaded[task, name]

    def _add(self, path: Path) -> None:
        # The file is opened and dropped, so that a bad one stops the start and not a request.
        kind = Model(path, device="cpu", threads=1).spec.kind
        if kind not in _TASK_AND_CLASS_OF_KIND:
            raise SdkError(f"{path} is a {kind}, which is a part of the plate reader; see `serve --help` for its flag")
        task, predictor_class = _TASK_AND_CLASS_OF_KIND[kind]
        if path.stem in self._openers[task]:
            raise SdkError(f"{path} would be served as /{task}/{path.stem}, which is taken; rename the file")
        self._openers[task][path.stem] = partial(predictor_class, path.absolute())
