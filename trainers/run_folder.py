"""The run folder: plain JSON and .npz files, each written atomically. Nothing in it is pickled."""

import json
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from sdk.errors import DataError
from sdk.files import atomic, write_bytes
from sdk.runtime.spec import ModelSpec

FORMAT = 1
SHIPPED_WEIGHTS = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Settings:
    recipe: str
    data: str
    epochs: int
    seed: int
    start: str | None = None


@dataclass(frozen=True)
class Epoch:
    loss: float
    accuracy: float  # this and `error` are on the validation pictures
    error: float
    seconds: float


@dataclass
class Checkpoint:
    history: list[Epoch] = field(default_factory=list)
    weights: list[np.ndarray] = field(default_factory=list)
    optimizer: list[np.ndarray] = field(default_factory=list)
    best: list[np.ndarray] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        """Counted from 1."""
        return 1 + max(range(len(self.history)), key=lambda at: (self.history[at].accuracy, -self.history[at].error))


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._description = path / "run.json"
        self._checkpoint = path / "checkpoint.npz"
        self._validation = path / "validation.npz"

    def exists(self) -> bool:
        return self._description.exists()

    def create(self, settings: Settings, spec: ModelSpec, validation: tuple[np.ndarray, np.ndarray]) -> None:
        description = {"format": FORMAT, "settings": asdict(settings), "spec": asdict(spec)}
        write_bytes(self._description, json.dumps(description, ensure_ascii=False, indent=1).encode())
        save_arrays(self._validation, validation=list(validation))

    def describe(self) -> tuple[Settings, ModelSpec]:
        try:
            description = json.loads(self._description.read_bytes())
            if description["format"] > FORMAT:
                raise DataError(f"{self.path} was written by a newer edgesight; upgrade")
            return Settings(**description["settings"]), ModelSpec.from_json(json.dumps(description["spec"]), self.path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise DataError(f"{self.path} is not a run folder of `python -m trainers` ({error})") from error

    def validation(self) -> tuple[np.ndarray, np.ndarray]:
        images, targets = load_arrays(self._validation)["validation"]
        return images, targets

    def save(self, checkpoint: Checkpoint) -> None:
        # One file, so that a kill cannot leave the weights and the history an epoch apart.
        history = [np.array(list(asdict(epoch).values())) for epoch in checkpoint.history]
        save_arrays(self._checkpoint, **vars(checkpoint) | {"history": history})

    def load(self) -> Checkpoint:
        """Empty before the first epoch has ended."""
        if not self._checkpoint.exists():
            return Checkpoint()
        groups = load_arrays(self._checkpoint)
        return Checkpoint([Epoch(*row.tolist()) for row in groups.pop("history")], **groups)

    def best_weights(self) -> list[np.ndarray]:
        best = self.load().best
        if not best:
            raise DataError(f"{self.path} has no finished epoch yet; train on with --resume")
        return best


def shipped_weights(recipe: str) -> list[np.ndarray]:
    """The weights behind a shipped plate model, in the form that training goes on from."""
    return [array.astype(np.float32) for array in load_arrays(SHIPPED_WEIGHTS / f"{recipe}.npz")["weights"]]


def save_arrays(path: Path, **groups: list[np.ndarray]) -> None:
    named = {f"{group}.{index:04}": array for group, arrays in groups.items() for index, array in enumerate(arrays)}
    with atomic(path) as scratch:
        np.savez(scratch, **named)  # type: ignore[arg-type]


def load_arrays(path: Path) -> dict[str, list[np.ndarray]]:
    groups: dict[str, list[np.ndarray]] = {}
    try:
        with np.load(path) as stored:
            for name in sorted(stored):
                groups.setdefault(name.partition(".")[0], []).append(stored[name])
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} is missing or damaged ({error})") from error
    return groups
