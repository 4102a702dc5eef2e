"""Spelling correction by the noisy channel: the words that best explain what was written.

A path scores p(words) p(written | words). A word that the model lacks may be right after all,
and then has the probability of a new word with those letters.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np

from alm.model.interface import LanguageModel, indexed
from alm.ngrams.vocabulary import fold
from alm.runtime.arrays import Bools, Floats, Ints, offsets_of, ranges
from alm.runtime.errors import UsageError
from alm.runtime.threads import blocks
from alm.tasks.candidates import Neighbours, slip_logprobs
from alm.tasks.decoder import ZERO, Decoder
from alm.tasks.lattice import Lattice, ranks_of
from alm.tasks.new_words import LetterModel
from alm.tasks.vocabularies import words_of
from alm.text.passages import Edits
from alm.text.tokens import BOS_FORM, UNK, UNK_FORM
from alm.text.written import WrittenText, in_style_of

_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_VARIANTS = str.maketrans("ё", "е", "-")

# All in log10, and tuned on held-out books.
_NEW_WORD = -1.5
"""The share of tokens that are new words."""
_SECOND_EDIT = -1.0
_REAL_WORD = -0.5
"""A model is surer of its n-grams than it has a right to be."""
_NAME = 3.0
"""For keeping a word that has a capital inside a sentence."""
_REPEATED = 3.0
"""For keeping an unknown word, times the log of how often the passage has it."""
_WORD_BEAM, _CONTEXT_BEAM = 4.0, 2.0
_MOST_CANDIDATES = 12
_SHORTEST_FOR_TWO_EDITS = 5


class Candidates(NamedTuple):
    """Those of word i are the rows `offsets[i] : offsets[i + 1]`."""

    offsets: Ints
    words: list[str]
    weights: Floats


class Corrector:
    def __init__(self, model: LanguageModel, error_rate: float) -> None:
        if not isinstance(error_rate, Real) or not 0 < error_rate < 1:
            raise UsageError("--error-rate must be over 0 and under 1")
        self._model, self._decoder = model, Decoder(model)
        self._slip = math.log10(error_rate / (1 - error_rate))
        self._keep_case = model.settings.keep_case

    def __call__(self, text: WrittenText) -> Edits:
        words, numbers = indexed(fold(text.tokens.forms, self._keep_case))
        ids = numbers[text.tokens.ids]
        # A word script or a repair of mixed scripts may have made another word of what is written.
        written = [spelling.lower().replace("’", "'") for spelling in text.spellings]
        _, same = indexed([*written, *fold(words, False)])
        open_ = text.plain & (same[text.spelled] == same[len(written) + ids])
        open_ &= np.array([bool(_WORD.fullmatch(word)) for word in words])[ids]

        counts = np.bincount(ids[open_], minlength=len(words))
        known = self._model.knows(words)
        candidates = self._candidates(words, counts > 0, known)
        keeping = self._keeping(words, counts, ~known & (np.diff(candidates.offsets) > 0))[ids]
        capital = np.array([not spelling.islower() for spelling in text.spellings], bool)
        keeping += _NAME * (capital[text.spelled] & ~text.first_words)

        forms, numbers = indexed([*words, *candidates.words])
        places, rows = self._promising(forms, ids, open_, keeping, candidates, numbers[len(words) :])
        # Each token that has candidates is offered itself first.
        own = np.unique(places)
        order = np.argsort(np.concatenate([own, places]), kind="stable")
        places = np.concatenate([own, places])[order]
        which = np.concatenate([ids[own], numbers[len(words) + rows]])[order]
        weights = np.concatenate([keeping[own], candidates.weights[rows]])[order]
        lattice = Lattice.of_words(text.tokens, places, forms, which, weights)
        path, posteriors = self._decoder.decode(lattice, text.documents)

        changed = np.flatnonzero(path != lattice.slots[:-1])
        pairs, which = text.pairs(changed, lattice.ids[path[changed]])
        strings = [in_style_of(lattice.forms[form], spelling) for spelling, form in pairs]
        return text.replacing(changed, strings, which, posteriors[path[changed]])

    def _candidates(self, words: list[str], asked: Bools, known: Bools) -> Candidates:
        """The best few for each word that is asked about, judged without context."""
        neighbours, numbers = self._neighbours, np.flatnonzero(asked)
        near = neighbours.one_edit([words[i] for i in numbers])
        lost = asked & ~known & (np.array(list(map(len, words))) >= _SHORTEST_FOR_TWO_EDITS)
        lost[numbers[near.queries]] = False
        far = neighbours.two_edits([words[i] for i in np.flatnonzero(lost)])
        owners = np.concatenate([numbers[near.queries], np.flatnonzero(lost)[far.queries]])
        edits = np.repeat([1, 2], [len(near.words), len(far.words)])
        order = np.argsort(owners, kind="stable")
        owners, edits, found = owners[order], edits[order], np.append(near.words, far.words)[order]
        written, meant = [words[i] for i in owners], [neighbours.words[i] for i in found]

        weights = self._slip + slip_logprobs(written, meant, edits)
        weights += _SECOND_EDIT * (edits - 1) + _REAL_WORD * known[owners]
        priors = self._unigrams([*words, *meant])
        promise = weights + priors[len(words) :]
        # `to-day` is no slip for `today`, nor `ёлка` for `елка`; a new variant is left alone.
        variant = np.array(list(map(_are_variants, written, meant)), bool)
        usable = ~variant & (known[owners] | ~np.isin(owners, owners[variant]))
        usable &= ~known[owners] | (promise > priors[owners] - _WORD_BEAM)
        runs = offsets_of(np.bincount(owners, minlength=len(words)))
        usable &= ranks_of(np.where(usable, promise, -np.inf), runs) < _MOST_CANDIDATES
        kept = [meant[i] for i in np.flatnonzero(usable)]
        return Candidates(offsets_of(usable)[runs], kept, weights[usable])

    def _keeping(self, words: list[str], counts: Ints, new: Bools) -> Floats:
        """The weight of leaving each word as it is; a new word's stands in for p(<unk>)."""
        weights = np.zeros(len(words))
        if new.any():
            weights[new] = self._letters.logprobs([words[i] for i in np.flatnonzero(new)])
            weights[new] += _NEW_WORD - self._unigrams([UNK]) + _REPEATED * np.log10(counts[new])
        return weights

    def _promising(
        self,
        forms: list[str],
        ids: Ints,
        open_: Bools,
        keeping: Floats,
        candidates: Candidates,
        numbers: Ints,
    ) -> tuple[Ints, Ints]:
        """The tokens and candidates worth a search, judged between the neighbours as written."""
        all_sizes = np.diff(candidates.offsets)[ids] * open_
        found = [np.zeros((2, 0), np.int64)]
        for start, stop in blocks(0, len(ids)):
            own = np.flatnonzero(all_sizes[start:stop]) + start
            if not len(own):
                continue
            sizes = all_sizes[own]
            places, rows = np.repeat(own, sizes), ranges(candidates.offsets[ids[own]], sizes)
            at, middle = np.append(own, places), np.append(ids[own], numbers[rows])
            bigrams = np.column_stack([ids[at - 1], middle, middle, ids[at + 1]]).reshape(-1, 2)
            scores = np.fmax(self._model.score_ngrams(forms, bigrams), ZERO).reshape(-1, 2).sum(1)
            scores += np.append(keeping[own], candidates.weights[rows])
            kept, offered = scores[: len(own)], scores[len(own) :]
            best = np.maximum(kept, np.maximum.reduceat(offered, offsets_of(sizes)[:-1]))
            found.append(np.array([places, rows])[:, offered > best.repeat(sizes) - _CONTEXT_BEAM])
        places, rows = np.hstack(found)
        return places, rows

    def _unigrams(self, words: Sequence[str]) -> Floats:
        forms, ids = indexed(words)
        rows = np.arange(len(forms), dtype=np.int32)[:, None]
        rows[BOS_FORM] = UNK_FORM
        return np.fmax(self._model.score_ngrams(forms, rows), ZERO)[ids]

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(list(filter(_WORD.fullmatch, words_of(self._model))))

    @cached_property
    def _letters(self) -> LetterModel:
        return LetterModel(self._neighbours.words)


def _are_variants(one: str, other: str) -> bool:
    return one.lower().translate(_VARIANTS) == other.lower().translate(_VARIANTS)
