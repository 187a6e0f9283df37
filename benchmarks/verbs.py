"""Large vector files, bulk embedding and the tweet tokenizer, beside their peers. sizes.py has every verb."""

import collections
import csv
import difflib
import itertools
import random
from functools import partial

import numpy as np
from common import main, report, timed
from gensim.models import KeyedVectors

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source
from vecmill.text.tokenizer import Tokenizer


def to_gensim(vectors):
    keyed = KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.keys, vectors.matrix)
    for row, key in enumerate(vectors.keys):
        keyed.set_vecattr(key, "count", len(vectors) - row)
    return keyed


def tables(rows=400_000, dim=300):
    """Files and neighbour queries on a table of random vectors."""
    vectors = vecmill.Vectors((f"word{k}" for k in range(rows)), np.random.default_rng(0).normal(0, 0.2, (rows, dim)))
    keyed = to_gensim(vectors)

    def compare(what, ours, peer, repeats=3):
        """By turns, since whoever is first to touch new memory in a virtual machine pays dearly for it."""
        seconds = np.median([(timed(ours)[0], timed(peer)[0]) for _ in range(repeats)], axis=0)
        report(what, seconds[0], "gensim", seconds[1])

    for name, binary, repeats in (("v.txt", False, 1), ("v.bin", True, 3)):
        write, read = partial(keyed.save_word2vec_format, "peer"), partial(KeyedVectors.load_word2vec_format, name)
        compare(f"write {name}", partial(vectors.save, name), partial(write, binary=binary), repeats)
        compare(f"read {name}", partial(vecmill.load, name), partial(read, binary=binary), repeats)
    compare("write a model (only ours syncs it)", partial(vectors.save, "model"), partial(keyed.save, "peer"))
    compare("read a model", partial(vecmill.load, "model"), partial(KeyedVectors.load, "peer"))
    queries = vectors.keys[:: rows // 1000][:1000]
    peer, _ = timed(lambda: [keyed.most_similar(key) for key in queries])
    report("1,000 neighbour queries", timed(vectors.neighbours, queries)[0], "a loop over gensim", peer)
    report("the same, one at a time", timed(lambda: [vectors.most_similar(key) for key in queries])[0], "gensim", peer)


def texts(corpus):
    """`embed` and `PairBatches` on the lines of a corpus."""
    from vecmill.torch import PairBatches

    vectors, lines = vecmill.train(corpus, epochs=1), corpus.read_text("utf-8").splitlines()
    keyed = to_gensim(vectors)
    vectors.embed(lines[:1000])
    for count in (1, 1000, len(lines)):
        part = [line for line in lines if line.split()][:count]
        peer, _ = timed(lambda part=part: [keyed.get_mean_vector(line.split(), pre_normalize=False) for line in part])
        ours, _ = timed(vectors.embed, part)
        report(
            f"embed {len(part):,} texts", ours, "a loop over gensim", peer, f"{ours / len(part) * 1e6:.1f} µs a text"
        )
    batches = PairBatches(corpus)
    next(iter(batches))
    seconds, pairs = timed(lambda: sum(centres.numel() for centres, _ in batches))
    report("PairBatches, one epoch", seconds, note=f"{pairs / seconds / 1e6:.0f}M pairs/s")


def tweets(table, count=1_000_000):
    """The tweet tokenizer beside NLTK's: speed on new tweets made from those in a label,text table, and differences."""
    from nltk.tokenize import TweetTokenizer

    with table.open(encoding="utf-8", newline="") as stream:
        real = [row["text"] for row in csv.DictReader(stream)]
    chance = random.Random(0)

    def new_tweet():
        """Halves of two tweets with a typing slip, and a handle and (in three of ten) a link of its own."""
        first, second = chance.choice(real), chance.choice(real)
        link = f" http://t.co/{chance.getrandbits(40):x}" * (chance.random() < 0.3)
        return f"@u{chance.getrandbits(22)} {first[: len(first) // 2]}{second[len(second) // 2 :]}{link}"

    made, theirs = [new_tweet() for _ in range(count)], TweetTokenizer(reduce_len=True).tokenize
    encode(open_source(real, tokenizer="tweet"), Settings())
    ours, _ = timed(encode, open_source(made, tokenizer="tweet"), Settings())
    report(
        f"{count:,} tweets", ours, "NLTK, without encoding,", timed(lambda: sum(len(theirs(text)) for text in made))[0]
    )

    tokenizer, differences, differing = Tokenizer("tweet", keep_case=True), collections.Counter(), 0
    for text in real:
        a, b = theirs(text), tokenizer(text)
        differing += a != b
        changes = (
            change
            for change in difflib.SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
            if change[0] != "equal"
        )
        differences.update((" ".join(a[i:j]), " ".join(b[k:m])) for _, i, j, k, m in changes)
    print(f"{differing:,} of {len(real):,} tweets differ, in {differences.total():,} places. NLTK -> vecmill:")
    for (a, b), times in itertools.islice(differences.most_common(), 30):
        print(f"{times:6} {a!r} -> {b!r}")


if __name__ == "__main__":
    main(__doc__, tables, texts, tweets)
