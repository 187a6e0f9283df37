"""`vecmill.gensim.Word2Vec` in the place of gensim's, and fastText's files beside gensim's reader."""

import statistics
import struct
import sys
import types
import unittest
from pathlib import Path

import gensim.models
import numpy as np
import pandas as pd
from common import CORES, main, report, run, score, timed

import vecmill
import vecmill.gensim


def lists(corpus, sets=()):
    """The whole call on token lists, with no setting but sg=1. Ours runs before and after gensim."""
    sentences = list(gensim.models.word2vec.LineSentence(corpus))
    vecmill.gensim.Word2Vec(sentences[:100], sg=1, min_count=1)  # fills the compile cache
    kinds = [*[vecmill.gensim.Word2Vec] * 2, gensim.models.Word2Vec, vecmill.gensim.Word2Vec]
    runs = [timed(kind, sentences, sg=1) for kind in kinds]
    peer, peer_model = runs.pop(2)
    ours, model = sorted(runs, key=lambda each: each[0])[1]
    scores = [score(vecmill.Vectors.from_gensim(each), sets) for each in (model, peer_model)]
    report("Word2Vec(sentences, sg=1)", ours, "gensim", peer, "our {}; its {}".format(*scores))


def suite():
    """gensim's own test_word2vec.py, which needs testfixtures."""
    from gensim.test import test_word2vec

    test_word2vec.word2vec = types.SimpleNamespace(**vars(gensim.models.word2vec))
    test_word2vec.word2vec.Word2Vec = vecmill.gensim.Word2Vec
    unittest.main(test_word2vec, argv=["suite"], warnings="ignore")


def _with_node2vec(kind):
    import networkx
    import node2vec.node2vec

    graph = networkx.read_edgelist("edges.tsv", data=[("weight", float)])
    walker = node2vec.Node2Vec(graph, dimensions=128, walk_length=80, num_walks=10, workers=CORES, quiet=True, seed=0)
    node2vec.node2vec.gensim = types.SimpleNamespace(
        models=types.SimpleNamespace(Word2Vec=kind), __version__=gensim.__version__
    )
    walker.fit(window=10, min_count=1)


def _with_pecanpy(kind):
    from pecanpy import pecanpy

    graph = pecanpy.SparseOTF(workers=CORES, random_state=0)
    graph.read_edg("edges.tsv", weighted=True, directed=False)
    pecanpy.Word2Vec = kind
    graph.embed()


def packages(edges, labels, names="node2vec,pecanpy"):
    """Each package makes its walks once, and calls Word2Vec as it does. Both classes get that call."""
    table = pd.read_csv(edges, dtype=str)
    table.assign(weight=table.get("weight", 1)).to_csv("edges.tsv", sep="\t", header=False, index=False)

    def compare(*arguments, **options):
        runs = [timed(vecmill.gensim.Word2Vec, *arguments, **options) for _ in range(3)]
        peer, peer_model = timed(gensim.models.Word2Vec, *arguments, **options)
        models = peer_model, *(model for _, model in runs)
        scores = [vecmill.evaluate(vecmill.Vectors.from_gensim(each), labels, label="label").score for each in models]
        note = f"our micro F1 {statistics.mean(scores[1:]):.1f}; its {scores[0]:.1f}"
        report(name, statistics.median(seconds for seconds, _ in runs), "gensim", peer, note)
        return models[-1]

    for name in names.split(","):
        {"node2vec": _with_node2vec, "pecanpy": _with_pecanpy}[name](compare)


def fasttext(words=500_000, buckets=700_000, dim=300):
    """A made-up model with 5-grams, as those of Common Crawl have. With 2 million of each it is their size."""
    random = np.random.default_rng(0)
    with Path("model.bin").open("wb") as file:
        file.write(struct.pack("<14id", 793712314, 12, dim, 5, 5, 5, 10, 1, 2, 1, buckets, 5, 5, 100, 1e-4))
        file.write(struct.pack("<3i2q", words, words, 0, 5 * words, -1))
        file.writelines(b"%08x" % (number * 2654435761 % 2**32) + struct.pack("<xqx", 5) for number in range(words))
        for rows in (words + buckets, words):
            file.write(struct.pack("<x2q", rows, dim))
            file.writelines(random.random((min(10_000, rows - at), dim), np.float32) for at in range(0, rows, 10_000))
    programs = (
        "import vecmill; vecmill.load('model.bin')['unseen']",
        "import gensim; gensim.models.fasttext.load_facebook_vectors('model.bin')['unseen']",
    )
    _, ours, peer = (run(sys.executable, "-c", program) for program in (programs[0], *programs))
    size = f"{Path('model.bin').stat().st_size / 1e9:.1f} GB"
    report(size, ours.seconds, "gensim", peer.seconds, f"{ours.megabytes:.0f} MB; gensim {peer.megabytes:.0f} MB")


def model2vec(model, corpus):
    """The share of lines on which an exported model agrees with `embed`. Lines without a vector in both count."""
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    vectors, lines = vecmill.load(model), corpus.read_text("utf-8").split("\n")
    vectors.save("folder", "model2vec")
    ours = vectors.embed(lines := [line for line in lines if line.strip()])
    for peer in (StaticModel.from_pretrained("folder"), SentenceTransformer("folder")):
        theirs = peer.encode(lines)
        lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
        agree = ((ours * theirs).sum(1) > 0.99 * lengths) | ~(ours.any(1) | theirs.any(1))
        print(f"{type(peer).__name__}: a cosine above 0.99 on {agree.mean():.2%} of {len(lines):,} lines")


if __name__ == "__main__":
    main(__doc__, lists, suite, packages, fasttext, model2vec)
