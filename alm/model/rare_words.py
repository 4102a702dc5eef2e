"""Taking words out of counts, with every n-gram that holds one."""

import numpy as np

from alm.model.limits import Limits
from alm.model.word_limits import lacking, limit_words
from alm.ngrams.counts import Counts
from alm.ngrams.ratings import rated_words, ratings
from alm.ngrams.vocabulary import permanent_words
from alm.runtime.errors import DataError
from alm.text.settings import TextSettings


def without_unknown(counts: Counts, *, alone: bool) -> Counts:
    """With `alone`, `<unk>` keeps its count as a unigram."""
    unk = counts.vocabulary.unk
    if not counts.word_counts[unk]:
        return counts
    if not alone:
        return limit_words(counts, TextSettings(), Limits(closed=True))
    keep = lacking(counts.trie, np.arange(len(counts.vocabulary)) == unk)
    keep[unk + 1] = True
    return counts.select(keep)


def without_rare_words(
    counts: Counts,
    settings: TextSettings,
    count: int | None,
    documents: int | None,
    wltf: float | None,
) -> Counts:
    """A word goes if it is at or below every limit given. Markers, classes and good words stay."""
    vocabulary, seen = counts.vocabulary, counts.word_counts
    spread = counts.documents[counts.trie.level(1)]
    rare, rating = rated_words(vocabulary), np.zeros(len(vocabulary))
    proper = int(rare.sum())
    # Rounded as a .vocab file shows them, which is where a limit is read off.
    rating[rare] = ratings(seen[rare], spread[rare])[1].round(6)
    for values, limit in ((seen, count), (spread, documents), (rating, wltf)):
        if limit is not None:
            rare &= values <= limit
    permanent = vocabulary.find([*permanent_words(settings), *settings.user_classes])
    rare[permanent[permanent >= 0]] = False
    if rare.sum() == proper > 0:
        raise DataError("no word is above the limits on the vocabulary; lower them")
    return counts.select(lacking(counts.trie, rare))
