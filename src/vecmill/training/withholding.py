"""A few events are kept from the vectors, so that the weights of a recommendation can be fitted to unseen ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vecmill.arrays import UNKNOWN, Array
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.corpus.spool import Spool
from vecmill.vectors.recommending.histories import Histories

_MOST_CASES, _FEWEST_CASES = 3000, 100
_EVENTS_PER_CASE = 30
_MOST_OF_A_GROUP, _GROUP_PER_CASE = 5, 4  # where groups are few, each long one gives several
_IDS_AT_ONCE = 1 << 22


class Case(NamedTuple):
    history: Array
    wanted: int


class Withheld(NamedTuple):
    rest: EncodedCorpus
    cases: list[Case]


def groups_of(corpus: EncodedCorpus) -> Histories:
    """Each user's events, also where gaps have cut them into several sequences."""
    sequences = Histories.of_sequences(corpus.ids)
    if corpus.opens_group is None or len(corpus.opens_group) != sequences.size:  # as in a rank's portion
        return sequences
    closes_group = np.roll(corpus.opens_group, -1)
    return Histories.of(corpus.ids, sequences.starts[corpus.opens_group], sequences.ends[closes_group])


def withhold(corpus: EncodedCorpus, seed: int, ranks: int) -> Withheld:
    """The last events of some groups; of a basket, any one."""
    count = min(_MOST_CASES, corpus.tokens // _EVENTS_PER_CASE)
    if count < _FEWEST_CASES:
        return Withheld(corpus, [])
    groups = groups_of(corpus)
    owners, places = _choose(groups, corpus, count // ranks + 1, np.random.default_rng(seed))
    cases = []
    for owner, place in zip(owners.tolist(), places.tolist(), strict=True):
        before, after = corpus.ids[groups.starts[owner] : place], corpus.ids[place + 1 : groups.ends[owner]]
        cases.append(Case(before if corpus.is_ordered else np.r_[before, after], int(corpus.ids[place])))
    rest = replace(corpus, ids=_without(corpus.ids, places))
    return Withheld(rest, cases) if rest.has_pairs() else Withheld(corpus, [])


def _choose(groups: Histories, corpus: EncodedCorpus, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    lengths = groups.ends - groups.starts
    if corpus.is_ordered:
        rounds = [
            random.permutation(np.flatnonzero(lengths > max(1, _GROUP_PER_CASE * age)))[:count]
            for age in range(_MOST_OF_A_GROUP)
        ]
        owners = np.concatenate(rounds)[:count]
        places = groups.ends[owners] - 1 - np.repeat(np.arange(len(rounds)), list(map(len, rounds)))[:count]
    else:
        owners = random.permutation(np.flatnonzero(lengths > 1))[:count]
        places = groups.starts[owners] + random.integers(lengths[owners])
    # An item must keep an event to learn its vector from.
    items = corpus.ids[places]
    owners, places, items = owners[items >= 0], places[items >= 0], items[items >= 0]
    has_more = np.bincount(items)[items] < corpus.vocabulary.counts[items]
    return owners[has_more], places[has_more]


def _without(ids: Array, places: Array) -> Array:
    spool = Spool()
    for first in range(0, len(ids), _IDS_AT_ONCE):
        part = ids[first : first + _IDS_AT_ONCE].copy()
        part[places[(places >= first) & (places < first + len(part))] - first] = UNKNOWN
        spool.append(part)
    return spool.mapped()
