"""Skip-gram in PyTorch: a model to learn from and change, batches to feed it, and a way into other models."""

from vecmill.errors import require

require("torch", "torch", "vecmill.torch")

from vecmill.torch.embedding import TextEncoder, to_embedding  # noqa: E402
from vecmill.torch.model import SkipGramModel  # noqa: E402
from vecmill.torch.pairs import PairBatches  # noqa: E402

__all__ = ["PairBatches", "SkipGramModel", "TextEncoder", "to_embedding"]
