"""Long and large runs: ranks, ten times the corpus, and kills."""

import random
import subprocess
import sys
import time
from pathlib import Path

from common import COMMAND, CORES, copies, main, median_train, report, run, score, train, warm_up


def describe(what, ran, result, sets=(), baseline=None):
    speed = result["words_per_second"]
    ratio = f" ({speed / baseline['words_per_second']:.2f} times the first)" if baseline else ""
    stages = ", ".join(f"{stage} {seconds:.2f}" for stage, seconds in result["seconds"].items() if stage != "total")
    note = f"{stages}; {speed / 1e6:.1f}M words/s{ratio}, {score('model', sets)}, {ran.megabytes:.0f} MB"
    report(what, ran.seconds, note=note)
    return result


def ranks(corpus, most=16, sets=()):
    """Processes of one thread each, on loopback. Speed means something only while each has a core."""
    warm_up()
    first = describe("1 rank", *median_train(corpus, "--threads", 1), sets)
    for count in (count for count in (2, 4, 16, 64) if count <= most):
        launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={count}", "--rdzv-backend=c10d",
                    "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "vecmill"]  # fmt: skip
        ran, result = median_train(corpus, "--threads", 1, launcher=launcher, repeats=3 if count <= CORES else 1)
        describe(f"{count} ranks", ran, result, sets, first)
        print(
            f"    {result['exchange']['rounds']} rounds of "
            f"{result['exchange']['bytes'] / result['exchange']['rounds'] / 1e6:.1f} MB"
        )


def size(corpus, times=10):
    """Many copies of the corpus, with the minimum count raised to match."""
    warm_up()
    one = median_train(corpus, "--device", "cpu", "--epochs", 5)
    describe("one copy", *one)
    many = train(copies(corpus, times), "--device", "cpu", "--epochs", 5, "--min-count", 5 * times)
    describe(
        f"{times} copies, {many[1]['tokens']:,} tokens, {many[0].seconds / one[0].seconds:.1f} times the time", *many
    )


def noise(millions=30):
    """Text in which every other token occurs only once."""
    warm_up()
    with Path("noise.txt").open("w") as stream:
        for line in range(millions * 100_000):
            stream.write(" ".join(f"w{(line + k) % 1000} id{line}x{k}" for k in range(10)) + "\n")
    describe(f"{millions} million distinct tokens", *train("noise.txt", "--epochs", 1, "--device", "cpu"))


def kills(corpus, count=50):
    """Kill reproducible runs at random moments, while they save all the time, and resume them."""
    arguments = [*COMMAND, "train", corpus, "-o", "model", "--reproducible", "--resume", "--checkpoint-every", "0.05"]
    run(*arguments)
    longest, expected = run(*arguments).seconds, Path("model").read_bytes()
    killed = finished = in_a_save = 0
    while killed < count or Path("model.checkpoint").exists():
        process = subprocess.Popen(arguments, stderr=subprocess.DEVNULL)
        try:
            assert process.wait(random.uniform(0, longest / 2) if killed < count else None) == 0
            finished += 1
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            killed += 1
            in_a_save += any(Path().glob(f".vecmill-*-{process.pid}-*"))
        assert Path("model").read_bytes() == expected
    run(*arguments)
    print(
        f"{killed} kills, {in_a_save} during a save; {finished} runs finished, all with the same bits; left: "
        f"{sorted(map(str, Path().iterdir()))}"
    )
    for signal in ("SIGINT", "SIGTERM"):
        Path("model.checkpoint").unlink(missing_ok=True)
        process = subprocess.Popen([*arguments[:-2], "--epochs", "1000"], stderr=subprocess.DEVNULL)
        time.sleep(5)
        process.send_signal(getattr(subprocess.signal, signal))
        started = time.perf_counter()
        process.wait()
        report(f"from {signal} to exit, checkpoint included", time.perf_counter() - started)


if __name__ == "__main__":
    main(__doc__, ranks, size, noise, kills)
