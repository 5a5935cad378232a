"""The one training loop, for every recipe and both frameworks."""

import math
import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sdk.errors import DataError, SdkError
from trainers.learner import Learner, make_learner
from trainers.prefetch import Prefetched
from trainers.recipe import Schedule, load_recipe
from trainers.run_folder import Checkpoint, Epoch, RunFolder, Settings, shipped_weights
from trainers.tasks.judging import judge
from trainers.tasks.task import Task


def train(
    name: str,
    data: Path,
    out: Path,
    *,
    epochs: int | None = None,
    seed: int | None = None,
    start: Path | str | None = None,
    resume: bool = False,
) -> Checkpoint:
    """`start` is an earlier run of the same network, or "shipped", whose weights this one begins from."""
    run = RunFolder(out)
    resuming = resume and run.exists()
    if not resuming and out.exists() and (out.is_file() or any(out.iterdir())):
        raise SdkError(f"{out} is not empty; choose another --out, or pass --resume to go on with a run")
    recipe = load_recipe(name)
    from trainers import plots  # after the recipe, so that a missing extra is named by its framework

    settings = Settings(name, str(data), epochs or recipe.schedule.epochs, seed or 0, str(start) if start else None)
    if resuming:
        earlier, spec = run.describe()
        if earlier.recipe != name or seed not in (None, earlier.seed):
            raise SdkError(f"{out} is a run of {earlier.recipe} with seed {earlier.seed}; resume it as that")
        settings = Settings(name, str(data), epochs or earlier.epochs, earlier.seed, earlier.start)

    began = time.monotonic()
    task = recipe.data(data)
    print(f"loaded {data} in {time.monotonic() - began:.2f} s", flush=True)
    if resuming and spec.labels != task.spec.labels:
        raise DataError(f"the classes in {data} have changed since {out} began; start a new run")
    learner = make_learner(recipe, task.spec, settings.seed)
    checkpoint = run.load()
    if checkpoint.history:
        learner.set_weights(checkpoint.weights)
        learner.set_optimizer_state(checkpoint.optimizer)
    elif settings.start:
        weights = (
            shipped_weights(name) if settings.start == "shipped" else RunFolder(Path(settings.start)).best_weights()
        )
        if [each.shape for each in weights] != [each.shape for each in learner.weights()]:
            raise DataError(f"{settings.start} holds another network than {name} trains on {data}")
        learner.set_weights(weights)
    elif recipe.start:
        recipe.start(learner.network)
    run.create(settings, task.spec, task.validation)
    plots.draw_data(out, task)

    for index in range(len(checkpoint.history), settings.epochs):
        checkpoint.history.append(_epoch(learner, task, recipe.schedule, settings, index))
        checkpoint.weights, checkpoint.optimizer = learner.weights(), learner.optimizer_state()
        if checkpoint.best_epoch == index + 1:
            checkpoint.best = checkpoint.weights
        run.save(checkpoint)

    learner.set_weights(checkpoint.best)
    plots.draw_results(out, task, checkpoint, learner.predict(task.validation[0]))
    return checkpoint


def _epoch(learner: Learner, task: Task, schedule: Schedule, settings: Settings, index: int) -> Epoch:
    began = time.monotonic()
    rng = np.random.default_rng([settings.seed, index])
    learner.reseed(int(rng.integers(2**30)))
    title = f"epoch {index + 1}/{settings.epochs}"
    steps = max(task.epoch_size // schedule.batch, 1)
    losses, batches = [], Prefetched(task.batches(rng, schedule.batch))
    for step, batch in enumerate(tqdm(batches, title, steps, leave=False, disable=None)):
        losses.append(learner.step(batch[0], batch[1], schedule.rate_share((index + step / steps) / settings.epochs)))
        if not math.isfinite(losses[-1]):
            raise SdkError(f"the loss became {losses[-1]} in {title}; the last checkpoint is intact")
    images, targets = task.validation
    verdict = judge(task.spec, learner.predict(images), targets)
    epoch = Epoch(float(np.mean(losses)), verdict.accuracy, verdict.error, time.monotonic() - began)
    print(
        f"{title}  loss {epoch.loss:.4f}  validation {epoch.accuracy:.2%} (error {epoch.error:.4f})"
        f"  {epoch.seconds:.1f} s, {batches.seconds_waited:.1f} s of it waiting for samples",
        flush=True,
    )
    return epoch
