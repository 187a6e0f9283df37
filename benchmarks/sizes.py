"""Every verb and library call at a small size, the usual size and ten times that, beside gensim.

The inputs are generated, so nothing is tuned to them. Each cell is a process of its own.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import COMMAND, CORES, main, run, warm_up
from verbs import to_gensim

import vecmill

SCALES = 0.01, 1, 10
KEYS, TEXTS, EVENTS, TEXT_LENGTH, TOPICS = 100_000, 100_000, 1_000_000, 40, 20

PEER = "from gensim.models import *; from gensim.models.word2vec import LineSentence; "
LOADED = "v = KeyedVectors.load('peer'); "
SKIP_GRAM = f"sg=1, epochs=1, workers={CORES}, sample=1e-4"
ONE_EPOCH = "-o out --epochs 1 --subsample 1e-4 --device cpu"
FRAME = "import pandas as pd; "

# A command, and a gensim script for the same job.
VERBS = {
    f"train text.txt {ONE_EPOCH}": f"Word2Vec(corpus_file='text.txt', {SKIP_GRAM}).save('theirs')",
    f"train text.txt --phrases {ONE_EPOCH}": None,
    f"train text.txt --subwords {ONE_EPOCH}": None,
    f"train text.txt --reproducible {ONE_EPOCH}": None,
    f"train text.txt --start-from model {ONE_EPOCH}": None,
    f"train texts.csv {ONE_EPOCH}": None,
    f"train events.csv --column item --group-by user --order-by time --window 5 {ONE_EPOCH}": FRAME
    + "e = pd.read_csv('events.csv', parse_dates=['time']).sort_values('time').groupby('user').item.agg(list); "
    f"Word2Vec(e.tolist(), {SKIP_GRAM}).save('theirs')",
    "similar model ba": LOADED + "v.most_similar('ba')",
    "info model": None,
    "evaluate model analogies.txt": LOADED + "v.evaluate_word_analogies('analogies.txt', restrict_vocab=30000)",
    "classify model --train texts.csv --test texts.csv": None,
    "embed model text.txt -o out.npy": LOADED
    + "import numpy; numpy.save('npy', [v.get_mean_vector(t, pre_normalize=False) for t in LineSentence('text.txt')])",
    "convert model v.txt": LOADED + "v.save_word2vec_format('theirs')",
    "convert v.txt out": "KeyedVectors.load_word2vec_format('v.txt').save('theirs')",
    "convert model v.bin": LOADED + "v.save_word2vec_format('theirs', binary=True)",
    "convert v.bin out": "KeyedVectors.load_word2vec_format('v.bin', binary=True).save('theirs')",
    "convert model v.parquet": None,
    "plot model -o map.html": None,
    "compare model other": None,
}

SETUP = "import time, vecmill; lines = open('text.txt').read().splitlines(); "
# Both libraries have done their imports before the clock starts. The verbs' rows include those.
OURS = (
    "w = vecmill.train(['a b'] * 99, output='out'); w.embed(['a'] * 99); vecmill.train([['a', 'b']] * 99); "
    "v = vecmill.load('model'); "
)
TOKEN_LISTS = "lists = [line.split() for line in lines]"
# What is set up first, the call, and the same with gensim. `v` is each library's own vectors, and `keys` 1,000 keys.
CALLS = {
    "train(token lists)": (
        TOKEN_LISTS, "vecmill.train(lists, epochs=1, subsample=1e-4)", f"Word2Vec(lists, {SKIP_GRAM})",
    ),
    "load": ("pass", "vecmill.load('model')", "KeyedVectors.load('peer')"),
    "save": ("pass", "v.save('out')", "v.save('theirs')"),
    "v[key], 100,000 times": ("pass", *["[v[key] for key in keys * 100]"] * 2),
    "similarity, 10,000 times": ("pass", *["[v.similarity(key, 'ba') for key in keys * 10]"] * 2),
    "most_similar, 200 times": ("pass", *["[v.most_similar(key) for key in keys[:200]]"] * 2),
    "neighbours of 1,000": ("pass", "v.neighbours(keys)", "[v.most_similar(key) for key in keys]"),
    "embed(texts)": (
        "pass", "v.embed(lines)", "[v.get_mean_vector(line.split(), pre_normalize=False) for line in lines]",
    ),
    "TextVectorizer.fit_transform": (
        "from vecmill.sklearn import TextVectorizer", "TextVectorizer(epochs=1).fit_transform(lines)", None,
    ),
    "PairBatches, one epoch": ("from vecmill.torch import PairBatches", "sum(1 for _ in PairBatches(lines))", None),
    "to_embedding": ("from vecmill.torch import to_embedding", "to_embedding(v)", None),
}  # fmt: skip


def make_inputs(scale):
    random, keys, texts, events = np.random.default_rng(0), *(int(size * scale) for size in (KEYS, TEXTS, EVENTS))
    syllables = [consonant + vowel for consonant in "bdfghklmnprstvwxyzcj" for vowel in "aeiou"]
    words = np.array(
        ["".join(syllables[k // 100**p % 100] for p in range((len(str(k)) + 1) // 2)) for k in range(keys)]
    )

    def zipf(*shape):
        """Each row leans to the words of its own topic."""
        ranks, topic = (keys ** random.random(shape)).astype(int) - 1, np.arange(shape[0])[:, None] % TOPICS
        return np.where(random.random(shape) < 0.5, ranks // TOPICS * TOPICS + topic, ranks)

    lines = [" ".join(row) for row in words.astype(object)[zipf(texts, TEXT_LENGTH)]]
    Path("text.txt").write_text("\n".join(lines))
    pd.DataFrame({"label": np.arange(texts) % 2, "text": lines}).to_csv("texts.csv", index=False)
    times = np.datetime64("2020-01-01") + random.integers(10**8, size=events).astype("m8[s]")
    table = pd.DataFrame({"user": np.arange(events) // 20, "item": zipf(events // 20, 20).ravel(), "time": times})
    table.sort_values("time").to_csv("events.csv", index=False)
    questions = words[random.integers(min(keys, 30_000), size=(keys // 10, 4))]
    Path("analogies.txt").write_text(": all\n" + "\n".join(map(" ".join, questions)))
    matrix, counts = random.normal(0, 0.2, (keys, 100)), 10**8 // np.arange(1, keys + 1)
    vecmill.Vectors(words, matrix + random.normal(0, 0.05, matrix.shape), counts=counts).save("other")
    (vectors := vecmill.Vectors(words, matrix, counts=counts)).save("model")
    to_gensim(vectors).save("peer")


def timed_call(loading, setup, call):
    code = f"{SETUP}{loading}keys = list(getattr(v, 'keys', 0) or v.index_to_key)[:1000]; {setup}; "
    ran = run(sys.executable, "-c", f"{code}start = time.perf_counter(); {call}; print(time.perf_counter() - start)")
    return ran._replace(seconds=float(ran.output))


def cell(ours, peer):
    ratio = f", {peer.seconds / ours.seconds:.1f}×" if peer else ""
    return f"{ours.seconds * 1000:.2g} ms{ratio}" if ours.seconds < 0.0995 else f"{ours.seconds:.2f} s{ratio}"


def table(only=""):
    """Print a Markdown table. `only` keeps the rows that hold this text."""
    warm_up("--phrases", "--subwords", "--reproducible")
    rows = {name: [] for name in (*VERBS, *CALLS) if only in name}
    for scale in (SCALES[0], *SCALES):  # the first pass fills the caches
        make_inputs(scale)
        for name, found in rows.items():
            if name in VERBS:
                ours = run(*COMMAND, *name.split())
                peer = VERBS[name] and run(sys.executable, "-c", PEER + VERBS[name])
            else:
                setup, call, peer_call = CALLS[name]
                ours = timed_call(OURS, setup, call)
                peer = peer_call and timed_call(PEER + LOADED, setup, peer_call)
            found.append((ours, peer))
            print(scale, name, cell(ours, peer), f"{ours.megabytes:.0f} MB", file=sys.stderr, flush=True)
    print("| | Small | Usual | Ten times | MB: usual, ten times | gensim's MB, ten times |\n" + "|---" * 6 + "|")
    for name, (_, *found) in rows.items():
        memory = ", ".join(f"{ours.megabytes:.0f}" for ours, _ in found[1:])
        peer_memory = f"{found[-1][1].megabytes:.0f}" if found[-1][1] else ""
        title = f"vecmill {name.removesuffix(ONE_EPOCH).strip()}" if name in VERBS else name
        print(f"| `{title}` |", " | ".join([*(cell(*pair) for pair in found), memory, peer_memory]), "|")


if __name__ == "__main__":
    main(__doc__, table)
