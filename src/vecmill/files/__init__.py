"""Finding files, opening inputs, and writing outputs."""

from vecmill.files.inputs import HEAD, Input, as_utf8, check_encoding, open_bytes, open_text, with_line_feeds
from vecmill.files.outputs import (
    check_output,
    check_replaceable,
    remove_leftovers,
    replacing,
    replacing_in,
    scratch_folder,
    writing,
)
from vecmill.files.paths import STANDARD_INPUT, PathLike, expanded, files_in, name_of, suffix_of

__all__ = [
    "HEAD",
    "STANDARD_INPUT",
    "Input",
    "PathLike",
    "as_utf8",
    "check_encoding",
    "check_output",
    "check_replaceable",
    "expanded",
    "files_in",
    "name_of",
    "open_bytes",
    "open_text",
    "remove_leftovers",
    "replacing",
    "replacing_in",
    "scratch_folder",
    "suffix_of",
    "with_line_feeds",
    "writing",
]
