"""The `tweet` tokenizer. Every repeat in its pattern is possessive or bounded, so its time is linear."""

import html
import re

import regex

from vecmill.text.chinese import separate_han
from vecmill.text.words import standard_spelling

_ENTITY = re.compile(r"&(?:amp;)?(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_STRETCH = re.compile(r"([^\W\d_])\1\1\1+")
_MORE_DOTS = re.compile(r"\.{2,}")
_TOKEN = regex.compile(
    r"""
    (                                                           # these keep their case and length
        \n
      | (?i: https?:// | www\.(?=\w) ) [^\s<>"\p{Cc}\p{Han}\p{Extended_Pictographic}\u3000-\u303f\uff00-\uffef]+
        (?<![.,;:!?'…)\]}(])                                    # a URL, less the punctuation after it
      | >? [:;=] ['\-^]? (?: [()\[\]{}|*\\] | /(?!/) | [DdPpOoSsXx3$@](?!\w) )
      | (?<![\w)]) (?: [()] ['\-]? [:;] (?![\w()\-]) | D: (?![\w()\-/]) | (?: [xX]D | [oO][._][oO] | T[._]T ) (?!\w) )
      | </?3(?!\d) | \^[_.\-]{0,9}\^ | -_{1,9}- | -\.- | >[._]<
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
# Most distinct pieces are a handle, a short link or a plain word on a line of their own. This far simpler pattern
# sorts those into the same three groups, and leaves the rest of the lines in a fourth.
_PLAIN_LINE = re.compile(r"(https?://[\w./]*\w)\n|([#@]\w+)\n|(?![xX]D\n)([a-zA-Z0-9]+)\n|(.*\n|.+)", re.ASCII)


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(html.unescape(entity[0])).replace("\n", " ")


def separate_tweet(text: str, keep_case: bool) -> str:
    text = standard_spelling(_ENTITY.sub(_unescape, text)).replace("’", "'").replace("…", "...")
    groups = []
    for link, name, word, rest in _PLAIN_LINE.findall(text):
        groups += _TOKEN.findall(rest, concurrent=False) if rest else [(link, name, word), ("\n", "", "")]
    if not groups:
        return ""
    # Each group is tidied as one text, which is far quicker than token by token.
    exact, names, words = zip(*groups, strict=True)
    names_text, words_text = (
        "\n".join(tokens) if keep_case else "\n".join(tokens).lower() for tokens in (names, words)
    )
    words_text = separate_han(_MORE_DOTS.sub("...", _STRETCH.sub(r"\1\1\1", words_text)))
    return " ".join(
        [a or b or c for a, b, c in zip(exact, names_text.split("\n"), words_text.split("\n"), strict=True)]
    )
