"""Reading a file of analogies (four words a line) or of rated pairs (two words and a number)."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vecmill.errors import InputError, quoted
from vecmill.files import name_of, open_text
from vecmill.tables.header import cells_of, possible_layouts

_LONGEST_LINE = 10_000  # characters that are looked at
_MOST_COLUMNS = 50
_SAMPLED_LINES = 200
_MOST_TITLE_LINES = 10
_IS_CONTENT = re.compile(r"(?![:#`])\W*\w").match  # not a heading, a comment, a code fence or an empty row
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_RATING_NAME = re.compile(r"scor|sim|rating|related|mean|human|gold|value|label|average", re.IGNORECASE)
_AVERAGE_NAME = re.compile(r"mean|average|avg|gold", re.IGNORECASE)
_ASIDE_NAME = re.compile(r"\bsd|std|dev|variance|conc|freq|count", re.IGNORECASE)


def _number(cell: str) -> str | None:
    cell = unicodedata.normalize("NFKC", cell).replace(",", ".")
    return cell if _NUMBER.fullmatch(cell) else None


def _is_fraction(cell: str) -> bool:
    return bool(_number(cell)) and not cell.isdigit()


def _are_mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(bool(_number(cell)) for cell in cells) >= len(cells)


def _cells(line: str, separator: str) -> list[str]:
    return line.split() if separator == " " else cells_of(line[:_LONGEST_LINE], separator)


class _Columns(NamedTuple):
    separator: str
    words: list[int]
    rating: int | None  # None for analogies
    rivals: tuple[int, ...] = ()  # further columns of numbers, which a header must tell from the rating
    category: int | None = None  # of an analogy

    def row(self, line: str) -> list[str] | None:
        """Four words, or two words and a rating. Other columns, such as a part of speech, are passed over."""
        cells = dict(enumerate(_cells(line, self.separator)))
        row = [cells.get(column, "") for column in self.words]
        if self.rating is not None:
            row.append(_number(cells.get(self.rating, "")) or "")
        elif any(cell for column, cell in cells.items() if column > self.words[-1] and column != self.category):
            return None
        return row if all(row) else None

    def is_empty(self, line: str) -> bool:
        """Whether a line has nothing but its row number."""
        first, *others = _cells(line, self.separator)
        return first.isdigit() and not any(others) and 0 not in self.words

    def is_header(self, line: str) -> bool:
        """Whether a line names the columns. One that merely lacks its rating is a broken row."""
        cells = dict(enumerate(_cells(line.lower(), self.separator)))
        first, second = (cells.get(column, "") for column in self.words[:2])
        is_numbered = first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "ab")  # Wort 1, Wort 2
        is_named = is_numbered or ("word" in first and "word" in second)
        if self.rating is None:
            return is_named
        has_rating_name = any(_RATING_NAME.search(cells.get(column, "")) for column in (self.rating, *self.rivals))
        return self.row(line) is None and (is_named or has_rating_name)

    def with_rating_named_in(self, header: str, name: str) -> "_Columns":
        """Where several columns hold numbers: the average, or else the first that is named as a rating."""
        if self.rating is None or not self.rivals:
            return self
        cells = dict(enumerate(_cells(header, self.separator) if header else []))
        names = {column: cells.get(column, "") for column in (self.rating, *self.rivals)}
        for pattern in (_AVERAGE_NAME, _RATING_NAME):
            named = [column for column, name in names.items() if pattern.search(name) and not _ASIDE_NAME.search(name)]
            is_numbered = len(named) > 1 and names[named[0]][:-1] == names[named[1]][:-1]  # score1, score2
            if named and not is_numbered:
                return self._replace(rating=named[0])
        raise InputError(
            f"{name} has {len(names)} columns of numbers, and no header says which is the rating. "
            'Name that column "score" in a header, or remove the others.'
        )


def _columns(lines: list[str], separator: str) -> _Columns | None:
    """The columns that most lines fill, told apart by whether they hold numbers."""
    rows = [_cells(line, separator)[:_MOST_COLUMNS] for line in lines]
    columns = [list(filter(None, cells)) for cells in itertools.zip_longest(*rows)]
    filled = [k for k, cells in enumerate(columns) if 2 * len(cells) >= len(rows)]
    numbers = [k for k in filled if _are_mostly_numbers(columns[k])]
    words = [k for k in filled if k not in numbers]
    if len(words) < 2 and len(filled) > 2:  # the keys are ids
        return _Columns(separator, filled[:2], filled[2], tuple(k for k in numbers if k > filled[2]))
    after = [k for k in numbers if k > words[1]] if len(words) > 1 else []
    if len(words) == 4 and not after:
        return _Columns(separator, words, None)
    if len(words) == 5 and not after and separator != " ":
        category = min(words[0], words[-1], key=lambda k: len(set(columns[k])))
        return _Columns(separator, [k for k in words if k != category], None, category=category)
    # Whole numbers before the words are an index.
    ratings = after or [k for k in numbers if any(map(_is_fraction, columns[k]))]
    return _Columns(separator, words[:2], ratings[0], tuple(ratings[1:])) if len(words) > 1 and ratings else None


def _start(lines: dict[int, str], columns: _Columns) -> int:
    """The number of the first line that must be a row: the first below any title and header."""
    top = list(lines)[: _MOST_TITLE_LINES + 1]
    first = next((number for number in top if columns.row(lines[number])), top[0])
    is_spaced = all(number + 1 not in lines for number in top)  # then a blank line sets no title apart
    start = top[0]
    for number in top:
        is_set_apart = number + 1 not in lines and not is_spaced
        is_lone_cell = sum(map(bool, _cells(lines[number], columns.separator))) == 1
        is_title = number < first and (is_set_apart or (number == start and is_lone_cell))
        if is_title or (number <= first and columns.is_header(lines[number])):
            start = number + 1
    return start


def _rows(lines: dict[int, str], name: str) -> Iterator[list[str]]:
    sample = [line[:_LONGEST_LINE] for line in itertools.islice(lines.values(), _SAMPLED_LINES)]
    separators = [*(layout.separator for layout in possible_layouts("\n".join(sample), name)), " "]
    choices = [columns for separator in separators if (columns := _columns(sample, separator))]
    if not choices:
        return
    columns = max(choices, key=lambda columns: sum(bool(columns.row(line)) for line in sample))
    start = _start(lines, columns)
    header = next((lines[number] for number in reversed(lines) if number < start), "")
    columns = columns.with_rating_named_in(header, name)
    for number, line in lines.items():
        if number < start or columns.is_empty(line):
            continue
        if (row := columns.row(line)) is None:
            raise InputError(
                f"line {number:,} of {name} is {quoted(line)}, where "
                f"{'four words' if columns.rating is None else 'two words and a number'} should be. "
                "Mend it, or start it with # if it is not a row."
            )
        yield row


def read_set(path: Path, encoding: str | None = None) -> list[list[str]]:
    """Rows of four words, or rows of two words and a rating."""
    with open_text(path, encoding) as stream:
        texts = (line.decode().replace("\xa0", " ") for line in stream.read().splitlines())
    lines = {number: line for number, line in enumerate(texts, 1) if _IS_CONTENT(line)}
    rows = list(_rows(lines, name_of(path))) if lines else []
    if not rows:
        raise InputError(
            f"{name_of(path)} holds no analogies (four words a line) and no rated pairs (two words and a number)."
        )
    return rows
