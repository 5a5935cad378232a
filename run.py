"""Set up an environment and use it: `python3 run.py demo [PICTURE...]` or `python3 run.py test [PYTEST OPTION...]`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def environment(name: str, requirement: str) -> str:
    """The Python of a virtual environment in this folder, brought up to date with pyproject.toml."""
    folder = ROOT / name
    python, stamp = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "installed-from.toml"
    project = (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != project:
        print(f"installing into {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", requirement], cwd=ROOT, check=True)
        stamp.write_bytes(project)
    return str(python)


def demo(pictures: list[str]) -> None:
    sample = os.path.relpath(ROOT / "benchmarks" / "sample.jpg")
    subprocess.run([environment(".venv", "."), "-m", "sdk", "plates", *(pictures or [sample])], check=True)


def test(options: list[str]) -> None:
    if sys.version_info[:2] not in ((3, 11), (3, 12)):
        sys.exit(
            "the tests need Python 3.11 or 3.12, for which Paddle, TensorFlow and their converters all have wheels"
        )
    python = environment(".venv-test", ".[test]")
    for command in ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", *options]:
        subprocess.run([python, "-m", *command], cwd=ROOT, check=True)


if __name__ == "__main__":
    if sys.argv[1:2] not in (["demo"], ["test"]):
        sys.exit(__doc__)
    try:
        (demo if sys.argv[1] == "demo" else test)(sys.argv[2:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
