"""Sessions: forks, cores, batches, and what a CPU can show of the way to a GPU."""

import os
import pickle
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import onnx.parser
import pytest

import sdk
from export.model_files import rewrite_spec, with_spec
from sdk.cli.main import main
from sdk.runtime import devices, installs
from sdk.runtime.cores import usable_cores
from sdk.runtime.engine import ort
from sdk.runtime.model import Model
from sdk.runtime.model_file import SHIPPED, shipped_names
from sdk.runtime.spec import ModelSpec
from tests.commands import ROOT

DIGITS = SHIPPED / "digits.onnx"

FORKING = """
import gc, os, signal, sys, threading
import sdk
from benchmarks.models import SAMPLE
from sdk.media.pictures import load_image

reader, picture = sdk.PlateReader(threads=2), load_image(SAMPLE)
expected, done = reader.predict(picture)[0].text, threading.Event()

def read_on():
    while not done.is_set():
        reader.predict(picture)

for _ in range(2):
    threading.Thread(target=read_on).start()
try:
    for attempt in range(int(sys.argv[1])):
        if os.fork() == 0:
            signal.alarm(20)
            is_right = attempt % 2 or reader.predict(picture)[0].text == expected
            reader.__dict__.clear()
            gc.collect()
            os._exit(0 if is_right else 1)
        assert os.wait()[1] == 0, "the child hung or was wrong"
finally:
    done.set()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_use_and_drop_a_reader_that_threads_were_using():
    subprocess.run([sys.executable, "-W", "ignore", "-c", FORKING, "8"], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/system.slice/gate.service", {"system.slice/gate.service/cpu.max": "200000 100000"}, 2),
        ("0::/a.slice/b.service", {"a.slice/cpu.max": "300000 100000", "a.slice/b.service/cpu.max": "max 100000"}, 3),
        ("3:cpu,cpuacct:/docker/1f", {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ("4:cpuset:/\n3:cpu:/gate", {"cpu/gate/cpu.cfs_quota_us": "400000", "cpu/gate/cpu.cfs_period_us": "100000"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_the_cpu_limit_of_a_container_or_a_service_is_respected(membership, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16), raising=False)
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert usable_cores(tmp_path, tmp_path / "membership") == cores


def test_a_model_from_bytes_runs_any_number_of_inputs_and_pickles():
    model = pickle.loads(pickle.dumps(Model(DIGITS.read_bytes(), "classifier")))
    inputs = np.random.default_rng(0).integers(256, size=(100, 28, 28, 1), dtype=np.uint8)
    assert model.batch_size(28 * 28) < len(inputs)
    assert model.run(inputs)[0] == pytest.approx(Model(DIGITS).run_at_once(inputs)[0], abs=1e-3)


def test_a_spec_can_be_rewritten_but_damage_cannot_be_sealed_over(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(DIGITS.read_bytes())
    spec = replace(Model(path).spec, confidence={"bias": 1.5})
    rewrite_spec(path, spec)
    assert Model(path).spec == spec
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(sdk.ModelError, match="damaged"):
        rewrite_spec(path, spec)


class PretendGpu:
    """Stands in for onnxruntime's GPU build: it runs on the CPU, and notes what it was asked."""

    def __init__(self):
        self.sessions, self.preloaded = [], False
        self.delays = {"cpu": 0, "gpu": 0}
        self.starts, self.error = True, 0

    def preload_dlls(self):
        self.preloaded = True
        print("Please follow the instructions to install CUDA.")


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    pretend = PretendGpu()

    class Session(ort.InferenceSession):
        def __init__(self, content, settings, providers, **options):
            super().__init__(content, settings, [devices.CPU], **options)
            (self.asked, self.asked_options), self.shapes = providers[0], set()
            self.unwanted = options["disabled_optimizers"]
            if self.asked != devices.CPU:
                assert pretend.preloaded
                pretend.sessions.append(self)

        def get_providers(self):
            return [self.asked if pretend.starts else devices.CPU]

        def run(self, names, feed):
            self.shapes.update(each.shape for each in feed.values())
            on_gpu = self.asked != devices.CPU
            time.sleep(pretend.delays["gpu" if on_gpu else "cpu"])
            return [output + np.float32(on_gpu * pretend.error) for output in super().run(names, feed)]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(ort, "get_available_providers", lambda: [devices.TENSORRT, devices.CUDA, devices.CPU])
    monkeypatch.setattr(ort, "InferenceSession", Session)
    monkeypatch.setattr(ort, "preload_dlls", pretend.preload_dlls, raising=False)
    devices.load_cuda_libraries.cache_clear()
    yield pretend
    devices.load_cuda_libraries.cache_clear()


def grid_model(height=None, ending="grid = Transpose<perm=[0, 2, 3, 1]>(cells)", shape="N,R,C,3"):
    """The mean of each 16x16 cell, for a picture of any size."""
    graph = onnx.parser.parse_model(f"""
        <ir_version: 7, opset_import: ["": 13]>
        g (uint8[N,{height or "H"},W,3] image) => (float[{shape}] grid) {{
            pixels = Cast<to=1>(image)
            planes = Transpose<perm=[0, 3, 1, 2]>(pixels)
            cells = AveragePool<kernel_shape=[16, 16], strides=[16, 16]>(planes)
            {ending}
        }}""")
    return with_spec(graph.SerializeToString(), ModelSpec("detector", height, None))


LINE = grid_model(16, "t = ReduceMean<axes=[2], keepdims=0>(cells)\ngrid = Transpose<perm=[0, 2, 1]>(t)", "N,T,3")


@pytest.mark.parametrize(
    ("content", "heights"), [(grid_model(), range(16, 500, 80)), (LINE, [16])], ids=["grid", "line"]
)
def test_a_gpu_sees_a_few_sizes_and_no_session_ever_changes_shape(content, heights, gpu):
    on_gpu, on_cpu, rng = Model(content, device="cuda"), Model(content, device="cpu"), np.random.default_rng(0)
    for height in heights:
        for width in range(16, 500, 80):
            inputs = rng.integers(256, size=(2, height, width, 3), dtype=np.uint8)
            assert np.array_equal(on_gpu.run(inputs)[0], on_cpu.run(inputs)[0])
    assert 1 < len(gpu.sessions) <= 4 and all(len(session.shapes) == 1 for session in gpu.sessions)


def test_a_gpu_sees_three_batch_sizes(gpu, capsys):
    on_gpu, on_cpu = Model(DIGITS, device="cuda"), Model(DIGITS, device="cpu")
    inputs = np.random.default_rng(0).integers(256, size=(70, 28, 28, 1), dtype=np.uint8)
    for count in 1, 2, 5, 9, 70:
        assert on_gpu.run(inputs[:count])[0] == pytest.approx(on_cpu.run(inputs[:count])[0], abs=1e-3)
    assert [[shape[0] for shape in session.shapes] for session in gpu.sessions] == [[1], [8], [64]]
    assert gpu.sessions[0].unwanted == {"Pad_Fusion"} and not capsys.readouterr().out


def test_tensorrt_gets_a_profile_and_a_cache_for_each_set_of_weights(gpu, tmp_path):
    Model(DIGITS, device="tensorrt,trt_fp16_enable=True")
    Model(with_spec(DIGITS.read_bytes(), replace(Model(DIGITS, device="cpu").spec, padding=1)), device="tensorrt")
    first, second = (session.asked_options for session in gpu.sessions)
    assert first["trt_profile_min_shapes"] == first["trt_profile_max_shapes"] == "image:1x28x28x1"
    assert first["trt_engine_cache_enable"] == first["trt_fp16_enable"] == "True"
    assert {first["trt_engine_cache_path"], second["trt_engine_cache_path"]} == set(map(str, tmp_path.glob("*/*/*")))
    assert first["trt_engine_cache_path"] != second["trt_engine_cache_path"]


@pytest.mark.parametrize(("slower", "chosen"), [("gpu", "cpu"), ("cpu", "cuda")])
def test_auto_takes_the_faster_device(slower, chosen, gpu):
    gpu.delays[slower] = 0.03
    model = Model(DIGITS)
    assert model.device == pickle.loads(pickle.dumps(model)).device == chosen


def test_cuda_that_does_not_start_is_a_problem_and_auto_avoids_it(gpu, capsys):
    gpu.starts = False
    assert Model(DIGITS).device == "cpu"
    with pytest.raises(sdk.DeviceError, match="did not start.*install CUDA"):
        Model(DIGITS, device="cuda")
    assert main(["doctor"]) == 1
    assert "onnxruntime-gpu[cuda,cudnn]" in capsys.readouterr().out


@pytest.mark.parametrize(("error", "status", "verdict"), [(0, 0, "yes"), (500, 1, "NO")])
def test_doctor_checks_every_shipped_model_on_a_device(error, status, verdict, gpu, capsys):
    gpu.error = error
    assert main(["doctor", "--device", "cuda"]) == status
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line.endswith(verdict)]
    assert [row[0] for row in rows] == shipped_names()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process")
def test_a_gpu_after_a_fork_raises_with_the_remedy(gpu):
    model = Model(DIGITS, device="cuda")
    if (child := os.fork()) == 0:
        try:
            model.run(model.blank_input())
        except sdk.DeviceError as error:
            os._exit(0 if "spawn" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_displaced_gpu_build_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(installs, "installed_packages", lambda: {"onnxruntime", "onnxruntime-gpu"})
    with pytest.raises(sdk.DeviceError, match="overwrite each other.*&& pip install onnxruntime-gpu"):
        Model(DIGITS, device="cuda")
