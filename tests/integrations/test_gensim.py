import itertools

import networkx as nx
import numpy as np
import pytest

import vecmill
from vecmill.errors import InputError, TrainingError, VecmillWarning

gensim = pytest.importorskip("gensim")

from gensim.models.callbacks import CallbackAny2Vec  # noqa: E402
from gensim.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP  # noqa: E402

from vecmill.gensim import Word2Vec  # noqa: E402

SMALL = {"vector_size": 16, "workers": 1}


@pytest.fixture(scope="module")
def sentences(planted):
    return [line.split() for line in planted.lines(1000)]


class Passes:
    """A corpus that counts how often it is read. With `change`, each pass yields other sentences."""

    def __init__(self, sentences, change=False):
        self.sentences, self.change, self.count = sentences, change, 0

    def __iter__(self):
        self.count += 1
        return iter(self.sentences[self.count * self.change :])


def vocabulary_of(model):
    counts = [model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key]
    return model.wv.index_to_key, counts, model.corpus_count, model.corpus_total_words


def test_it_is_gensims_class_reads_once_and_learns(planted, sentences):
    model = Word2Vec(corpus := Passes(sentences), **SMALL)
    assert isinstance(model, gensim.models.Word2Vec)
    assert type(model.wv) is gensim.models.KeyedVectors
    assert corpus.count == 1
    assert planted.purity(vecmill.Vectors.from_gensim(model)) > 0.99
    assert all(word.startswith("t3") for word, _ in model.predict_output_word(["t3w0", "t3w1"], topn=5))


def test_what_is_left_out_is_chosen_as_vecmill_would(sentences):
    model, ours = Word2Vec(sentences, **SMALL), vecmill.train(sentences, dim=16).run.settings
    assert (model.sg, model.epochs, model.sample) == (1, ours["epochs"], ours["subsample"])
    given = Word2Vec(sentences, None, 16, 0.025, sample=1e-3, epochs=5)  # gensim's defaults, but given
    assert (given.alpha, given.sample, given.epochs) == (0.025, 1e-3, 5)
    later = Word2Vec(**SMALL)
    later.epochs = 7
    later.build_vocab(sentences)
    assert (later.epochs, later.sample) == (7, model.sample)


def test_few_epochs_on_a_small_corpus_still_learn(planted, sentences):
    model = Word2Vec(sentences, epochs=5, **SMALL)
    assert model.alpha > Word2Vec(sentences, **SMALL).alpha
    assert planted.purity(vecmill.Vectors.from_gensim(model)) > 0.99


def test_walks_get_the_settings_for_walks():
    graph, random = nx.karate_club_graph(), np.random.default_rng(0)

    def walk(node):
        return list(itertools.accumulate(range(39), lambda at, _: random.choice(list(graph[at])), initial=node))

    assert Word2Vec([walk(node) for node in list(graph) * 10], **SMALL).sample == 0
    assert Word2Vec([walk(0) for _ in range(340)], **SMALL).sample > 0


@pytest.mark.parametrize(
    "options",
    [{}, {"max_final_vocab": 3}, {"max_vocab_size": 8}, {"sorted_vocab": 0}, {"null_word": 1},
     {"trim_rule": lambda word, *_: {7: RULE_DISCARD, "rare": RULE_KEEP}.get(word, RULE_DEFAULT)}],
    ids=lambda options: "".join(options),
)  # fmt: skip
def test_the_vocabulary_is_gensims_whatever_the_keys(options):
    corpus = [[7, "7", "", "\n"], list(np.array([8, 7])), [], (("a", 1), None, "New York", 8)] * 3 + [["rare", 7]]
    options = {"sg": 1, "min_count": 2, "epochs": 1, **SMALL, **options}
    assert vocabulary_of(Word2Vec(corpus, **options)) == vocabulary_of(gensim.models.Word2Vec(corpus, **options))


@pytest.mark.parametrize("odd", ["", "\n", None, b"t0w0", 7, "\ud800", "New York", "\0"], ids=repr)
def test_one_odd_key_among_many_strings_stays_as_it_is(sentences, odd):
    corpus, options = [*sentences * 3, ["new", odd], *sentences * 3], {"sg": 1, "min_count": 1, **SMALL}
    models = [kind(**options) for kind in (Word2Vec, gensim.models.Word2Vec)]
    for model in models:
        model.build_vocab(corpus)
    assert vocabulary_of(models[0]) == vocabulary_of(models[1])


def test_a_file_is_read_as_gensim_reads_it(write, sentences):
    lines = [*map(" ".join, sentences), "", "Tea,\u00a0caf\u00e9  \tcafe\u0301\r", "long " * 25_000]
    options = {"corpus_file": str(write("corpus.txt", "\n".join(lines))), "sg": 1, "min_count": 1, "epochs": 1, **SMALL}
    assert vocabulary_of(Word2Vec(**options)) == vocabulary_of(gensim.models.Word2Vec(**options))


def test_one_worker_and_a_seed_give_the_same_bits_in_one_call_or_two(sentences):
    whole, other_seed = (Word2Vec(sentences, seed=seed, epochs=3, **SMALL) for seed in (4, 5))
    stepwise = Word2Vec(seed=4, **SMALL)
    stepwise.build_vocab(sentences)
    stepwise.train(sentences, total_examples=stepwise.corpus_count, epochs=3)
    assert np.array_equal(whole.wv.vectors, stepwise.wv.vectors)
    assert not np.allclose(whole.wv.vectors, other_seed.wv.vectors)


def test_callbacks_see_each_epoch_and_can_save_and_change_the_model(sentences, tmp_path):
    class Watcher(CallbackAny2Vec):
        def __init__(self):
            self.losses, self.rates = [], []

        def on_epoch_end(self, model):
            self.losses.append(model.get_latest_training_loss())
            self.rates.append(model.min_alpha_yet_reached)
            model.save(str(tmp_path / f"epoch{len(self.losses)}"))
            if len(self.losses) == 3:
                model.wv["t0w0"] = np.full(16, 5.0)

    options = {"epochs": 4, "alpha": 0.01, "min_alpha": 0.002, "compute_loss": True, **SMALL}
    model = Word2Vec(sentences, callbacks=[watcher := Watcher()], **options)
    assert watcher.rates == pytest.approx([0.008, 0.006, 0.004, 0.002])
    assert 0 < watcher.losses[2] - watcher.losses[1] < watcher.losses[0]
    first, last = (Word2Vec.load(str(tmp_path / name)) for name in ("epoch1", "epoch4"))
    assert np.array_equal(last.wv.vectors, model.wv.vectors)
    assert not np.allclose(first.wv.vectors, model.wv.vectors)
    assert model.wv["t0w0"].min() > 1
    assert first.train(sentences, total_examples=1000, epochs=1)[1] == 12_000


@pytest.mark.parametrize("sample", [0, 1e-3, 50])
def test_the_loss_and_the_words_are_counted_as_in_gensim(sentences, sample):
    results = []
    for kind in (Word2Vec, gensim.models.Word2Vec):
        model = kind(sg=1, sample=sample, **SMALL)
        model.build_vocab(sentences)
        words = model.train(sentences, total_examples=1000, epochs=2, compute_loss=True)
        results.append([*words, model.get_latest_training_loss()])
    assert results[0][:2] == pytest.approx(results[1][:2], rel=0.05)
    assert results[0][2] == pytest.approx(results[1][2], rel=0.25)


def test_an_update_adds_keys_and_leaves_absent_ones_where_they_were(sentences):
    model = Word2Vec(sentences, **SMALL)
    before = model.wv["t5w0"].copy(), model.wv["t1w1"].copy()
    news = [["new" if word == "t1w0" else word for word in words] for words in sentences if words[0][1] in "12"]
    model.build_vocab(news, update=True)
    model.train(news, total_examples=model.corpus_count, epochs=model.epochs)
    assert np.array_equal(model.wv["t5w0"], before[0])
    assert not np.array_equal(model.wv["t1w1"], before[1])
    assert all(word.startswith("t1") for word, _ in model.wv.most_similar("new", topn=5))


@pytest.mark.parametrize(("change", "passes"), [(True, 5), (False, 2)])
def test_train_reads_an_iterable_for_as_long_as_it_changes(sentences, change, passes):
    model = Word2Vec(sentences, epochs=1, **SMALL)
    _, words = model.train(corpus := Passes(sentences, change), total_examples=1000, epochs=5)
    assert (corpus.count, words) == (passes, 12 * (5000 - 15 * change))


def test_a_corpus_without_known_words_changes_nothing(sentences):
    model = Word2Vec(sentences, epochs=1, **SMALL)
    before = model.wv.vectors.copy()
    assert model.train([["unknown"]], total_examples=1, epochs=2) == (0, 2)
    assert model.train([], total_examples=0, epochs=2) == (0, 0)
    assert np.array_equal(model.wv.vectors, before)


@pytest.mark.parametrize(
    "options",
    [
        {"sg": 0},
        {"cbow_mean": 0},
        {"hs": 1, "negative": 0},
        {"sg": 1, "shrink_windows": False},
        {"sg": 1, "window": 9999},
    ],
    ids=str,
)
def test_what_we_do_not_train_goes_to_gensim_with_one_warning(sentences, options):
    with pytest.warns(VecmillWarning, match="gensim's own trainer") as warnings:
        models = [kind(sentences, **SMALL, **options) for kind in (Word2Vec, gensim.models.Word2Vec)]
        for model in models:
            model.train(sentences, total_examples=1000, epochs=1)
    assert [each.filename for each in warnings] == [__file__]
    assert np.array_equal(models[0].wv.vectors, models[1].wv.vectors)


def test_a_locked_vector_stays(sentences):
    model = Word2Vec(sentences, epochs=1, **SMALL)
    before = model.wv.vectors.copy()
    model.wv.vectors_lockf = np.r_[0, np.ones(len(model.wv) - 1)].astype(np.float32)
    with pytest.warns(VecmillWarning, match="vectors_lockf"):
        model.train(sentences, total_examples=1000, epochs=1)
    assert (model.wv.vectors == before).all(1).tolist() == [True] + [False] * 79


def test_nothing_is_passed_over_in_silence(sentences):
    with pytest.warns(VecmillWarning, match="batch_words"):
        Word2Vec(sentences, batch_words=4, epochs=1, **SMALL)
    with pytest.warns(VecmillWarning, match="each letter is a key"):
        Word2Vec(["tea or coffee"] * 5, **SMALL)
    with pytest.raises(TypeError, match="size"):
        Word2Vec(sentences, size=10)
    with pytest.raises(TrainingError, match="alpha"):
        Word2Vec(sentences, alpha=50, **SMALL)


def test_keys_and_counts_go_across_and_back(model, tmp_path):
    keyed = model.to_gensim()
    assert keyed.get_vecattr("t0w0", "count") == model.counts[model.find("t0w0")]
    assert keyed.most_similar("t0w0")[0][0] == model.most_similar("t0w0", exact=True)[0].key
    back = vecmill.Vectors.from_gensim(keyed)
    keyed.vectors[:] = 0
    assert (back.keys, back.counts.tolist()) == (model.keys, model.counts.tolist())
    assert np.array_equal(back.matrix, model.matrix)
    model.save(tmp_path / "v.txt")
    assert vecmill.Vectors.from_gensim(keyed.load_word2vec_format(tmp_path / "v.txt")).counts is None
    with pytest.raises(InputError, match="KeyedVectors"):
        vecmill.Vectors.from_gensim(model)
