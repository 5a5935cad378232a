"""Train a recipe into a run folder, which `python -m export` turns into a model file."""

import argparse
import math
import sys
from pathlib import Path

import trainers
from sdk.cli.running import positive, run_command, whole_number
from trainers.loop import train
from trainers.recipe import Option, load_recipe, summaries
from trainers.run_folder import RunFolder


def _above_zero(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m trainers", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("recipe", help="a recipe's name, or `list` to see them; `RECIPE --help` adds its own options")
    add("--data", type=Path, help="the data set's folder, or its label file")
    add("--out", type=Path, help="the run folder to write")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--epochs", type=positive, help="default: the recipe's own")
    length.add_argument("--minutes", type=_above_zero, help="fit the schedule into this time, start-up included")
    add("--batch", type=positive, help="samples a step (default: the recipe's own)")
    add("--rate", type=_above_zero, help="the peak learning rate (default: the recipe's own)")
    add("--workers", type=whole_number, default=0, help="processes that make samples (default: one thread)")
    add("--seed", type=whole_number, help="for another draw of the same run")
    add("--start", type=Path, metavar="RUN", help="begin from an earlier run; `shipped` takes a shipped model's")
    add("--resume", action="store_true", help="go on from the last finished epoch in --out")
    add("--bfloat16", action="store_true", help="for TensorFlow on a CPU with bfloat16 instructions; often faster")
    add("--compact", action="store_true", help="keep only the best weights, for a run folder an eighth the size")
    return parser


def main(argv: list[str] | None = None) -> None:
    """The command line."""
    words, parser = sys.argv[1:] if argv is None else argv, _parser()
    own_options: tuple[Option, ...] = ()
    # Loading a recipe imports its framework, which can wait if no flag is the recipe's own.
    if words and words[0] in summaries() and ("--help" in words or "-h" in words or parser.parse_known_args(words)[1]):
        own_options = load_recipe(words[0]).options
    for option in own_options:
        parser.add_argument(f"--{option.name.replace('_', '-')}", type=option.checked, help=option.help)
    arguments = vars(parser.parse_args(words))
    name = arguments.pop("recipe")
    if name == "list":
        for name, summary in summaries().items():
            print(f"{name:24}{summary}")
        return
    if not arguments["data"] or not arguments["out"]:
        parser.error("--data and --out are required")

    given = {option.name: arguments.pop(option.name) for option in own_options}
    options = {name: text for name, text in given.items() if text is not None}
    checkpoint = train(name, **arguments, options=options, began=trainers.IMPORTED_AT)
    best = checkpoint.history[checkpoint.best_epoch - 1]
    print(f"best epoch {checkpoint.best_epoch}: {best.accuracy:.2%} {RunFolder(arguments['out']).task().measure}")
    print(f"next: python -m export {arguments['out']} --out model.onnx")


if __name__ == "__main__":
    sys.exit(run_command(main))
