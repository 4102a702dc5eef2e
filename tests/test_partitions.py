"""Splitting counts by word hash, against the plain twin."""

import plain
from hypothesis import given
from hypothesis import strategies as st

from alm.ngrams.batches import BatchCounter
from alm.ngrams.counts import Counts
from alm.ngrams.partitions import joined, partitioned
from alm.ngrams.vocabulary import word_ids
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
    parts, root = partitioned(whole, number), {(): (len(texts), len(texts))}
    for i, part in enumerate(parts):
        own = {g: c for g, c in plain.count(texts, order).items() if word_ids(g)[0] % number == i}
        assert listed(part)[0] == own | (root if ("<s>",) in own else {})
    assert listed(joined(parts)) == listed(Counts.total(parts)) == listed(whole)
    assert joined(parts).trie.first.tolist() == whole.trie.first.tolist()


def test_like_partitions_add_up_apart_even_if_most_are_empty():
    counter = BatchCounter(TextSettings(mode="pretokenized"), 2)
    wholes = [counter.count([Block(text, (0,))]) for text in (b"a\n", b"a B\n", b"\n")]
    sums = [Counts.total(like) for like in zip(*(partitioned(w, 64) for w in wholes), strict=True)]
    assert listed(joined(sums)) == listed(Counts.total(wholes))
    assert listed(joined(sums))[0][()] == (2, 2)
