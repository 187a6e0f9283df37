"""gensim's `Word2Vec`, with vecmill's trainer inside."""

from vecmill.errors import require

require("gensim", "gensim", "vecmill.gensim")

from vecmill.gensim.word2vec import Word2Vec  # noqa: E402

__all__ = ["Word2Vec"]
