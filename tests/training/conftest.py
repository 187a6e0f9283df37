import numpy as np
import pytest
import torch

from vecmill.corpus.encoded import encode
from vecmill.torch import SkipGramModel
from vecmill.training.plan import make_plan
from vecmill.training.request import Request


@pytest.fixture(scope="session")
def plan_for():
    def plan(source, **settings):
        request = Request.of(source, {"min_count": 1} | settings)
        return make_plan(encode(request.source, request.settings()), request.settings())

    return plan


@pytest.fixture(scope="session")
def reference():
    """What the PyTorch model makes of weighted (centre, context) pairs that all share some negatives.

    Returns the downhill direction for both matrices, and the summed loss.
    """

    def descend(inputs, outputs, pairs, shared, negatives, offset):
        model = SkipGramModel([1] * len(inputs), inputs.shape[1], offset=offset).double()
        model.inputs.weight.data, model.outputs.weight.data = (
            torch.tensor(t, dtype=torch.float64) for t in (inputs, outputs)
        )
        centres, contexts, weights = (torch.tensor(np.array(column)) for column in zip(*pairs, strict=True))
        real, random = model.losses(centres, contexts, torch.tensor(shared).long().expand(len(pairs), -1))
        loss = (weights * (real + negatives * random.mean(1))).sum()
        loss.backward()
        return -model.inputs.weight.grad.numpy(), -model.outputs.weight.grad.numpy(), loss.item()

    return descend
