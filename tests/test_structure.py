import ast
import subprocess
import sys

import pytest

from sdk.runtime.model_file import SHIPPED
from tests.commands import ROOT, run

FORBIDDEN = {
    "sdk": {"export", "trainers", "benchmarks", "paddle", "tensorflow", "keras", "onnx", "urllib", "requests"},
    "benchmarks": {"export", "paddle", "tensorflow", "keras", "matplotlib"},
    "trainers": {"export", "benchmarks"},
    "trainers/datasets": {"paddle", "tensorflow", "keras"},
    "trainers/synthesis": {"paddle", "tensorflow", "keras"},
    "trainers/tasks": {"paddle", "tensorflow", "keras"},
    "export": {"benchmarks"},
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way(package):
    for path in (ROOT / package).rglob("*.py"):
        assert not {name.partition(".")[0] for name in imports_of(path)} & FORBIDDEN[package], path


def test_benchmarks_take_only_data_sets_from_trainers():
    for path in (ROOT / "benchmarks").rglob("*.py"):
        assert all(name.startswith("trainers.datasets") for name in imports_of(path) if "trainers" in name), path


def test_the_shipped_models_keep_to_their_sizes():
    sizes = {path.stem: path.stat().st_size for path in SHIPPED.glob("*.onnx")}
    assert sum(sizes.values()) < 15e6
    assert sizes["digits"] <= 200e3 and sizes["signs"] <= 1.5e6 and sizes["cats"] <= 5e6


def test_predicting_changes_no_setting_of_the_host_program():
    program = """
import cv2, logging, PIL.Image, PIL.ImageFile
def settings():
    pillow = PIL.Image.MAX_IMAGE_PIXELS, PIL.ImageFile.LOAD_TRUNCATED_IMAGES
    return cv2.getNumThreads(), pillow, logging.root.handlers[:]
before = settings()
import sdk
sdk.PlateReader(threads=1).predict(open("benchmarks/sample.jpg", "rb").read()[:-40])
assert settings() == before
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_list_names_the_recipes():
    names = {line.split()[0] for line in run("trainers", "list").stdout.splitlines()}
    assert {
        "plate-chars-lenet",
        "signs-mlp",
        "cat-logistic",
        "digits-mlp",
        "digits-lenet",
        "cifar-cnn",
        "folder",
    } < names


def test_a_search_loads_no_picture_library_and_every_public_name_is_there():
    program = """
import os, sys, sdk.cli.main, sdk.cli.search
assert not {"numpy", "cv2", "onnxruntime"} & sys.modules.keys() and os.environ["ORT_DISABLE_TELEMETRY"]
from sdk import *
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
