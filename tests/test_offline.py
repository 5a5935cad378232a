import shutil
import subprocess

import pytest

from benchmarks.models import SAMPLE
from sdk.runtime.model_file import SHIPPED
from tests.commands import command
from tests.drawn import write_mnist, write_shapes
from tests.test_export_ports import needs_converters
from trainers.loop import train


def attempts(arguments, log):
    """The calls that name an internet address, made in a namespace with no network."""
    isolated = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("strace") or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs strace and network namespaces")
    tracing = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg,execve", "-o", log]
    subprocess.run([*isolated, *tracing, *arguments], check=True)
    return [line for line in log.read_text().splitlines() if "AF_INET" in line or '"pip"' in line]


def test_the_trace_sees_a_connection(tmp_path):
    assert attempts(
        [command()[0], "-c", "import socket; socket.socket().connect_ex(('127.0.0.1', 9))"], tmp_path / "log"
    )


def test_predicting_tries_no_connection(tmp_path):
    assert attempts(command("sdk", "plates", SAMPLE), tmp_path / "log") == []


@pytest.mark.parametrize("recipe", ["digits-mlp", "signs-mlp"])
def test_export_tries_no_connection_and_installs_nothing(recipe, tmp_path):
    write_shapes(write_mnist(tmp_path / "data") / "Training", ("00000", "00001"))
    train(recipe, tmp_path / "data", tmp_path / "run", epochs=1)
    assert attempts(command("export", tmp_path / "run", "--out", tmp_path / "model.onnx"), tmp_path / "log") == []


@needs_converters
@pytest.mark.parametrize("form", ["litert", "ncnn", "openvino"])
def test_the_other_runtimes_try_no_connection(form, tmp_path, monkeypatch):
    monkeypatch.delenv("CI", raising=False)  # under which OpenVINO keeps quiet anyway
    monkeypatch.setenv("HOME", str(tmp_path))
    arguments = command("export", SHIPPED / "digits.onnx", "--format", form, "--out", tmp_path / "port")
    assert attempts(arguments, tmp_path / "log") == []
