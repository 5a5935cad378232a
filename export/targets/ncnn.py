"""ncnn, through its converter pnnx."""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import onnx

from export.request import ExportError
from sdk.runtime.ports import RUNTIMES


def write(static: onnx.ModelProto, folder: Path, half: bool) -> None:
    """Write `model.ncnn.param` and `model.ncnn.bin`."""
    work = folder.with_name("pnnx")  # it writes many other files too
    work.mkdir()
    onnx.save(static, work / "model.onnx")
    result = subprocess.run([_program(), "model.onnx", f"fp16={int(half)}"], cwd=work, capture_output=True)
    if result.returncode:
        last_words = " ".join(result.stderr.decode(errors="replace").splitlines()[-2:])
        raise ExportError(f"pnnx failed with status {result.returncode}: {last_words}")
    # pnnx passes on what it cannot convert under PyTorch's name for it, such as `aten::erf` or `F.gelu`.
    layers = [line.split()[0] for line in (work / "model.ncnn.param").read_text().splitlines()[2:]]
    unconverted = sorted({name for name in layers if not name.isalnum()})
    if unconverted:
        raise ExportError(f"ncnn lacks operators that the model uses: {', '.join(unconverted)}")
    for name in RUNTIMES["ncnn"].files:
        shutil.move(work / name, folder / name)


def _program() -> str:
    """The program inside pnnx's wheel. Importing that package would import PyTorch, which the program does not need."""
    package = find_spec("pnnx")
    program = shutil.which("pnnx", path=Path(package.origin).parent) if package and package.origin else None
    if not program:
        raise ExportError("the program pnnx is missing from its package; run: pip install --force-reinstall pnnx")
    return program
