import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecmill.corpus.encoder import Encoder
from vecmill.sources.registry import open_source
from vecmill.text.tokenizer import NAMES, Tokenizer
from vecmill.text.words import standard_spelling


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("note:please", "note : please"),
        ("it’s it's", "it's it's"),
        ("order 73920184655, 1,000,000", "order 73920184655 , 1,000,000"),
        ("❤️ 🏳️‍🌈 👩🏽‍🚀", "❤️ 🏳️‍🌈 👩🏽‍🚀"),
        ("yes😂😂🇫🇷🇩🇪1️⃣", "yes 😂 😂 🇫🇷 🇩🇪 1️⃣"),
        ("(see item 8) oh no:(", "( see item 8 ) oh no :("),
        ("310 - 2044 . . .", "310 - 2044 . . ."),
        ("so good :D &lt;3 #Friday <33", "so good :D <3 #friday <33"),
        ("R&amp;B &amp;lt;3 a&#10;b &bogus;", "r & b <3 a b & bogus ;"),
        ("SOOOOO cooool 10000", "sooo coool 10000"),
        ("@Ann: see http://t.co/AbCccccd, ok?", "@ann : see http://t.co/AbCccccd , ok ?"),
        ("mail Me.too@example.org at 10:30", "mail me.too@example.org at 10:30"),
        ("well-known… >:( :'( (: ^_^ -_-", "well-known ... >:( :'( (: ^_^ -_-"),
    ],
)
def test_tweet_tokens(text, tokens):
    assert Tokenizer("tweet")(text) == tokens.split(" ")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It’s 'Quoted', dogs' well-known.", "it's quoted dogs well known"),
        ("1,000.50 and 3. 4,x", "1,000.50 and 3 4 x"),
        ("Cafe\u0301 co\u00adoperate a\u00a0b\u3000c", "café cooperate a b c"),
        ("new_york _emphasis_ ____", "new_york emphasis"),
        ("love❤️you 👩🏽‍🚀 می‌خواهم", "love you می‌خواهم"),
        ("GPU加速", "gpu 加速"),
        ("他说‘你好’然后 说'hi'了 a_中文_b ❤️'s", "他 说 你好 然后 说 hi 了 a 中文 b s"),
    ],
)
def test_word_tokens(text, tokens):
    assert Tokenizer("words")(text) == tokens.split(" ")


@pytest.mark.parametrize("name", NAMES)
def test_marks_stay_with_their_letters_and_case_can_be_kept(name):
    assert Tokenizer(name)("हिन्दी भाषा Paris") == ["हिन्दी", "भाषा", "paris"]
    assert Tokenizer(name, keep_case=True)("Paris") == ["Paris"]


@pytest.mark.parametrize("name", NAMES)
def test_a_dotted_capital_i_lowers_to_a_plain_i(name):
    assert Tokenizer(name)("İçin I\u0307çin için") == ["için"] * 3
    assert Tokenizer(name, keep_case=True)("İçin") == ["İçin"]


@pytest.mark.parametrize("name", ["words", "tweet"])
def test_chinese_is_segmented_and_can_be_simplified(name):
    assert Tokenizer(name)("我喜欢自然语言") == ["我", "喜欢", "自然语言"]
    assert Tokenizer(name, simplify_chinese=True)("我喜歡自然語言") == ["我", "喜欢", "自然语言"]
    assert Tokenizer(name, simplify_chinese=True)("語言 \ud83d")[0] == "语言"


def test_known_phrases_are_joined_from_the_left():
    tokenizer = Tokenizer(phrases=(("new", "york"), ("york", "times")))
    assert tokenizer("New York Times, york times") == ["new_york", "times", "york_times"]


@given(st.lists(st.sampled_from([*"aAxXDoT_1#@./:", "http://", "www.", "aaa"]), max_size=7).map("".join))
def test_the_tweet_tokenizers_short_cuts_agree_with_its_full_pattern(piece):
    assert Tokenizer("tweet")(piece) == Tokenizer("tweet")(f" {piece}")


def test_no_text_takes_more_than_linear_time():
    """At these lengths, anything quadratic would run for hours; the timeout only ends such a hang."""
    code = """
from vecmill.text.tokenizer import NAMES, Tokenizer
for unit in [".,", "a.", "a-", "a'", "_", "a_", "-_", "^_", "&amp;", "a@", "1,",
             "\\u200d", "😂\\u200d", "a", "www.", "http://", "("]:
    for name in NAMES:
        for start in ("", "http://", "a"):
            Tokenizer(name)(start + unit * 100_000 + "b")
for marks in ["\\u0301" * 500_000 + "\\u0323" * 500_000, "\\u0f73" * 500_000]:
    Tokenizer()("a" + marks)
"""
    assert subprocess.run([sys.executable, "-c", code], timeout=240).returncode == 0


AWKWARD = [
    *"aAΣé1.,'’_-:;()D<3@#&/ \t\n\r\x0b\x1c\x85\u00a0\u0301\u200d\ufe0f\u2028❤中文",
    "&lt;",
    "&#10;",
    "http://",
    "www.",
    "xD",
    "word",
]


@pytest.mark.parametrize("name", NAMES)
@given(texts=st.lists(st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=15).map("".join), max_size=5))
def test_the_corpus_reader_gives_the_tokens_that_the_tokenizer_gives(name, texts):
    tokenizer = Tokenizer(name)
    blocks = Encoder(tokenizer).encode(open_source(texts, tokenizer=tokenizer).blocks(seed=0))
    read = [token for block in blocks for token in block.string_index.strings().select(block.numbers).decode()]
    assert read == [token for text in texts for token in [*tokenizer(text), "\n"]]
    assert all(token == "\n" or token.split() == [token] for token in read)


@pytest.mark.parametrize("name", NAMES)
@given(texts=st.lists(st.lists(st.sampled_from([*AWKWARD, *"İ한國\ud800"]), max_size=8).map("".join), max_size=3))
def test_tokens_depend_on_neither_other_pieces_nor_the_form_of_accents(name, texts):
    tokenizer = Tokenizer(name)
    whole = unicodedata.normalize("NFD", " ".join(texts))
    assert tokenizer(whole) == [token for text in texts for token in tokenizer(text)]


@given(st.text("\u0301\u0323\u0316\u0344\u0f73\u0f71\u09be\u09c7\u20e3", min_size=30, max_size=60))
def test_long_runs_of_marks_are_composed_as_nfc_does(marks):
    assert standard_spelling(f"é{marks}o{marks}") == unicodedata.normalize("NFC", f"é{marks}o{marks}")
