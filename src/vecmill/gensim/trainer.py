"""The epochs of one call of `train`, on our back ends and in a gensim model's own arrays.

`wv.vectors` holds the finished vectors, and `syn1neg` the output rows. The input rows follow from those and from
the model's `vecmill_mean`, as in `TrainingState`.
"""

import contextlib
import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gensim.models.word2vec import LineSentence

from vecmill.corpus.encoded import EncodedCorpus
from vecmill.corpus.vocabulary import Vocabulary
from vecmill.gensim.choices import keep_chances_of, scales_and_mean, settings_of
from vecmill.gensim.reading import Scan
from vecmill.options.settings import Settings
from vecmill.text.tokenizer import GIVEN, Tokenizer
from vecmill.training.devices import open_backend
from vecmill.training.losses import Losses
from vecmill.training.matrices import OUTPUT_SHARE
from vecmill.training.memory import check_memory
from vecmill.training.objective import context_weights, mean_to_take_off
from vecmill.training.plan import make_plan
from vecmill.training.schedule import Position, passage_length, rounds_from


class Trainer(contextlib.ExitStack):
    """`scan` is the corpus, if it has been read already. With `is_watched`, callbacks use the model between epochs."""

    def __init__(self, model: Any, scan: Scan | None, is_watched: bool) -> None:
        super().__init__()
        self._model, self._unused_scan, self._is_watched = model, scan, is_watched
        self._seed = int(model.random.randint(2**31))
        self._checksum: int | None = None
        self._repeats = False  # whether each pass over the corpus is known to give the same

    def train_epoch(
        self,
        sentences: Iterable[Any] | None,
        file: Any,
        epoch: int,
        total_examples: int | None,
        total_words: int | None,
    ) -> tuple[int, int, int]:
        """Return the tokens that were trained on, all tokens, and the rounds."""
        model, started = self._model, time.perf_counter()
        is_new = not self._repeats and self._read(sentences, file)
        if is_new or self._is_watched:
            self._load()
        # gensim lets the rate fall by how much of the announced total has passed.
        share = self._sentences / total_examples if total_examples and not file else self._tokens / (total_words or 1)
        rounds = 0
        if self._kept:
            rounds = self._train(epoch, share)
            self._publish()  # for callbacks, and so that Ctrl-C loses only one epoch
        if model.compute_loss:
            model.running_training_loss += (self._losses.of_epoch(epoch) or 0) * self._pairs()
        seconds = time.perf_counter() - started
        model.total_train_time += seconds
        counts = self._sentences, total_examples, self._tokens, total_words, self._kept
        model._log_epoch_end(epoch, *counts, seconds, is_corpus_file_mode=bool(file))
        return self._kept, self._tokens, rounds

    def _read(self, sentences: Iterable[Any] | None, file: Any) -> bool:
        """Return whether it differs from the last epoch's. An iterable may yield fresh walks, say, in each pass."""
        model, is_fixed = self._model, bool(file or self._unused_scan) or isinstance(sentences, Sequence | LineSentence)
        scan, self._unused_scan = self._unused_scan or Scan(sentences, file), None
        ids, uses, checksum = scan.as_rows(model.wv.key_to_index)
        is_new, self._checksum = checksum != self._checksum, checksum
        self._repeats = is_fixed or not is_new
        if is_new:
            self._sentences, self._tokens, self._lengths = scan.sentences, scan.tokens, scan.lengths
            vocabulary = Vocabulary(model.wv.index_to_key, model.wv.expandos["count"])
            self._open(EncodedCorpus(ids, vocabulary, scan.tokens, Tokenizer(GIVEN), None, True, checksum))
            self._is_used = uses > 0
            self._kept = round(float(uses @ self._plan.keep_chances))
        return is_new

    def _open(self, corpus: EncodedCorpus) -> None:
        self.close()
        model = self._model
        scales, self._mean_scale = scales_and_mean(model.wv)
        settings = Settings(
            **settings_of(model),
            epochs=model.epochs,
            learning_rate=model.alpha / self._mean_scale,
            subsample=0,
            seed=self._seed,
            threads=max(model.workers, 1),
        )
        self._plan = replace(make_plan(corpus, settings), keep_chances=keep_chances_of(model.wv), rate_scales=scales)
        check_memory(self._plan, ranks=1)
        self._losses = Losses(self._plan, starts_trained=bool(model.syn1neg.any()), rate=("alpha", model.alpha))
        self._backend = self.enter_context(contextlib.closing(open_backend(self._plan, settings)))

    def _train(self, epoch: int, share: float) -> int:
        plan, backend = self._plan, self._backend
        rounds = math.ceil(plan.corpus.length / backend.round_tokens)
        passage = passage_length(plan, plan.corpus.length // rounds, backend.longest_passage)
        spans = rounds_from(Position(epoch), plan, rounds, passage, rank=0)
        for number, (span, _) in zip(range(rounds), spans, strict=False):
            first, last = (self._model._get_next_alpha(share * k / rounds, epoch) for k in (number, number + 1))
            span = span._replace(first_rate=first / self._mean_scale, last_rate=last / self._mean_scale)
            self._losses.add(epoch, backend.train(span))
        return rounds

    def _load(self) -> None:
        model = self._model
        with self._backend.filling() as matrices:
            for matrix in matrices:
                matrix[:, model.vector_size :] = 0
            inputs, outputs = (matrix[:, : model.vector_size] for matrix in matrices)
            np.multiply(model.syn1neg, -OUTPUT_SHARE, out=inputs)
            inputs += model.wv.vectors
            inputs += model.vecmill_mean
            outputs[:] = model.syn1neg

    def _publish(self) -> None:
        """As in gensim, a key that the corpus lacks keeps its vector. The mean must then stay too."""
        model, is_used = self._model, self._is_used[:, None]
        vectors = model.wv.vectors
        inputs, outputs = (matrix[:, : model.vector_size] for matrix in self._backend.on_host())
        model.syn1neg[:] = outputs
        np.multiply(outputs, OUTPUT_SHARE, out=vectors, where=is_used)
        np.add(vectors, inputs, out=vectors, where=is_used)
        if np.all(self._is_used | (self._plan.keep_chances == 0)):
            model.vecmill_mean = mean_to_take_off(vectors)
        np.subtract(vectors, model.vecmill_mean, out=vectors, where=is_used)
        model.wv.norms = None

    def _pairs(self) -> float:
        """How many pairs of a centre and a context an epoch has, on average."""
        lengths, sentences = np.unique(self._lengths, return_counts=True)
        distances = np.arange(1, self._plan.window + 1)
        places = np.maximum(lengths[:, None] * self._kept / max(self._tokens, 1) - distances, 0)
        return float(2 * sentences @ places @ context_weights(distances, self._plan.window))
