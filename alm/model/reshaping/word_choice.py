"""Choosing the words that pruning keeps, by the limits that an export takes."""

from dataclasses import replace

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.estimated import Estimated
from alm.model.limits import Limits
from alm.model.respelled import spelled_as_listed
from alm.model.source import ModelSource
from alm.model.word_limits import limit_words
from alm.ngrams.vocabulary import fold, permanent_words
from alm.runtime.arrays import Bools
from alm.runtime.errors import DataError
from alm.runtime.report import notice
from alm.text.options import flag
from alm.text.tokens import MARKERS

WORD_OPTIONS = ("vocab", "top_words", "min_word_count", "min_documents", "min_wltf")


def choose_words(source: ModelSource, limits: Limits) -> tuple[BackoffModel, Bools]:
    """The whole model, and which words pass. Without counts, the top words are the likeliest."""
    settings = source.settings
    if limits.vocab is not None:
        model, listed = source.whole(), limits.spelled_for(settings).vocab or ()
        model = replace(model, spellings=spelled_as_listed(model, listed))
        words = fold(listed, settings.keep_case)
    elif (counts := source.counts()) is not None:
        model = Estimated(source, counts, source.smoothing, Limits()).whole()
        words = limit_words(counts.truncated(1), settings, limits).vocabulary.words
    elif limits.thresholds == ["top_words"]:
        model = source.whole()
        ranked = np.argsort(-model.logprobs[model.trie.level(1)], kind="stable")
        ranked = ranked[~np.isin(ranked, model.vocabulary.find(MARKERS))]
        words = [*model.vocabulary.take(ranked[: limits.top_words]), *permanent_words(settings)]
    else:
        raise DataError(
            f"{flag(limits.thresholds[-1])} needs counts, and the model holds fixed probabilities; "
            "start from its store, or use --vocab or --top-words"
        )
    numbers, keep = model.vocabulary.find(words), np.zeros(len(model.vocabulary), bool)
    keep[numbers[numbers >= 0]] = keep[model.vocabulary.find(MARKERS)] = True
    if keep.sum() == len(MARKERS) < len(keep):
        raise DataError("none of the model's words would be left; is --vocab the right list?")
    if limits.vocab is not None and (lacking := int((numbers < 0).sum())):
        notice(f"the model lacks {lacking:,} of the listed words, and pruning adds none")
    return model, keep
