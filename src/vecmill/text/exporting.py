"""A tokenizer as Hugging Face's `tokenizers` library stores one: steps that leave spaces between the tokens.

The patterns are Oniguruma's. They follow words.py, folding.py and markup.py, and are tested against those.
"""

from dataclasses import replace
from typing import Any

import regex

from vecmill.errors import InputError, listed, spelled
from vecmill.text.folding import AFTER_ELISION, ELIDED, OPTIONAL_MARKS
from vecmill.text.languages import JAPANESE, WITH_DOTLESS_I
from vecmill.text.markup import BLOCK_ELEMENTS, ENTITY, INLINE_ELEMENTS
from vecmill.text.tokenizer import CUSTOM, GIVEN, Tokenizer
from vecmill.text.words import INVISIBLE

Step = dict[str, Any]
UNKNOWN_TOKEN = "[UNK]"
_FEW = 0.01  # of the keys
_FIRST_KEYS = 5000  # the most frequent, which tell what the text was like

_IN_A_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_JOINERS = r"_\ufe0f\u200c\u200d"
_SPELLED = rf"[{_IN_A_WORD}&&[^\p{{Han}}{_JOINERS}]]"
_GAP = rf"(?!(?<={_SPELLED})'{_SPELLED}|(?<=\p{{Nd}})[.,]\p{{Nd}})[^ {_IN_A_WORD}][\p{{M}}\u200d]*"
_TAG = rf"(?i)<(?:/?(?:{(BLOCK_ELEMENTS + b'|' + INLINE_ELEMENTS).decode()})(?: +[\w:\-]+ *=[^<>]*)? */?>|!--[^<]*?-->)"


def tokenizer_json(tokenizer: Tokenizer, keys: list[str]) -> dict[str, Any]:
    """Row i belongs to keys[i], of which the last is UNKNOWN_TOKEN."""
    _refuse_what_cannot_be_carried(tokenizer, keys[:-1])
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": _steps(tokenizer)},
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "unk_token": UNKNOWN_TOKEN, "vocab": {key: row for row, key in enumerate(keys)}},
    }


def _replace(pattern: str, content: str) -> Step:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _steps(tokenizer: Tokenizer) -> list[Step]:
    if tokenizer.name == GIVEN:
        return []
    steps = [_replace(r"^(?:<doc id=.*>|</doc>)[ \t]*$", ""), _replace(f"[{INVISIBLE}]", ""), {"type": "NFC"}]
    if tokenizer.is_for_prose:
        steps += [_replace("&lt;", "<"), _replace("&gt;", ">"), _replace(_TAG, " ")]
        steps += [_replace("&(?:amp;)?(?:#0?39|#x27|#8217|apos|rsquo);", "'"), _replace(ENTITY.pattern, " ")]
        steps += [_replace(OPTIONAL_MARKS.pattern, "")]
    if tokenizer.name == "words":
        steps += [_replace("’", "'"), _replace(_GAP, " "), _replace(rf"(?<!\S)[{_JOINERS}]+|[_\ufe0f]+(?!\S)", "")]
        steps += [_replace(r"(?<=\p{Han})(?=\P{Han})|(?<=\P{Han})(?=\p{Han})", " ")]
    else:
        steps += [_replace(r"[\p{Cc}\u200b]", " ")]
    if tokenizer.is_for_prose:
        steps += [{"type": "NFKC"}]  # by now only letters and digits are left for it to change
    has_dotless_i = tokenizer.language in WITH_DOTLESS_I
    if not tokenizer.keep_case:
        steps += [_replace("I", "ı")] * has_dotless_i
        steps += [_replace("İ", "i"), _replace(r"(?<=\p{L})Σ(?!\p{L})", "ς"), {"type": "Lowercase"}]
    if tokenizer.is_for_prose and not has_dotless_i:
        steps += [_replace(rf"(?i)(?<![\w']){ELIDED}\K'{AFTER_ELISION}", "' ")]
    return steps


def _refuse_what_cannot_be_carried(tokenizer: Tokenizer, keys: list[str]) -> None:
    first = keys[:_FIRST_KEYS]
    with_han = sum(bool(regex.search(r"\p{Han}", key)) for key in first)
    is_chinese = tokenizer.name == "words" and with_han > _FEW * len(first)
    in_ours = "Use vecmill's own embed for such text"
    obstacles = [
        (tokenizer.name == CUSTOM, "your own tokenizer", in_ours),
        (tokenizer.name == "tweet", "the tweet tokenizer", f"Train with {spelled('tokenizer', 'words')}"),
        (tokenizer.phrases, "phrases", f"Train without {spelled('phrases')}"),
        (tokenizer.language == JAPANESE, "the segmenting of Japanese", in_ours),
        (is_chinese or tokenizer.simplify_chinese, "the segmenting or simplifying of Chinese", in_ours),
        (tokenizer.lexicon and tokenizer.keep_case, "the looking up of another tool's keys in any case", in_ours),
        (UNKNOWN_TOKEN in keys, f"the key {UNKNOWN_TOKEN}, which it needs for unknown words", "Rename that key"),
    ]
    if spaced := [key for key in keys if len(key.split()) != 1]:
        obstacles.append((True, f"keys with spaces, such as {listed(spaced, 3)}", "Train on keys without"))
    if tokenizer.lexicon:  # which keeps a key such as u.s. or C++ whole
        plain = replace(tokenizer, lexicon=None)
        odd = [key for key in first if plain.split(key) != [key]]
        obstacles.append((len(odd) > _FEW * len(first), f"another tool's keys such as {listed(odd, 5)}", in_ours))
    for applies, what, advice in obstacles:
        if applies:
            raise InputError(f"model2vec's tokenizer cannot carry {what}. {advice}.")
