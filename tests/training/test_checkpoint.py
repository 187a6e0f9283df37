import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import vecmill
from vecmill.errors import InputError, SettingsError
from vecmill.training.signals import Stopped

FIXTURES = Path(__file__).parents[1] / "fixtures"
OPTIONS = {"dim": 16, "epochs": 6, "reproducible": True}


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts background jobs with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_at(share, act=lambda: signal.raise_signal(signal.SIGINT)):
    done = []

    def on_progress(progress):
        if progress.total_words and progress.words >= share * progress.total_words and not done:
            done.append(True)
            act()

    return on_progress


@pytest.fixture
def stopped(planted, tmp_path):
    with pytest.raises(Stopped, match="`resume=True`"):
        vecmill.train(planted.lines(), output=tmp_path / "m", on_progress=interrupt_at(0.3), **OPTIONS)
    assert [path.name for path in tmp_path.iterdir()] == ["m.checkpoint"]
    return tmp_path / "m"


def test_resuming_goes_on_from_the_place_to_the_same_bits_and_removes_the_checkpoint(planted, stopped):
    heard = []
    resumed = vecmill.train(
        planted.lines(), output=stopped, resume=True, threads=3, on_progress=heard.append, **OPTIONS
    )
    unbroken = vecmill.train(planted.lines(), **OPTIONS)
    assert np.array_equal(resumed.matrix, unbroken.matrix)
    assert resumed.run.loss == unbroken.run.loss
    assert min(progress.words / progress.total_words for progress in heard if progress.total_words) > 0.5
    assert list(stopped.parent.iterdir()) == [stopped]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_checkpoint_is_never_overwritten_or_used_for_another_run(planted, stopped):
    content = Path(f"{stopped}.checkpoint").read_bytes()
    with pytest.raises(InputError, match="Add `resume=True`"):
        vecmill.train(planted.lines(), output=stopped, **OPTIONS)
    with pytest.raises(SettingsError, match="with `epochs=6`, and this run has `epochs=7`"):
        vecmill.train(planted.lines(), output=stopped, resume=True, **OPTIONS | {"epochs": 7})
    with pytest.raises(InputError, match="corpus has changed"):
        vecmill.train(planted.lines()[::-1], output=stopped, resume=True, **OPTIONS)
    assert Path(f"{stopped}.checkpoint").read_bytes() == content


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [(b'position\\": [2', b'position\\": [9'), (b"[80,16]", b"[40,32]"), (b'"inputs"', b'"imputs"')],
)
def test_a_damaged_checkpoint_is_refused(planted, stopped, sound, damaged):
    path = Path(f"{stopped}.checkpoint")
    assert sound in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(sound, damaged))
    with pytest.raises(InputError, match="damaged"):
        vecmill.train(planted.lines(), output=stopped, resume=True, **OPTIONS)


def test_two_threads_train_and_checkpoint_side_by_side(planted, tmp_path):
    def train(name):
        return vecmill.train(planted.lines(), output=tmp_path / name, checkpoint_every=0, **OPTIONS).matrix

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(train, "ab")
    assert np.array_equal(first, second)
    assert np.array_equal(first, train("c"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


@pytest.mark.parametrize("name", ["checkpoint-1", "checkpoint-1-further", "checkpoint-2", "checkpoint-3"])
@pytest.mark.parametrize("stops_again", [False, True])
def test_a_stored_checkpoint_ends_as_the_release_that_wrote_it_would_have(tmp_path, monkeypatch, name, stops_again):
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    shutil.copy(FIXTURES / f"{name}.safetensors", tmp_path / "m.checkpoint")
    monkeypatch.setattr("vecmill.training.plan.LEARNING_RATE", 0.5)  # as a later release might choose
    monkeypatch.setattr("vecmill.training.objective._EXTRA_OFFSET", 2)
    monkeypatch.chdir(FIXTURES)
    options = {"output": tmp_path / "m", "resume": True, **expected["options"]}
    if stops_again:
        with pytest.raises(Stopped):
            vecmill.train("corpus.txt", on_progress=interrupt_at(0), **options)
    vectors = vecmill.train("corpus.txt", **options)
    assert vectors.keys == expected["keys"]
    assert {name: vectors.run.settings[name] for name in expected["chosen"]} == expected["chosen"]
    assert vectors.matrix == pytest.approx(np.array(expected["matrix"]), abs=1e-4)


def as_in_a_terminal():
    """A test run under nohup, or in the background, would pass on that these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_the_command_resumes_after_a_signal(command, planted, tmp_path, name):
    text, output = planted.write(tmp_path / "text.txt"), tmp_path / "m"
    arguments = "train", text, "--dim", 16, "--epochs", 400, "--reproducible"
    process = command.start(*arguments, "-o", output, "--checkpoint-every", 0, preexec_fn=as_in_a_terminal)
    while not (tmp_path / "m.checkpoint").exists() and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(number := getattr(signal, name))
    message = process.communicate(timeout=60)[1]
    assert process.returncode == (-number if name == "SIGKILL" else 128 + number)
    assert name == "SIGKILL" or message.endswith("Add --resume to go on.\n")
    command(*arguments, "-o", output, "--resume")
    command(*arguments, "-o", tmp_path / "unbroken")
    assert output.read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "text.txt", "unbroken"]


@pytest.mark.parametrize("name", ["checkpoint-1-files", "checkpoint-1-baskets"])
def test_a_released_checkpoint_reads_its_files_as_they_were_read_then(tmp_path, name):
    """Wrapped prose, HTML, JSON without an extension, a table without a header, Turkish bytes, and bigrams."""
    expected = json.loads((FIXTURES / f"{name}.json").read_text())
    shutil.copy(FIXTURES / f"{name}.safetensors", tmp_path / "m.checkpoint")
    vectors = vecmill.train(FIXTURES / "files", output=tmp_path / "m", resume=True, **expected["options"])
    assert vectors.keys == expected["keys"]
    assert vectors.matrix == pytest.approx(np.array(expected["matrix"]), abs=1e-3)
    assert vecmill.load(tmp_path / "m").tokenizer("l'état<br>") == ["l'état", "br"]
