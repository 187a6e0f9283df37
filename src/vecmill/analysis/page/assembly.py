"""Joining the markup, the style, the scripts and the data into one file."""

import base64
import gzip
import json
import re
from importlib import resources
from typing import Any

_INCLUDES = re.compile(r'<link rel="stylesheet" href="(?P<style>[^"]+)" />|<script src="(?P<script>[^"]+)"></script>')


def page_of(contents: dict[str, Any]) -> str:
    """In base64, nothing of the user's can end the script element or open a comment."""
    packed = gzip.compress(json.dumps(contents, separators=(",", ":")).encode(), compresslevel=4, mtime=0)
    page = _INCLUDES.sub(_inlined, _read("page.html"))
    return page.replace("__DATA__", base64.b64encode(packed).decode())


def _inlined(include: re.Match[str]) -> str:
    tag = str(include.lastgroup)
    return f"<{tag}>\n{_read(include[tag])}</{tag}>"


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")
