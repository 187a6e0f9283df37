"""Searching documents by their mean vectors, and the alarms of `compare`."""

import random

import numpy as np
from common import main

import vecmill
from vecmill.analysis.comparison import compare


def search(folder):
    """How often a document's first line finds the rest of it first, among a folder of .txt files such as news."""
    documents = [path.read_text("utf-8", "replace").partition("\n") for path in sorted(folder.rglob("*.txt"))]
    headlines, _, articles = map(list, zip(*documents, strict=True))
    vectors = vecmill.train(articles)
    for pooling in ("mean", "sif"):
        found, _ = vecmill.Vectors(range(len(articles)), vectors.embed(articles, pooling=pooling)).search(
            vectors.embed(headlines, pooling=pooling), k=1
        )
        print(f"{pooling}: {np.mean(found[:, 0] == np.arange(len(articles))):.3f}")


def shifts(corpus, swaps=10):
    """Compare two random halves of a corpus's lines, with and without some pairs of words swapped in one."""
    chance = random.Random(0)
    lines = corpus.read_text("utf-8").splitlines()
    chance.shuffle(lines)
    first, second = vecmill.train(lines[::2]), vecmill.train(lines[1::2], seed=1)
    print(f"no swap: flagged {[shift.key for shift in compare(first, second).shifts if shift.significant]}")
    chosen = [first.keys[rank] for rank in np.geomspace(100, 5000, 2 * swaps).astype(int)]
    chance.shuffle(chosen)
    swapped = dict(zip(chosen, reversed(chosen), strict=True))
    changed = vecmill.train(
        (" ".join(swapped.get(word, word) for word in line.split()) for line in lines[1::2]), seed=1
    )
    found = compare(first, changed).shifts
    flagged, top = {shift.key for shift in found if shift.significant}, {shift.key for shift in found[: len(chosen)]}
    print(
        f"{len(chosen)} words swapped: {len(top & swapped.keys())} come first, "
        f"{len(flagged & swapped.keys())} are flagged"
    )
    print(f"    false alarms: {sorted(flagged - swapped.keys())}")


if __name__ == "__main__":
    main(__doc__, search, shifts)
