"""From any source to a corpus to train on."""

from collections.abc import Callable

from vecmill.corpus.encoded import EncodedCorpus, encode
from vecmill.corpus.portion import EVERYTHING, Portion
from vecmill.corpus.vocabulary import NOTHING_EARLIER, Earlier
from vecmill.corpus.walks import walk
from vecmill.options.settings import Settings
from vecmill.sources.edges import EdgeSource
from vecmill.sources.source import Source


def read_corpus(
    source: Source,
    settings: Settings,
    portion: Portion = EVERYTHING,
    on_tokens: Callable[[int], None] = lambda _: None,
    earlier: Earlier = NOTHING_EARLIER,
) -> EncodedCorpus:
    if isinstance(source, EdgeSource):
        return walk(source, settings, portion, on_tokens)
    return encode(source, settings, portion, on_tokens, earlier)
