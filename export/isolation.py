"""Running a converter in a process of its own, since converters crash, print and leave state behind."""

import multiprocessing
import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from export.request import ExportError
from sdk.errors import SdkError, explain_missing_extras, one_line

Result = TypeVar("Result")

_MOST_QUOTED = 300  # characters of a converter's complaint


def run_isolated(work: Path, subject: object, function: Callable[..., Result], *arguments: object) -> Result:
    """The function's result. Any failure is an `ExportError` of one line, which names the `subject`."""
    outcome = work / "outcome.pickle"
    outcome.unlink(missing_ok=True)
    context = multiprocessing.get_context("spawn")
    child = context.Process(target=_child, args=(work, subject, function, arguments), daemon=True)
    child.start()
    try:
        child.join()
    finally:
        child.kill()  # if we were interrupted, it must stop writing before its folder is removed
        child.join()
    if child.exitcode:
        cause = _complaints(work) or " ".join(_log(work)[-2:])[-_MOST_QUOTED:]
        raise ExportError(f"the converter crashed on {subject} (status {child.exitcode}): {cause}")
    result: Result | ExportError = pickle.loads(outcome.read_bytes())  # our own child wrote it, in a private folder
    if isinstance(result, ExportError):
        raise result
    return result


def _child(work: Path, subject: object, function: Callable[..., Any], arguments: tuple[object, ...]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with (work / "log.txt").open("wb") as log:
        for stream in 1, 2:
            os.dup2(log.fileno(), stream)
    tempfile.tempdir = str(work)
    os.environ["OMP_NUM_THREADS"] = "1"  # on single pictures, the frameworks' threads only spin
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whichever trained it
    try:
        with explain_missing_extras():
            result = function(*arguments)
    except SdkError as error:
        result = ExportError(str(error))
    except Exception as error:  # the converters raise anything at all
        result = ExportError(f"cannot convert {subject}: {root_cause(error)} {_complaints(work)}".rstrip())
    (work / "outcome.pickle").write_bytes(pickle.dumps(result))
    os._exit(0)  # the frameworks take seconds to shut down


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def root_cause(error: BaseException) -> str:
    """What first went wrong. Frameworks wrap it in pages of configuration, and put the cause at either end."""
    while error.__cause__:
        error = error.__cause__
    text = one_line(error)
    return text if len(text) <= 2 * _MOST_QUOTED else f"{text[:_MOST_QUOTED]} ... {text[-_MOST_QUOTED:]}"


def _log(work: Path) -> list[str]:
    return (work / "log.txt").read_text("utf-8", "replace").splitlines() if (work / "log.txt").exists() else []


def _complaints(work: Path) -> str:
    telling = [line for line in _log(work) if "support" in line.lower() or "[ERROR]" in line]
    return " ".join(telling[:3])[: 2 * _MOST_QUOTED]
