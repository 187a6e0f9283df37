"""The `tweet` tokenizer. Every repeat in its pattern is possessive or bounded, so its time is linear."""

import html
import re
from collections.abc import Callable

import regex

from vecmill.text.chinese import separate_han
from vecmill.text.words import standard_spelling

_ENTITY = re.compile(r"&(?:amp;)?(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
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


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(html.unescape(entity[0])).replace("\n", " ")


def _separate_line(line: str, fold: Callable[[str], str]) -> str:
    tokens = _TOKEN.findall(line, concurrent=False)  # too short to be worth releasing the GIL
    return " ".join([exact or fold(name) or _tidy(fold(other)) for exact, name, other in tokens])


def _tidy(token: str) -> str:
    if token.startswith(".."):
        return "..."
    return separate_han(_STRETCH.sub(r"\1\1\1", token) if len(token) > 3 else token)


def separate_tweet(text: str, keep_case: bool) -> str:
    text = standard_spelling(_ENTITY.sub(_unescape, text), keep_case).replace("’", "'").replace("…", "...")
    fold = str if keep_case else str.lower
    lines = text.split("\n")
    return "\n".join(
        [fold(line) if _IS_PLAIN(line) else line if _IS_LINK(line) else _separate_line(line, fold) for line in lines]
    )
