"""The package in new environments. These download packages, so they run only with EDGESIGHT_TEST_INSTALLS=1."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from benchmarks.models import SAMPLE
from sdk.vision.classifier import SHIPPED_CLASSIFIERS
from tests.commands import ROOT, refusal, run, succeed
from tests.drawn import TEXT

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
        (("sdk", "serve"), "serve"),
    ):
        assert f'pip install ".[{extra}]"' in refusal(*arguments, python=python)
    (python.parent / "a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    assert ".[heic]" in refusal("sdk", "plates", python.parent / "a.heic", python=python)


@pytest.mark.parametrize("python", ["3.10"], indirect=True)
def test_a_git_url_with_the_oldest_dependencies(python):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    import tomllib

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest = [each.replace(">=", "==") for each in declared]
    uv("pip", "install", "--python", python, f"edgesight @ git+{ROOT.as_uri()}", *oldest)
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
    assert "auto chooses: cpu" in succeed("sdk", "doctor", python=python)
    assert TEXT in succeed("sdk", "plates", SAMPLE, "--format", "csv", python=python).splitlines()[1]


def test_openvino_runs_and_a_doubled_install_is_found(wheel, python):
    swap_runtime(python, wheel, "onnxruntime-openvino")
    device = "--device", "openvino,device_type=CPU"
    assert TEXT in succeed("sdk", "plates", SAMPLE, *device, python=python)
    assert "OpenVINOExecutionProvider" in succeed(
        "benchmarks", "latency", "digits", "--seconds", 0.01, *device, python=python
    )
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
