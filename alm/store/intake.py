"""Working out what one command changes in a store, so that nothing is counted twice."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from alm.ngrams.batches import BatchCounter, TextCounter
from alm.ngrams.counts import Counts
from alm.ngrams.vocabulary import WordPool
from alm.runtime.arrays import offsets_of
from alm.runtime.claims import forecasting
from alm.runtime.errors import DataError
from alm.runtime.report import Advance, notice
from alm.store.ledger import Entry, LedgerView
from alm.text.corpus import Block, total_size
from alm.text.fingerprints import HEAD_BYTES, Content, Fingerprint, hold_small
from alm.text.settings import TextSettings

TEXT = "text"
_NAMED = 3


class Intake:
    """Gathers counts to add and subtract, with the ledger's entries for them."""

    def __init__(
        self, connection: sqlite3.Connection | None, settings: TextSettings, order: int
    ) -> None:
        """`connection` is that of the store, if it exists yet."""
        self.settings, self.order = settings, order
        self.added: list[Entry] = []
        self.removed: dict[int | None, Entry] = {}
        self.refusals: list[str] = []
        """Why inputs were left out that the user must decide about."""
        self.ledger = LedgerView(connection)
        self._parts: list[Counts] = []
        self._weights: list[int] = []
        self._pool = WordPool()
        self.counter: TextCounter | None = None
        """Unless one is given, text is counted on this machine."""

    def change(self) -> Counts | None:
        """The sum of all that was gathered, which the intake then lets go of."""
        parts, self._parts, self._pool = self._parts, [], WordPool()
        self.counter = None  # its tokenizer's caches are as large as several vocabularies
        return Counts.total(parts, self._weights) if parts else None

    def add_texts(self, contents: Sequence[Content], weight: int, again: bool) -> None:
        weights = dict.fromkeys(contents, weight) if again else self._new_texts(contents, weight)
        for each in dict.fromkeys(weights.values()):
            chosen = [content for content in weights if weights[content] == each]
            counts, sizes = self._count([(content, None) for content in chosen])
            for content, (documents, sentences, words) in zip(chosen, sizes, strict=True):
                assert content.fingerprint
                if words:
                    digest, size = content.fingerprint.digest, content.fingerprint.size
                    entry = Entry(content.name, TEXT, digest, content.head, size, _field(content))
                    entry = replace(entry, documents=documents, sentences=sentences, words=words)
                    self.added.append(replace(entry, weight=each))
                elif not content.source.in_folder:
                    raise DataError(f"{content.source.name} holds no text")
            self._gather(counts, each)

    def forget_texts(self, contents: Sequence[Content]) -> None:
        hold_small(contents)
        starts = {content: self._starts_of(content) for content in contents}
        held: dict[Content, list[Entry]] = {}
        for content, entries in starts.items():
            whole = [entry for entry in entries if _fingerprint(entry) == content.fingerprint]
            if own := whole or [e for e in entries if self._grew_into(e, content)]:
                held[content] = self._remove(own)
        unknown = [content for content in contents if content not in held]
        if strangers := [c for c in unknown if not c.source.in_folder or not self.removed]:
            raise DataError(
                f"{_names(strangers)}: the store holds no such text; forgetting needs the "
                "content as it was added"
            )
        if unknown:
            notice(f"{_names(unknown)}: not in the store; skipped")
        self._subtract(held)

    def add_counts(
        self,
        name: str,
        entries: Sequence[Entry],
        read: Callable[[], Counts],
        weight: int,
        again: bool,
    ) -> None:
        """Add counts that were made elsewhere from the sources in `entries`."""
        shared, related = self._overlap([] if again else entries)
        if shared and len(shared) == len(entries):
            notice(f"{name}: already in the store; skipped")
        elif shared or related:
            self.refusals.append(
                f"{name} was skipped: it overlaps the store in {(shared or related)[0].name}. "
                "Run `alm forget` on the copy of it that was merged before, or on the shared text; "
                "or count that twice with --again"
            )
        else:
            counts = read()
            self._gather(replace(counts, vocabulary=self._pool.shared(counts.vocabulary)), weight)
            self.added += [replace(e, weight=e.weight * weight, entry=None) for e in entries]

    def subtract_counts(self, entries: list[Entry], counts: Counts, weight: int) -> None:
        """Take out counts that `entries` of the ledger hold `weight` times."""
        if removed := self._remove(entries):
            if len(removed) < len(entries):
                raise DataError("the inputs overlap; forget them one at a time")
            self._gather(counts, -weight)

    def _new_texts(self, contents: Sequence[Content], weight: int) -> dict[Content, int]:
        """The contents to count, with their weights. Earlier states of them are subtracted."""
        hold_small(contents)
        heads = Counter(content.head for content in contents)
        starts = {content: self._starts_of(content) for content in contents}
        grown: dict[Content, list[Entry]] = {}
        for content, entries in starts.items():
            unchanged = any(
                _fingerprint(e) == content.fingerprint for e in entries if e.name == content.name
            )
            earlier = [e for e in entries if not unchanged and self._grew_into(e, content)]
            grown[content] = self._remove(earlier)
        self._subtract(grown)

        fresh, repeats, seen = [], [], set()
        for content, entries in starts.items():
            if heads[content.head] > 1 and not content.fingerprint:
                content.starts(())
            same = [e for e in entries if _fingerprint(e) == content.fingerprint]
            same = [entry for entry in same if entry.entry not in self.removed]
            if same or (content.fingerprint and content.fingerprint in seen):
                repeats.append(content)
                for entry in same:
                    self._follow_rename(entry, content)
            else:
                fresh.append(content)
            seen.add(content.fingerprint)
        if repeats := [c for c in repeats if c.fingerprint and c.fingerprint.size]:
            notice(f"{_names(repeats)}: already counted; skipped")

        weights = {}
        for content in fresh:
            if grown[content]:
                weights[content] = sum(entry.weight for entry in grown[content])
            elif content.is_file and self._entries(content, name=content.name):
                self.refusals.append(
                    f"{content.source.name} was skipped: it has been edited since it was added. "
                    "Run `alm forget` on its old content first, or add it as well with --again"
                )
            else:
                weights[content] = weight
        return weights

    def _remove(self, entries: list[Entry]) -> list[Entry]:
        """Strike out the entries. Returns those that no other content has claimed before."""
        claimed = [entry for entry in entries if entry.entry not in self.removed]
        self.removed.update((entry.entry, entry) for entry in claimed)
        return claimed

    def _entries(self, content: Content, **equal: str) -> list[Entry]:
        found = self.ledger.find(**equal)
        alike = [entry for entry in found if (entry.kind, entry.field) == (TEXT, _field(content))]
        return [entry for entry in alike if entry.entry not in self.removed]

    def _starts_of(self, content: Content) -> list[Entry]:
        """The entries whose content is all or the start of this one."""
        entries = self._entries(content, name=content.name, head=content.head)
        starts = content.starts([entry.bytes for entry in entries]) if entries else set()
        return [entry for entry in entries if _fingerprint(entry) in starts]

    def _grew_into(self, entry: Entry, content: Content) -> bool:
        longer = content.is_file and _fingerprint(entry) != content.fingerprint
        return longer and (entry.name == content.name or _has_left(entry, content))

    def _follow_rename(self, entry: Entry, content: Content) -> None:
        """So that a rotated log frees its name for the next one."""
        if content.is_file and entry.name != content.name and _has_left(entry, content):
            self._remove([entry])
            self.added.append(replace(entry, name=content.name, entry=None))

    def _overlap(self, entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
        """The entries that are here already; and those of which a longer or shorter state is."""
        held = [e for entry in entries for e in self.ledger.find(digest=entry.digest)]
        digests = {(e.digest, e.field) for e in (*held, *self.added)}
        shared = [entry for entry in entries if (entry.digest, entry.field) in digests]
        long = [entry for entry in entries if entry.bytes >= HEAD_BYTES]
        held = [e for entry in long for e in self.ledger.find(name=entry.name)]
        files = {(e.name, e.head, e.field) for e in (*held, *self.added)}
        return shared, [e for e in long if (e.name, e.head, e.field) in files]

    def _subtract(self, held: dict[Content, list[Entry]]) -> None:
        weights = Counter[tuple[Content, Fingerprint]]()
        for content, entries in held.items():
            for entry in entries:
                weights[content, _fingerprint(entry)] += entry.weight
        for each in set(weights.values()):
            counts, _ = self._count([pair for pair in weights if weights[pair] == each])
            self._gather(counts, -each)

    def _count(
        self, texts: Sequence[tuple[Content, Fingerprint | None]]
    ) -> tuple[Counts, list[list[int]]]:
        """The counts of contents or their starts, and each one's documents, sentences and words."""
        self.counter = self.counter or BatchCounter(self.settings, self.order)
        documents = [0] * len(texts)

        def blocks(advance: Advance) -> Iterator[Block]:
            for i, (content, start) in enumerate(texts):
                text = content.read_start(start, advance) if start else content.read(advance)
                for block in content.source.blocks(text, paragraphs=self.settings.paragraphs):
                    documents[i] += len(block.documents)
                    yield block

        with forecasting(
            "counting", total_size([content.source for content, _ in texts])
        ) as advance:
            counts = self.counter.count(blocks(advance))
        sizes = self.counter.document_sizes()
        bounds = offsets_of(np.array(documents, np.int64)).tolist()
        own = (sizes[start:stop] for start, stop in pairwise(bounds))
        return counts, [[int(np.count_nonzero(s[:, 0])), *s.sum(axis=0).tolist()] for s in own]

    def _gather(self, counts: Counts, weight: int) -> None:
        if counts.mass:
            self._parts.append(counts)
            self._weights.append(weight)


def _field(content: Content) -> str | None:
    return content.source.reading.field


def _fingerprint(entry: Entry) -> Fingerprint:
    return Fingerprint(entry.digest, entry.bytes)


def _has_left(entry: Entry, content: Content) -> bool:
    """Whether the file that `entry` names has been moved away or replaced."""
    if not Path(entry.name).is_absolute():
        return False
    try:
        original = Content(replace(content.source, path=entry.name))
        return not original.is_file or _fingerprint(entry) not in original.starts([entry.bytes])
    except DataError, OSError:  # it is there, but cannot be read as this content is
        return False


def _names(contents: Sequence[Content]) -> str:
    names = ", ".join(content.source.name for content in contents[:_NAMED])
    return names + f" and {len(contents) - _NAMED} more" * (len(contents) > _NAMED)
