"""A model that `python -m export --format` ported to another runtime: its folder, and running it there.

The SDK's predictors do not use these. They are for verifying a port, and for timing it on a board.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np

from sdk.errors import ModelError, SdkError
from sdk.runtime.agreement import Network, largest_difference, run_singly
from sdk.runtime.session import Session

SPEC_FILE, SAMPLE_INPUT, SAMPLE_OUTPUT = "spec.json", "sample_input.npy", "sample_output_{}.npy"


def import_openvino() -> ModuleType:
    """OpenVINO without its conversion tool, which sends usage data as soon as it is imported."""
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    module: ModuleType = openvino
    return module


def _open_onnx(folder: Path, threads: int) -> Network:
    return Session((folder / "model.onnx").read_bytes(), threads=threads, origin=str(folder)).run


def _open_litert(folder: Path, threads: int) -> Network:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=(folder / "model.tflite").read_bytes(), num_threads=threads)
    interpreter.allocate_tensors()
    signature = interpreter.get_signature_runner()
    image = signature.get_input_details()["image"]["index"]
    named = signature.get_output_details()
    outputs = [named[f"output_{number}"]["index"] for number in range(len(named))]
    del signature  # the interpreter refuses to run while one is held

    def run(inputs: np.ndarray) -> list[np.ndarray]:
        interpreter.set_tensor(image, inputs)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run


def _open_ncnn(folder: Path, threads: int) -> Network:
    import ncnn

    network = ncnn.Net()
    network.opt.num_threads = threads
    # By default ncnn computes in 16 bits where the CPU can, which is faster and not the same.
    network.opt.use_fp16_packed = network.opt.use_fp16_storage = network.opt.use_fp16_arithmetic = False
    network.opt.use_bf16_storage = False
    if network.load_param(str(folder / "model.ncnn.param")) or network.load_model(str(folder / "model.ncnn.bin")):
        raise ModelError(f"ncnn cannot load {folder}; it may lack one of the model's operators")
    names = [f"out{number}" for number in range(len(network.output_names()))]

    def run(inputs: np.ndarray) -> list[np.ndarray]:
        with network.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(inputs[0]).clone())
            results = [extractor.extract(name) for name in names]
            if any(status for status, _ in results):
                raise ModelError(f"{folder} failed to run in ncnn")
            return [np.array(output)[None] for _, output in results]

    return run


def _open_openvino(folder: Path, threads: int) -> Network:
    # By default OpenVINO computes in 16 bits where the CPU can, which is faster and not the same.
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    request = import_openvino().Core().compile_model(folder / "model.xml", "CPU", settings).create_infer_request()
    return lambda inputs: list(request.infer(inputs, share_inputs=True).values())


@dataclass(frozen=True)
class Runtime:
    """How one format is stored and run."""

    module: str  # that runs it
    files: tuple[str, ...]
    layout: str  # of the input
    open: Callable[[Path, int], Network]

    @property
    def is_installed(self) -> bool:
        """Whether ports of this format can run here."""
        return find_spec(self.module) is not None


RUNTIMES = {
    "onnx-static": Runtime("onnxruntime", ("model.onnx",), "nchw", _open_onnx),
    "litert": Runtime("ai_edge_litert", ("model.tflite",), "nhwc", _open_litert),
    "ncnn": Runtime("ncnn", ("model.ncnn.param", "model.ncnn.bin"), "nchw", _open_ncnn),
    "openvino": Runtime("openvino", ("model.xml", "model.bin"), "nchw", _open_openvino),
}


class Port:
    """A ported model in its own runtime. `run` takes and gives what the model file's `Model.run` does."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        try:
            facts = json.loads((folder / SPEC_FILE).read_bytes())["port"]
            self.format: str = facts["format"]
            self.input_shape, self._output_shapes = facts["input_shape"], facts["output_shapes"]
            runtime = RUNTIMES[self.format]
            self.size = sum((folder / name).stat().st_size for name in runtime.files)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder} is no folder of `python -m export --format` ({error!r})") from error
        if not runtime.is_installed:
            raise SdkError(f"{folder} needs its runtime; run: pip install {runtime.module.replace('_', '-')}")
        self.folder, self._layout = folder, runtime.layout
        self.run_native = runtime.open(folder, threads)  # on one input in the port's own layout

    def native_input(self, images: np.ndarray) -> np.ndarray:
        """uint8 NHWC pixels as the port takes them."""
        return np.ascontiguousarray(images.transpose(0, 3, 1, 2) if self._layout == "nchw" else images, np.float32)

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        """The outputs for any number of uint8 NHWC inputs."""
        return run_singly(self._run_one, self.native_input(images))

    def check_sample(self) -> float:
        """How far the runtime here is from the stored sample output, as a share of that output's range."""
        expected = [np.load(self.folder / SAMPLE_OUTPUT.format(index)) for index in range(len(self._output_shapes))]
        return largest_difference(expected, self._run_one(np.load(self.folder / SAMPLE_INPUT)))

    def _run_one(self, inputs: np.ndarray) -> list[np.ndarray]:
        outputs = zip(self.run_native(inputs), self._output_shapes, strict=True)
        return [output.reshape(shape) for output, shape in outputs]
