import os
import stat
import subprocess
import sys

import pytest

from sdk import SdkError
from sdk.files import atomic, decode_text, remove_abandoned_scratch, write_bytes
from tests.commands import ROOT


def test_a_replaced_file_stays_private_and_a_link_stays_a_link(tmp_path):
    target, link = tmp_path / "target.csv", tmp_path / "link.csv"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    with atomic(link) as scratch:
        scratch.write_text("new")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert link.is_symlink() and target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SdkError, match="pipe"):
        write_bytes(tmp_path / "pipe", b"")
    assert (tmp_path / "pipe").is_fifo()


def test_the_next_write_removes_what_a_killed_one_left(tmp_path):
    program = """
import os, pathlib, sys, sdk.files
with sdk.files.atomic(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    os._exit(9)
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "a.npz"], cwd=ROOT)
    assert len(os.listdir(tmp_path)) == 1
    write_bytes(tmp_path / "b.json", b"whole")
    assert os.listdir(tmp_path) == ["b.json"]


def test_a_write_in_progress_is_not_taken_for_abandoned(tmp_path):
    with atomic(tmp_path / "a.txt") as scratch:
        scratch.write_text("whole")
        remove_abandoned_scratch(tmp_path)
    assert (tmp_path / "a.txt").read_text() == "whole"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_is_read_as_windows_saves_it(encoding):
    assert decode_text("停车场/鲁A.jpg\r\n".encode(encoding)) == "停车场/鲁A.jpg\r\n"


def test_an_empty_file_is_read_in_silence(caplog):
    assert decode_text(b"") == "" and not caplog.records
