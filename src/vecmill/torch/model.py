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
    """Learns to tell a word's real contexts from random words.

    Args:
        counts: How often each id occurs.
        dim: Numbers in each vector.
        negatives: Random ids to contrast each pair with.
        tied: One embedding serves centres and contexts.
        sparse: Gradients hold only the batch's rows, which suits many ids and needs SGD, Adagrad or SparseAdam.
        negative_exponent: Negatives are drawn by count to this power.
        offset: Taken off every score. word2vec has none, and `vecmill.train` uses log(negatives) + 0.6.

    Example:
        >>> from vecmill.torch import SkipGramModel
        >>> model = SkipGramModel([30, 20, 10], dim=8)
        >>> model(centres=[0, 1], contexts=[1, 2]).backward()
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
        """Draw random ids by their counts.

        Args:
            pairs: How many pairs need negatives.

        Returns:
            Ids of shape (pairs, negatives).

        Example:
            >>> from vecmill.torch import SkipGramModel
            >>> model = SkipGramModel([30, 20, 10], dim=8)
            >>> model.draw_negatives(64).shape
            torch.Size([64, 5])
        """
        draws = torch.randint(2**48, (pairs, self.negatives), device=self.cumulative.device)
        return torch.searchsorted(self.cumulative, draws, right=True)

    def losses(self, centres: Tensor, contexts: Tensor, negatives: Tensor) -> tuple[Tensor, Tensor]:
        """The parts of the loss, for given negatives.

        Args:
            centres: An id for each pair.
            contexts: Likewise.
            negatives: Ids of shape (pairs, negatives).

        Returns:
            The loss of each pair's real context, and of each of its negatives.

        Example:
            >>> from vecmill.torch import SkipGramModel
            >>> model = SkipGramModel([30, 20, 10], dim=8)
            >>> real, random = model.losses(torch.tensor([0]), torch.tensor([1]), model.draw_negatives(1))
            >>> real.shape, random.shape
            (torch.Size([1]), torch.Size([1, 5]))
        """
        return pair_losses(self.inputs(centres), self.outputs(contexts), self.outputs(negatives), self.offset)

    def forward(self, centres: Tensor, contexts: Tensor) -> Tensor:
        """Draw negatives, and score a batch of pairs.

        Args:
            centres: Ids, of any shape and on any device.
            contexts: Ids of the same shape.

        Returns:
            The mean loss per pair.

        Example:
            >>> from vecmill.torch import SkipGramModel
            >>> model = SkipGramModel([30, 20, 10], dim=8)
            >>> round(model([0, 1], [1, 2]).item(), 2)  # six coin tosses, before any training
            4.16
        """
        centres, contexts = (torch.as_tensor(ids, device=self.cumulative.device) for ids in (centres, contexts))
        if centres.shape != contexts.shape:  # broadcasting would pair every centre with every context
            raise InputError(f"each centre needs one context, but the shapes are {centres.shape} and {contexts.shape}.")
        real, random = self.losses(centres.flatten(), contexts.flatten(), self.draw_negatives(centres.numel()))
        return (real + random.sum(-1)).mean()

    def get_embeddings(self) -> Array:
        """The centres' embedding.

        Returns:
            A copy as a NumPy array, with a row for each id.

        Example:
            >>> from vecmill.torch import SkipGramModel
            >>> model = SkipGramModel([30, 20, 10], dim=8)
            >>> model.get_embeddings().shape
            (3, 8)
        """
        return self.inputs.weight.detach().to("cpu", torch.float32, copy=True).numpy()

    def to_vectors(self, keys: Sequence[str], tokenizer: Tokenizer | None = None) -> Vectors:
        """The embeddings as `Vectors`, for neighbours, `embed`, plots and files.

        Args:
            keys: The key of each id.
            tokenizer: How later text is read. `PairBatches` has the one that read the corpus.

        Returns:
            Vectors, centred as vecmill's own are.

        Example:
            >>> from vecmill.torch import SkipGramModel
            >>> model = SkipGramModel([30, 20, 10], dim=8)
            >>> model.to_vectors(["tea", "coffee", "king"])
            <Vectors: 3 keys of 8 dimensions>
        """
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
