"""Training beside gensim and fastText, on the same cores. Give a plain-text corpus of short, tokenized lines."""

import textwrap
from pathlib import Path

from common import COMMAND, CORES, from_gensim, main, median_train, report, run, score, timed, train, warm_up
from gensim.models import Phrases, Word2Vec
from gensim.models.word2vec import LineSentence

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}


def on_cpu(epochs):
    """With 0 epochs, vecmill chooses. The peer always gets the same number."""
    return ["--device", "cpu", *(["--epochs", epochs] if epochs else [])]


def gensim(corpus, dim=100, epochs=0, sets=()):
    """Speed, memory and quality beside gensim with the same settings."""
    from vecmill.training.cpu.simd import LANES

    builds = {"native": {}, "AVX2 only": AVX2} if LANES == 16 else {"native": {}}
    options, ours = ["--dim", dim, *on_cpu(epochs)], {build: [] for build in builds}

    def time_ours():
        """Before and after gensim, since a shared machine's speed drifts."""
        for build, environment in builds.items():
            ours[build] += [(*train(corpus, *options, **environment), score("model", sets)) for _ in range(3)]

    for environment in builds.values():
        warm_up("--dim", dim, **environment)
    time_ours()
    chosen = ours["native"][0][1]["settings"]
    model = Word2Vec(
        sg=1, workers=CORES, vector_size=dim, window=chosen["window"], negative=chosen["negatives"],
        min_count=chosen["min_count"], sample=chosen["subsample"], alpha=chosen["learning_rate"],
    )  # fmt: skip
    reading, _ = timed(model.build_vocab, corpus_file=str(corpus))
    training, _ = timed(
        model.train, corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=chosen["epochs"]
    )
    print(
        f"gensim: {model.corpus_total_words * chosen['epochs'] / training / 1e6:.2f}M words/s, "
        f"{score(from_gensim(model.wv), sets)}"
    )
    time_ours()
    for build, runs in ours.items():
        ran, result, quality = sorted(runs, key=lambda run: run[1]["seconds"]["train"])[3]  # the slower middle one
        tables = 2 * result["vocabulary"] * dim * 4 / 1e6
        speed, seconds = f"{result['words_per_second'] / 1e6:.1f}M words/s", result["seconds"]
        report(f"{build}, training", seconds["train"], "gensim", training, f"{speed}, {quality}")
        with_setup = seconds["prepare"] + seconds["train"] + seconds["finish"]
        report(f"{build}, with loading the kernel and making the vectors", with_setup, "gensim", training)
        report(
            f"{build}, whole command",
            ran.seconds,
            "gensim",
            reading + training,
            f"{ran.megabytes:.0f} MB, of which tables {tables:.0f}",
        )


def cbow(corpus, sets=()):
    """Both with their own defaults, which for gensim means CBOW."""
    warm_up()
    ran, _ = median_train(corpus, "--device", "cpu")
    peer, model = timed(Word2Vec, corpus_file=str(corpus), workers=CORES)
    note = f"{score('model', sets)} (gensim's {score(from_gensim(model.wv), sets)})"
    report("whole command", ran.seconds, "gensim's CBOW", peer, note)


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
    note = (
        f"{score('model', sets)} (fastText's {score('peer.vec', sets)}), "
        f"{ran.seconds / plain.seconds:.2f} times a plain run"
    )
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
    main(__doc__, gensim, cbow, reading, wrapping, subwords, phrases, start)
