"""The compile cache, in subprocesses, on a copy of jit.py with a tiny subpackage beside it."""

import os
import shutil
import subprocess
import sys

import pytest

import vecmill.jit

KERNEL = """
from vecmill.jit import compiled
from vecmill.part.steps import step

def kernel_for(factor):
    def kernel(x):
        return step(x) * factor
    return compiled(kernel, str(factor))
"""
PROGRAM = """
import sys
from vecmill.part.kernel import kernel_for
kernel = kernel_for(int(sys.argv[1]))
print(kernel(1), "hit" if kernel.stats.cache_hits else "miss")
"""


@pytest.fixture
def package(tmp_path, write):
    write("vecmill/__init__.py", "")
    write("vecmill/part/kernel.py", KERNEL)
    write("vecmill/part/steps.py", "from vecmill.jit import helper\n@helper\ndef step(x):\n    return x + 1\n")
    shutil.copy(vecmill.jit.__file__, tmp_path / "vecmill")
    return tmp_path


def start(package, factor=1, **options):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(package / "home"))
    arguments = [sys.executable, "-B", "-c", PROGRAM, str(factor)]
    return subprocess.Popen(arguments, cwd=package, env=environment, stdout=subprocess.PIPE, text=True, **options)


def run(package, factor=1, **options):
    return start(package, factor, **options).communicate()[0].strip()


def test_the_cache_hits_and_then_misses_when_a_helper_changes(package):
    assert [run(package), run(package)] == ["2 miss", "2 hit"]
    steps = package / "vecmill/part/steps.py"
    steps.write_text(steps.read_text().replace("+ 1", "+ 5"))
    assert run(package) == "6 miss"


def test_runs_that_start_together_on_a_cold_cache_each_get_their_own_kernel(package):
    processes = [start(package, factor) for factor in (1, 2, 2)]
    assert [process.communicate()[0].split()[0] for process in processes] == ["2", "4", "4"]
    assert [run(package, 1), run(package, 2)] == ["2 hit", "4 hit"]


@pytest.mark.skipif(os.name != "posix", reason="the home folder is found another way")
def test_a_read_only_install_caches_in_the_home_and_runs_without_one(package, write):
    write("vecmill/part/__pycache__", "")  # a file in the folder's place stops even root
    assert [run(package), run(package)] == ["2 miss", "2 hit"]
    shutil.rmtree(package / "home")
    write("home", "")
    assert run(package) == "2 miss"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits")
def test_a_full_disk_or_a_damaged_cache_only_costs_a_compile(package):
    import resource

    assert run(package, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))) == "2 miss"
    assert run(package) == "2 miss"
    for entry in package.rglob("*.nb?"):
        entry.write_bytes(b"")
    assert run(package) == "2 miss"
