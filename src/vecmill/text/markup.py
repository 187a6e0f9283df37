"""What other programs leave in text, and is no part of it."""

import html
import re

_DOC_TAG = re.compile(rb"<(?<![^\n]<)(?:doc id=[^\n]*>|/doc>)[ \t]*$", re.MULTILINE)  # around WikiExtractor's articles
_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]*m")  # as in a terminal's log
ENTITY = re.compile(r"&(?:amp;)?(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
# HTML's own names, so that <unk> and List<T> are no tags. Nor is <s>, which marks sentences in many corpora.
BLOCK_ELEMENTS = (
    b"address|article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer|form|h[1-6]|head"
    b"|header|hr|html|li|main|nav|ol|option|p|pre|section|table|tbody|tfoot|thead|title|tr|ul"
)
INLINE_ELEMENTS = (
    b"a|abbr|b|big|button|cite|code|del|em|embed|font|i|iframe|img|input|ins|kbd|label|link|mark|meta|noscript|object"
    b"|small|source|span|strike|strong|sub|sup|td|th|time|tt|u|var|video|wbr"
)
# No tag runs over a line, and every repeat stops at the next tag of its kind, so the time is linear.
_TAG = re.compile(
    rb"""<(?i:
        (script|style)\b[^<>\n]*+> (?:[^<\n]++|<(?!/?\1))*+ </\1>
      | /?(?:%b|%b) (?:\ ++[\w:\-]++\ *+=[^<>\n]*+)?\ *+/?>                # so not x<b and y>c
      | !-- (?:[^<\n\-]++|-(?!->)|<(?!!--))*+ -->
    )"""
    % (BLOCK_ELEMENTS, INLINE_ELEMENTS),
    re.VERBOSE,
)


def without_markup(text: bytes) -> bytes:
    if b"\x1b" in text:
        text = _COLOUR_CODE.sub(b"", text)
    may_have_doc_tags = b"<" in text and (b"</doc>" in text or b"<doc id=" in text)
    return _DOC_TAG.sub(b"", text) if may_have_doc_tags else text


def without_tags(text: bytes) -> bytes:
    """With a space for each HTML tag, also where it was escaped, as in news feeds."""
    if b"&" in text and b"&lt;" in text:
        text = text.replace(b"&lt;", b"<").replace(b"&gt;", b">")
    if b"<" in text:
        text = text.replace(b"<br />", b" ")  # by far the commonest, and quicker so
    return _TAG.sub(b" ", text) if b"<" in text else text


def without_entities(text: str) -> str:
    return ENTITY.sub(_unescape, text) if "&" in text else text


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(html.unescape(entity[0])).replace("\n", " ")


def one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\r", " ")
