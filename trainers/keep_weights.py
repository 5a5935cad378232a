"""Keep a run's network and best weights in the package, for `--start shipped` and for fine-tuning."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from sdk.cli.running import run_command
from trainers.run_folder import SHIPPED_RUNS, RunFolder


def keep(run: RunFolder, name: str | None = None) -> Path:
    """Write a compact copy of the run, with no pictures and no path of the machine that trained it."""
    description = run.description()
    settings = description.settings
    start = Path(settings.start).name if settings.start else None
    settings = replace(settings, data=Path(settings.data).name, start=start)
    kept = RunFolder(SHIPPED_RUNS / (name or settings.recipe))
    kept.save(run.load().compact())
    kept.write_description(replace(description, settings=settings))
    return kept.path


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser("python -m trainers.keep_weights", description=__doc__)
    parser.add_argument("run", type=Path, help="a run folder")
    parser.add_argument("name", nargs="?", help="the name to keep it under (default: its recipe's)")
    arguments = parser.parse_args()
    print(f"wrote {keep(RunFolder(arguments.run), arguments.name)}")


if __name__ == "__main__":
    sys.exit(run_command(main))
