"""The `tweet` tokenizer. Every repeat in its pattern is possessive or bounded, so its time is linear."""

import html

import regex

from vecmill.text.chinese import separate_han
from vecmill.text.words import standard_spelling

_ENTITY = regex.compile(r"&(?:amp;)?(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_STRETCH = regex.compile(r"(\p{L})\1{3,}+")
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
    ) | (
        [\#@]\w++
      | \w [\w.+\-]{0,63}+ @ [\w\-]{1,63}+ (?:\.[\w\-]{1,63}+){1,8}+      # an e-mail address
      | [\w--[\p{M}\u200d]] \w*+ (?: (?: ['\-] | (?<=\d)[.,:/](?=\d) ) \w++ )*+
      | \.{2,}+
      | \p{Regional_Indicator}{2}                               # a flag
      | [\p{Extended_Pictographic}\p{Emoji_Modifier}]           # an emoji, with its skin tone and what is joined to it
        (?: [\p{M}\p{Emoji_Modifier}\U000e0020-\U000e007f] | \u200d\p{Extended_Pictographic} )*+
      | [^\s\p{M}\p{Cf}\p{Cc}]
    )
    """,
    regex.VERBOSE | regex.V1,
)


def _unescape(entity: regex.Match[str]) -> str:
    return html.unescape(html.unescape(entity[0])).replace("\n", " ")


def _tidy(token: str, keep_case: bool) -> str:
    if token.startswith(".."):
        return "..."
    token = token if keep_case else token.lower()
    return token if token[0] == "#" or "@" in token else separate_han(_STRETCH.sub(r"\1\1\1", token))


def separate_tweet(text: str, keep_case: bool) -> str:
    text = standard_spelling(_ENTITY.sub(_unescape, text)).replace("’", "'").replace("…", "...")
    return " ".join([exact or _tidy(other, keep_case) for exact, other in _TOKEN.findall(text)])
