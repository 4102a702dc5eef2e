"""Scoring a large block a stretch at a time, so that no model's scratch arrays grow with it."""

from collections.abc import Sequence

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.interface import LanguageModel, Reader, TokenScores
from alm.runtime import memory
from alm.runtime.arrays import Floats, Ints
from alm.runtime.limits import LEAST_MEMORY, memory_budget
from alm.text.long_lines import stretches
from alm.text.tokens import Tokens

# Of the memory budget. A mixture of classes with a cache takes a fifth of this for a token.
_TOKEN_BYTES = 1500


class StretchReader(Reader):
    def score(self, tokens: Tokens, documents: Sequence[int] = ()) -> TokenScores:
        return score_in_stretches(self.model, tokens, *self.advance(tokens, documents))


def score_in_stretches(
    model: LanguageModel, tokens: Tokens, documents: Ints, history: Sequence[str] = ()
) -> TokenScores:
    """As `model.score`."""
    ids, reader = tokens.ids, Reader(model)
    if len(ids) <= LEAST_MEMORY // _TOKEN_BYTES or len(ids) <= (size := _stretch_size()):
        return model.score(tokens, documents, history)
    scores = TokenScores(*(memory.empty(len(ids), kind) for kind in (np.float64, np.int8, bool)))
    reader.history, passed = list(history), 0
    for stretch in stretches(ids, size):
        lead, start, stop, _ = stretch
        if model.memory:
            opened = _between(documents, passed, lead)
            reader.advance(Tokens(tokens.forms, ids[passed:lead], opened), range(len(opened)))
            passed = lead
        own = stretch.sentences(ids)
        some = Tokens(tokens.forms, own, np.array([0, len(own)]))
        found = model.score(some, _between(documents, lead, stop), reader.history)
        for whole, part in zip(scores, found, strict=True):
            whole[start:stop] = part[stretch.skipped :][: stop - start]
    return scores


def score_slice(model: BackoffModel, words: Ints, at: slice) -> Floats:
    """`model.score(words)[0][at]`, for the cost of the slice."""
    lead = min(at.start, model.order - 1)
    return model.score(words[at.start - lead : at.stop])[0][lead:]


def _stretch_size() -> int:
    return memory_budget() // _TOKEN_BYTES


def _between(places: Ints, start: int, stop: int) -> Ints:
    return places[slice(*np.searchsorted(places, [start, stop]))] - start
