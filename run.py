"""Set up an environment and use it.

python3 run.py demo [PICTURE...]        read plates, in an environment of its own
python3 run.py test [PYTEST OPTION...]  lint, check types and test, in an environment of its own
python3 run.py install [EXTRA...]       install for this Python, leaving its onnxruntime and OpenCV alone
"""

import os
import re
import subprocess
import sys
import venv
from importlib import invalidate_caches, metadata, util
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# pip takes other builds of these modules for other packages, and would unpack ours over them.
MODULE_OF_PACKAGE = {"onnxruntime": "onnxruntime", "opencv-python-headless": "cv2"}
# Its wheel asks for PyTorch's gigabytes, and the program in it, which is all that export runs, needs none of them.
NCNN_CONVERTER = "pnnx"


def environment(name: str, requirement: str) -> str:
    """The Python of a virtual environment in this folder, brought up to date with pyproject.toml."""
    folder = ROOT / name
    python, stamp = folder / ("Scripts" if os.name == "nt" else "bin") / "python", folder / "installed-from.toml"
    project = (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != project:
        print(f"installing into {folder}", file=sys.stderr)
        # A copied interpreter cannot find its own library in macOS's and uv's builds of Python.
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", requirement], cwd=ROOT, check=True)
        stamp.write_bytes(project)
    return str(python)


def demo(pictures: list[str]) -> None:
    """Read the plates in the pictures, or in the sample."""
    sample = os.path.relpath(ROOT / "benchmarks" / "sample.jpg")
    subprocess.run([environment(".venv", "."), "-m", "sdk", "plates", *(pictures or [sample])], check=True)


def test(options: list[str]) -> None:
    """Run every check. The tests of the converters for other runtimes are skipped unless those are installed."""
    if sys.version_info[:2] not in ((3, 11), (3, 12)):
        sys.exit(
            "the tests need Python 3.11 or 3.12, for which Paddle, TensorFlow and their converters all have wheels"
        )
    python = environment(".venv-test", ".[test]")
    if os.environ.get("EDGESIGHT_TEST_CONVERTERS"):
        pip = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, "--editable", ".[test,litert,openvino]", "ncnn"], cwd=ROOT, check=True)
        subprocess.run([*pip, "--no-deps", NCNN_CONVERTER], check=True)
    for command in ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", *options]:
        subprocess.run([python, "-m", *command], cwd=ROOT, check=True)


def install(extras: list[str]) -> None:
    """Install or upgrade edgesight as pip would, but keep any other build of onnxruntime or OpenCV that is here."""
    pip = [sys.executable, "-m", "pip", "install"]
    subprocess.run([*pip, "--no-deps", str(ROOT)], check=True)
    invalidate_caches()
    known = metadata.metadata("edgesight").get_all("Provides-Extra") or []
    if not set(extras) <= set(known):
        sys.exit(f"expected extras among {', '.join(known)}; got {', '.join(extras)}")
    kept = [package for package, module in MODULE_OF_PACKAGE.items() if has_other_build(package, module)]
    for package in kept:
        print(f"keeping your own {MODULE_OF_PACKAGE[package]} in place of {package}", file=sys.stderr)
    wanted = []
    for requirement in metadata.requires("edgesight") or []:
        # pip weighs the other conditions, but only knows the extras of a package that it installs itself.
        for extra in extras:
            requirement = requirement.replace(f"extra == '{extra}'", "python_version >= '3'")
        package = re.split(r"[^\w.-]", requirement)[0]
        if "extra ==" in requirement or package in kept:
            continue
        if package == NCNN_CONVERTER:
            subprocess.run([*pip, "--no-deps", requirement], check=True)
        else:
            wanted.append(requirement)
    subprocess.run([*pip, "--no-warn-conflicts", *wanted], check=True)


def has_other_build(package: str, module: str) -> bool:
    """Whether the module is here from another package than ours, or from none, as JetPack's OpenCV is."""
    return util.find_spec(module) is not None and set(metadata.packages_distributions().get(module, [])) != {package}


COMMANDS = {"demo": demo, "test": test, "install": install}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    try:
        COMMANDS[sys.argv[1]](sys.argv[2:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
