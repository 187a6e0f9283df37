"""Quality with default settings on tweets, items and Chinese beside gensim, and the alarms of `compare`."""

import random
import statistics

import numpy as np
from common import CORES, from_gensim, main, score
from gensim.models import Word2Vec

import vecmill
from vecmill.analysis.classification import classify
from vecmill.analysis.comparison import compare
from vecmill.analysis.next_item import next_item_hit_rate
from vecmill.arrays import BREAK
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source

SEEDS = range(5)


def gensim_vectors(corpus, seed=0, **settings):
    """gensim's skip-gram with its own defaults, on our tokens."""
    encoded = encode(open_source(corpus), Settings(min_count=1, seed=seed))
    keys, lines = encoded.vocabulary.keys, np.split(encoded.ids, np.flatnonzero(encoded.ids == BREAK))
    model = Word2Vec(
        [[keys[row] for row in line if row >= 0] for line in lines], sg=1, workers=CORES, seed=seed, **settings
    )
    vectors = from_gensim(model.wv)
    vectors.tokenizer = encoded.tokenizer
    return vectors


def over_seeds(values):
    values = list(values)
    return f"{statistics.mean(values):.3f} ({min(values):.3f} to {max(values):.3f} over {len(values)} seeds)"


def tweets(folder):
    """Test accuracy on words only, at 50 dimensions. The folder is from `vecmill dataset twitter-samples`."""
    train, test = folder / "train.jsonl", folder / "test.jsonl"
    corpus = vecmill.Corpus(train, tokenizer="tweet")
    for name, make in [
        ("vecmill", lambda seed: vecmill.train(corpus, dim=50, seed=seed)),
        ("gensim", lambda seed: gensim_vectors(corpus, seed, vector_size=50)),
    ]:
        results = [classify(make(seed), train, test, words_only=True) for seed in SEEDS]
        accuracies = [result.vectors.accuracy for result in results]
        print(f"{name}: {over_seeds(accuracies)}; TF-IDF {results[0].tfidf.accuracy:.3f}")


def movielens(ratings):
    """Hit rate at 10 on each user's last five films."""
    reading = {"column": "movieId", "group_by": "userId", "order_by": "timestamp", "hold_out": 5}
    corpus = vecmill.Corpus(ratings, **reading)
    ours = [next_item_hit_rate(vecmill.train(corpus, seed=seed), ratings) for seed in SEEDS]
    print(f"vecmill: {over_seeds(result.hit_rate for result in ours)}; most popular {ours[0].popularity_hit_rate:.3f}")
    print(
        f"gensim, 30 epochs: {next_item_hit_rate(gensim_vectors(corpus, epochs=30), ratings, **reading).hit_rate:.3f}"
    )


def words(corpus, sets=()):
    """Scores on any text, such as raw Chinese."""
    source = vecmill.Corpus(corpus)
    print("vecmill:", ", ".join(score(vecmill.train(source, seed=seed), sets) for seed in SEEDS))
    print("gensim:", score(gensim_vectors(source), sets))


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
    main(__doc__, tweets, movielens, words, search, shifts)
