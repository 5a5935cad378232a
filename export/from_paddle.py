"""A Paddle inference model: to ONNX through paddle2onnx, and run in Paddle's own runtime."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import paddle.inference
import paddle2onnx

from export.graph import OPSET
from export.request import paddle_program


def to_native(source: Path, folder: Path) -> Path:
    return source


def _files(native: Path) -> tuple[str, str]:
    program = paddle_program(native)
    assert program
    return str(program), str(program.with_suffix(".pdiparams"))


def convert(native: Path, onnx_file: Path) -> None:
    # With any optimize_tool, paddle2onnx runs pip.
    paddle2onnx.export(*_files(native), str(onnx_file), opset_version=OPSET, optimize_tool=None)


def open_native(native: Path) -> Callable[[np.ndarray], list[np.ndarray]]:
    config = paddle.inference.Config(*_files(native))
    config.disable_glog_info()
    config.disable_mkldnn()
    predictor = paddle.inference.create_predictor(config)

    def run(inputs: np.ndarray) -> list[np.ndarray]:
        predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(np.ascontiguousarray(inputs))
        predictor.run()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

    return run
