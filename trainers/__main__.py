"""Train a recipe into a run folder, which `python -m export` turns into a model file."""

import argparse
import sys
from pathlib import Path

from sdk.cli.running import positive, run_command, whole_number
from trainers.loop import train
from trainers.recipe import summaries


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m trainers", description=__doc__)
    parser.add_argument("recipe", help="a recipe's name, or `list` to see them")
    parser.add_argument("--data", type=Path, help="the data set's folder")
    parser.add_argument("--out", type=Path, help="the run folder to write")
    parser.add_argument("--epochs", type=positive, help="default: the recipe's own")
    parser.add_argument("--seed", type=whole_number, help="for another draw of the same run")
    parser.add_argument(
        "--start", type=Path, metavar="RUN", help="begin from an earlier run, or from `shipped` plate weights"
    )
    parser.add_argument("--resume", action="store_true", help="go on from the last finished epoch in --out")
    options = vars(parser.parse_args(argv))
    name = options.pop("recipe")
    if name == "list":
        for name, summary in summaries().items():
            print(f"{name:22}{summary}")
        return
    if not options["data"] or not options["out"]:
        parser.error("--data and --out are required")

    checkpoint = train(name, **options)
    best = checkpoint.history[checkpoint.best_epoch - 1]
    print(f"best epoch {checkpoint.best_epoch}: {best.accuracy:.2%} of the validation pictures right")
    print(f"next: python -m export {options['out']} --out model.onnx")


if __name__ == "__main__":
    sys.exit(run_command(main))
