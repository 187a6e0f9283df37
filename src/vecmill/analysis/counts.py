"""Texts as a sparse matrix of token counts, by the corpus encoder."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from vecmill.arrays import Array, grown
from vecmill.corpus.encoder import Encoder
from vecmill.corpus.reader import Reader
from vecmill.corpus.source import Corpus
from vecmill.corpus.strings import NEWLINE
from vecmill.machine import usable_cores
from vecmill.text.tokenizer import Tokenizer


def token_counts(tokenizer: Tokenizer, texts: Any) -> tuple[Any, Array]:
    """A row for each text or token list and a column for each token, and those tokens."""
    columns: dict[str, int] = {}
    parts, latest, column_of, known = [], None, np.zeros(0, np.int32), 0
    for table, numbers in Encoder(tokenizer, usable_cores()).encode(Reader(Corpus(texts, tokenizer=tokenizer))):
        tokens = table.strings(known := known if table is latest else 0).decode()
        column_of = grown(column_of, len(table))
        column_of[known : len(table)] = [columns.setdefault(token, len(columns)) for token in tokens]
        latest, known = table, len(table)
        parts.append(column_of[numbers])
    found = np.concatenate(parts)
    counts = csr_matrix((np.ones(len(found), np.float32), found, np.r_[0, np.flatnonzero(found == NEWLINE) + 1]))
    counts.sum_duplicates()
    return counts[:, NEWLINE + 1 :], np.array(list(columns), object)[NEWLINE + 1 :]
