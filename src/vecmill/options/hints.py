"""Advice for a name that we do not have: a slip, or a habit from gensim."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Iterable

from vecmill.errors import UnknownOptionError

_OUR_NAMES = {
    "alpha": "learning_rate",
    "callbacks": "on_progress",
    "corpus_file": "source",
    "fname": "path",
    "index2word": "keys",
    "index_to_key": "keys",
    "iter": "epochs",
    "get_index": "find",
    "get_mean_vector": "embed",
    "get_vector": "get",
    "load_word2vec_format": "load",
    "max_final_vocab": "max_vocabulary",
    "ns_exponent": "negative_exponent",
    "positive": "keys",
    "sample": "subsample",
    "save_word2vec_format": "save",
    "sentences": "source",
    "similar_by_key": "most_similar",
    "similar_by_vector": "most_similar",
    "similar_by_word": "most_similar",
    "size": "dim",
    "topn": "k",
    "vector_size": "dim",
    "vectors": "matrix",
    "vocab": "keys",
    "workers": "threads",
    "KeyedVectors": "Vectors",
    "Word2Vec": "train",
}
_ADVICE = {
    **dict.fromkeys(("sg", "hs", "cbow_mean"), "Training is always skip-gram with negative sampling."),
    **dict.fromkeys(("binary", "no_header"), "Reading recognises the format, and writing goes by the file's name."),
    **dict.fromkeys(("evaluate_word_analogies", "evaluate_word_pairs"), "Use vecmill.evaluate(vectors, path)."),
    "compute_loss": "The loss is always in vectors.run.loss.",
    "key_to_index": "Use vectors.find(key) for a row, and `key in vectors` to test for one.",
    "min_alpha": "The rate always falls to zero.",
    "restrict_vocab": "Use among=vectors.keys[:n].",
    "wv": "These are the vectors already, so leave out .wv.",
}


def advice(name: str, ours: Collection[str]) -> str:
    """A sentence to add to an error, with a space before it, or nothing."""
    if name in _ADVICE:
        return f" {_ADVICE[name]}"
    meant = "minus" if name == "negative" and "minus" in ours else _OUR_NAMES.get(name, name)
    guesses = difflib.get_close_matches(meant, ours)
    return f" Did you mean {guesses[0]!r}?" if guesses else ""


def refuse_unknown(function: str, names: Iterable[str], ours: Collection[str]) -> None:
    for name in names:
        if name not in ours:
            raise UnknownOptionError(f"{function} has no option {name!r}.{advice(name, ours)}")


def with_hints[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """An unknown keyword is refused with advice."""
    ours = inspect.signature(function).parameters.keys() - {"self"}

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        refuse_unknown(function.__name__, keywords, ours)
        return function(*arguments, **keywords)

    return call
