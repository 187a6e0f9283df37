"""The compile cache, in subprocesses, on a copy of jit.py with a tiny subpackage beside it."""

import os
import shutil
import subprocess
import sys

import pytest

import vecmill.compile_cache
import vecmill.jit

KERNEL = """
from vecmill.elsewhere import OFFSET
from vecmill.jit import compiled
from vecmill.part.steps import step

def kernel_for(factor):
    def kernel(x):
        return step(x) * factor + OFFSET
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
    for module in (vecmill.jit, vecmill.compile_cache, vecmill.errors):
        shutil.copy(module.__file__, tmp_path / "vecmill")
    write("vecmill/arrays.py", "")
    write("vecmill/intrinsics.py", "")
    write("vecmill/randomness.py", "")
    write("vecmill/elsewhere.py", "OFFSET = 0")
    return tmp_path


def start(package, factor=1, program=PROGRAM, **options):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(package / "home"))
    arguments = [sys.executable, "-B", "-c", program, str(factor)]
    return subprocess.Popen(arguments, cwd=package, env=environment, stdout=subprocess.PIPE, text=True, **options)


def run(package, factor=1, **options):
    return start(package, factor, **options).communicate()[0].strip()


def test_the_cache_hits_and_then_misses_when_a_helper_or_an_imported_number_changes(package, write):
    assert [run(package), run(package)] == ["2 miss", "2 hit"]
    steps = package / "vecmill/part/steps.py"
    steps.write_text(steps.read_text().replace("+ 1", "+ 5"))
    assert run(package) == "6 miss"
    write("vecmill/elsewhere.py", "OFFSET = 10")
    assert run(package) == "16 miss"


def test_code_without_bounds_checks_is_not_used_when_they_are_asked_for(package, monkeypatch):
    for wanted in "01":
        monkeypatch.setenv("NUMBA_BOUNDSCHECK", wanted)
        assert run(package) == "2 miss"


def test_runs_that_race_with_other_argument_types_do_not_share_a_file(package):
    """Each finds the cache empty, as when they start together. Then their files are put together."""
    programs, written = [PROGRAM, PROGRAM.replace("kernel(1)", "kernel(1.5)")], {}
    for program in programs:
        run(package, program=program)
        for entry in list(package.rglob("*.nb?")):
            written[entry] = entry.read_bytes()
            entry.unlink()
    for entry, content in written.items():
        entry.write_bytes(content)
    assert [run(package, program=program) for program in programs] == ["2 hit", "2.5 hit"]


FORK = """
import os, signal, threading, time
from numba.core.compiler_lock import global_compiler_lock
from vecmill.part.kernel import kernel_for
def compile_slowly():
    with global_compiler_lock:
        started.set()
        time.sleep(0.3)
started = threading.Event()
threading.Thread(target=compile_slowly).start()
started.wait()
if os.fork() == 0:
    signal.alarm(30)
    print(kernel_for(1)(1), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_child_that_is_forked_while_a_thread_compiles_can_compile(package):
    assert run(package, program=FORK) == "2"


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
        content = entry.read_bytes()
        entry.write_bytes(content[:400] + bytes(1000) + content[1400:])  # inside the machine code
    assert [run(package), run(package)] == ["2 miss", "2 hit"]


CHANGES_IN_NUMBA = {
    "the class is gone": "own = vars(caching).pop('FunctionCache'); import vecmill.jit; caching.FunctionCache = own",
    "it takes another argument": "caching.Cache.__init__ = lambda self, function, more: None",
    "its store has another name": (
        "init = caching.Cache.__init__\n"
        "caching.Cache.__init__ = lambda self, f: init(self, f) or delattr(self, '_cache_file')"
    ),
    "loading has another name": "del caching.Cache._load_overload",
    "saving wants more of the store": "caching.Cache._save_overload = lambda self, *_: self._cache_file.lock()",
}


@pytest.mark.parametrize("change", CHANGES_IN_NUMBA)
def test_if_numbas_private_classes_change_code_runs_without_the_cache_and_says_so_once(package, change):
    program = f"from numba.core import caching\n{CHANGES_IN_NUMBA[change]}\n{PROGRAM}kernel_for(2)(1)"
    result, said = start(package, program=program, stderr=subprocess.PIPE).communicate()
    assert (result, said.count("has changed its cache")) == ("2 miss\n", 1)
