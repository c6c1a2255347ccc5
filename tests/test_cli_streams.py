"""The command line in a pipe, where Windows differs from other systems."""

import os
import subprocess
import sys

import pytest

from provstat.cli import main


@pytest.fixture
def command(tmp_path):
    (tmp_path / "wards.csv").write_text("Ward,Poor,Good\nŁódź,5,15\n医院,10,10\n", "utf-8")
    return [sys.executable, "-m", "provstat", "compqual", tmp_path / "wards.csv"]


def test_piped_output_is_utf8_whatever_the_code_page(command):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run([*command, "--show", "providers"], capture_output=True, env=environment)
    assert "Łódź" in run.stdout.decode() and "医院" in run.stdout.decode()


def test_a_closed_pipe_is_no_error(command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        run = subprocess.run([*command, "--json"], stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (0, b"")


def test_a_pattern_is_not_a_file(tmp_path, capsys):
    assert main(["lottery", str(tmp_path / "*.csv")]) == 2
    assert "There is no file" in capsys.readouterr().err
