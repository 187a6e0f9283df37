"""One table of quality on every kind of data, beside simple baselines. A change of defaults is judged by all of it.

DATA has enwiki-17m.txt.xz, zhwiki-raw.txt.xz, tweets.csv, events/NAME.csv.xz, graphs/NAME.edges.csv.xz and
graphs/NAME.labels.csv. SETS has the analogies and rated pairs, the Chinese ones as zh-*.
"""

import functools
import json
import lzma
import statistics
import warnings
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
from baselines import ease, our_hit_rate, ppmi_svd, user_item_matrix, without_last
from common import main, mean_score
from neighbours import close_pairs, read_events, recalls

import vecmill
from vecmill.analysis.next_item import next_item_hit_rate
from vecmill.training.cpu import backend

# Each of these takes a function that trains, and yields rows: what is measured, our figures, and a function that
# gives the baselines' figures by name.


def words(train, data, sets):
    Path("words.txt").write_bytes(lzma.decompress((data / "enwiki-17m.txt.xz").read_bytes()))
    sets = [path for path in sets.iterdir() if not path.name.startswith("zh-")]
    models, counted = train("words.txt"), functools.cache(lambda: ppmi_svd("words.txt"))
    counts = dict(zip(models[0].keys, models[0].counts, strict=True))
    pairs = close_pairs(sets, set(counts))
    for name, measure in {
        "Words: score": lambda vectors: mean_score(vectors, sets),
        "Neighbours: recall": lambda vectors: recalls(vectors, pairs, counts, exact=False)[0],
    }.items():
        yield name, map(measure, models), lambda measure=measure: {"PPMI and SVD": measure(counted())}


def chinese(train, data, sets):
    corpus, sets = data / "zhwiki-raw.txt.xz", list(sets.glob("zh-wordsim*"))
    scores = [mean_score(vectors, sets) for vectors in train(corpus)]
    yield "Chinese: score", scores, lambda: {"PPMI and SVD": mean_score(ppmi_svd(corpus), sets)}


def tweets(train, data, sets):
    table = data / "tweets.csv"
    models = train(vecmill.Corpus(table, tokenizer="tweet"))
    results = [vecmill.classify(vectors, table, words_only=True) for vectors in models]
    accuracies = [100 * result.vectors.accuracy for result in results]
    yield "Tweets: accuracy", accuracies, lambda: {"TF-IDF": 100 * results[0].tfidf.accuracy}


def items(train, data, sets):
    for path in sorted(data.glob("events/*.csv.xz")):
        if not path.name.endswith("-as-saved.csv.xz"):
            yield of_events(train, path)


def of_events(train, path):
    events, reading = read_events(path)
    known, hidden = without_last(events)
    hit_rates = [our_hit_rate(vectors, known, hidden) for vectors in train(known, **reading)]

    def baselines():
        matrix, users, items = user_item_matrix(known)
        tested, wanted = users.get_indexer(hidden.user), items.get_indexer(hidden.item)[:, None]
        by_ease = (np.concatenate(list(ease(matrix, penalty)))[tested] for penalty in (30, 300))
        both = pd.concat([known, hidden])
        with warnings.catch_warnings(action="ignore"):  # only its counts are wanted
            scored = next_item_hit_rate(vecmill.train(both, hold_out=1, epochs=1, **reading), both).methods
        by_counts = {name: 100 * quality.hit_rate for name, quality in scored.items() if name != "model"}
        return by_counts | {"EASE": max(100 * (each == wanted).any(1).mean() for each in by_ease)}

    return f"{path.name.split('.')[0]}: hit rate", hit_rates, baselines


def graphs(train, data, sets):
    for edges in sorted(data.glob("graphs/*.edges.csv.xz")):
        yield from of_graph(train, edges)


def of_graph(train, edges):
    name = edges.name.split(".")[0]
    graph, labels = vecmill.Graph(edges), edges.with_name(f"{name}.labels.csv")

    def micro_f1(vectors):
        return vecmill.evaluate(vectors, labels, label="label").score

    scores = map(micro_f1, train(graph, dim=128))
    yield f"{name}: micro F1", scores, lambda: {"PPMI and SVD": micro_f1(ppmi_svd(graph, 128))}
    links = [vecmill.evaluate(vectors, edges) for vectors in train(vecmill.Graph(edges, hold_out=0.1), dim=128)]
    simple = {method: links[0].methods[method]["auc"] for method in ("common neighbours", "product of degrees")}
    yield f"{name}: link AUC", [each.score for each in links], lambda: simple


KINDS = {kind.__name__: kind for kind in (words, chinese, tweets, items, graphs)}


def table(data, sets, seeds=3, only="", settings="{}", baselines=1, imitate=0, cap=1):
    """Print a Markdown table. `settings` are options of `train`, in JSON; `--baselines 0` leaves those out.

    With `--imitate 1`, the threads take turns, each job as stale as if all of them had a core.
    With `--cap 0`, a short run also gets all the threads that `settings` ask for.
    """
    if not cap:
        backend.useful_threads = lambda plan: plan.threads
    if imitate:
        backend.LockFree._run = lambda _, workers: [
            loss for turn in zip_longest(*workers, fillvalue=[0, 0]) for loss in turn
        ]

    def train(source, **options):
        return [vecmill.train(source, seed=seed, **options | json.loads(settings)) for seed in range(seeds)]

    print("| | vecmill | Range | Best baseline |\n|---|---|---|---|")
    for kind in only.split(",") if only else KINDS:
        for name, figures, measure_baselines in KINDS[kind](train, data, sets):
            figures, beside = list(figures), ""
            if baselines:
                beside = "{1:.1f}, {0}".format(*max(measure_baselines().items(), key=lambda pair: pair[1]))
            spread = f"{min(figures):.1f} to {max(figures):.1f}"
            print(f"| {name} | {statistics.mean(figures):.1f} | {spread} | {beside} |", flush=True)


if __name__ == "__main__":
    main(__doc__, table)
