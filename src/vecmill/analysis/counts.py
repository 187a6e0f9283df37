"""Texts as a sparse matrix of token counts, by the corpus encoder."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from vecmill.arrays import Array
from vecmill.corpus.encoder import Encoder
from vecmill.corpus.strings import NEWLINE, Strings
from vecmill.machine import usable_cores
from vecmill.sources.registry import open_source
from vecmill.text.tokenizer import Tokenizer


def token_counts(tokenizer: Tokenizer, texts: Any) -> tuple[Any, Array]:
    """A row for each text or token list and a column for each token, and those tokens."""
    columns: dict[str, int] = {}

    def columns_of(tokens: Strings) -> list[int]:
        return [columns.setdefault(token, len(columns)) for token in tokens.decode()]

    parts, column_of = [], np.zeros(0, np.int32)
    for block in Encoder(tokenizer, usable_cores()).encode(open_source(texts, tokenizer=tokenizer).blocks(seed=0)):
        column_of = block.extended(column_of, columns_of)
        parts.append(column_of[block.numbers])
    found = np.concatenate(parts)
    row_starts = np.r_[0, np.flatnonzero(found == NEWLINE) + 1]
    counts = csr_matrix((np.ones(len(found), np.float32), found, row_starts))
    counts.sum_duplicates()
    return counts[:, NEWLINE + 1 :], np.array(list(columns), object)[NEWLINE + 1 :]
