"""Keeping users' text from being run as a formula by a spreadsheet that opens our .tsv or .csv."""

import re

SPREADSHEET_SUFFIXES = ".csv", ".tsv"
# A cell starts the text, or follows a comma or semicolon. Quotes around it are taken off before it is judged.
FORMULA = re.compile(r'(?:^|(?<=[,;]))(?="|\s*[=+\-@].)(?![+-]\d+(?:\.\d+)?$)')
MAY_BE_FORMULA = r'(^|[,;])[^!-~]*["=+\-@]'  # a quick first look, which Arrow can take


def as_inert_cell(text: str) -> str:
    """With an apostrophe before whatever could start a formula: =1+1 becomes '=1+1, and -5 stays."""
    return FORMULA.sub("'", text)
