"""The text of web pages and treebanks, with a line for each paragraph or sentence."""

import re
from collections.abc import Iterable, Iterator

from vecmill.errors import InputError
from vecmill.files import Input
from vecmill.text.markup import BLOCK_ELEMENTS

LARGEST_PAGE = 256 << 20  # bytes
_BLOCK_TAG = re.compile(rb"<(?=/?(?:%b)[\s/>])" % BLOCK_ELEMENTS, re.IGNORECASE)
_LINE_BREAKS = bytes.maketrans(b"\r\n", b"  ")


def page_text(stream: Input) -> bytes:
    from selectolax.lexbor import LexborHTMLParser

    page = stream.read(LARGEST_PAGE + 1)
    if len(page) > LARGEST_PAGE:
        raise InputError(f"{stream.name} is a web page of more than {LARGEST_PAGE >> 20} MB. Split it.")
    # The parser gives the text without its layout, so the breaks go in first.
    page = _BLOCK_TAG.sub(b"\n<", page.translate(_LINE_BREAKS))
    tree = LexborHTMLParser(page.decode())
    tree.strip_tags(["script", "style", "noscript", "template", "svg", "iframe", "rt"])
    for cell in tree.css("td, th, tr, title"):
        cell.insert_child("\n" if cell.tag in ("tr", "title") else " ")
    lines = (tree.root.text() if tree.root else "").split("\n")
    return "".join([f"{line}\n" for line in lines if line and not line.isspace()]).encode(errors="replace")


def word_forms(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Of CoNLL-U in blocks of whole lines. Comments, ranges and empty nodes have no plain number."""
    is_open = False
    for block in blocks:
        forms = []
        for line in block.split(b"\n")[:-1]:
            number, _, rest = line.partition(b"\t")
            if number.isdigit():
                forms.append(rest.partition(b"\t")[0] + b" ")
                is_open = True
            elif is_open and not line.strip():
                forms.append(b"\n")
                is_open = False
        yield b"".join(forms)
    if is_open:
        yield b"\n"
