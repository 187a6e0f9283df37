"""The objective in PyTorch: the definition that `SkipGramModel` trains by, and that kernels are held to."""

from torch import Tensor
from torch.nn.functional import logsigmoid


def pair_losses(
    centre_rows: Tensor, context_rows: Tensor, negative_rows: Tensor, offset: float
) -> tuple[Tensor, Tensor]:
    """The loss of each pair's real context, and of each of its negatives.

    `negative_rows` is pairs x negatives x dim, or negatives x dim if all pairs share them.
    """
    real = (centre_rows * context_rows).sum(-1)  # pairs
    random = (centre_rows[:, None] @ negative_rows.mT)[:, 0]  # pairs x negatives
    return -logsigmoid(real - offset), -logsigmoid(offset - random)
