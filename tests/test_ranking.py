from hypothesis import given, settings
from hypothesis import strategies as st

from alm.ngrams.ranking import ranks_of

pieces = st.sampled_from(["a", "b", "\0", "ё", "\uffff", "😀", "http://www."])


@settings(max_examples=200)
@given(st.lists(st.lists(pieces, max_size=9).map("".join), max_size=400))
def test_ranks_are_places_in_a_sorted_list(words):
    ordered = sorted(set(words))
    assert ranks_of(words).tolist() == [ordered.index(word) for word in words]
