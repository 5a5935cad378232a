"""What each part of the sweep is given, and what it gives."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

Timing = tuple[float, float]  # the milliseconds of a job, and of its floor

SMALL, USUAL, TENFOLD = "small", "usual", "×10"


@dataclass(frozen=True)
class Bench:
    """The user's choices, a scratch folder, and the stack that stops servers once an interface is done."""

    device: str
    models: list[Path]
    folder: Path
    cleanup: ExitStack


@dataclass(frozen=True)
class Case:
    """One cell of a table. Its input is made only by `measure`, so a cell that is not chosen costs nothing."""

    table: str
    job: str
    input: str
    measure: Callable[[], Timing]

    @property
    def name(self) -> str:
        """What `--only` is matched against."""
        return f"{self.job}: {self.input}"
