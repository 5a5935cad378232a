"""The errors that edgesight raises. Each message is one line: what came, what was expected, the fix."""

from collections.abc import Iterator
from contextlib import contextmanager


class SdkError(Exception):
    """The base of every error that edgesight raises on purpose."""


class ImageError(SdkError):
    """The input is no usable picture or video."""


class ModelError(SdkError):
    """The model file is missing, damaged, too new or of the wrong kind."""


class DeviceError(SdkError):
    """The device that was asked for cannot run the model."""


class DataError(SdkError):
    """A data set, label file or run folder cannot be used."""


def one_line(error: BaseException) -> str:
    """An error's message with no line break, or its type's name if it has none."""
    return " ".join(str(error).split()) or type(error).__name__


_EXTRA_OF_MODULE = {
    "paddle": "paddle",
    "paddle2onnx": "paddle",
    "tensorflow": "tensorflow",
    "keras": "tensorflow",
    "tf2onnx": "tensorflow",
    "safetensors": "tensorflow",
    "huggingface_hub": "tensorflow",
    "jax": "jax",
    "onnx": "export",
    "yaml": "export",
    "h5py": "train",
    "matplotlib": "train",
    "globox": "train",
    "pooch": "train",
    "pycocotools": "train",
    "fastapi": "serve",
    "uvicorn": "serve",
    "httpx": "serve",
    "paho": "serve",
    "prometheus_client": "serve",
    "pydantic": "serve",
    "starlette": "serve",
    "tomli": "serve",
    "pi_heif": "heic",
    "distributed": "cluster",
}


def missing_extra(module: str, extra: str) -> str:
    """The message for an optional dependency. It names no package, since edgesight is on no index."""
    return (
        f'{module} is not installed; in a clone of edgesight, run: pip install ".[{extra}]" '
        f'(or, with its wheel: pip install "FILE.whl[{extra}]")'
    )


@contextmanager
def explain_missing_extras() -> Iterator[None]:
    """Turn the failed import of an optional dependency into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in _EXTRA_OF_MODULE:
            raise
        raise SdkError(missing_extra(module, _EXTRA_OF_MODULE[module])) from None
