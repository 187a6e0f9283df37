import re

from hypothesis import given
from hypothesis import strategies as st

from vecmill.corpus.strings import split

RUNS = st.tuples(st.sampled_from("a!é \n\t\x01"), st.sampled_from([1, 2, 31, 63, 64, 65]))


@given(st.lists(RUNS, max_size=8))
def test_text_is_split_at_every_gap_wherever_it_falls_in_a_word_of_64_bytes(runs):
    text = "".join(character * count for character, count in runs)
    assert split(text.encode()).decode() == re.findall(r"[^\0- ]+|\n", text)
