"""Read licence plates, signs and digits in pictures and video, offline."""

import argparse
import io
import sys
from importlib import import_module
from typing import NoReturn

import sdk
from sdk.cli.running import run_command
from sdk.media.redaction import redact

# Each command's module in sdk.cli, and its summary. For a command NAME, the module has the two functions
# `add_NAME_arguments(parser)` and `NAME(options)`. Only the module of the command that runs is imported.
COMMANDS = {
    "plates": ("pictures", "read the plates in pictures and videos"),
    "classify": ("pictures", "classify pictures"),
    "detect": ("pictures", "find and name the objects in pictures"),
    "read": ("pictures", "read pictures of one line of text"),
    "watch": ("watch", "report each vehicle in a video, camera or stream once"),
    "serve": ("serve", "serve the models over HTTP, and run the cameras of a site"),
    "search": ("search", "search the events that a site has stored"),
    "info": ("inspection", "print a model's spec"),
    "doctor": ("inspection", "check the install and its devices"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(redact(message))  # it quotes the arguments, and one can be a camera's address


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """A parser that lists every command, and knows the arguments of the `chosen` one."""
    parser = _Parser("edgesight", description=__doc__)
    parser.add_argument("--version", action="version", version=sdk.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, (module_name, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"sdk.cli.{module_name}")
            getattr(module, f"add_{name}_arguments")(subparser)
            subparser.set_defaults(run=getattr(module, name))
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run the command that `argv` names, and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = sys.argv[1:] if argv is None else argv

    def parse_and_run() -> int | None:
        options = _parser(arguments[0] if arguments else None).parse_args(arguments)
        return options.run(options)

    return run_command(parse_and_run)
