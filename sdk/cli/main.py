"""Read licence plates and classify pictures, offline."""

import argparse
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import sdk
from sdk.cli.options import add_device_option, add_reader_options, add_threads_option
from sdk.cli.running import positive, run_command
from sdk.media.redaction import redact


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(redact(message))  # it quotes the arguments, and one can be a camera's address


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("edgesight", description=__doc__)
    parser.add_argument("--version", action="version", version=sdk.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(module=module, command=name)
        return added

    plates = command("plates", "pictures", "read the plates in pictures")
    classify = command("classify", "pictures", "classify pictures")
    classify.add_argument("model", metavar="digits|signs|cats|cifar|FILE.onnx")
    classify.add_argument("--top-k", type=positive, default=3, metavar="N", help="classes to list in jsonl")
    for each in plates, classify:
        each.add_argument(
            "paths", nargs="+", metavar="PATH", help="file, folder, glob, or - for a list on standard input"
        )
        each.add_argument("--format", choices=("text", "jsonl", "csv"), help="default: by --out's ending, or text")
        each.add_argument("--out", type=Path, metavar="FILE", help="the same command resumes a run that was killed")
        each.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
        each.add_argument("--draw", type=Path, metavar="DIR", help="save annotated copies")
        each.add_argument("--workers", type=positive, metavar="N", help="default: one a core, or 1 with --threads")

    watch = command("watch", "watch", "report each vehicle in a video, camera or stream once")
    watch.add_argument("source", metavar="VIDEO|CAMERA|URL", help="a file, a camera's number, or an rtsp:// address")
    watch.add_argument("--format", choices=("text", "jsonl"), default="text")
    watch.add_argument("--draw", type=Path, metavar="DIR", help="save each vehicle's best frame")

    serve = command("serve", "serve", "serve plates and classifiers over HTTP")
    serve.add_argument("--host", default="127.0.0.1", help="any address but loopback needs a token")
    serve.add_argument("--port", type=int, default=8000)
    serve.add_argument("--token", default=os.environ.get("EDGESIGHT_TOKEN"), help="default: $EDGESIGHT_TOKEN")
    serve.add_argument(
        "--model", type=Path, action="append", default=[], metavar="FILE.onnx", help="a classifier to add"
    )

    for each in plates, watch, serve:
        add_reader_options(each)
    for each in plates, classify, watch, serve:
        add_device_option(each)
        add_threads_option(each)
    command("info", "inspection", "print a model's spec").add_argument(
        "model", metavar="FILE.onnx", help="or a shipped name"
    )
    command("doctor", "inspection", "check the install and its devices")
    return parser


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parser().parse_args(argv)
    return run_command(lambda: getattr(import_module(f"sdk.cli.{options.module}"), options.command)(options))
