"""Splitting counts by word hash, against the plain twin."""

import plain
from hypothesis import given
from hypothesis import strategies as st

from alm.ngrams.batches import BatchCounter
from alm.ngrams.counts import Counts
from alm.ngrams.partitions import joined, partitioned
from alm.ngrams.vocabulary import word_id
from alm.text.corpus import Block
from alm.text.settings import TextSettings


def listed(counts):
    ngrams = [()] + [
        tuple(counts.vocabulary.take(row))
        for n in range(1, counts.order + 1)
        for row in counts.trie.ngrams(n)
    ]
    casings = {
        (ngrams[node], *counts.casings.shapes(int(code), len(ngrams[node]))): count
        for node, code, count in zip(*counts.casings.columns, strict=True)
    }
    rows = zip(ngrams, counts.counts, counts.documents, strict=True)
    return {ngram: (count, documents) for ngram, count, documents in rows if count}, casings


@given(st.lists(plain.documents, min_size=1, max_size=3), st.integers(1, 4), st.integers(1, 9))
def test_each_partition_holds_its_own_words_ngrams_and_all_add_up(texts, order, number):
    counter = BatchCounter(TextSettings(mode="pretokenized"), order)
    whole = counter.count(Block(text.encode(), (0,)) for text in texts)
    parts = partitioned(whole, number)
    for i, part in enumerate(parts):
        own = {g: c for g, c in plain.count(texts, order).items() if word_id(g[0]) % number == i}
        assert listed(part)[0] == own | ({} if i else {(): (len(texts), len(texts))})
    assert listed(joined(parts)) == listed(Counts.total(parts)) == listed(whole)
    assert joined(parts).trie.first.tolist() == whole.trie.first.tolist()
