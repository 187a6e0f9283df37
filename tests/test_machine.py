import os
import subprocess
import sys

import pytest

import vecmill
from vecmill import machine
from vecmill.errors import InputError, SettingsError


@pytest.fixture
def system(write, tmp_path, monkeypatch):
    def lay_out(groups, limits):
        write("proc/self/cgroup", groups)
        for name, limit in limits.items():
            write(f"sys/fs/cgroup/{name}", f"{limit}\n")
        monkeypatch.setattr(machine, "_ROOT", tmp_path)

    return lay_out


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/\n", {"memory.max": 5000}),
        ("4:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": 5000}),
        ("0::/slurm/job/step\n", {"slurm/job/step/memory.max": "max", "slurm/job/memory.max": 5000}),
        ("4:memory:/a\n3:cpu:/b\n", {"memory/a/memory.limit_in_bytes": 5000, "memory/b/memory.limit_in_bytes": 1}),
    ],
    ids=["container", "container v1", "batch job", "batch job v1"],
)
def test_the_memory_limit_of_our_group_or_one_above_it_counts(system, groups, limits):
    system(groups, limits)
    assert machine.usable_memory() == 5000


def test_what_does_not_fit_in_the_container_is_refused(system, planted, model, write):
    system("0::/\n", {"memory.max": 5000})
    with pytest.raises(SettingsError, match="memory"):
        vecmill.train(planted.lines(), dim=16)
    with pytest.raises(SettingsError, match="going on from 80 keys"):
        vecmill.train(["t0w0 t0w1"] * 9, start_from=model)
    path = write("glove", "".join(f"w{k} 1 2\n" for k in range(1000)))
    with pytest.raises(InputError, match=r"does not fit.*`limit`"):
        vecmill.load(path)
    assert len(vecmill.load(path, limit=600)) == 600


NO_SEMAPHORES = """
import _multiprocessing, os
class Refused(_multiprocessing.SemLock):
    def __new__(*_, **__):
        raise OSError(30, "Read-only file system")
_multiprocessing.SemLock = Refused
from vecmill.machine import usable_cores
print(usable_cores())
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(usable_cores())
"""


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="needs affinity, and two cores")
def test_cores_follow_the_affinity_and_not_whether_shared_memory_is_writable():
    import joblib

    result = subprocess.run([sys.executable, "-c", NO_SEMAPHORES], capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == ([str(joblib.cpu_count()), "1"], "")
