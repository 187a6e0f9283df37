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
    """Turns texts into padded ids for the embedding that `to_embedding` made. Key i has id i + 2.

    Args:
        vectors: Whose keys and tokenizer to use.

    Example:
        >>> from vecmill.torch import TextEncoder
        >>> encoder = TextEncoder(vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]))
        >>> encoder.ids
        {'tea': 2, 'coffee': 3}
    """

    padding_id, unknown_id, first_key_id = 0, 1, 2

    def __init__(self, vectors: Vectors) -> None:
        self.tokenizer = vectors.tokenizer
        self.ids = {key: row for row, key in enumerate(vectors.keys, self.first_key_id)}

    def __call__(self, texts: Iterable[str | Sequence[str]], max_length: int | None = None) -> torch.Tensor:
        """Texts as ids, with 1 for an unknown token.

        Args:
            texts: Texts or token lists.
            max_length: Cut longer ones to so many tokens.

        Returns:
            An int64 tensor with a row for each text, padded on the right with 0.

        Example:
            >>> from vecmill.torch import TextEncoder
            >>> encoder = TextEncoder(vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]))
            >>> encoder(["Tea or coffee", "tea"]).tolist()
            [[2, 1, 3], [2, 0, 0]]
        """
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
    """Trained vectors as the first layer of another model.

    Args:
        vectors: They are copied, after a row for padding and one for unknown tokens. Both start at zero.
        freeze: Keep all rows as they are. Otherwise only the padding row stays.

    Returns:
        The embedding, and an encoder from texts to its ids.

    Example:
        >>> from vecmill.torch import to_embedding
        >>> embedding, encoder = to_embedding(vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]))
        >>> embedding(encoder(["tea"])).tolist()
        [[[4.0, 3.0]]]
    """
    weights = torch.zeros(TextEncoder.first_key_id + len(checked_vectors(vectors)), vectors.dim, dtype=torch.float32)
    weights.numpy()[TextEncoder.first_key_id :] = vectors.matrix
    embedding = nn.Embedding.from_pretrained(weights, freeze=freeze, padding_idx=TextEncoder.padding_id)
    return embedding, TextEncoder(vectors)
