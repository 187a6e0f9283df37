"""Whether the neighbours are those that people would name, and whether they survive further training."""

import numpy as np
import pandas as pd
from common import CORES, main, score
from scipy.sparse import csr_matrix

import vecmill
from vecmill.analysis.test_sets import read_set

RARE = 50  # a word seen less often
QUERIES = 2500


def close_pairs(sets, known):
    """The top quarter of each set of rated pairs, both ways round, less the forms of one word."""
    pairs = set()
    for rows in filter(lambda rows: len(rows[0]) == 3, (read_set(path, None) for path in sets)):
        least = np.quantile([float(rating) for *_, rating in rows], 0.75)
        close = [(a.lower(), b.lower()) for a, b, rating in rows if float(rating) >= least]
        pairs |= {pair for a, b in close if {a, b} <= known and a[:4] != b[:4] for pair in ((a, b), (b, a))}
    return sorted(pairs)


def recalls(vectors, pairs, counts, exact):
    lists = vectors.neighbours([query for query, _ in pairs], exact=exact)
    hits = np.array([wanted in dict(nearest) for (_, wanted), nearest in zip(pairs, lists, strict=True)])
    return 100 * hits.mean(), 100 * hits[[counts[wanted] < RARE for _, wanted in pairs]].mean()


def words(corpus, seeds=5, sets=()):
    """How often a word's ten neighbours hold one that people rated close to it: over all such words, and rare ones."""
    from gensim.models import Word2Vec

    models = [vecmill.train(corpus, seed=seed) for seed in range(seeds)]
    counts = dict(zip(models[0].keys, models[0].counts, strict=True))
    keyed = Word2Vec(corpus_file=str(corpus), workers=CORES).wv
    pairs = close_pairs(sets, counts.keys() & keyed.key_to_index.keys())
    for name, runs in {
        "vecmill": models,
        "without counts": [vecmill.Vectors(model.keys, model.matrix) for model in models],
        "--subwords": [vecmill.train(corpus, subwords=True)],
        "gensim's defaults, without counts": [vecmill.Vectors(keyed.index_to_key, keyed.vectors)],
    }.items():
        default, exact = (np.mean([recalls(run, pairs, counts, each) for run in runs], 0) for each in (False, True))
        print(f"{name}: {default.round(1)}; exact {exact.round(1)};", ", ".join(score(run, sets) for run in runs))


def read_events(path):
    events = pd.read_csv(path, dtype={"user": str, "item": str})
    order = {"order_by": "position"} if "position" in events else {"baskets": True}
    return events, {"column": "item", "group_by": "user", **order}


def items(events):
    """The cosine between an item's users and its neighbours', among a quarter of the users that training never saw.

    The table has the columns user and item, and position unless it is baskets.
    """
    events, reading = read_events(events)
    is_kept_out = events.user.isin(events.user.unique()[::4])
    vectors = vecmill.train(events[~is_kept_out], **reading)
    kept_out = events[is_kept_out & events.item.isin(vectors.keys)].drop_duplicates(["user", "item"])
    cells = vectors.rows_of(kept_out.item), pd.factorize(kept_out.user)[0]
    users = csr_matrix((np.ones(len(kept_out)), cells), (len(vectors), kept_out.user.nunique()))
    users = csr_matrix(users.multiply(np.maximum(users.getnnz(1), 1)[:, None] ** -0.5))
    queries = np.random.default_rng(0).permutation(np.flatnonzero(users.getnnz(1)))[:QUERIES]
    for exact in (False, True):
        lists = vectors.neighbours([vectors.keys[row] for row in queries], exact=exact)
        rows = vectors.rows_of(key for nearest in lists for key, _ in nearest)
        print(f"exact={exact}: {100 * users[queries.repeat(10)].multiply(users[rows]).sum() / len(rows):.1f}")


def further(corpus, later, sets=()):
    """The old words' score after a little later text; and one half after the other, beside all at once."""
    lines = corpus.read_text("utf-8").splitlines()
    whole, half = vecmill.train(lines), vecmill.train(lines[: len(lines) // 2])
    print(f"all at once: {score(whole, sets)}")
    for name, start in {
        "a model": lambda model: model,
        "plain vectors": lambda model: vecmill.Vectors(model.keys, model.matrix),
    }.items():
        after = vecmill.train(later, start_from=start(whole))
        halves = vecmill.train(lines[len(lines) // 2 :], start_from=start(half))
        old_words = vecmill.Vectors(whole.keys, after[whole.keys])
        print(f"from {name}: after {later.name}, {score(old_words, sets)}; by halves, {score(halves, sets)}")


def more_users(events):
    """How many of their ten neighbours the 1,000 commonest items keep, after a tenth more users."""
    events, reading = read_events(events)
    is_later = events.user.isin(events.user.unique()[::11])
    model = vecmill.train(events[~is_later], **reading)
    due = events.item.nunique() - len(model)
    for name, earlier in {"a model": model, "plain vectors": vecmill.Vectors(model.keys, model.matrix)}.items():
        after = vecmill.train(events[is_later], start_from=earlier, **reading)
        lists = zip(earlier.neighbours(model.keys[:1000]), after.neighbours(model.keys[:1000]), strict=True)
        kept = np.mean([len(dict(old).keys() & dict(new).keys()) / 10 for old, new in lists])
        print(f"from {name}: {kept:.0%} kept; {len(after) - len(model):,} items joined, of {due:,} new ones")


if __name__ == "__main__":
    main(__doc__, words, items, further, more_users)
