"""Trained vectors as the first layer of another model."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import nn

from vecmill.ids import key_of
from vecmill.options.limits import checked_count
from vecmill.text.samples import each_sample
from vecmill.vectors.vectors import Vectors, checked_vectors


class TextEncoder:
    """Turns texts into padded ids for the embedding that `to_embedding` made. Key i has id i + 2."""

    padding_id, unknown_id, first_key_id = 0, 1, 2

    def __init__(self, vectors: Vectors) -> None:
        self.tokenizer = vectors.tokenizer
        self.ids = {key: row for row, key in enumerate(vectors.keys, self.first_key_id)}

    def __call__(self, texts: Iterable[str | Sequence[str]], max_length: int | None = None) -> torch.Tensor:
        """A row for each text or token list, padded on the right, and cut at `max_length` if one is given."""
        max_length = None if max_length is None else checked_count("max_length", max_length)
        tokenized = map(self._tokens, [texts] if isinstance(texts, str) else each_sample(texts, ids=True))
        rows = [[self.ids.get(token, self.unknown_id) for token in tokens[:max_length]] for tokens in tokenized]
        length = max(map(len, rows), default=0)
        padded = [row + [self.padding_id] * (length - len(row)) for row in rows]
        return torch.tensor(padded, dtype=torch.int64).reshape(len(rows), length)

    def _tokens(self, text: Any) -> list[str]:
        if isinstance(text, str | bytes) or not isinstance(text, Iterable):
            return self.tokenizer(key_of(text) or "")  # a missing text is all padding
        return [key for key in map(key_of, text) if key]


def to_embedding(vectors: Vectors, *, freeze: bool = False) -> tuple[nn.Embedding, TextEncoder]:
    """An embedding that holds a copy of the vectors, after a row for padding and one for unknown tokens.

    Both start at zero. The padding row stays there, and the unknown row can learn.
    """
    weights = torch.zeros(TextEncoder.first_key_id + len(checked_vectors(vectors)), vectors.dim, dtype=torch.float32)
    weights.numpy()[TextEncoder.first_key_id :] = vectors.matrix
    embedding = nn.Embedding.from_pretrained(weights, freeze=freeze, padding_idx=TextEncoder.padding_id)
    return embedding, TextEncoder(vectors)
