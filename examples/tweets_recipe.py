"""A well-known PyTorch recipe for skip-gram on tweets, as published and as mended. docs/pytorch.md explains.

vecmill dataset twitter-samples tweets
python examples/tweets_recipe.py tweets
"""

import argparse
import itertools
import json
import time
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import track

from vecmill.analysis.classification import classify
from vecmill.text.tokenizer import Tokenizer
from vecmill.torch import PairBatches, SkipGramModel
from vecmill.training.objective import untrained_loss

DIM, WINDOW, NEGATIVES, MIN_COUNT, EPOCHS = 50, 2, 12, 4, 6
TOKENIZER = Tokenizer("tweet", keep_case=True)


@dataclass(frozen=True)
class Recipe:
    """The defaults are the published settings."""

    weight_decay: float = 0.5
    normal_start: bool = True
    tied: bool = True
    batch_size: int = 64
    learning_rate: float = 0.001
    whole_passes: bool = False


# Each mend is added to those before it.
MENDS = {
    "published": {},
    "no weight decay": {"weight_decay": 0},
    "small start": {"normal_start": False},
    "two tables": {"tied": False},
    "mended": {"whole_passes": True, "batch_size": 1024, "learning_rate": 0.01},
}


def drawn_batches(pairs, centre_words, recipe):
    """As published: repeated pairs are removed, and an epoch draws as many pairs as there are centre words."""
    distinct = torch.cat([torch.stack(batch, 1) for batch in pairs]).unique(dim=0)
    for _ in range(EPOCHS * (centre_words // recipe.batch_size)):
        yield distinct[torch.randint(len(distinct), (recipe.batch_size,))].unbind(1)


def train(texts, recipe):
    torch.manual_seed(0)
    tweets = [tokens for tokens in map(TOKENIZER, texts) if recipe.whole_passes or len(tokens) > 2 * WINDOW]
    pairs = PairBatches(
        tweets, recipe.batch_size, window=WINDOW, min_count=MIN_COUNT, subsample=0, unknown=True, shrink_window=False
    )
    if recipe.whole_passes:
        batches = itertools.chain.from_iterable([pairs] * EPOCHS)
    else:
        batches = drawn_batches(pairs, sum(len(tokens) - 2 * WINDOW for tokens in tweets), recipe)

    model = SkipGramModel(pairs.counts, DIM, NEGATIVES, tied=recipe.tied)
    if recipe.normal_start:
        torch.nn.init.normal_(model.inputs.weight)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)

    losses = []
    for centres, contexts in track(batches, "training", console=Console(stderr=True), transient=True):
        loss = model(centres, contexts)
        optimiser.zero_grad()
        (loss * len(centres)).backward()  # the recipe sums its loss
        optimiser.step()
        losses.append(loss.item())
    return model.to_vectors(pairs.keys, TOKENIZER), torch.tensor(losses)


def plot_losses(curves, path):
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="share of the run", ylabel="loss per pair", yscale="log")
    for name, losses in curves.items():
        means = [part.mean() for part in losses.tensor_split(min(50, len(losses)))]
        axes.plot(torch.linspace(0, 1, len(means)), means, label=name)
    axes.axhline(untrained_loss(NEGATIVES), color="grey", linestyle=":", label="all-zero vectors")
    axes.set_yticks([3, 5, 10, 20, 40], ["3", "5", "10", "20", "40"])
    axes.minorticks_off()
    axes.legend()
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the output of `vecmill dataset twitter-samples`")
    parser.add_argument("--run", nargs="+", choices=[*MENDS, "all"], default=["published", "mended"])
    parser.add_argument("--dev", action="store_true", help="use the small development splits")
    parser.add_argument("--plot", default="loss.png")
    options = parser.parse_args()
    train_file, test_file = (options.folder / f"{'dev-' * options.dev}{split}.jsonl" for split in ("train", "test"))
    texts = [json.loads(line)["text"] for line in train_file.read_bytes().splitlines()]

    recipe, curves = Recipe(), {}
    for name, mend in MENDS.items():
        recipe = replace(recipe, **mend)
        if name not in options.run and "all" not in options.run:
            continue
        started = time.perf_counter()
        vectors, curves[name] = train(texts, recipe)
        seconds, last_loss = time.perf_counter() - started, curves[name][-len(curves[name]) // 20 :].mean()
        scores = classify(vectors, train_file, test_file, words_only=True)
        print(
            f"{name}: loss {last_loss:.2f}, test accuracy {scores.vectors.accuracy:.3f} (TF-IDF "
            f"{scores.tfidf.accuracy:.3f}), {seconds:.0f} s"
        )
        for word in filter(vectors.__contains__, ("good", "tomorrow", "sad")):
            print(f"    {word}: {' '.join(key for key, _ in vectors.most_similar(word, 7))}")
    plot_losses(curves, options.plot)


if __name__ == "__main__":
    main()
