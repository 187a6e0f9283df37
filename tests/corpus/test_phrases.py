import itertools
import math
from collections import Counter

import numpy as np
import pytest

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.corpus.phrases import LEAST_NPMI
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source


@pytest.fixture(scope="module")
def lines(planted):
    fillers = planted.lines(400, topics=1, words=200)
    return [f"{line} {'New York' if k % 2 else f'hong rare{k} kong'}" for k, line in enumerate(fillers)]


def test_collocations_are_joined_but_not_across_a_rare_word_or_a_line(sequences, lines):
    read = sequences([*lines, "new", "york"], min_count=5, phrases=True)
    assert (read[0][-3:], read[1][-1], read[-2:]) == (["hong", "?", "kong"], "new_york", [["new"], ["york"]])


def test_the_phrases_are_exactly_the_pairs_that_pass_the_stated_test():
    random = np.random.default_rng(0)
    units = [[f"w{k}"] for k in range(300)] + [[f"a{k}", f"w{k}"] for k in range(60)]
    lines = [units[k] for k in random.zipf(1.1, 60_000) * 7 % len(units)]
    counts, pairs = Counter(itertools.chain(*lines)), Counter(tuple(line) for line in lines if len(line) == 2)
    total = counts.total()
    npmi = {(a, b): math.log(n * total / counts[a] / counts[b]) / math.log(total / n) for (a, b), n in pairs.items()}
    expected = {pair for pair in pairs if npmi[pair] >= LEAST_NPMI}
    assert 0 < len(expected) < len(pairs)
    assert set(encode(open_source(lines), Settings(phrases=True)).tokenizer.phrases) == expected


def test_a_saved_model_applies_its_phrases_to_queries_texts_and_further_training(lines, tmp_path):
    vecmill.train(lines, phrases=True, dim=16, epochs=1, output=tmp_path / "m")
    vectors = vecmill.load(tmp_path / "m")
    assert "new" not in vectors
    assert (vectors["New York"] == vectors["new_york"]).all()
    assert (vectors.embed("New York!") == vectors["new_york"]).all()
    assert (vectors.embed(iter(["New York!"])) == vectors["new_york"]).all()
    further = vecmill.train(["new york t0w1"] * 9, start_from=vectors, epochs=1)
    assert further.counts[further.find("new_york")] == 209
