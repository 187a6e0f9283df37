"""Training beside gensim and fastText, on the same cores. Give a plain-text corpus of short, tokenized lines."""

import json
import textwrap
from pathlib import Path

import numpy as np
from common import COMMAND, CORES, from_gensim, main, median_train, report, run, score, spread, timed, train, warm_up
from gensim.models import KeyedVectors, Phrases, Word2Vec
from gensim.models.word2vec import LineSentence

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}


def on_cpu(epochs):
    """With 0 epochs, vecmill chooses. The peer always gets the same number."""
    return ["--device", "cpu", *(["--epochs", epochs] if epochs else [])]


def builds():
    from vecmill.training.cpu.simd import LANES

    return {"native": {}, "AVX2 only": AVX2} if LANES == 16 else {"native": {}}


def gensim(corpus, dim=100, epochs=0, sets=()):
    """Beside gensim with the same settings. Each of its epochs is followed by a whole run of ours."""
    options = "--dim", dim, *on_cpu(epochs)
    for environment in builds().values():
        warm_up("--dim", dim, **environment)
    chosen = train(corpus, *options)[1]["settings"]
    epochs, rate = chosen["epochs"], chosen["learning_rate"]
    model = Word2Vec(
        sg=1, workers=CORES, vector_size=dim, window=chosen["window"], negative=chosen["negatives"],
        min_count=chosen["min_count"], sample=chosen["subsample"],
    )  # fmt: skip
    reading, _ = timed(model.build_vocab, corpus_file=str(corpus))
    peer, ours, scores = [], {build: [] for build in builds()}, {}
    for epoch in range(epochs):
        rates = {"start_alpha": rate * (1 - epoch / epochs), "end_alpha": max(rate * (1 - (epoch + 1) / epochs), 1e-4)}
        seconds, _ = timed(
            model.train, corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=1, **rates
        )
        peer.append(seconds * epochs)
        for build, environment in builds().items():
            ours[build].append(train(corpus, *options, **environment))
            scores[build] = score("model", sets) if epoch == epochs - 1 else None
    millions = model.corpus_total_words * epochs / 1e6
    print(f"gensim: {spread([millions / seconds for seconds in peer], 2)}M words/s, {both_scores(model.wv, sets)}")
    for build, runs in ours.items():
        training = [result["seconds"]["train"] for _, result in runs]
        whole = [ran.seconds for ran, _ in runs]
        print(f"{build}: {spread([millions / seconds for seconds in training])}M words/s, {scores[build]}")
        print(f"    training, times gensim: {spread(np.divide(peer, training))}")
        print(f"    whole command: {spread(whole)} s, times gensim: {spread(np.add(peer, reading) / whole)}")
        print(f"    {max(ran.megabytes for ran, _ in runs):.0f} MB")


def both_scores(keyed, sets):
    centred = vecmill.Vectors(keyed.index_to_key, keyed.vectors - keyed.vectors.mean(0))
    return f"{score(from_gensim(keyed), sets)}; centred, {score(centred, sets)}"


def gensim_quality(corpus, settings="{}", sets=()):
    """The score of gensim's skip-gram with its own defaults, or with other settings in JSON."""
    print(both_scores(Word2Vec(corpus_file=str(corpus), sg=1, workers=CORES, **json.loads(settings)).wv, sets))


def program(corpus, path, flags="", turns=3, sets=()):
    """By turns with any program that has word2vec's flags. A run of one epoch tells what is not training."""
    warm_up()
    chosen = train(corpus, "--device", "cpu")[1]["settings"]
    arguments = [
        path, "-train", corpus, "-output", "peer.bin", "-binary", 1, "-size", chosen["dim"], "-threads", CORES,
        "-window", chosen["window"], "-negative", chosen["negatives"], "-min-count", chosen["min_count"],
        "-sample", chosen["subsample"], *flags.split(), "-iter",
    ]  # fmt: skip
    epochs, ratios = chosen["epochs"], []
    for _ in range(turns):
        one, whole = (run(*arguments, count).seconds for count in (1, epochs))
        ratios.append((whole - one) * epochs / (epochs - 1) / train(corpus, "--device", "cpu")[1]["seconds"]["train"])
    theirs = both_scores(KeyedVectors.load_word2vec_format("peer.bin", binary=True), sets)
    print(f"training, times {path.name}: {spread(ratios)}; our {score('model', sets)}; its {theirs}")


def release(corpus, source, dim=100, turns=5):
    """One thread, by turns with the vecmill in another `src` folder. Each turn is one epoch."""
    options = "--dim", dim, "--threads", 1, *on_cpu(1)
    for build, environment in builds().items():
        both = environment, environment | {"PYTHONPATH": str(source)}
        speeds = [[train(corpus, *options, **each)[1]["words_per_second"] for each in both] for _ in range(turns + 1)]
        print(f"{build}: {spread([ours / theirs for ours, theirs in speeds[1:]], 2)} times as fast")


def cbow(corpus, turns=3, sets=()):
    """Both with their own defaults, which for gensim means CBOW."""
    warm_up()
    ratios = []
    for _ in range(turns):
        peer, model = timed(Word2Vec, corpus_file=str(corpus), workers=CORES)
        ratios.append(peer / train(corpus, "--device", "cpu")[0].seconds)
    print(f"whole command, times gensim's CBOW: {spread(ratios)}; our {score('model', sets)}")
    print(f"its {both_scores(model.wv, sets)}")


def reading(corpus):
    """Reading and encoding alone, once everything is loaded, beside gensim's counting."""
    runs = [timed(encode, open_source(corpus), Settings())[0] for _ in range(6)]
    seconds = sorted(runs[1:])[2]
    peer, _ = timed(Word2Vec().build_vocab, corpus_file=str(corpus))
    report(
        "reading",
        seconds,
        "gensim, which only splits at spaces,",
        peer,
        f"{corpus.stat().st_size / seconds / 1e6:.0f} MB/s",
    )


def wrapping(corpus, pairs):
    """A corpus wrapped at 72 columns beside itself: the speed of reading, and the score on rated pairs."""
    lines = corpus.read_text().splitlines()
    Path("wrapped.txt").write_text("\n\n".join(textwrap.fill(line, 72) for line in lines))
    reading(Path("wrapped.txt"))
    for name, path, unit in [
        ("as it is", corpus, None),
        ("wrapped", "wrapped.txt", None),
        ("by line", "wrapped.txt", "line"),
    ]:
        scores = [vecmill.evaluate(vecmill.train(path, unit=unit, seed=seed), pairs).score for seed in range(3)]
        print(f"{name}: {sum(scores) / 3:.1f}")


def subwords(corpus, epochs=0, sets=()):
    """--subwords beside the `fasttext` program."""
    warm_up("--subwords")
    plain, _ = median_train(corpus, *on_cpu(epochs))
    ran, result = median_train(corpus, "--subwords", *on_cpu(epochs))
    peer = run(
        "fasttext", "skipgram", "-input", corpus, "-output", "peer", "-thread", CORES, "-epoch", result["epochs"]
    )
    theirs = both_scores(KeyedVectors.load_word2vec_format("peer.vec"), sets)
    ours = vecmill.load("model")
    on_rows = score(vecmill.Vectors(ours.keys, ours.matrix), sets)  # a .vec file has nothing for unseen words
    print(f"{on_rows}; with unseen words, {score(ours, sets)}; fastText's {theirs}")
    note = f"{ran.seconds / plain.seconds:.2f} times a plain run"
    report(
        "subwords, whole command",
        ran.seconds,
        "fastText",
        peer.seconds,
        f"{note}, {ran.megabytes:.0f} MB (fastText {peer.megabytes:.0f})",
    )


def phrases(corpus):
    """Reading a corpus, finding its phrases and joining them, beside gensim's Phrases."""
    runs = [timed(encode, open_source(corpus), Settings(phrases=True)) for _ in range(4)]
    seconds = sorted(seconds for seconds, _ in runs[1:])[1]
    finding, model = timed(lambda: Phrases(LineSentence(corpus), scoring="npmi", threshold=0.5).freeze())
    joining, _ = timed(lambda: sum(len(model[line]) for line in LineSentence(corpus)))
    note = (
        f"{len(runs[0][1].tokenizer.phrases):,} phrases (gensim {len(model.phrasegrams):,}, "
        f"in {finding:.1f} s before joining)"
    )
    report("phrases", seconds, "gensim", finding + joining, note)


def start():
    """The first run on a machine, which compiles."""
    warm_up()
    cold, warm = (train("warm.txt", "--epochs", 1, NUMBA_CACHE_DIR="cache")[0].seconds for _ in range(2))
    report("first compile", cold - warm)
    report("demo, from cold", run(*COMMAND, "demo", NUMBA_CACHE_DIR="other-cache").seconds)


if __name__ == "__main__":
    main(__doc__, gensim, gensim_quality, program, release, cbow, reading, wrapping, subwords, phrases, start)
