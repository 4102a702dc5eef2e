"""Blocks of text to the tokens that are counted, in every text mode."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from alm.runtime.arrays import Bytes, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.limits import memory_budget
from alm.text.classes import CLASSES, INVISIBLE, SPACE, SYMBOL_CLASSES, WORD
from alm.text.fields import Fields, intern_fields, split_characters, split_fields
from alm.text.interning import Interner, padded, spans_of
from alm.text.long_lines import LONG_BYTES, encode_in_windows
from alm.text.markers import hide_markers
from alm.text.settings import TextSettings
from alm.text.spellings import LEFT_OUT, LINE_END, Forms, Spellings, Written
from alm.text.tokens import BOS_FORM, EOS_FORM, MARKERS, Tokens
lazy from alm.text.raw import RawReader
lazy from alm.text.rules import Splitter

# Past either size a cache is started afresh, which bounds the memory of an endless text.
CACHE_STRINGS, CACHE_BYTES = 1 << 21, 1 << 26
# A smaller budget than this lowers them in proportion.
_FULL_CACHES = 1_600_000_000

_NOWHERE = np.zeros(0, np.int64)
_UNICODE_SPACE = (
    rb"\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80"
)


@dataclass(frozen=True)
class Located:
    """Tokens with where each stands in the text. The arrays run parallel to `tokens.ids`."""

    tokens: Tokens
    starts: Ints
    """Byte offsets. `<s>` and `</s>` are empty spans at the two ends of their sentence."""
    ends: Ints
    classes: Ints
    """Indexes into `class_names`. 0 is a word: no class, no marker, and not a bad word."""
    class_names: tuple[str, ...]


class _Cut(NamedTuple):
    """A text that is half encoded. Cutting it changed only the reader's table of fields."""

    reader: RawReader | _FieldReader
    fields: Fields
    size: int
    lines: int
    located: bool


class TextEncoder:
    """The `Encoder` of a model's settings. But for `begin`, it is for one thread at a time.

    With `verbatim`, every form is the token as written, and only punctuation can be left out.
    """

    def __init__(self, settings: TextSettings, *, verbatim: bool = False) -> None:
        self._settings = settings
        self._forms = Forms(settings, verbatim)
        self.forms = self._forms.words
        self._reader = self._new_reader()

    @property
    def size(self) -> int:
        """The bytes of all the forms."""
        return self._forms.size

    def renewed(self) -> TextEncoder:
        """Itself or, once it has met many forms, a new one: for a reader that keeps none."""
        if not _is_crowded(4 * len(self.forms), 4 * self.size):
            return self
        return TextEncoder(self._settings, verbatim=self._forms.verbatim)

    def encode(self, text: bytes) -> Tokens:
        return self.begin(text)()

    def begin(self, text: bytes) -> Callable[[], Tokens]:
        if len(text) > LONG_BYTES:
            heir = copy(self)  # of the cache, which it will use all the while
            self.drop_cache()
            return partial(encode_in_windows, text, heir._with_starts)
        cut = self._cut(text, False)
        return lambda: self._assembled(cut, self._read(cut))[0]

    def locate(self, text: bytes) -> Located:
        """Like `encode`, for those who change some tokens of a text and nothing else."""
        cut = self._cut(text, True)
        tokens, sources = self._assembled(cut, written := self._read(cut))
        starts, ends = written.starts[sources], written.ends[sources]
        opens, closes = tokens.ids == BOS_FORM, tokens.ids == EOS_FORM
        ends[opens], starts[closes] = starts[opens], ends[closes]
        classes = cut.reader.spellings.class_ids[written.ids[sources]]
        classes[opens | closes] = self._forms.classes.index(INVISIBLE)
        return Located(tokens, starts, ends, classes, self._forms.classes)

    def drop_cache(self) -> None:
        self._reader = self._new_reader()

    def forms_of(self, words: Iterable[str]) -> list[str]:
        """What each word would be counted as, were it one token of a text; "" if it is left out.

        Markers and class tokens stay themselves. A word script is given an empty context.
        """
        policy, forms = self._forms.policy, []
        reserved = {*MARKERS[:2], *CLASSES, SPACE, *self._settings.user_classes}
        for word in words:
            form = word.lower()
            if form not in reserved or (form in CLASSES and self._settings.mode == "raw"):
                form, found = policy.counted(word, self._reader.class_of(word))
                if found == WORD and policy.needs_context:
                    form = policy.rewritten(form, [])
            forms.append(form)
        return forms

    def _with_starts(self, text: bytes) -> tuple[Tokens, Ints]:
        return (located := self.locate(text)).tokens, located.starts

    def _new_reader(self) -> RawReader | _FieldReader:
        if self._settings.mode != "raw":
            return _FieldReader(self._forms, self._settings)
        return RawReader(self._forms, self._splitter)

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self._settings)

    def _cut(self, text: bytes, located: bool) -> _Cut:
        if any(_is_crowded(len(table), table.size) for table in self._reader.tables):
            self.drop_cache()
        if self._settings.mode == "chars" and not text.isascii():
            text = re.sub(_UNICODE_SPACE, lambda space: b" " * len(space[0]), text)
        data = padded(text)
        if b">" in text:
            hide_markers(data, touching=self._settings.mode != "pretokenized")
        reader, lines = self._reader, int(np.count_nonzero(data == ord("\n")))
        return _Cut(reader, reader.cut(data, located), len(data), lines, located)

    def _read(self, cut: _Cut) -> Written:
        try:
            return cut.reader.read(cut.fields, cut.size, cut.located)
        except BaseException:  # such as a script's error, which leaves the cache half filled
            self.drop_cache()
            raise

    def _assembled(self, cut: _Cut, written: Written) -> tuple[Tokens, Ints]:
        """The tokens and, if located, the written token that each comes from."""
        spellings = cut.reader.spellings
        if self._settings.break_at_punctuation:
            written = self._broken_at_marks(written, spellings)
        ids: Ints = written.ids
        form_ids: Ints = spellings.form_ids
        if self._forms.policy.needs_context and not self._forms.verbatim:
            form_ids = self._rewritten(written, spellings)
            ids = np.arange(len(ids), dtype=np.int32)
        lines = np.zeros(cut.lines + 1, np.int64)
        out = np.empty(len(ids) + len(lines) + 2 * len(written.breaks), np.int32)
        sources = np.empty(len(out) if cut.located else 0, np.int64)
        size = _assemble(ids, form_ids, written.breaks, out, lines, sources)
        return Tokens(self.forms, out[:size], lines), sources[:size]

    def _broken_at_marks(self, written: Written, spellings: Spellings) -> Written:
        symbols = np.isin(self._forms.classes, SYMBOL_CLASSES)
        marks = symbols[spellings.class_ids[written.ids]]
        marks &= spellings.form_ids[written.ids] == LEFT_OUT
        breaks = np.union1d(written.breaks, np.flatnonzero(marks)).astype(written.breaks.dtype)
        return Written(written.ids, breaks, written.starts, written.ends)

    def _rewritten(self, written: Written, spellings: Spellings) -> Ints:
        """The form of each token, from a word script that looks at the sentence so far."""
        rewritten = self._forms.policy.rewritten
        ids: Ints = spellings.form_ids[written.ids]
        words = spellings.class_ids[written.ids] == 0
        breaks = set(written.breaks.tolist())
        results: list[str] = []
        context: list[str] = []
        for at, (form, is_word) in enumerate(zip(ids.tolist(), words.tolist(), strict=True)):
            if form == LINE_END or at in breaks:
                context = []
            if form >= 0:
                if is_word:
                    results.append(rewritten(self.forms[form], context))
                context.append(self.forms[form])
        ids[words] = self._forms.number(*spans_of(results))
        return ids


def _is_crowded(strings: int, size: int) -> bool:
    share = max(strings / CACHE_STRINGS, size / CACHE_BYTES)
    return share > 1 / 4 and share > min(memory_budget() / _FULL_CACHES, 1)


class _FieldReader:
    """Pretokenized text and characters, in which a line is a sentence and a field is a token."""

    def __init__(self, forms: Forms, settings: TextSettings) -> None:
        self.spellings = Spellings(forms)
        self.tables: tuple[Interner, ...] = (self.spellings.table,)
        self._forms = forms
        self._chars = settings.mode == "chars"
        self._drops = settings.drop_punctuation

    def cut(self, data: Bytes, located: bool) -> Fields:
        split = split_characters if self._chars else split_fields
        return intern_fields(data, self.spellings.table, split, located=located)

    def read(self, fields: Fields, size: int, located: bool) -> Written:
        if self.spellings.settled < fields.known:
            self._settle(fields.known)
        kept = self._without_gaps(fields.ids) if self._chars and self._drops else slice(None)
        starts, ends = (at[kept] if located else at for at in (fields.starts, fields.ends))
        return Written(fields.ids[kept], _NOWHERE, starts, ends)

    def class_of(self, token: str) -> str:
        """No class applies, but punctuation must be known to be dropped."""
        if self._drops and all(unicodedata.category(char)[0] in "PS" for char in token):
            return "<punct>"
        return WORD

    def _without_gaps(self, ids: Ints) -> Ints:
        """The characters that stay, less spaces left doubled or at an edge by those dropped."""
        kept = np.flatnonzero(self.spellings.form_ids[ids] != LEFT_OUT)
        line_end = self.spellings.form_ids[ids[kept]] == LINE_END
        space = self.spellings.class_ids[ids[kept]] == self._forms.classes.index(SPACE)
        single = ~(space & np.roll(space | line_end, 1))
        inside = ~(space[single] & np.roll(line_end[single], -1))
        return np.compress(inside, kept[single])

    def _settle(self, stop: int) -> None:
        table, known = self.spellings.table, self.spellings.settled
        data, starts, _ = table.spans(known, stop)
        classes = np.zeros(len(starts), np.int32)
        if self._drops:
            words = table.strings_of(np.arange(known, stop))
            classes[:] = [self._forms.classes.index(self.class_of(word)) for word in words]
        firsts = data[starts]
        plain = (firsts > ord(" ")) & (firsts != ord("<")) & (classes == 0)
        self.spellings.settle(classes, plain & (not self._chars))


@kernel_over(0)
def _assemble(
    ids: Ints, form_ids: Ints, breaks: Ints, out: Ints, lines: Ints, sources: Ints
) -> int:
    """Put markers round each sentence that keeps a token. Returns the number of tokens."""
    size = line = start = last = 0
    located = len(sources) > 0
    within = False
    for part in range(len(breaks) + 1):
        stop = breaks[part] if part < len(breaks) else len(ids)
        for at in range(start, stop):
            form = form_ids[ids[at]]
            if form > LEFT_OUT:
                if not within:
                    out[size], within = BOS_FORM, True
                    if located:
                        sources[size] = at
                    size += 1
                out[size] = form
                if located:
                    sources[size] = last = at
                size += 1
            if within and (form == LINE_END or at == stop - 1):
                out[size], within = EOS_FORM, False
                if located:
                    sources[size] = last
                size += 1
            if form == LINE_END:
                line += 1
                lines[line] = size
        start = stop
    return size
