"""The subclass. gensim keeps the vocabulary, the callbacks and every query; we read the corpus and train."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

import gensim.models
import numpy as np

from vecmill.errors import warn
from vecmill.gensim.choices import Fit, alpha_for, fit_to, what_we_do_not_train
from vecmill.gensim.reading import Scan
from vecmill.gensim.trainer import Trainer
from vecmill.machine import usable_cores

_Base: Any = gensim.models.Word2Vec
_FITTED = "alpha", "sample", "epochs"
_ABOUT_GENSIMS_QUEUE = "batch_words", "queue_factor", "report_delay"


def _given(method: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    """A call's arguments by name, without those that it left out."""
    names = list(inspect.signature(method).parameters)[1:]
    inspect.signature(method).bind(None, *arguments, **keywords)  # to refuse what gensim would
    return dict(zip(names, arguments, strict=False)) | keywords


def _warn_of_idle(given: Mapping[str, Any]) -> None:
    if idle := [name for name in _ABOUT_GENSIMS_QUEUE if name in given]:
        warn(f"vecmill's trainer has no queue of jobs, so it has no use for {' or '.join(idle)}. Leave that out.")


class Word2Vec(_Base):
    __module__ = "vecmill.gensim"  # saved models name it
    __doc__ = "gensim's Word2Vec, which see. Settings that are left out are chosen as `vecmill.train` would."

    min_alpha_yet_reached: float
    _scan: Scan | None  # of the constructor's corpus, until training takes it
    vecmill_fit: Fit | None = None
    _walks = 0  # from each key, if the last corpus that was scanned holds random walks

    @functools.wraps(_Base.__init__)  # type: ignore[misc]
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        given = _given(_Base.__init__, arguments, keywords)
        is_skip_gram = given.get("sg", not given.get("hs") and "cbow_mean" not in given)
        if is_skip_gram:
            given = {"sg": 1, "workers": usable_cores()} | given
        defaults = inspect.signature(_Base.__init__).parameters
        # Each stays ours to choose for as long as it has the value that we know of.
        self.vecmill_chosen = {name: defaults[name].default for name in _FITTED if name not in given}
        self.vecmill_has_warned = False
        self._reads_once, self._scan = True, None
        try:
            super().__init__(**given)
        finally:
            self._reads_once, self._scan = False, None
        if not what_we_do_not_train(self):
            _warn_of_idle(given)

    def scan_vocab(self, corpus_iterable: Any = None, corpus_file: Any = None, *others: Any, **options: Any) -> Any:
        if self.max_vocab_size:  # which prunes while it counts
            return super().scan_vocab(corpus_iterable, corpus_file, *others, **options)
        scan = Scan(corpus_iterable, corpus_file)
        self.raw_vocab, self._walks = scan.counts(), scan.walks_from_each_key()
        if self._reads_once and not what_we_do_not_train(self):
            self._scan = scan
        return scan.tokens, scan.sentences

    def prepare_vocab(self, *arguments: Any, **keywords: Any) -> Any:
        given = _given(_Base.prepare_vocab, arguments, keywords)
        counts = np.fromiter(self.raw_vocab.values(), np.int64)
        keys = int(np.count_nonzero(counts >= (given.get("min_count") or self.min_count)))
        if keys and not given.get("dry_run") and not what_we_do_not_train(self):
            earlier_tokens = int(self.wv.expandos["count"].sum()) if given.get("update") and len(self.wv) else 0
            self.vecmill_fit = fit_to(int(counts.sum()), keys, self._walks, earlier_tokens)
            self._choose(sample=self.vecmill_fit["sample"], epochs=self.vecmill_fit["epochs"])
        report = super().prepare_vocab(**given)
        self._choose_alpha(self.epochs)
        return report

    def _choose_alpha(self, epochs: int | None) -> None:
        if self.vecmill_fit and len(self.wv) and epochs and epochs > 0 and not what_we_do_not_train(self):
            self._choose(alpha=alpha_for(self, self.vecmill_fit, epochs))
            if not self.train_count:
                self.min_alpha_yet_reached = self.alpha

    def _choose(self, **settings: Any) -> None:
        for name, value in settings.items():
            if self.vecmill_chosen.get(name) == getattr(self, name):
                self.vecmill_chosen[name] = value
                setattr(self, name, value)

    def init_weights(self) -> None:
        super().init_weights()
        self.vecmill_mean = np.zeros(self.vector_size, np.float32)

    @functools.wraps(_Base.train)
    def train(self, *arguments: Any, **keywords: Any) -> tuple[int, int]:
        given = _given(_Base.train, arguments, keywords)
        scan, self._reads_once, self._scan = self._scan, False, None  # a callback may save the model
        if other := what_we_do_not_train(self):
            if not self.vecmill_has_warned:
                self.vecmill_has_warned = True
                warn(f"vecmill does not train {other}, so gensim's own trainer does, which is far slower.")
            return super().train(**given)
        _warn_of_idle(given)
        self._choose_alpha(given.get("epochs"))
        with Trainer(self, scan, is_watched=bool(given.get("callbacks"))) as trainer:
            return super().train(**given, trainer=trainer)

    def _train_epoch(self, sentences: Any, trainer: Trainer | None = None, **options: Any) -> Any:
        if trainer is None:
            return super()._train_epoch(sentences, **options)
        return trainer.train_epoch(sentences, None, *_place_in_run(options))

    def _train_epoch_corpusfile(self, file: Any, trainer: Trainer | None = None, **options: Any) -> Any:
        if trainer is None:
            return super()._train_epoch_corpusfile(file, **options)
        if not options["total_words"]:
            raise ValueError("corpus_file needs total_words. Give total_words=model.corpus_total_words.")
        return trainer.train_epoch(None, file, *_place_in_run(options))


def _place_in_run(options: Mapping[str, Any]) -> tuple[int, int | None, int | None]:
    return options["cur_epoch"], options["total_examples"], options["total_words"]
