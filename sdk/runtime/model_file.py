"""Model files: where the shipped ones are, and the checksum that tells a damaged one."""

import os
import zlib
from pathlib import Path
from typing import TypeAlias

from sdk.errors import ModelError

ModelPath: TypeAlias = str | os.PathLike[str]

SHIPPED = Path(__file__).parent.parent / "models"
# A protobuf message can be extended by appending to it. These bytes open a metadata entry of eight characters.
_SEAL = b"\x72\x1b\x0a\x0fedgesight.crc32\x12\x08"


def shipped(name: str, on_cpu: bool) -> Path:
    """A model has an INT8 twin only where that is faster on a CPU and as right."""
    plain, quantized = SHIPPED / f"{name}.onnx", SHIPPED / f"{name}.int8.onnx"
    return quantized if quantized.exists() and (on_cpu or not plain.exists()) else plain


def shipped_names() -> list[str]:
    """The names of the shipped models. An INT8 twin has its float model's."""
    return sorted({path.name.partition(".")[0] for path in SHIPPED.glob("*.onnx")})


def read(path: ModelPath) -> bytes:
    """A model file's bytes."""
    try:
        return Path(path).read_bytes()
    except IsADirectoryError as error:
        raise ModelError(
            f"{path} is a folder; make a model file with: python -m export {path} --out NEW.onnx"
        ) from error
    except (OSError, TypeError) as error:
        raise ModelError(f"cannot read the model {path}: {getattr(error, 'strerror', error)}") from error


def seal(content: bytes) -> bytes:
    """The ONNX file with a checksum at its end."""
    return content + _SEAL + b"%08x" % zlib.crc32(content)


def check_seal(content: bytes, origin: object) -> None:
    """onnxruntime runs a file with corrupt weights, and gives wrong answers with no error."""
    body, sealed = content[: -len(_SEAL) - 8], content[-len(_SEAL) - 8 : -8] == _SEAL
    if sealed and content[-8:] != b"%08x" % zlib.crc32(body):
        raise ModelError(f"{origin} is damaged: it has changed since its export; copy or export it again")
