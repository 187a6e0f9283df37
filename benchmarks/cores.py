"""What each further core adds, and what a GPU does. DATA and SETS are the folders that defaults.py describes."""

import lzma
import shlex
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from baselines import our_hit_rate, without_last
from common import CORES, main, mean_score, spread, train, warm_up
from neighbours import read_events

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source
from vecmill.training.cpu import backend as cpu
from vecmill.training.cpu import hot_rows
from vecmill.training.cpu.backend import LockFree
from vecmill.training.plan import make_plan
from vecmill.training.schedule import epoch_span


def speed(corpus, *options, output="model"):
    return train(corpus, "--device", "cpu", *options, output=output)[1]["words_per_second"]


def threads(corpus, flags="", turns=10):
    """All cores as threads, by turns with one thread, a process of one thread on each core, and --reproducible."""
    warm_up("--reproducible")
    options, ratios = shlex.split(flags), []
    for _ in range(turns):
        one, together = speed(corpus, *options, "--threads", 1), speed(corpus, *options)
        with ThreadPoolExecutor(CORES) as pool:
            apart = sum(pool.map(lambda k: speed(corpus, *options, "--threads", 1, output=f"{k}"), range(CORES)))
        ratios.append([together / one, together / apart, speed(corpus, *options, "--reproducible") / together])
    names = "times one thread", "of separate processes", "--reproducible, of the default"
    for name, column in zip(names, np.transpose(ratios), strict=True):
        print(f"{name}: {spread(column, 2)}")


def shared_writes(corpus):
    """Of each 100 writes of a row in one epoch, how many go to rows that threads share. Merges count."""
    encoded = encode(open_source(corpus), Settings())
    merge, train_sample = hot_rows.HotRows.merge, LockFree._train_sample
    writes = []

    def counting_sample(backend, inputs, outputs, sample, *rest):
        rows = np.r_[sample.centres, sample.words, sample.negatives]
        writes.append([np.count_nonzero(rows < len(backend.matrices.inputs)), len(rows)])
        return train_sample(backend, inputs, outputs, sample, *rest)

    def counting_merge(hot, thread, values, jobs_done):
        writes.append([hot.count if jobs_done is None else (1 / hot._periods).sum(), 0])
        merge(hot, thread, values, jobs_done)

    hot_rows.HotRows.merge, LockFree._train_sample = counting_merge, counting_sample
    cpu.useful_threads = lambda plan: plan.threads  # as in a longer run
    for count in (2, 16, 64):
        backend = LockFree(plan := make_plan(encoded, Settings(threads=count)))
        for matrix in backend.matrices:
            matrix.fill(0)
        for epoch in range(2):  # the first begins without copies
            writes.clear()
            rounds = -(-encoded.length // backend.round_tokens)
            for number in range(rounds):
                backend.train(epoch_span(plan, epoch, backend.longest_passage).part(number, rounds))
        shared, total = np.sum(writes, axis=0)
        print(f"{count} threads: {100 * shared / total:.0f}")


def card(data, sets, device="cuda"):
    """Speed and quality of words, items and graphs: on the GPU, on all cores, and on one."""
    Path("words.txt").write_bytes(lzma.decompress((data / "enwiki-17m.txt.xz").read_bytes()))
    sets = [path for path in sets.iterdir() if not path.name.startswith("zh-")]
    events, reading = read_events(data / "events/beauty.csv.xz")
    known, hidden = without_last(events)
    edges, labels = (data / f"graphs/blogcatalog.{part}" for part in ("edges.csv.xz", "labels.csv"))

    jobs = {
        "words": ("words.txt", {}, lambda vectors: mean_score(vectors, sets)),
        "words, 300 dimensions": ("words.txt", {"dim": 300}, lambda vectors: mean_score(vectors, sets)),
        "items": (known, reading, lambda vectors: our_hit_rate(vectors, known, hidden)),
        "graph": (vecmill.Graph(edges), {"dim": 128}, lambda vectors: vecmill.evaluate(vectors, labels).score),
    }
    for name, (source, options, measure) in jobs.items():
        with warnings.catch_warnings(action="ignore"):  # one epoch tells the speed, though it learns little
            one = vecmill.train(source, device="cpu", threads=1, epochs=1, **options).run.words_per_second
        for each in dict.fromkeys((device, "cpu")):
            runs = [vecmill.train(source, device=each, **options) for _ in range(3 if each == "cuda" else 1)]
            speeds = [vectors.run.words_per_second for vectors in runs]
            print(
                f"{name} on {each}: {spread(np.divide(speeds, 1e6))}M words/s, "
                f"{np.median(speeds) / one:.1f} times one core; quality {measure(runs[-1]):.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main(__doc__, threads, shared_writes, card)
