"""Real processes, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import vecmill
from vecmill.corpus.portion import Portion
from vecmill.sources.registry import open_source
from vecmill.training.distributed.torch_ranks import rows_due


@pytest.fixture
def text(planted, tmp_path):
    return planted.write(tmp_path / "text.txt", count=40_000, topics=500)  # several blocks, and several bands of rows


@pytest.fixture
def start_ranks(command):
    processes = []

    def start(*arguments, **environment):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        common = os.environ | environment | {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
        processes.extend(command.start("train", *arguments, env=common | {"RANK": rank}) for rank in "01")
        return processes[-2:]

    yield start
    for process in processes:
        process.kill()


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.01)


def test_torchrun_ranks_agree_on_the_vocabulary_and_learn_together(planted, text, tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    options = ["--dim", "16", "--epochs", "8", "--phrases", "--min-count", "17", "--json"]
    result = subprocess.run(
        [*torchrun, "-m", "vecmill", "train", text, "-o", tmp_path / "m", *options], capture_output=True, timeout=240
    )
    assert result.returncode == 0, result.stderr.decode()
    together, alone = vecmill.load(tmp_path / "m"), vecmill.train(text, dim=16, epochs=1, phrases=True, min_count=17)
    assert json.loads(result.stdout)["tokens"] == 480_000
    assert (together.keys, together.tokenizer) == (alone.keys, alone.tokenizer)
    assert np.array_equal(together.counts, alone.counts)
    assert planted.purity(together) > 0.98


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ranks_walk_one_graph_together(start_ranks, planted, write, tmp_path):
    edges = write("edges.txt", "\n".join(planted.lines(4000, topics=30, length=2)))
    for rank in start_ranks(edges, "--graph", "-o", tmp_path / "m", "--dim", 16, "--walks", 20):
        errors = rank.communicate(timeout=240)[1]
        assert rank.returncode == 0, errors
    together = vecmill.load(tmp_path / "m")
    assert (together.run.tokens, len(together)) == (300 * 20 * 80, 300)
    assert planted.purity(together) > 0.98


def test_when_a_rank_dies_or_hangs_the_other_stops_and_the_run_resumes_to_the_same_bits(
    start_ranks, planted, text, tmp_path
):
    other = planted.write(tmp_path / "other.txt", count=40_000, topics=500, seed=1)  # so each rank has its own file
    arguments = text, other, "--dim", 16, "--epochs", 15, "--threads", 1, "--reproducible"
    checkpoint = tmp_path / "m.checkpoint"
    for fate in (signal.SIGKILL, signal.SIGSTOP):
        checkpoint.unlink(missing_ok=True)
        first, second = start_ranks(
            *arguments, "-o", tmp_path / "m", "--checkpoint-every", 0, VECMILL_RANK_TIMEOUT="10"
        )
        wait_for(checkpoint, first)
        second.send_signal(fate)
        assert "lost contact with another rank" in first.communicate(timeout=60)[1].splitlines()[-1]
        assert first.returncode == 1
    for output in ("m", "unbroken"):
        assert [rank.wait(240) for rank in start_ranks(*arguments, "-o", tmp_path / output, "--resume")] == [0, 0]
    assert (tmp_path / "m").read_bytes() == (tmp_path / "unbroken").read_bytes()


OWN_GROUP = """
import sys, torch.distributed as dist, vecmill
rank, meeting, text, output = sys.argv[1:]
dist.init_process_group("gloo", meeting, rank=int(rank), world_size=2)
vecmill.train(text, output=output + rank, distributed=True, dim=16, epochs=1)
dist.barrier()
"""


def test_in_a_program_s_own_process_group_only_rank_0_writes(text, tmp_path):
    arguments = (tmp_path / "meeting").as_uri(), text, tmp_path / "model"
    ranks = [subprocess.Popen([sys.executable, "-c", OWN_GROUP, rank, *arguments]) for rank in "01"]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
    assert [path.name for path in tmp_path.glob("model*")] == ["model0"]


@pytest.mark.parametrize(
    ("sizes", "options", "expected"),
    [
        ((4, 5, 9), {}, [("c", None), ("ba", None)]),
        ((4, 5, 90), {}, [("abc", 2), ("abc", 2)]),
        ((4, 5, 9), {"group_by": "user"}, [("abc", 2), ("abc", 2)]),
    ],
)
def test_ranks_take_whole_files_where_those_divide_evenly(tmp_path, sizes, options, expected):
    for name, size in zip("abc", sizes, strict=True):
        (tmp_path / name).write_text("x" * size)
    parts = [Portion(rank, 2, lambda own: [own] * 2).part_of(open_source(tmp_path, **options)) for rank in range(2)]
    assert [("".join(path.name for path in part.location.paths), blocks.step) for part, blocks in parts] == expected


def test_ranks_that_see_different_files_are_refused(text):
    with pytest.raises(vecmill.VecmillError, match="different files"):
        Portion(0, 2, lambda own: [own, [1]]).part_of(open_source(text))


def test_traffic_grows_only_with_the_logarithm_of_the_vocabulary():
    def mean_rows(vocabulary):
        return np.mean([min(rows_due(number, 2), vocabulary) for number in range(1, 2**14 + 1)])

    assert mean_rows(2048 << 5) == 3.5 * 2048
    assert mean_rows(2048 << 12) == 7 * 2048
