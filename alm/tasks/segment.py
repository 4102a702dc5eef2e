"""Putting back the hidden events of unbroken text: sentence ends and punctuation."""

from collections.abc import Sequence

import numpy as np

from alm.model.interface import LanguageModel
from alm.runtime.arrays import Bools, Floats, Ints
from alm.runtime.errors import UsageError
from alm.tasks.decoder import Decoder
from alm.tasks.lattice import Lattice
from alm.text.encoders import TextEncoder
from alm.text.passages import Edits
from alm.text.tokens import BOS, BOS_FORM, EOS, EOS_FORM, MARKERS
from alm.text.written import WrittenText

MARKS, ENDS = (",",), (".", "?", "!")
_SPACE, _TAB = b" \t"


class Segmenter:
    """The events between two words are nothing, a mark, an end with its mark, or a bare end."""

    def __init__(
        self,
        model: LanguageModel,
        encoder: TextEncoder,
        *,
        marks: Sequence[str] | None,
        ends: Sequence[str] | None,
        threshold: float,
        punctuate: bool,
    ) -> None:
        if not 0 < threshold < 1:
            raise UsageError("--end-threshold must be over 0 and under 1")
        self._decoder, self._threshold = Decoder(model), threshold
        inner = _usable(model, encoder, marks, MARKS)
        final = _usable(model, encoder, ends, ENDS)
        self._first_end = 1 + len(inner)
        # The last few are for a line's end, where `</s>` is there already.
        self._events = [
            (),
            *((form,) for form in inner),
            *((form, EOS, BOS) for form in final),
            (EOS, BOS),
            *((form,) for form in final),
            (),
        ]
        self._between = self._first_end + len(final) + 1
        shown = ["", *inner.values(), *final.values(), ""]
        self._shown = [" " * any(map(str.isalnum, m)) + m if punctuate else "" for m in shown]

    def __call__(self, text: WrittenText) -> Edits:
        ids, between = text.tokens.ids, self._between
        after_word = np.append(False, text.wordlike[:-1])
        spaced = np.append(False, text.starts[1:] > text.ends[:-1])
        spaced[1:] &= _next(text, text.ends[:-1], False) == text.starts[1:]
        inside, last = after_word & text.wordlike & spaced, after_word & (ids == EOS_FORM)
        places = np.flatnonzero(inside | last)
        # A row for each place and a column for each event; at a line's end only ends are offered.
        offered = inside[places, None] | (np.arange(between) >= self._first_end)
        rows, events = np.nonzero(offered)
        which = events + last[places[rows]] * (between - self._first_end)
        lattice = Lattice.of_events(text.tokens, places[rows], self._events, which)
        posteriors = self._decoder.decode(lattice, text.documents).posteriors
        odds: Floats = np.zeros(offered.shape)
        odds[offered] = posteriors[np.repeat(inside | last, lattice.sizes)]

        ending, pause = odds[:, self._first_end :].sum(axis=1), 1 - odds[:, 0]
        ends = ending > self._threshold
        chosen = np.where(ends, self._first_end + _likeliest(odds[:, self._first_end : -1]), 0)
        if self._first_end > 1:
            paused = ~ends & (pause > 0.5)
            chosen[paused] = 1 + _likeliest(odds[paused, 1 : self._first_end])
        events, sure = np.zeros(len(ids), np.int64), np.ones(len(ids))
        events[places], sure[places] = chosen, np.where(ends, ending, pause)
        breaks = inside & (events >= self._first_end)
        # The sentences that the text's own punctuation ends get their lines too.
        breaks[ids == BOS_FORM] = True
        breaks[text.tokens.lines[text.tokens.lines < len(ids)]] = False
        return self._edits(text, events, breaks, sure)

    def _edits(self, text: WrittenText, events: Ints, breaks: Bools, sure: Floats) -> Edits:
        """A mark goes right after its word, and a line end takes the place of the spaces there."""
        places = np.flatnonzero(breaks | np.array(list(map(bool, self._shown)))[events])
        starts, broken = text.ends[places - 1], breaks[places]
        # Punctuation that the model leaves out may still cling to the word.
        starts[broken] = np.minimum(_next(text, starts, True), text.starts[places])[broken]
        ends = np.where(broken, _next(text, starts, False), starts)
        strings = [mark + end for mark in self._shown for end in ("", text.newline)]
        return Edits(starts, ends, strings, 2 * events[places] + broken, sure[places])


def _next(text: WrittenText, offsets: Ints, blank: bool) -> Ints:
    """From each offset on, the first byte that is a space or a tab, or that is neither."""
    data = np.frombuffer(text.text, np.uint8)
    found = np.append(np.flatnonzero(((data == _SPACE) | (data == _TAB)) == blank), len(data))
    return found[np.searchsorted(found, offsets)]


def _likeliest(odds: Floats) -> Ints:
    return np.asarray(odds.argmax(axis=1)) if odds.shape[1] else np.zeros(len(odds), np.int64)


def _usable(
    model: LanguageModel, encoder: TextEncoder, given: Sequence[str] | None, usual: Sequence[str]
) -> dict[str, str]:
    """Each form that the marks count as, with the first mark that does.

    A usual mark that the model lacks is passed over.
    """
    marks = (
        usual if given is None else (given if isinstance(given, str) else " ".join(given)).split()
    )
    usable: dict[str, str] = {}
    for mark, form in zip(marks, encoder.forms_of(marks), strict=True):
        if form and form not in MARKERS and model.knows([form])[0]:
            usable.setdefault(form, mark)
        elif given is not None:
            raise UsageError(f"the model has no token {mark!r}, so it cannot place one")
    return usable
