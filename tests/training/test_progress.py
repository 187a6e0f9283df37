import contextlib
import os
import subprocess
import sys

import pytest

import vecmill
from vecmill.training import progress_bar

# The callback holds each round up, so that the bar is drawn whatever the machine's speed.
PROGRAM = """
import time, vecmill
lines = ["tea or coffee", "king and queen"] * 100
vectors = vecmill.train(lines, dim=16, epochs=4, progress=True, on_progress=lambda _: time.sleep(0.25))
"""


def test_a_log_gets_lines_and_the_callback_still_hears_everything(planted, monkeypatch, capsys):
    monkeypatch.setattr(progress_bar, "_SECONDS_BETWEEN_LINES", 0)
    heard = []
    vecmill.train(planted.lines(), dim=16, epochs=2, progress=True, on_progress=heard.append)
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", len(heard))
    assert err.splitlines()[-1].startswith("training: 100%")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_and_a_callbacks_output_still_goes_to_its_pipe():
    screen, terminal = os.openpty()
    program = PROGRAM.replace("time.sleep(0.25)", "print('heard') or time.sleep(0.25)")
    environment = os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}
    process = subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=terminal, env=environment
    )
    os.close(terminal)
    drawn = b""
    with os.fdopen(screen, "rb", 0) as stream, contextlib.suppress(OSError):  # Linux ends a terminal with an error
        while data := stream.read(4096):
            drawn += data
    assert process.communicate()[0].startswith(b"heard\n")
    assert all(part in drawn.decode() for part in ("training", "━", "50%", "words/s"))


def test_a_notebook_gets_one_bar_that_moves_and_is_then_cleared():
    from jupyter_client.manager import start_new_kernel

    messages = []
    manager, client = start_new_kernel(kernel_name="python3")
    try:
        reply = client.execute_interactive(PROGRAM, output_hook=messages.append, timeout=120)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    shown = [message for message in messages if message["msg_type"].endswith("display_data")]
    assert [message["msg_type"] for message in shown].count("display_data") == 1
    assert any('<progress value="1200" max="2400">' in each["content"]["data"].get("text/html", "") for each in shown)
    assert shown[-1]["content"]["data"] == {"text/plain": ""}
