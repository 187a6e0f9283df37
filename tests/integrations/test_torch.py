import functools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch

import vecmill
from vecmill.torch import PairBatches, SkipGramModel, to_embedding


def named_pairs(batches, load=iter):
    return Counter((batches.keys[a], batches.keys[b]) for batch in load(batches) for a, b in zip(*batch, strict=True))


def test_the_loss_is_the_stated_objective():
    model = SkipGramModel([0, 0, 5], dim=1, negatives=2)
    model.inputs.weight.data, model.outputs.weight.data = (
        torch.tensor([[2.0], [0], [0]]),
        torch.tensor([[0], [0.5], [-1.5]]),
    )
    expected = math.log(1 + math.exp(-1)) + 2 * math.log(1 + math.exp(-3))
    assert model(torch.tensor([0, 0]), torch.tensor([1, 1])).item() == pytest.approx(expected)


def test_ids_of_any_one_shape_are_pairs_and_are_never_broadcast():
    model, ids = SkipGramModel([0, 0, 5], dim=4), torch.tensor([[0, 1, 2], [1, 1, 0]])
    torch.nn.init.normal_(model.outputs.weight)
    assert model(ids, 2 - ids) == model(ids.ravel().tolist(), 2 - ids.ravel().numpy())
    with pytest.raises(vecmill.VecmillError, match="one context"):
        model(ids[0], ids[0, :, None])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SkipGramModel(5000, 50), "how often each id occurs"),
        (lambda: SkipGramModel(Counter("aab")), "how often each id occurs"),
        (lambda: SkipGramModel([0, 0]), "how often each id occurs"),
        (lambda: SkipGramModel([1, 2], dim=0), "`dim` must be"),
        (lambda: PairBatches(["the", "cat"] * 9), "flat list of tokens"),
        (lambda: PairBatches(["a b"] * 9, negatives=3), "`negatives` does not change the pairs"),
    ],
)
def test_a_tutorials_habits_are_corrected(call, message):
    with pytest.raises(vecmill.VecmillError, match=message):
        call()


@pytest.mark.parametrize("total", [1, 98])
def test_negatives_follow_their_own_ids_counts_or_shares(total):
    torch.manual_seed(0)
    drawn = SkipGramModel(np.array([16, 0, 81, 1]) / total).draw_negatives(50_000).ravel()
    assert (drawn.bincount() / len(drawn)).tolist() == pytest.approx([8 / 36, 0, 27 / 36, 1 / 36], abs=0.003)


def test_the_whole_model_moves_with_its_device():
    loss = SkipGramModel([1, 2]).to("meta")(torch.tensor([0]), torch.tensor([1]))
    assert loss.device.type == "meta"


@pytest.mark.parametrize(
    ("options", "optimiser"),
    [({}, torch.optim.Adam), ({"tied": True}, torch.optim.Adam), ({"sparse": True}, torch.optim.SparseAdam)],
)
def test_a_plain_training_loop_finds_planted_clusters(planted, options, optimiser):
    torch.manual_seed(0)
    batches = PairBatches(planted.lines(1000), 512)
    model = SkipGramModel(batches.counts, 16, **options)
    optimiser = optimiser(model.parameters(), lr=0.02)
    for centres, contexts in batches:
        optimiser.zero_grad()
        model(centres, contexts).backward()
        optimiser.step()
    assert planted.purity(model.to_vectors(batches.keys, batches.tokenizer)) == 1


def test_pairs_are_exactly_those_within_the_window_and_the_line():
    texts, options = ["a b rare1 a", "b rare2"], {"window": 1, "min_count": 2, "subsample": 0}
    assert named_pairs(PairBatches(texts, 3, **options)) == {("a", "b"): 2, ("b", "a"): 2}
    batches = PairBatches(texts, 3, unknown=True, **options)
    assert (batches.keys, batches.counts.tolist()) == (["<unk>", "a", "b"], [2, 2, 2])
    one_way = {("a", "b"): 1, ("b", "<unk>"): 2, ("<unk>", "a"): 1}
    assert named_pairs(batches) == one_way | {(b, a): count for (a, b), count in one_way.items()}
    assert [len(centres) for centres, _ in batches] == [3, 3, 2]


def test_the_shrinking_window_gives_skip_grams_weights_and_epochs_differ():
    batches = PairBatches(["a b c d e"] * 6000, window=3, subsample=0)
    pairs = named_pairs(batches)
    assert [pairs["a", other] / 6000 for other in "bcde"] == pytest.approx([1, 2 / 3, 1 / 3, 0], abs=0.025)
    assert not torch.equal(next(iter(batches))[0], next(iter(batches))[0])


def test_loader_workers_divide_an_epoch():
    batches = PairBatches(["a b"] * 3000, 100, subsample=0)
    loader = functools.partial(torch.utils.data.DataLoader, batch_size=None, num_workers=2)
    assert named_pairs(batches, loader)["a", "b"] == pytest.approx(3000, abs=9)  # a cut may fall inside a line


def test_an_embedding_has_its_own_padding_and_unknown_rows_and_its_own_copy(model):
    embedding, encoder = to_embedding(model)
    ids, before = encoder(["T0W0 nonsense t1w1", "t1w1"]), model.matrix.copy()
    assert (ids[0, 1].item(), ids[1, 1:].tolist()) == (1, [0, 0])
    assert np.array_equal(embedding(ids)[0, 0].detach(), model["t0w0"])
    embedding(ids).sum().backward()
    torch.optim.SGD(embedding.parameters(), lr=1).step()
    assert (embedding.weight[0].any(), embedding.weight[1].all()) == (False, True)
    assert np.array_equal(model.matrix, before)


def test_the_encoder_gives_a_row_for_each_cell_and_vectors_can_be_made_again_from_the_weights():
    embedding, encoder = to_embedding(vecmill.Vectors(["tea", 7], [[1, 0], [1, 1]]))
    assert encoder(pd.DataFrame({"text": ["Tea 7", None]})).tolist() == [[2, 3], [0, 0]]
    assert encoder(torch.tensor([[7, 8], [8, 7]])).tolist() == [[3, 1], [1, 3]]
    tuned = vecmill.Vectors(["tea", 7], embedding.weight[2:])
    assert tuned.most_similar(embedding.weight[3], 1)[0].key == tuned.name(torch.tensor(7)) == "7"
