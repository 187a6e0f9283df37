"""Recommendations and tables of neighbours, beside the baselines and libraries that shops use.

EVENTS is a CSV file with the columns user and item, and position unless its groups are baskets.
"""

import statistics
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet
from baselines import ease, our_hit_rate, user_item_matrix, without_last
from common import COMMAND, CORES, main, report, run, timed, train
from implicit.als import AlternatingLeastSquares
from neighbours import read_events
from threadpoolctl import threadpool_limits

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source

COLUMNS = "--column", "item", "--group-by", "user", "--order-by", "time"
PEER = """
import pandas as pd; from gensim.models import Word2Vec
groups = pd.read_csv("events.csv", parse_dates=["time"]).sort_values("time").groupby("user").item.agg(list)
Word2Vec(list(groups), sg=1, vector_size={dim}, window={window}, negative={negatives}, min_count={min_count},
    epochs={epochs}, sample={subsample}, alpha={learning_rate}, workers={threads}).save("peer")
"""


def fitted_als(matrix, factors=100, regularization=1, alpha=10):
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, regularization, alpha, random_state=0)
        model.fit(matrix, show_progress=False)
    return model


def als_lists(model, matrix):
    with threadpool_limits(1, "blas"):
        return model.recommend(np.arange(matrix.shape[0]), matrix, 10)[0]


def quality(events, seeds=3):
    """Hit rate at 10 on each user's last event. Each peer counts with its best setting on these very events."""
    events, reading = read_events(events)
    known, hidden = without_last(events)
    ours = [our_hit_rate(vecmill.train(known, seed=seed, **reading), known, hidden) for seed in range(seeds)]
    matrix, users, items = user_item_matrix(known)
    tested, wanted = users.get_indexer(hidden.user), items.get_indexer(hidden.item)

    def hit_rate(lists):
        return 100 * (lists[tested] == wanted[:, None]).any(1).mean()

    best_ease = max(hit_rate(np.concatenate(list(ease(matrix, penalty)))) for penalty in (30, 100, 300))
    grid = [(factors, penalty, alpha) for factors in (32, 128) for penalty in (1, 30) for alpha in (2, 10, 40)]
    best_als = max(hit_rate(als_lists(fitted_als(matrix, *setting), matrix)) for setting in grid)
    print(f"vecmill {statistics.mean(ours):.1f} ({min(ours):.1f} to {max(ours):.1f})", end="; ")
    print(f"EASE {best_ease:.1f}; ALS {best_als:.1f}")


def lists(events):
    """The top ten for every user: ours from the table of events, and implicit's from its matrix."""
    events, reading = read_events(events)
    vectors, (matrix, *_) = vecmill.train(events, **reading), user_item_matrix(events)
    model = fitted_als(matrix)
    runs = [(timed(vecmill.recommend, vectors, events)[0], timed(als_lists, model, matrix)[0]) for _ in range(5)]
    ours, peer = map(statistics.median, zip(*runs, strict=True))
    report(f"{matrix.shape[0]:,} users", ours, "implicit", peer)


def write_log(events, users, items):
    """Each user has three tastes, of which each has a hundred items. The rows are in the order of their ISO times."""
    random = np.random.default_rng(0)
    user = (random.random(events) ** 1.5 * users).astype(int)
    taste = random.integers(items // 100, size=(users, 3))[user, random.integers(3, size=events)]
    item = taste * 100 + (random.random(events) ** 3 * 100).astype(int)
    seconds = np.sort(random.integers(16 * 10**8, 17 * 10**8, events))
    duckdb.from_df(pd.DataFrame({"owner": user, "item": item, "seconds": seconds})).select(
        "'u' || owner AS user, 'SKU-' || item AS item, strftime(make_timestamp(seconds * 1000000), '%xT%X') AS time"
    ).write_csv("events.csv")


def large_log(events=5_000_000, epochs=0):
    """Reading, training and answering, on a generated log of 100,000 items."""
    write_log(events, events // 25, 100_000)

    def read():
        encode(open_source("events.csv", column="item", group_by="user", order_by="time"), Settings(min_count=1))

    def order_by():
        return sum(map(len, duckdb.connect().sql("FROM 'events.csv' ORDER BY user, time").arrow()))

    ours, peer = map(statistics.median, zip(*[(timed(read)[0], timed(order_by)[0]) for _ in range(5)], strict=True))
    report("reading and sorting", ours, "DuckDB's ORDER BY", peer)
    train("events.csv", *COLUMNS, "--epochs", 1)  # fills the compile cache
    ran, result = train("events.csv", *COLUMNS, *(["--epochs", epochs] if epochs else []))
    peer = run(sys.executable, "-c", PEER.format(**result["settings"] | {"threads": CORES}))
    report("train", ran.seconds, "pandas and gensim", peer.seconds, f"{ran.megabytes:.0f} MB; {result['seconds']}")
    vectors = vecmill.load("model")
    one = statistics.median(timed(vectors.recommend, vectors.keys[first : first + 20])[0] for first in range(200))
    print(f"one history of 20 items: {1000 * one:.1f} ms")
    ran = run(*COMMAND, "recommend", "model", "events.csv", "-o", "lists.parquet")
    report("recommend", ran.seconds, note=f"{ran.megabytes:.0f} MB")


def all_neighbours(keys=1_000_000):
    """`similar --all`, on vectors that were trained on a generated log."""
    write_log(20 * keys, keys, keys)
    train("events.csv", *COLUMNS, "--window", 5, "--epochs", 5)
    ran = run(*COMMAND, "similar", "model", "--all", "-o", "all.parquet")
    vectors, table = vecmill.load("model"), pyarrow.parquet.read_table("all.parquet").to_pandas()
    sample = vectors.keys[:: len(vectors) // 1000]
    found = table[table.key.isin(sample)].groupby("key").neighbour.agg(set)
    truths = zip(sample, vectors.neighbours(sample), strict=True)
    recall = statistics.mean(len(found[key] & set(dict(truth))) / len(truth) for key, truth in truths)
    sizes = f"{ran.megabytes:.0f} MB, for a table of {Path('all.parquet').stat().st_size / 1e6:.0f} MB"
    report(f"{len(vectors):,} keys", ran.seconds, note=f"recall {recall:.3f}; {sizes}")


if __name__ == "__main__":
    main(__doc__, quality, lists, large_log, all_neighbours)
