"""The run folder: plain JSON and .npz files, each written atomically. Nothing in it is pickled."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from sdk.errors import DataError, SdkError
from sdk.files import atomic, remove_abandoned_scratch, try_lock, write_bytes
from sdk.runtime.spec import ModelSpec
from trainers import format1
from trainers.recipe import Framework, Schedule
from trainers.tasks.task import Batch, Task

FORMAT = 2
SHIPPED_RUNS = Path(__file__).parent / "weights"
_TASKS = "trainers.tasks."
_LOCK = "run.lock"
_PARTIAL_FILES = ".*.partial*"  # what a kill leaves of an atomic write

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Settings:
    """What the user asked for. The rest of the command line is in the `Schedule`."""

    recipe: str
    data: str
    seed: int
    start: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the recipe's own


@dataclass(frozen=True)
class Description:
    """The contents of `run.json`: with the checkpoint, all that export needs, whatever becomes of the recipe."""

    settings: Settings
    schedule: Schedule
    spec: ModelSpec
    framework: Framework
    task: str  # as `task_name` gives it
    terms: str
    network: dict[str, Any] | None  # None if only the recipe can build it
    commands: list[str] = field(default_factory=list)  # the first, and each that resumed it
    earlier: list[dict[str, Any]] = field(default_factory=list)  # the provenance of the `--start` runs, oldest first


@dataclass(frozen=True)
class Epoch:
    """One line of the history. `accuracy` and `error` are on the validation pictures."""

    loss: float
    accuracy: float
    error: float
    seconds: float
    samples: float = 0  # repeats included; 0 where format 1 did not count them
    progress: float = 0  # the share of the schedule that is behind


@dataclass
class Checkpoint:
    """The state after an epoch."""

    history: list[Epoch] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)
    optimizer: list[np.ndarray] = field(default_factory=list)
    best: Weights = field(default_factory=dict)

    @property
    def best_epoch(self) -> int:
        """Counted from 1."""
        return 1 + max(range(len(self.history)), key=lambda at: (self.history[at].accuracy, -self.history[at].error))

    def compact(self) -> "Checkpoint":
        """The history and the best weights alone, with kernels in half precision: an eighth of the size."""
        halved = {name: each.astype(np.float16) if each.ndim == 4 else each for name, each in self.best.items()}
        return Checkpoint(self.history, best=halved)


class RunFolder:
    """A training run on disk. Folders of format 1 are read as if they had format 2."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._description = path / "run.json"
        self._checkpoint = path / "checkpoint.npz"
        self._validation = path / "validation.npz"

    def exists(self) -> bool:
        """Whether a run has begun here."""
        return self._description.exists()

    def is_vacant(self) -> bool:
        """Whether the path holds nothing, but for what a run killed before its first file may have left."""
        if not self.path.is_dir():
            return not self.path.exists()
        return all(each.name == _LOCK or each.match(_PARTIAL_FILES) for each in self.path.iterdir())

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out of the folder, and clear away what a killed one left half written."""
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / _LOCK).open("ab") as lock:
            if not try_lock(lock):
                raise SdkError(f"another run is writing {self.path}; stop it, or choose another --out")
            remove_abandoned_scratch(self.path)
            yield
        (self.path / _LOCK).unlink(missing_ok=True)

    def write_description(self, description: Description) -> None:
        """Write `run.json`."""
        fields = {"format": FORMAT, **asdict(description), "spec": json.loads(description.spec.to_json())}
        write_bytes(self._description, json.dumps(fields, indent=1).encode())

    def description(self) -> Description:
        """Read `run.json`."""
        try:
            fields = json.loads(self._description.read_bytes())
            version = fields.pop("format")
            if version > FORMAT:
                raise DataError(f"{self.path} was written by a newer edgesight; upgrade")
            if version == 1:
                fields = format1.upgrade(fields)
            fields["spec"] = ModelSpec.from_json(json.dumps(fields["spec"]), self.path)
            fields["settings"], fields["schedule"] = Settings(**fields["settings"]), Schedule(**fields["schedule"])
            return Description(**fields)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{self.path} is not a run folder of `python -m trainers` ({error})") from error

    def task(self) -> type[Task]:
        """The class that judges and calibrates this run's outputs."""
        name = self.description().task
        module, _, attribute = name.rpartition(".")
        try:
            found = getattr(import_module(_TASKS + module), attribute)
        except (ModuleNotFoundError, AttributeError) as error:
            raise DataError(f"{self.path} needs the task {name}, which this edgesight lacks ({error})") from error
        if not (isinstance(found, type) and issubclass(found, Task)):
            raise DataError(f"{self.path} names {name} as its task, which is none")
        return found

    def provenance(self) -> dict[str, Any]:
        """How the best weights came to be, for the model file. `started_from` lists earlier runs, oldest first."""
        description, checkpoint = self.description(), self._finished()
        settings = description.settings
        facts = {"recipe": settings.recipe, "framework": description.framework, "seed": settings.seed}
        facts |= {"data": description.terms, "epochs": len(checkpoint.history), "best_epoch": checkpoint.best_epoch}
        known = {
            "samples": int(sum(epoch.samples for epoch in checkpoint.history)),
            "commands": description.commands,
            "started_from": description.earlier,
        }
        return facts | {name: value for name, value in known.items() if value}

    def spec(self) -> ModelSpec:
        """The spec for the model file: with the provenance, and not yet calibrated."""
        return replace(self.description().spec, provenance=self.provenance())

    def write_pictures(self, validation: Batch, samples: Batch | None) -> None:
        """Store the validation pictures, and some training samples."""
        save_arrays(self._validation, validation=list(validation), samples=list(samples or ()))

    def validation(self) -> Batch:
        """The validation pictures and their targets."""
        if not self._validation.exists():
            raise DataError(f"{self.path} has no validation pictures; its command with --resume writes them again")
        images, targets = load_arrays(self._validation)["validation"]
        return images, targets

    def samples(self) -> Batch | None:
        """The task's `kept_samples`. Compact runs and those of format 1 have none."""
        stored = load_arrays(self._validation).get("samples")
        return (stored[0], stored[1]) if stored else None

    def save(self, checkpoint: Checkpoint) -> None:
        """One file, so that a kill cannot leave the weights and the history an epoch apart."""
        arrays = {"history": np.array([astuple(epoch) for epoch in checkpoint.history])}
        arrays |= {f"weights/{name}": each for name, each in checkpoint.weights.items()}
        arrays |= {f"best/{name}": each for name, each in checkpoint.best.items()}
        arrays |= {f"optimizer/{index:04}": each for index, each in enumerate(checkpoint.optimizer)}
        _write_npz(self._checkpoint, arrays)

    def load(self) -> Checkpoint:
        """Empty before the first epoch has ended. A compact checkpoint's latest weights are its best."""
        if not self._checkpoint.exists():
            return Checkpoint()
        arrays = _read_npz(self._checkpoint)
        if "history" not in arrays:
            return self._load_format1()

        def group(prefix: str) -> Weights:
            return {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}

        history = [Epoch(*row) for row in arrays["history"].tolist()]
        best = {name: each.astype(np.float32) for name, each in group("best/").items()}
        return Checkpoint(history, group("weights/") or best, list(group("optimizer/").values()), best)

    def _load_format1(self) -> Checkpoint:
        groups = load_arrays(self._checkpoint)
        try:
            names = format1.weight_names(self.description().settings.recipe)
            weights, best = (dict(zip(names, groups[each], strict=True)) for each in ("weights", "best"))
            return Checkpoint([Epoch(*row.tolist()) for row in groups["history"]], weights, groups["optimizer"], best)
        except (KeyError, ValueError) as error:
            raise DataError(f"{self._checkpoint} does not belong to this run ({error})") from error

    def best_weights(self) -> Weights:
        """The weights of the best epoch by validation."""
        return self._finished().best

    def _finished(self) -> Checkpoint:
        checkpoint = self.load()
        if not checkpoint.best:
            raise DataError(f"{self.path} has no finished epoch yet; train on with --resume")
        return checkpoint


def task_name(task: Task) -> str:
    """The nearest class of `task` that is in `trainers/tasks`, such as `classification.ClassificationTask`."""
    kind = next(each for each in type(task).__mro__ if each.__module__.startswith(_TASKS))
    return f"{kind.__module__.removeprefix(_TASKS)}.{kind.__name__}"


def shipped_run(name: str) -> RunFolder:
    """The compact run behind a shipped model, which training can go on from."""
    run = RunFolder(SHIPPED_RUNS / name)
    if not run.exists():
        kept = ", ".join(sorted(each.parent.name for each in SHIPPED_RUNS.glob("*/run.json")))
        raise DataError(f"no weights are shipped for {name}, only for {kept}")
    return run


def save_arrays(path: Path, **groups: list[np.ndarray]) -> None:
    """Write named lists of arrays as one .npz file."""
    _write_npz(path, {f"{name}.{at:04}": each for name, arrays in groups.items() for at, each in enumerate(arrays)})


def load_arrays(path: Path) -> dict[str, list[np.ndarray]]:
    """Read what `save_arrays` wrote."""
    groups: dict[str, list[np.ndarray]] = {}
    for name, array in sorted(_read_npz(path).items()):
        groups.setdefault(name.partition(".")[0], []).append(array)
    return groups


def _write_npz(path: Path, arrays: dict[str, Any]) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def _read_npz(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} is missing or damaged ({error})") from error
