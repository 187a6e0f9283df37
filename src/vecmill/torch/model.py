"""Skip-gram with negative sampling, written to be read. The fast kernels are tested against it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from vecmill.arrays import Array
from vecmill.errors import InputError, quoted
from vecmill.options.limits import checked_number
from vecmill.options.option import declarations
from vecmill.options.settings import Settings
from vecmill.text.tokenizer import Tokenizer
from vecmill.training.objective import centre, negative_chances
from vecmill.training.reference import pair_losses
from vecmill.vectors.vectors import Vectors


class SkipGramModel(nn.Module):
    """Learns to tell a word's real contexts from random words. `counts[i]` is how often id i occurs.

    With `tied`, one table serves centres and contexts. With `sparse`, gradients hold only the rows of
    the batch, which suits large vocabularies and needs SGD, Adagrad or SparseAdam. `offset` is taken off
    every score: word2vec has none, and `vecmill.train` uses log(negatives).
    """

    cumulative: Tensor
    offset = 0.0

    def __init__(
        self,
        counts: Sequence[int] | Array,
        dim: int = Settings.dim,
        negatives: int = Settings.negatives,
        *,
        tied: bool = False,
        sparse: bool = False,
        negative_exponent: float = Settings.negative_exponent,
        offset: float = 0.0,
    ) -> None:
        super().__init__()
        for name, value in {"dim": dim, "negatives": negatives, "negative_exponent": negative_exponent}.items():
            declarations(Settings)[name].checked(value)
        counts = _checked_counts(counts)
        self.negatives, self.offset = negatives, checked_number("offset", offset, float, -100, 100)
        self.inputs = nn.Embedding(len(counts), dim, sparse=sparse)
        self.outputs = self.inputs if tied else nn.Embedding(len(counts), dim, sparse=sparse)
        # Small at first: standard normal rows would saturate every sigmoid.
        nn.init.zeros_(self.outputs.weight)
        nn.init.uniform_(self.inputs.weight, -0.5 / dim, 0.5 / dim)
        # Integers, since float32 is too coarse for a large vocabulary and not every device has float64.
        cumulative = negative_chances(counts, negative_exponent).cumsum()
        self.register_buffer("cumulative", torch.from_numpy(cumulative / cumulative[-1] * 2**48).long())

    def draw_negatives(self, pairs: int) -> Tensor:
        draws = torch.randint(2**48, (pairs, self.negatives), device=self.cumulative.device)
        return torch.searchsorted(self.cumulative, draws, right=True)

    def losses(self, centres: Tensor, contexts: Tensor, negatives: Tensor) -> tuple[Tensor, Tensor]:
        """The loss of each pair's real context, and of each of its negatives."""
        return pair_losses(self.inputs(centres), self.outputs(contexts), self.outputs(negatives), self.offset)

    def forward(self, centres: Tensor, contexts: Tensor) -> Tensor:
        """The mean loss per pair. The ids may be on any device, in two tensors of any one shape."""
        centres, contexts = (torch.as_tensor(ids, device=self.cumulative.device) for ids in (centres, contexts))
        if centres.shape != contexts.shape:  # broadcasting would pair every centre with every context
            raise InputError(f"each centre needs one context, but the shapes are {centres.shape} and {contexts.shape}.")
        real, random = self.losses(centres.flatten(), contexts.flatten(), self.draw_negatives(centres.numel()))
        return (real + random.sum(-1)).mean()

    def get_embeddings(self) -> Array:
        """A copy of the centres' table, with a row for each id."""
        return self.inputs.weight.detach().to("cpu", torch.float32, copy=True).numpy()

    def to_vectors(self, keys: Sequence[str], tokenizer: Tokenizer | None = None) -> Vectors:
        """The embeddings, centred as vecmill's are, for neighbours, `embed`, plots and files."""
        matrix = self.get_embeddings()
        centre(matrix)
        return Vectors(keys, matrix, tokenizer=tokenizer)


def _checked_counts(counts: Sequence[int] | Array) -> Array:
    array = np.asarray(counts)
    if array.ndim != 1 or array.dtype.kind not in "iuf" or not (array.any() and (array >= 0).all()):
        raise InputError(
            f"`counts` must list how often each id occurs, as PairBatches.counts does, not {quoted(counts)}."
        )
    return array / array[array > 0].min()  # so that shares of the corpus serve as well as counts
