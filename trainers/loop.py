"""The one training loop, for every recipe and framework."""

import math
import shlex
import time
from collections import deque
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, SupportsFloat

import cv2
import numpy as np
from tqdm import tqdm

from sdk.errors import DataError, SdkError
from trainers.feed import Feed, steps_an_epoch
from trainers.learner import Learner, make_learner, stored_learner
from trainers.pace import ByClock, BySteps, Pace
from trainers.recipe import Recipe, Schedule, load_recipe
from trainers.run_folder import Checkpoint, Description, Epoch, RunFolder, Settings, shipped_run, task_name
from trainers.tasks.task import Task

_STEPS_AHEAD = 8  # how far the loop may run ahead of the device, before it waits for a loss
_COMPACT_VALIDATION_BYTES = 4_000_000  # a compact run leaves out a larger validation set
_CLOSING_SECONDS = 2.0  # beyond the drawing: for the last steps in flight, and for the process to end


def train(
    name: str,
    data: Path,
    out: Path,
    *,
    epochs: int | None = None,
    minutes: float | None = None,
    batch: int | None = None,
    rate: float | None = None,
    seed: int | None = None,
    start: Path | str | None = None,
    resume: bool = False,
    workers: int = 0,
    compact: bool = False,
    bfloat16: bool = False,
    options: dict[str, Any] | None = None,
    began: float | None = None,
) -> Checkpoint:
    """Train the recipe `name` into the run folder `out`. The arguments are those of `python -m trainers`.

    `options` are the recipe's own. `minutes` count from `began`, in `time.monotonic` seconds, or else from now.
    """
    began = began or time.monotonic()
    run = RunFolder(out)
    if not (resume and run.exists()) and not run.is_vacant():
        raise SdkError(f"{out} is not empty; choose another --out, or pass --resume to go on with a run")
    recipe = load_recipe(name)
    earlier = run.description() if run.exists() else None
    texts = {option: str(value) for option, value in (options or {}).items()}
    settings = Settings(name, str(data), seed or 0, str(start) if start else None, texts)
    if earlier:
        was = earlier.settings
        if was.recipe != name or seed not in (None, was.seed):
            raise SdkError(f"{out} is a run of {was.recipe} with seed {was.seed}; resume it as that")
        settings = replace(was, data=str(data), options=was.options | texts)
    schedule = (earlier.schedule if earlier else recipe.schedule).changed(epochs, minutes, batch, rate)
    schedule = replace(schedule, bfloat16=bfloat16)
    flags = {"epochs": epochs, "minutes": minutes, "batch": batch, "rate": rate, "seed": seed, "start": start}
    command = _command(name, data, flags | {"workers": workers, "bfloat16": bfloat16, "resume": bool(earlier)} | texts)

    if workers:
        cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork
    task = _load_data(recipe, settings, earlier, out)
    with run.claimed(), ExitStack() as cleanup:
        checkpoint = run.load()

        def new_feed() -> Feed:
            return cleanup.enter_context(closing(Feed(task, schedule, settings.seed, len(checkpoint.history), workers)))

        feed, spec = new_feed(), task.spec  # before the framework starts its threads
        if earlier and checkpoint.history:
            learner, ancestors = stored_learner(run, settings.seed), earlier.earlier
            learner.set_weights(checkpoint.weights)
        else:
            learner, ancestors = _first_learner(recipe, settings, task)
        if task.spec != spec:  # --start brought its own network, which takes other samples
            feed.close()
            feed = new_feed()
        learner.prepare(schedule, task.loss)
        if checkpoint.optimizer:
            learner.set_optimizer_state(checkpoint.optimizer)

        description = Description(
            settings,
            schedule,
            task.spec,
            recipe.framework,
            task=task_name(task),
            terms=recipe.terms,
            network=learner.describe(),
            commands=[*earlier.commands, command] if earlier else [command],
            earlier=ancestors,
        )
        run.write_description(description)
        if not compact:
            run.write_pictures(task.validation, task.kept_samples())
        elif task.validation[0].nbytes <= _COMPACT_VALIDATION_BYTES:
            run.write_pictures(task.validation, None)
        if schedule.minutes and not minutes and checkpoint.history:  # a resumed run gets the time that it had left
            began -= 60 * schedule.minutes * checkpoint.history[-1].progress
        _run_epochs(run, checkpoint, learner, task, feed, began, compact)
    return checkpoint


def _command(name: str, data: Path, flags: dict[str, Any]) -> str:
    """The command, for the provenance. Paths lose their folders, since a model file is handed to others."""
    words = ["python", "-m", "trainers", name]
    for flag, value in ({"data": data} | flags).items():
        if not value:
            continue
        words.append(f"--{flag.replace('_', '-')}")
        if value is not True:
            words.append(Path(value).name if isinstance(value, str | Path) else str(value))
    return shlex.join(words)


def _load_data(recipe: Recipe, settings: Settings, earlier: Description | None, out: Path) -> Task:
    began = time.monotonic()
    task = recipe.data(Path(settings.data), **recipe.parsed(settings.options))
    print(f"loaded {settings.data} in {time.monotonic() - began:.2f} s", flush=True)
    if earlier and earlier.spec != task.spec:
        try:
            task.adopt(earlier.spec)
        except DataError as error:
            raise DataError(
                f"the classes in {settings.data} have changed since {out} began; start a new run"
            ) from error
    return task


def _first_learner(recipe: Recipe, settings: Settings, task: Task) -> tuple[Learner, list[dict[str, Any]]]:
    """The network that a run begins with, and the provenance of the runs behind its weights."""
    learner = make_learner(recipe, task.spec, settings.seed)
    if settings.start and settings.start != "shipped":
        origin = RunFolder(Path(settings.start))
    elif settings.start or recipe.base:
        origin = shipped_run(recipe.base or settings.recipe)
    else:
        if recipe.start:
            recipe.start(learner.network)
        return learner, []

    description, weights = origin.description(), origin.best_weights()
    if recipe.convert:
        weights = recipe.convert(weights, description.spec, task.spec)
    shapes = [{name: each.shape for name, each in named.items()} for named in (weights, learner.weights())]
    if shapes[0] != shapes[1]:  # the recipe has changed since, so go on with that run's own network
        try:
            if description.framework != recipe.framework:
                raise DataError(f"it is a {description.framework} run")
            task.adopt(description.spec)
        except DataError as error:
            raise DataError(
                f"{settings.start or origin.path} holds another network than {settings.recipe} trains "
                f"on {settings.data}: {error}"
            ) from error
        print(f"training the network of {settings.start or origin.path}, which is not the recipe's", flush=True)
        learner = stored_learner(origin, settings.seed)
    learner.set_weights(weights)
    provenance = origin.provenance()
    return learner, [*provenance.pop("started_from", ()), provenance]


def _run_epochs(
    run: RunFolder, checkpoint: Checkpoint, learner: Learner, task: Task, feed: Feed, began: float, compact: bool
) -> None:
    from trainers import plots  # after the recipe, so that a missing extra is named by its framework

    description, history = run.description(), checkpoint.history
    schedule = description.schedule
    drawing_began = time.monotonic()
    plots.draw_data(run.path, task)
    pace: Pace = BySteps(schedule.epochs, steps_an_epoch(task, schedule), history)
    if schedule.minutes:
        drawing_seconds = 2 * (time.monotonic() - drawing_began)  # the results take about twice as long as the data
        pace = ByClock(began + 60 * schedule.minutes, drawing_seconds + _CLOSING_SECONDS, history)

    best_outputs = None
    while pace.progress < 1:
        learner.reseed(int(np.random.default_rng([description.settings.seed, len(history), 1]).integers(2**30)))
        epoch, outputs = _epoch(learner, task, feed, schedule, pace, pace.title(len(history)))
        history.append(epoch)
        checkpoint.weights = learner.weights()
        checkpoint.optimizer = [] if compact else learner.optimizer_state()
        if checkpoint.best_epoch == len(history):
            checkpoint.best, best_outputs = checkpoint.weights, outputs
        run.save(checkpoint.compact() if compact else checkpoint)

    feed.close()
    if best_outputs is None:
        learner.set_weights(checkpoint.best)
        best_outputs = learner.predict(task.validation[0])
    plots.draw_results(run.path, task, checkpoint, best_outputs)


def _epoch(
    learner: Learner, task: Task, feed: Feed, schedule: Schedule, pace: Pace, title: str
) -> tuple[Epoch, list[np.ndarray]]:
    """Learn for one epoch, and validate. Gives the history's line and the validation outputs."""
    began, waited, fresh = time.monotonic(), feed.seconds_waited, feed.fresh_batches
    losses: list[float] = []
    in_flight: deque[SupportsFloat] = deque()
    samples = 0

    def collect_losses(leave: int) -> None:
        while len(in_flight) > leave:
            losses.append(float(in_flight.popleft()))
            if not math.isfinite(losses[-1]):
                raise SdkError(f"the loss became {losses[-1]} in {title}; the last checkpoint is intact")

    steps = None if schedule.minutes else steps_an_epoch(task, schedule)
    for progress in tqdm(pace.epoch(), title, steps, leave=False, disable=None):
        images, targets = task.before_step(feed.take())
        in_flight.append(learner.step(images, targets, schedule.rate_share(progress)))
        samples += len(images)
        # The first step compiles, and the clock must not be read before that is over.
        collect_losses(leave=_STEPS_AHEAD if losses else 0)
    collect_losses(leave=0)

    outputs = learner.predict(task.validation[0])
    verdict = task.judge(task.spec, outputs, task.validation[1])
    seconds = time.monotonic() - began
    epoch = Epoch(float(np.mean(losses)), verdict.accuracy, verdict.error, seconds, samples, pace.progress)
    fresh_share = min((feed.fresh_batches - fresh) / len(losses), 1)
    print(
        f"{title}  loss {epoch.loss:.4f}  validation {epoch.accuracy:.2%} (error {epoch.error:.4f})"
        f"  {samples} samples, {fresh_share:.0%} fresh"
        f"  {seconds:.1f} s, {feed.seconds_waited - waited:.1f} s of it waiting for samples",
        flush=True,
    )
    return epoch, outputs
