import contextlib

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import vecmill
from vecmill.analysis.classification import classify
from vecmill.analysis.comparison import compare
from vecmill.analysis.counts import token_counts
from vecmill.analysis.evaluation import evaluate
from vecmill.analysis.health import doubts
from vecmill.analysis.next_item import next_item_hit_rate
from vecmill.errors import InputError, SettingsError

WORDS = vecmill.Vectors(
    ["king", "queen", "man", "woman", "paris"], [[4, 0, 4], [0, 1, 1], [1, 0, 0], [0, 9, 0], [-1, -2, 0]]
)
RATED = [("king", "queen", 8.5), ("King", "man", 7), ("man", "woman", 7), ("paris", "man", 1), ("paris", "rome", 9)]


@pytest.mark.parametrize(
    ("header", "line"),
    [("", "{}\t{}\t{}"), ("# comment\n\n", "{} {}  {}"), ("Word 1,Word 2,Human (mean)\n", '"{}",{},{}'),
     ("A title\n", "{};{};{};"), ("word1\tword2\tPOS\tSimLex999\tSD\n", "{}\t{}\tN\t{}\t0.5"),
     ("Word 1 ,Word 2 ,Human (mean) \n", "{} , {} ,{}"), ("Wort1;Wort2;Wert\n", "{};{};{}"), ("x,y,z\n\n", "{},{},{}"),
     ("Exported:,2020\nleft,right,score\n", "{},{},{}"), (",a,b,r\n", "3,{},{},{}"), ("", "{2},{1},{0}")],
)  # fmt: skip
def test_ratings_give_spearmans_correlation_and_the_coverage(write, header, line):
    text = "\n".join(line.format(*row) for row in RATED)
    score = evaluate(WORDS, write("set.txt", header + (text.replace(".", ",") if ";" in line else text)))
    expected = scipy.stats.spearmanr(
        [WORDS.similarity(a, b) for a, b, _ in RATED[:4]], [rating for *_, rating in RATED[:4]]
    )
    assert score == ("set", "similarity", pytest.approx(100 * expected.statistic), 4, 5)


def test_analogies_give_the_accuracy_on_the_covered_questions(write):
    path = write("q.txt", ": section\nMan King Woman Queen\nman king woman paris\nman king boy prince\n")
    assert evaluate(WORDS, path) == ("q", "analogy", 50, 2, 3)


def test_a_set_without_known_words_has_no_score_and_a_broken_line_is_named(write):
    assert evaluate(WORDS, write("s.txt", "a b 1\nc d 2\n")).score is None
    with pytest.raises(InputError, match="line 2 of"):
        evaluate(WORDS, write("s.txt", "a b 1\nc d\n"))


@pytest.mark.parametrize(
    "text",
    ["x\ty\t\nc\td\t2\ne\tf\t3", "x,y,n/a\nc,d,2\ne,f,3", "x y\nc d 2\ne f 3", "x,,1\nc,d,2\ne,f,3",
     "x y z\ne f g h\ni j k l", "v w x y z\ne f g h\ni j k l", "x,y,?\n\nc,d,2\n\ne,f,3"],
)  # fmt: skip
def test_a_broken_first_row_is_not_taken_for_a_header(write, text):
    with pytest.raises(InputError, match="line 1 of"):
        evaluate(WORDS, write("s.txt", text))


@pytest.mark.parametrize("header", ["word1,word2,word3,target", "a,b,c,d", "Analogies"])
def test_the_header_of_analogies_is_no_question(write, header):
    assert evaluate(WORDS, write("q.csv", f"{header}\n" + "man,king,woman,queen\n" * 2)) == ("q", "analogy", 100, 2, 2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["man", "king", "1", "2,5", "#", '"', *"\t\t;,  \n\n"]), max_size=30))
def test_any_set_is_scored_or_refused_in_our_words(write, pieces):
    with contextlib.suppress(InputError):
        score = evaluate(WORDS, write("s.txt", "".join(pieces)))
        assert score.covered <= score.total <= pieces.count("\n") + 1


def test_labels_match_between_tables_however_they_are_spelled():
    train = [{"text": text, "label": label} for text, label in [("king", "Très bon"), ("paris", "0")] * 3]
    test = [{"text": "a king", "label": "tre\u0300s\xa0bon"}, {"text": "in paris", "label": "0.0"}]
    assert classify(WORDS, train, test).vectors == (1, 1)
    with pytest.raises(InputError, match="none is plainly the text"):
        classify(WORDS, [{"id": k, "label": k % 2} for k in range(6)], test)


def test_next_items_are_predicted_only_from_events_that_were_held_out():
    random = np.random.default_rng(0)
    rows = [
        (user, user % 20 * 15 + item, time)
        for user in range(400)
        for time, item in enumerate(random.permutation(15)[:10])
    ]
    events, columns = pd.DataFrame(rows, columns=["user", "item", "time"]), {"group_by": "user", "order_by": "time"}
    score = next_item_hit_rate(vecmill.train(events, hold_out=2, dim=16, **columns), events)
    assert (score.hit_rate, score.covered, score.total) == (1, 800, 800)
    assert 0 < score.popularity_hit_rate < 0.1
    with pytest.raises(SettingsError, match="`hold_out=5`"):
        next_item_hit_rate(vecmill.train(events, dim=16, epochs=1, **columns), events)


def test_classify_beats_the_majority_and_says_when_a_token_gives_the_label_away(planted):
    lines = planted.lines(600, topics=3)
    labels = ["sad" if line.startswith("t0") else "glad" for line in lines]
    records = [
        {"label": label, "text": f"{line[:9]} {':(' if label == 'sad' else ':D'}"}
        for line, label in zip(lines, labels, strict=True)
    ]
    vectors = vecmill.train(lines, tokenizer="tweet", dim=16)
    everything, words = (classify(vectors, records[:400], records[400:], words_only=only) for only in (False, True))
    assert everything.giveaway in [([":("], 1), ([":D"], 1)]
    assert (words.giveaway, words.vectors, words.tfidf) == (None, (1, 1), (1, 1))
    assert words.majority.accuracy == labels[400:].count("glad") / 200


def test_compare_undoes_a_rotation_and_flags_only_real_moves_however_noisy_rare_keys_are():
    random = np.random.default_rng(0)
    counts = 10**5 // np.arange(1, 3001)
    truth = random.normal(size=(3000, 50))
    first, second = (truth + random.normal(size=truth.shape) * 9 / counts[:, None] ** 0.5 for _ in range(2))
    second[[20, 300]] = second[[300, 20]]
    rotation = scipy.stats.ortho_group.rvs(50, random_state=0)
    models = [vecmill.Vectors(range(3000), matrix, counts=counts) for matrix in (first, second @ rotation)]
    shifts, aligned = compare(*models)
    assert [shift.key for shift in shifts if shift.significant] == ["20", "300"] == [shift.key for shift in shifts[:2]]
    assert models[0].similarity(0, aligned[0]) > 0.98
    assert not any(shift.significant for shift in compare(models[0], models[0]).shifts)
    with pytest.raises(InputError, match="same `dim`"):
        compare(models[0], WORDS)


def test_doubts_name_what_is_wrong_and_are_silent_otherwise(planted, model):
    def only_doubt(lines, **options):
        (doubt,) = doubts(vecmill.train(lines, dim=16, **options))
        return doubt

    assert doubts(model) == doubts(WORDS) == []
    assert "very little" in only_doubt(planted.lines(200))
    assert "lower `min_count`" in only_doubt(
        [line + "".join(f" x{k}y{j}" for j in range(20)) for k, line in enumerate(planted.lines())]
    )
    assert "hardly fell" in only_doubt(planted.lines(topics=1, words=80))


@pytest.mark.parametrize("most_strings", [2, 1000])
def test_token_counts_keep_a_row_for_each_text_across_tables(model, monkeypatch, most_strings):
    monkeypatch.setattr("vecmill.corpus.numbering.MOST_STRINGS", most_strings)
    monkeypatch.setattr("vecmill.sources.blocks.BLOCK_BYTES", 1)
    counts, tokens = token_counts(model.tokenizer, ["a b, A", "", "c\nb", "!", "d", "d a"])
    assert tokens.tolist() == ["a", "b", "c", "d"]
    assert counts.toarray().tolist() == [[2, 1, 0, 0], [0] * 4, [0, 1, 1, 0], [0] * 4, [0, 0, 0, 1], [1, 0, 0, 1]]


def test_of_several_columns_of_numbers_the_header_must_tell_the_rating(write):
    rows = "".join(f"{k},{a},{b},{10 - rating},{rating}\n" for k, (a, b, rating) in enumerate(RATED)) + "5,,,,\n"
    expected = evaluate(WORDS, write("s.txt", "".join(f"{a} {b} {rating}\n" for a, b, rating in RATED)))
    assert evaluate(WORDS, write("s.csv", ",Word1,Word2,score 1,Average\n" + rows)) == expected
    for header in ("", ",word1,word2,rater1,rater2\n", ",word1,word2,score1,score2\n"):
        with pytest.raises(InputError, match="no header says which is the rating"):
            evaluate(WORDS, write("s.csv", header + rows))


@pytest.mark.parametrize("row", ["royal,{}", "{},royal"])
def test_a_category_beside_an_analogy_is_passed_over(write, row):
    questions = ["word1,word2,word3,target", "man,king,woman,queen", "woman,queen,man,king", "king,man,queen,woman"]
    text = "\n".join(map(row.format, questions)).replace("royal", "type", 1)
    assert evaluate(WORDS, write("q.csv", text))[1:] == ("analogy", 100, 3, 3)
