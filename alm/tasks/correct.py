"""Spelling correction by the noisy channel: the words that best explain what was written.

A path scores p(words) p(written | words). A word that the model lacks may be right after all,
and then has the probability of a new word with those letters.
"""

import math
import re
from collections.abc import Sequence
from functools import cached_property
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
from alm.text.passages import Edits
from alm.text.tokens import BOS_FORM, UNK_FORM
from alm.text.written import WrittenText, in_style_of

_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")

# All in log10, and tuned on held-out books.
_NEW_WORD = -1.2
"""The share of tokens that are new words."""
_SECOND_EDIT = -1.0
_REAL_WORD = -0.25
"""A model is surer of its n-grams than it has a right to be."""
_NAME = 2.0
"""For keeping a word that has a capital inside a sentence."""
_REPEATED = 2.5
"""For keeping an unknown word, times the log of how often the passage has it."""

_OWN_WORD = 4
"""An unknown word that comes this often is a candidate itself, as likely as it is frequent."""
_SHORT_TEXT = 10_000
_WORD_BEAM, _CONTEXT_BEAM = 4.0, 3.0
_MOST_CANDIDATES = 12
_SHORTEST_FOR_TWO_EDITS = 5


class Candidates(NamedTuple):
    """Those of word i are the rows `offsets[i] : offsets[i + 1]`."""

    forms: list[str]
    """The text's words, then the others."""
    keeping: Floats
    """The weight of leaving each word as it is. A new word's takes the place of p(<unk>)."""
    offsets: Ints
    words: Ints
    weights: Floats


class Corrector:
    def __init__(self, model: LanguageModel, error_rate: float) -> None:
        if not 0 < error_rate < 1:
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

        candidates = self._candidates(words, np.bincount(ids[open_], minlength=len(words)))
        capital = np.array([not spelling.islower() for spelling in text.spellings], bool)
        keeping = candidates.keeping[ids] + _NAME * (capital[text.spelled] & ~text.first_words)
        places, rows = self._promising(ids, open_, keeping, candidates)
        # Each token that has candidates is offered itself first.
        own = np.unique(places)
        order = np.argsort(np.concatenate([own, places]), kind="stable")
        places = np.concatenate([own, places])[order]
        which = np.concatenate([ids[own], candidates.words[rows]])[order]
        weights = np.concatenate([keeping[own], candidates.weights[rows]])[order]
        lattice = Lattice.of_words(text.tokens, places, candidates.forms, which, weights)
        path, posteriors = self._decoder.decode(lattice, text.documents)

        changed = np.flatnonzero(path != lattice.slots[:-1])
        pairs, which = text.pairs(changed, lattice.ids[path[changed]])
        strings = [in_style_of(lattice.forms[form], spelling) for spelling, form in pairs]
        return text.replacing(changed, strings, which, posteriors[path[changed]])

    def _pairs(self, words: list[str], counts: Ints, known: Bools) -> tuple[Ints, list[str], Ints]:
        """Rows of a word that is in use (ascending), what it may be a slip for, and the edits."""
        own = Neighbours(sorted(words[i] for i in np.flatnonzero((counts >= _OWN_WORD) & ~known)))
        lost = (counts > 0) & ~known & (np.array(list(map(len, words))) >= _SHORTEST_FOR_TWO_EDITS)
        owners, edits = [], []
        meant: list[str] = []
        for asked, neighbours, distance in (
            (counts > 0, self._neighbours, 1),
            ((counts > 0) & (counts < _OWN_WORD) & ~known, own, 1),
            (lost, self._neighbours, 2),
        ):
            numbers = np.flatnonzero(asked)
            pairs = neighbours.find([words[i] for i in numbers], distance)
            lost[numbers[pairs.queries]] = False
            owners.append(numbers[pairs.queries])
            meant += map(neighbours.words.__getitem__, pairs.words.tolist())
            edits.append(np.full(len(pairs.words), distance))
        order = np.argsort(joined := np.concatenate(owners), kind="stable")
        return joined[order], [meant[i] for i in order.tolist()], np.concatenate(edits)[order]

    def _candidates(self, words: list[str], counts: Ints) -> Candidates:
        """The best few for each word that is in use, judged without context."""
        known = self._model.knows(words)
        owners, meant, edits = self._pairs(words, counts, known)
        forms, numbers = indexed([*words, *meant])
        numbers, priors = numbers[len(words) :], self._unigrams(forms)
        weights = self._slip + slip_logprobs([words[i] for i in owners.tolist()], meant, edits)
        weights += _SECOND_EDIT * (edits - 1) + _REAL_WORD * known[owners]
        seen = np.pad(counts, (0, len(forms) - len(words)))[numbers]
        own = np.pad(~known, (0, len(forms) - len(words)))[numbers]
        weights[own] += np.log10(seen[own] / max(int(counts.sum()), _SHORT_TEXT)) - priors[UNK_FORM]

        # `to-day` is no slip for `today`, nor `ёлка` for `елка`; a new variant is left alone.
        _, plain = indexed("\n".join(forms).lower().replace("ё", "е").replace("-", "").split("\n"))
        variant, promise = plain[owners] == plain[numbers], weights + priors[numbers]
        usable = np.where(
            known[owners],
            ~variant & (promise > priors[owners] - _WORD_BEAM),
            ~np.isin(owners, owners[variant]),
        )
        runs = offsets_of(np.bincount(owners, minlength=len(words)))
        usable &= ranks_of(np.where(usable, promise, -np.inf), runs) < _MOST_CANDIDATES
        offsets = offsets_of(usable)[runs]

        # A word is the likelier right the more often it comes, beyond what slips would explain.
        slips = np.bincount(owners, seen * 10 ** (weights - self._slip) * ~own, len(words))
        keeping = _REPEATED * ~known * np.log10(np.maximum(counts / (1 + slips), 1))
        if len(new := np.flatnonzero(~known & (np.diff(offsets) > 0))):
            letters = self._letters.logprobs([words[i] for i in new])
            keeping[new] += _NEW_WORD + letters - priors[UNK_FORM]
        return Candidates(forms, keeping, offsets, numbers[usable], weights[usable])

    def _promising(
        self, ids: Ints, open_: Bools, keeping: Floats, candidates: Candidates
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
            at, middle = np.append(own, places), np.append(ids[own], candidates.words[rows])
            bigrams = np.column_stack([ids[at - 1], middle, middle, ids[at + 1]]).reshape(-1, 2)
            scores = np.fmax(self._model.score_ngrams(candidates.forms, bigrams), ZERO)
            scores = scores[::2] + scores[1::2]
            scores += np.append(keeping[own], candidates.weights[rows])
            kept, offered = scores[: len(own)], scores[len(own) :]
            best = np.maximum(kept, np.maximum.reduceat(offered, offsets_of(sizes)[:-1]))
            found.append(np.array([places, rows])[:, offered > best.repeat(sizes) - _CONTEXT_BEAM])
        places, rows = np.hstack(found)
        return places, rows

    def _unigrams(self, forms: Sequence[str]) -> Floats:
        rows = np.arange(len(forms), dtype=np.int32)[:, None]
        rows[BOS_FORM] = UNK_FORM
        return np.fmax(self._model.score_ngrams(forms, rows), ZERO)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours([w for w in self._model.vocabulary().words if _WORD.fullmatch(w)])

    @cached_property
    def _letters(self) -> LetterModel:
        return LetterModel(self._neighbours.words)
