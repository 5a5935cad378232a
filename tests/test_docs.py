import argparse
import importlib
import re
import shlex
import subprocess
import sys

import pytest

from sdk.runtime.model import Model
from sdk.runtime.model_file import SHIPPED
from tests import drawn
from tests.commands import ROOT, succeed
from tests.test_export import brightest_channel
from trainers.recipe import summaries

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MAINS = {
    "sdk": "sdk.cli.main",
    "trainers": "trainers.__main__",
    "export": "export.__main__",
    "benchmarks": "benchmarks.__main__",
}


def blocks(language):
    return [
        pytest.param(code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
    ]


def commands(code):
    return [shlex.split(line, comments=True)[2:] for line in code.splitlines() if line.startswith("python -m ")]


@pytest.fixture
def desk(tmp_path, scene):
    """The files that the examples speak of."""
    for name, image in ("car.jpg", scene), ("plate.jpg", drawn.face()), ("seven.png", drawn.digit("7")):
        drawn.save(tmp_path / name, image)
        drawn.save(tmp_path / "photos" / name, image)
    drawn.write_video(tmp_path / "gate.avi", [scene] * 5)
    brightest_channel(tmp_path / "plain.onnx")
    return tmp_path


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, desk):
    (desk / "example.py").write_text(code, "utf-8")
    printed = subprocess.check_output([sys.executable, "example.py"], cwd=desk, encoding="utf-8")
    if "print(" in code:
        assert drawn.TEXT in printed or printed.startswith("7 7")


@pytest.mark.parametrize("code", blocks("bash"))
def test_shell_examples_run(code, desk):
    assert len(commands(code)) == len(code.splitlines())
    for arguments in commands(code):
        succeed(*arguments, cwd=desk)


@pytest.mark.parametrize("code", blocks("sh"))
def test_the_other_examples_have_valid_arguments(code, monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(parser, arguments):
        raise StopIteration(parse(parser, arguments))

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    for module, *arguments in commands(code):
        main = importlib.import_module(MAINS.get(module, module))
        if module in MAINS:
            with pytest.raises(StopIteration):
                main.main(arguments)
        assert module != "trainers" or arguments[0] in summaries()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("file", sorted(SHIPPED.glob("*.onnx")), ids=lambda file: file.name)
def test_the_runs_behind_each_shipped_file_are_listed(file):
    page, provenance = (ROOT / "docs" / "data.md").read_text("utf-8"), Model(file, device="cpu").spec.provenance
    assert f"| `{file.name.partition('.')[0]}` |" in page
    for run in [*provenance.get("started_from", ()), provenance]:
        for command in run.get("commands", ()):
            assert f"`{command.removeprefix('python -m trainers ')}`" in page
