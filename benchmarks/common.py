"""What the benchmarks share: timing, running the command, scoring, and reporting."""

import argparse
import contextlib
import inspect
import json
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

import vecmill
from vecmill.analysis.evaluation import evaluate
from vecmill.machine import usable_cores

COMMAND = [sys.executable, "-m", "vecmill"]
CORES = usable_cores()


class Ran(NamedTuple):
    seconds: float
    megabytes: float  # the peak of private memory: resident, less mapped files
    output: str


def run(*arguments, **environment):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, arguments)), stdout=output, stderr=errors, env=os.environ | environment)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                memory = process.memory_info()
                peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{arguments} failed:\n{errors.read()}")
        return Ran(seconds, peak / 1e6, output.read())


def train(corpus, *options, launcher=COMMAND, output="model", **environment):
    """Run `vecmill train`. Return the run and its report."""
    ran = run(*launcher, "train", corpus, "-o", output, "--json", *options, **environment)
    return ran, json.loads(ran.output)


def warm_up(*options, **environment):
    """Fill the compile cache."""
    Path("warm.txt").write_text("".join(f"w{k % 997} new york w{k % 89} x{k % 31}\n" for k in range(400_000)))
    train("warm.txt", "--epochs", 1, *options, **environment)


def median_train(corpus, *options, repeats=3, **environment):
    """The run with the median training time; `model` is the last one's."""
    runs = [train(corpus, *options, **environment) for _ in range(repeats)]
    return sorted(runs, key=lambda pair: pair[1]["seconds"]["train"])[repeats // 2]


def timed(function, *arguments, **options):
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def mean_score(vectors, sets):
    return statistics.mean(evaluate(vectors, path).score for path in sets)


def score(vectors, sets):
    if not sets:
        return "not scored"
    vectors = vectors if isinstance(vectors, vecmill.Vectors) else vecmill.load(vectors)
    return f"score {mean_score(vectors, sets):.1f}"


def from_gensim(keyed):
    return vecmill.Vectors(keyed.index_to_key, keyed.vectors)


def copies(corpus, count):
    with Path(name := f"copies-{count}.txt").open("wb") as stream:
        for _ in range(count):
            stream.write(corpus.read_bytes())
    return name


def spread(values, digits=1):
    """The median and the range."""
    return "{1:.{0}f} ({2:.{0}f} to {3:.{0}f})".format(digits, statistics.median(values), min(values), max(values))


def report(what, ours, peer_name=None, peer=None, note=""):
    beside = f"; {peer_name} {peer:.2f} s; {peer / ours:.1f} times as fast" if peer else ""
    print(f"{what}: {ours:.2f} s{beside}{'; ' * bool(note)}{note}", flush=True)


def cpu_name():
    with contextlib.suppress(OSError, TypeError):
        text = Path("/proc/cpuinfo").read_text()
        return "{} (family {})".format(
            *(re.search(rf"{field}\s*: (.*)", text)[1] for field in ("model name", "cpu family"))
        )
    return platform.processor() or platform.machine()


def main(description, *benchmarks):
    """Each benchmark is a subcommand, and its parameters are files, or options if they have a default."""
    parser = argparse.ArgumentParser(description=description)
    commands = parser.add_subparsers(required=True)
    for benchmark in benchmarks:
        command = commands.add_parser(benchmark.__name__, help=benchmark.__doc__)
        command.set_defaults(benchmark=benchmark)
        for name, parameter in inspect.signature(benchmark).parameters.items():
            if parameter.default is parameter.empty:
                command.add_argument(name, type=lambda path: Path(path).resolve())
            elif parameter.default == ():
                command.add_argument(f"--{name}", nargs="+", type=lambda path: Path(path).resolve(), default=())
            else:
                command.add_argument(f"--{name}", type=type(parameter.default), default=parameter.default)
    arguments = vars(parser.parse_args())
    print(f"{cpu_name()}, {CORES} cores, vecmill {vecmill.__version__}", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        arguments.pop("benchmark")(**arguments)
