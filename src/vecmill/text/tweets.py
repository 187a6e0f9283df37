"""The `tweet` tokenizer. Every repeat in its pattern is possessive or bounded, so its time is linear."""

import re

import regex

from vecmill.text.markup import without_entities
from vecmill.text.words import Change, standard_spelling

_STRETCH = re.compile(r"([^\W\d_])\1\1\1+")
_TOKEN = regex.compile(
    r"""
    (                                                           # these keep their case and length
        (?i: https?:// | www\.(?=\w) ) [^\s<>"\p{Cc}\p{Han}\p{Extended_Pictographic}\u3000-\u303f\uff00-\uffef]+
        (?<![.,;:!?'…)\]}(])                                    # a URL, less the punctuation after it
      | >? [:;=] ['\-^]? (?: [()\[\]{}|*\\] | /(?!/) | [DdPpOoSsXx3$@](?!\w) )
      | (?<![\w)]) (?: [()] ['\-]? [:;] (?![\w()\-]) | D: (?![\w()\-/]) | (?: [xX]D | [oO][._][oO] | T[._]T ) (?!\w) )
      | </?3++(?!\d) | \^[_.\-]{0,9}\^ | -_{1,9}- | -\.- | >[._]<
      | [0-9\#*] \ufe0f? \u20e3                                 # a keycap emoji
    ) | (                                                       # these keep their length
        [\#@]\w++
      | \w [\w.+\-]{0,63}+ @ [\w\-]{1,63}+ (?:\.[\w\-]{1,63}+){1,8}+      # an e-mail address
    ) | (
        [\w--[\p{M}\u200d]] \w*+ (?: (?: ['\-] | (?<=\d)[.,:/](?=\d) ) \w++ )*+
      | \.{2,}+
      | \p{Regional_Indicator}{2}                               # a flag
      | [\p{Extended_Pictographic}\p{Emoji_Modifier}]           # an emoji, with its skin tone and what is joined to it
        (?: [\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f] | \u200d\p{Extended_Pictographic} )*+
      | [^\s\p{M}\p{Cf}\p{Cc}]
    )
    """,
    regex.VERBOSE | regex.V1,
)
# Most distinct pieces are one link, handle, hashtag or plain word, which far simpler patterns can tell.
_IS_LINK = re.compile(r"https?://[\w./]*\w", re.ASCII).fullmatch
_IS_PLAIN = re.compile(r"[#@]\w+|(?![xX]D$)[a-zA-Z0-9]{1,3}|(?!.*(?i:(.)\1\1\1))[a-zA-Z0-9]{4,40}", re.ASCII).fullmatch


def _separate_line(line: str, fold: Change, segment: Change) -> str:
    tokens = _TOKEN.findall(line, concurrent=False)  # too short to be worth releasing the GIL
    return " ".join([exact or fold(name) or _tidy(fold(other), segment) for exact, name, other in tokens])


def _tidy(token: str, segment: Change) -> str:
    if token.startswith(".."):
        return "..."
    return segment(_STRETCH.sub(r"\1\1\1", token) if len(token) > 3 else token)


def separate_tweet(text: str, lower: Change | None, segment: Change) -> str:
    text = standard_spelling(without_entities(text), lower is None).replace("’", "'").replace("…", "...")
    fold = lower or str
    return "\n".join(
        [
            fold(line) if _IS_PLAIN(line) else line if _IS_LINK(line) else _separate_line(line, fold, segment)
            for line in text.split("\n")
        ]
    )
