"""The package in new environments. These download packages, so they run only with EDGESIGHT_TEST_INSTALLS=1."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx
import numpy as np
import pillow_heif
import pytest
import tomllib
from PIL import Image

import run as run_py
from benchmarks.models import SAMPLE
from sdk.cli.main import COMMANDS
from sdk.vision.classifier import SHIPPED_CLASSIFIERS
from tests import drawn
from tests.commands import ROOT, command, free_port, is_listening, refusal, run, succeed, wait_until
from tests.drawn import TEXT
from tests.networks import colour_reader, yolo

pytestmark = pytest.mark.skipif(not os.environ.get("EDGESIGHT_TEST_INSTALLS"), reason="set EDGESIGHT_TEST_INSTALLS=1")

ANSWERS = f"""
import json, sdk
from sdk.vision.classifier import SHIPPED_CLASSIFIERS
picture = {str(SAMPLE)!r}
answers = {{"plates": [(plate.text, plate.score) for plate in sdk.PlateReader().predict(picture)]}}
print(json.dumps(answers | {{name: [each().predict(picture).top[0]] for name, each in SHIPPED_CLASSIFIERS.items()}}))
"""


def uv(*arguments):
    succeed("uv", *arguments)


def answers(*python, **options):
    return json.loads(subprocess.check_output([*map(str, python), "-c", ANSWERS], **options))


def assert_same_answers(found):
    expected = answers(sys.executable)
    assert expected["plates"][0][0] == TEXT and len(expected) == 1 + len(SHIPPED_CLASSIFIERS)
    assert found == {
        name: [[label, pytest.approx(score, abs=0.05)] for label, score in top] for name, top in expected.items()
    }


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def python(tmp_path, monkeypatch, request):
    """An empty environment, of the version given as the parameter if any, and a working folder outside the checkout."""
    found = run("uv", "python", "find", "--system", getattr(request, "param", sys.executable))
    if found.returncode:
        pytest.skip(f"needs Python {request.param} on the PATH")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    uv("venv", "--python", found.stdout.strip(), tmp_path / "env")
    yield tmp_path / "env" / "bin" / "python"
    shutil.rmtree(tmp_path / "env")


@pytest.mark.parametrize("python", [sys.executable, ">=3.13"], ids=["own", "newest"], indirect=True)
def test_the_wheel_with_the_newest_dependencies(wheel, python):
    uv("pip", "install", "--python", python, wheel)
    assert_same_answers(answers(python))
    assert TEXT in subprocess.check_output([python.with_name("edgesight"), "plates", SAMPLE], encoding="utf-8")
    assert "cifar" in succeed("benchmarks", "latency", "--seconds", 0.01, python=python)
    assert "folder" in succeed("trainers", "list", python=python)
    for arguments, extra in (
        (("trainers", "digits", "--data", "in", "--out", "out"), "paddle"),
        (("trainers", "folder", "--data", "in", "--out", "out"), "tensorflow"),
        (("export", "in.onnx", "--out", "out.onnx"), "export"),
        (("export", "in.onnx", "--format", "ncnn", "--out", "out"), "ncnn"),
        (("sdk", "serve"), "serve"),
    ):
        assert f'pip install ".[{extra}]"' in refusal(*arguments, python=python)
    (python.parent / "a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    assert ".[heic]" in refusal("sdk", "plates", python.parent / "a.heic", python=python)


def serve_one_picture(python):
    port = free_port()
    (Path.cwd() / "site.toml").write_text('store = "events"\n[cameras.gate]\nsource = "in/gate.avi"\n')
    with subprocess.Popen(command("sdk", "serve", "--site", "site.toml", "--port", port, python=python)) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port))
            answer = httpx.post(f"http://127.0.0.1:{port}/plates", content=SAMPLE.read_bytes(), trust_env=False)
            wait_until(lambda: TEXT in run("sdk", "search", "events", python=python).stdout)
        finally:
            server.terminate()
    return answer.text


@pytest.mark.parametrize("python", ["3.10"], indirect=True)
def test_every_command_with_the_oldest_dependencies(wheel, python, scene, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = [*project["dependencies"], *extras["heic"], *extras["serve"], *extras["export"]]
    uv("pip", "install", "--python", python, wheel, *(each.replace(">=", "==", 1) for each in declared))
    assert_same_answers(answers(python))

    drawn.save(tmp_path / "seven.png", drawn.digit("7"))
    drawn.save(tmp_path / "in" / "car.png", scene)
    drawn.write_video(tmp_path / "in" / "gate.avi", [scene] * 10)
    pillow_heif.from_bytes("BGR", scene.shape[1::-1], scene.tobytes()).save(tmp_path / "in" / "car.heic")
    Image.fromarray(scene[:, :, ::-1]).save(tmp_path / "in" / "car.avif")
    succeed(
        "export", yolo(tmp_path / "yolo.onnx", "yolov8"), "--labels", "cat,dog", "--out", "pets.onnx", python=python
    )
    drawn.save(tmp_path / "red.png", np.full((16, 32, 3), (0, 0, 255), np.uint8))
    recogniser = colour_reader(tmp_path / "ctc.onnx", metadata={"character": "b\ng\nr"})
    succeed("export", recogniser, "--out", "colours.onnx", python=python)

    def output_of(*arguments):
        return succeed("sdk", *arguments, python=python)

    worked = {
        "plates": output_of("plates", "in", "--format", "csv", "--draw", "drawn").count(TEXT) == 4,
        "classify": '"label": "7"' in output_of("classify", "digits", "seven.png", "--format", "jsonl"),
        "detect": "dog" in output_of("detect", "pets.onnx", "in/car.png"),
        "read": '"text": "r"' in output_of("read", "colours.onnx", "red.png", "--format", "jsonl"),
        "watch": output_of("watch", "in/gate.avi").count(TEXT) == 1,
        "serve": TEXT in serve_one_picture(python),
        "search": TEXT in output_of("search", "events"),
        "info": "classifier" in output_of("info", "digits"),
        "doctor": "no problems found" in output_of("doctor", "--device", "cpu"),
    }
    assert worked == dict.fromkeys(COMMANDS, True)


def test_the_documented_git_url_works_with_the_pip_that_python_brings(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    succeed("venv", tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    (form,) = re.findall(r'"(edgesight\S+ @ git\+file:\S+)"', (ROOT / "docs" / "devices.md").read_text("utf-8"))
    requirement = form.replace("/PATH", ROOT.as_posix())
    assert "installed edgesight" in succeed("pip", "install", "--no-deps", requirement, python=python)


def test_run_py_links_its_interpreter(tmp_path, monkeypatch):
    monkeypatch.setattr(run_py.subprocess, "run", lambda *_, **__: None)
    monkeypatch.setattr(run_py.venv.EnvBuilder, "_setup_pip", lambda *_: None)
    assert Path(run_py.environment(str(tmp_path / "env"), ".")).is_symlink()


def test_run_py_installs_beside_the_users_own_onnxruntime_and_opencv(python):
    uv("pip", "install", "--python", python, "pip", "onnxruntime-gpu", "opencv-contrib-python-headless")
    for _ in "install", "upgrade":
        subprocess.run([python, ROOT / "run.py", "install", "heic", "ncnn"], check=True)
    installed = {
        line.partition("==")[0] for line in succeed("pip", "list", "--format", "freeze", python=python).split()
    }
    assert {"pi_heif", "pnnx"} <= installed
    assert not {"onnxruntime", "opencv-python-headless", "fastapi", "torch"} & installed
    assert "device cuda" in run("sdk", "doctor", python=python).stdout
    assert_same_answers(answers(python))


def swap_runtime(python, wheel, runtime):
    uv("pip", "install", "--python", python, wheel)
    uv("pip", "uninstall", "--python", python, "onnxruntime")
    uv("pip", "install", "--python", python, runtime)


def test_the_gpu_wheel_with_no_gpu_refuses_cuda(wheel, python):
    if shutil.which("nvidia-smi"):
        pytest.skip("needs a machine with no GPU")
    swap_runtime(python, wheel, "onnxruntime-gpu")
    result = run("sdk", "plates", SAMPLE, "--device", "cuda", python=python)
    assert result.returncode == 1 and not result.stdout and result.stderr.splitlines()[-1].startswith("error: cuda")
    report = run("sdk", "doctor", python=python).stdout
    assert "auto chooses: cpu" in report and "CUDA does not work" in report
    assert TEXT in succeed("sdk", "plates", SAMPLE, "--format", "csv", python=python).splitlines()[1]
    uv("pip", "install", "--python", python, "onnxruntime")
    assert "overwrite each other" in refusal("sdk", "plates", SAMPLE, "--device", "cuda", python=python)


def test_openvino_runs_and_a_doubled_install_is_found(wheel, python):
    swap_runtime(python, wheel, "onnxruntime-openvino")
    device = "--device", "openvino,device_type=CPU"
    assert TEXT in succeed("sdk", "plates", SAMPLE, *device, python=python)
    assert "OpenVINOExecutionProvider" in succeed(
        "benchmarks", "latency", "digits", "--seconds", 0.01, *device, python=python
    )
    assert "NO" not in succeed("sdk", "doctor", *device, python=python).split()
    uv("pip", "install", "--python", python, "onnxruntime")
    assert "pip uninstall -y onnxruntime-openvino onnxruntime" in run("sdk", "doctor", python=python).stdout


@pytest.mark.parametrize("cpu", ["Haswell", "Nehalem"])
def test_int8_agrees_on_cpus_without_vnni(cpu):
    if not shutil.which("qemu-x86_64") or "x86_64" not in sysconfig.get_platform():
        pytest.skip("needs qemu-user on x86-64")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
    assert_same_answers(answers("qemu-x86_64", "-cpu", cpu, sys.executable, env=environment))


def test_the_install_resolves_for_arm_boards(wheel, tmp_path):
    for version in "3.10", "3.13":
        uv(
            "pip",
            "install",
            wheel,
            "--target",
            tmp_path,
            "--dry-run",
            "--only-binary",
            ":all:",
            "--python-version",
            version,
            "--python-platform",
            "aarch64-manylinux_2_31",
        )
