"""The feed, the pace, Muon and the run folder, with no framework."""

import os
import signal
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from sdk.errors import DataError, SdkError
from sdk.runtime.spec import ModelSpec
from trainers import pace
from trainers.feed import Feed
from trainers.muon import Muon
from trainers.recipe import Schedule
from trainers.run_folder import Checkpoint, Description, Epoch, RunFolder, Settings
from trainers.tasks.sampled import SampledTask

SCHEDULE = Schedule("muon", 0.01, batch=4, epochs=2)


class Numbered(SampledTask):
    """Each sample's picture is filled with its target's last byte."""

    spec = ModelSpec("classifier", 2, 2)
    epoch_size = 24
    loss = judge = None
    seconds, fails_below = 0.0, 0.0

    def sample(self, rng):
        time.sleep(self.seconds)
        if rng.random() < self.fails_below:
            raise ValueError("an odd sample")
        number = rng.integers(2**40)
        return np.full((2, 2, 3), number % 256, np.uint8), np.array([number])

    def repeat(self, sample, rng):
        return sample


def numbers(task, count, schedule=SCHEDULE, first_epoch=0, workers=0):
    with closing(Feed(task, schedule, 0, first_epoch, workers)) as feed:
        batches = [feed.take() for _ in range(count)]
    assert all((images[:, 1, 1, 2] == targets[:, 0] % 256).all() for images, targets in batches)
    return [number for _, targets in batches for number in targets.ravel().tolist()]


def test_an_epoch_depends_on_its_number_alone_and_shows_each_sample_as_often_as_asked():
    task = Numbered()
    task.shows = 3
    both = numbers(task, 12)
    assert both[24:] == numbers(task, 6, first_epoch=1)
    assert np.unique(both, return_counts=True)[1].tolist() == [3] * 16


def test_workers_make_different_samples():
    assert len(set(numbers(Numbered(), 40, workers=2))) == 160


def test_repeats_fill_in_for_slow_workers_only_in_a_timed_run_and_up_to_the_limit():
    task = Numbered()
    task.seconds, task.most_shows = 0.02, 4
    assert len(set(numbers(task, 6, workers=1))) == 24
    assert 20 <= len(set(numbers(task, 20, replace(SCHEDULE, minutes=1), workers=1))) < 80


def test_a_rare_failure_is_passed_over_and_a_steady_one_is_named(monkeypatch):
    task = Numbered()
    task.fails_below = 0.004
    assert len(numbers(task, 200, workers=1)) == 800
    parent, sample = os.getpid(), Numbered.sample
    monkeypatch.setattr(task, "sample", lambda rng: sample(task, rng) if os.getpid() == parent else 1 / 0)
    with pytest.raises(SdkError, match="ZeroDivisionError at .*test_training_loop"):
        numbers(task, 1, workers=1)


def test_a_killed_worker_ends_the_run_with_its_remedy(monkeypatch):
    task, parent = Numbered(), os.getpid()
    sample = task.sample
    monkeypatch.setattr(
        task, "sample", lambda rng: sample(rng) if os.getpid() == parent else os.kill(os.getpid(), signal.SIGKILL)
    )
    with pytest.raises(SdkError, match="fewer --workers"):
        numbers(task, 1, workers=1)


@pytest.mark.parametrize(("compiling", "pause"), [(0, 0.2), (90, 1), (90, 25)])
def test_a_timed_schedule_warms_up_decays_and_ends_in_time(compiling, pause, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(pace.time, "monotonic", lambda: clock[0])
    clock[0] = 30  # loading the data
    timed, steps, pauses = pace.ByClock(600, 5, []), [], 0
    while timed.progress < 1:
        for progress in timed.epoch():
            clock[0] += 0.1 if steps else compiling
            steps.append(progress)
        clock[0] += pause
        pauses += pause
    assert 595 - pause <= clock[0] <= 595.2
    assert steps == sorted(steps) and steps[2] < 0.001 and steps[-1] > 0.999
    assert pauses <= max(3 * pause, 30)


def test_muon_keeps_a_kernels_norm_and_steps_by_the_rate():
    rng = np.random.default_rng(0)
    shapes = {"conv": (3, 3, 4, 8), "depthwise": (3, 3, 8, 1), "scale": (8,), "head": (1, 1, 8, 2)}
    weights, gradients = ([rng.standard_normal(shape, np.float32) for shape in shapes.values()] for _ in range(2))
    muon = Muon(shapes, SCHEDULE, outputs_last=True)
    moved, _ = muon.step(weights, gradients, muon.first_state(), 1.0)
    norm = np.linalg.norm
    for old, new, gradient in zip(weights[:2], moved, gradients, strict=False):
        assert norm(new) == pytest.approx(norm(old)) and np.vdot(new - old, gradient) < 0
        assert norm(new - old) == pytest.approx(0.01 * norm(old), rel=0.05)
    assert np.allclose(moved[3] - weights[3], -SCHEDULE.head_rate * np.sign(gradients[3]), atol=1e-6)


@pytest.fixture
def run(tmp_path):
    run = RunFolder(tmp_path / "run")
    settings, task = Settings("cats", "data", 0), "classification.ClassificationTask"
    run.write_description(Description(settings, SCHEDULE, Numbered.spec, "keras", task, "terms", None))
    return run


def test_a_compact_checkpoint_keeps_the_best_weights_by_name(run):
    best = {"conv/kernel": np.full((1, 1, 2, 2), 0.5, np.float32), "norm/variance": np.float32([1e6])}
    history = [Epoch(1, 0.9, 0.1, 1), Epoch(1, 0.8, 0.1, 1)]
    run.save(Checkpoint(history, {name: 2 * each for name, each in best.items()}, [np.ones(3)], best).compact())
    loaded = run.load()
    assert loaded.history == history and loaded.best_epoch == 1 and not loaded.optimizer
    assert all(np.array_equal(loaded.weights[name], each) for name, each in best.items())


def test_a_second_run_cannot_claim_the_folder(run):
    with run.claimed(), pytest.raises(SdkError, match="another run"), RunFolder(run.path).claimed():
        pass
    with run.claimed():
        assert run.exists()


@pytest.mark.parametrize("name", ["classification.np", "nothing.Task", "classification.Nothing"])
def test_a_folder_can_name_nothing_but_a_task(run, name):
    run.write_description(replace(run.description(), task=name))
    with pytest.raises(DataError, match=name):
        run.task()


@pytest.mark.parametrize(("content", "message"), [('{"format": 3}', "upgrade"), ("[]", "not a run"), ("", "not a run")])
def test_a_newer_or_damaged_description_is_named(run, content, message):
    (run.path / "run.json").write_text(content)
    with pytest.raises(DataError, match=message):
        run.description()
