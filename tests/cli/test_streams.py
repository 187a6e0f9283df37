"""The command with standard streams that are closed or full."""

import contextlib
import os
import subprocess
import sys

import pytest

import vecmill
import vecmill.cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and named pipes")


@pytest.fixture(autouse=True)
def buffered(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)


@pytest.mark.parametrize("verb", ["info", "--help", "--version"])
def test_a_full_standard_output_is_one_line(command, model_file, verb):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        process = command.start(verb, model_file, stdout=full)
    message = process.communicate()[1]
    assert (process.returncode, message.count("\n")) == (1, 1)
    assert "No space left" in message


@pytest.mark.parametrize("how", ["2>/dev/full", "2>&-"])
def test_training_outlives_its_log(planted, tmp_path, how):
    program = "import vecmill.training.progress_bar as p, vecmill.cli as c; p._SECONDS_BETWEEN_LINES = 0; c.main()"
    arguments = "train", planted.write(tmp_path / "t.txt"), "-o", tmp_path / "m", "--dim", "16"
    result = subprocess.run(
        ["sh", "-c", f'exec "$@" {how}', "sh", sys.executable, "-c", program, *arguments], capture_output=True
    )
    assert (result.returncode, result.stdout, len(vecmill.load(tmp_path / "m"))) == (0, b"", 80)


def test_closed_input_and_output_are_empty(command, model_file):
    process = command.start("similar", model_file, preexec_fn=lambda: os.closerange(0, 2))
    assert (process.communicate()[1], process.returncode) == ("", 0)


@pytest.mark.parametrize("name", ["m.safetensors", "m.parquet"])
def test_a_format_that_cannot_be_streamed_does_not_wait_on_a_pipe(command, model, tmp_path, name):
    model.save(tmp_path / name)
    os.mkfifo(pipe := tmp_path / "pipe")
    with contextlib.ExitStack() as stack:
        stack.callback((process := command.start("info", pipe)).kill)
        pipe.write_bytes((tmp_path / name).read_bytes())
        assert "is a pipe" in process.communicate(timeout=60)[1]


def test_an_error_that_nobody_foresaw_is_one_line(monkeypatch, capsys):
    def load(*_, **__):
        raise RuntimeError("can't start\nnew thread")

    monkeypatch.setattr(vecmill, "load", load)
    monkeypatch.setattr(sys, "argv", ["vecmill", "info", "m"])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # typer sets its own
    with pytest.raises(SystemExit, match="1"):
        vecmill.cli.main()
    assert capsys.readouterr().err.splitlines() == [
        "error: unexpected RuntimeError: can't start\\nnew thread. PYTHONDEVMODE=1 shows where."
    ]
