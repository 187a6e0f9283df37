import random
import re
import textwrap

import pytest

from vecmill.sources import blocks
from vecmill.sources.wrapping import Wrapping, paragraphs


@pytest.fixture(scope="module")
def prose(documentation):
    texts = [" ".join(text.split()) for text in documentation]
    return [text for text in texts if len(text) > 250 and re.fullmatch(r"(?:[\w,.'-]{1,15}(?: |$))+", text)][:150]


@pytest.mark.parametrize("width", [45, 72, 100])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n"])
def test_hard_wrapped_prose_trains_as_its_unwrapped_form(sequences, write, monkeypatch, prose, width, ending):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    wrapped = "\n\n".join(textwrap.fill(text, width) for text in prose).replace("\n", ending)
    assert sequences(write("t.txt", wrapped)) == sequences(prose)


def test_without_blank_lines_or_punctuation_a_short_line_ends_a_paragraph(sequences, write, prose):
    plain = [" ".join(tokens) for tokens in sequences(prose)]
    read = sequences(write("t.txt", "\n".join(textwrap.fill(text, 72) for text in plain)))
    assert len(plain) / 2 < len(read) <= len(plain)
    assert all(any(text in " ".join(line) for line in read) for text in plain)


@pytest.mark.parametrize("block_bytes", [20_011, 1 << 20])
def test_words_that_a_typesetter_broke_are_mended(sequences, write, monkeypatch, prose, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)

    def typeset(text):
        lines = textwrap.wrap(text, 60, break_on_hyphens=False)
        return re.sub(r"\n([a-z]{3})([a-z]{4})", r" \1-\n\2", "\n".join(lines))

    assert sequences(write("t.txt", "\n\n".join(map(typeset, prose)))) == sequences(prose)


def test_wrapped_chinese_is_joined_without_a_space(sequences, write):
    chance = random.Random(0)
    texts = ["".join(chance.choices(["我们", "喜欢", "图书馆", "自然语言", "，"], k=80)) for _ in range(20)]
    assert sequences(write("t.txt", "\n\n".join(textwrap.fill(text, 35) for text in texts))) == sequences(texts)


LINES = {
    "sentences": lambda words, chance: " ".join(chance.choices(words, k=chance.randint(10, 11))).capitalize() + ".",
    "walks": lambda _, chance: " ".join(str(chance.randrange(9999)) for _ in range(15)),
    "walks over words": lambda words, chance: " ".join(chance.choices(words, k=12)),
    "tweets": lambda words, chance: " ".join(chance.choices(words, k=chance.randint(3, 40)))[:140],
    "headlines": lambda words, chance: textwrap.shorten(" ".join(chance.choices(words, k=12)), 50, placeholder=""),
}


@pytest.mark.parametrize("kind", LINES)
def test_a_text_on_each_line_stays_so(sequences, write, prose, kind):
    chance, words = random.Random(0), re.findall(r"[a-z]+", " ".join(prose))
    lines = [LINES[kind](words, chance) for _ in range(300)]
    assert sequences(write("t.txt", "\n".join(lines))) == sequences(lines)


@pytest.mark.parametrize(("unit", "expected"), [("line", "a|b|c|d"), ("paragraph", "a b|c|d"), ("file", "a b c|d")])
def test_the_unit_can_be_said_outright(sequences, write, tmp_path, unit, expected):
    write("1.txt", "\na\nb\n \n\nc")
    write("2.txt", "d\n")
    assert "|".join(map(" ".join, sequences(tmp_path, unit=unit))) == expected


def test_the_summary_says_that_lines_were_joined(command, write, prose, tmp_path):
    path = write("t.txt", "\n\n".join(map(textwrap.fill, prose)))
    arguments = "train", path, "-o", tmp_path / "m", "--dim", 16, "--epochs", 1
    assert "Took the input for hard-wrapped text" in command(*arguments).stderr
    assert command.json(*arguments, "--unit", "line")["input"] == "text, by line"


def test_a_word_that_is_broken_between_two_blocks_is_mended():
    parts = [b"a long\ndoc-\n", b"ument to-\n", b"day\n\nan end-\n"]
    assert b"".join(paragraphs(parts, Wrapping(hyphen=b""))) == b"a long document today \nan end- \n"
