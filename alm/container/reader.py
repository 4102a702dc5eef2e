"""A container as a model. Each part is read when first asked for, and checked then.

Kernels check no bounds, so nothing leaves this module that could lead one out of its arrays.
"""

import json
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import numpy as np

from alm.container import tries
from alm.container.archive import VERSION, Archive
from alm.container.options import METADATA
from alm.container.passwords import HOW_TO_GIVE, PasswordNeededError, password_to_open
from alm.container.tries import BYTES, INT32
from alm.model.backoff import BackoffModel
from alm.model.lookup import build_index
from alm.model.source import ModelSource
from alm.ngrams.case_hints import CaseHints
from alm.ngrams.casings import Casings, claim_mixed, spell
from alm.ngrams.counts import MAX_COUNT, Counts
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Floats, Ints
from alm.runtime.files import PathLike
from alm.smoothing.choice import from_json
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens
lazy from alm.container.quantize import expand, rescale

SPELLED_OUT = 3
"""The shape of a word whose spelling is listed."""
_LARGEST_LOG = 200
_INTEGERS, _FLOAT32 = ["int32", "int64"], ["float32"]


def _once[T](read: Callable[[Container], T]) -> Callable[[Container], T]:
    """Keep a part, and report its faults as damage. With no lock, a fork cannot leave one held."""

    @wraps(read)
    def kept(self: Container) -> T:
        if read not in self._parts:
            with self._archive.checking():
                self._parts.setdefault(read, read(self))
        part: T = self._parts[read]
        return part

    return kept


class Container(ModelSource):
    def __init__(self, path: PathLike) -> None:
        archive = self._archive = Archive(path)
        self._parts: dict[object, Any] = {}
        with archive.checking():
            header, encryption = archive.header, archive.header["encryption"]
            listed = header["metadata"]
            self.metadata = {key: str(listed[key]) for key in METADATA if key in listed}
            self._facts = {
                "form": "container",
                "version": VERSION,
                "order": int(header["order"]),
                "ngrams": [int(size) for size in header["ngrams"]],
                "encryption": f"AES-{encryption['bits']}-GCM" if encryption else "none",
                **self.metadata,
            }
        self.password = password_to_open(archive.name) if archive.encrypted else None
        if archive.encrypted and not self.password:
            error = PasswordNeededError(f"{archive.name} is encrypted: {HOW_TO_GIVE}")
            error.facts = self._facts
            raise error
        archive.unlock(self.password)
        with archive.checking():
            self.stored_settings: dict[str, Any] = dict(archive.directory["settings"])
            self.settings = _settings(self.stored_settings)
            self.smoothing = from_json(self.stored_settings.get("smoothing"))
            sizes = tries.read_sizes(archive)
            self.order = len(sizes)
            if (self.order, sizes) != (header["order"], header["ngrams"]):
                raise ValueError("the header miscounts the n-grams")

    @property
    def has_counts(self) -> bool:
        return "counts/counts" in self._archive

    def describe(self) -> dict[str, Any]:
        directory = self._archive.directory
        return {
            **self._facts,
            "holds": "probabilities and counts" if self.has_counts else "probabilities",
            **({"smoothing": str(self.smoothing)} if self.has_counts else {}),
            "compressed": bool(directory.get("compressed")),
            "quantized": directory.get("quantized") or False,
        }

    @_once
    def whole(self) -> BackoffModel:
        archive, (vocabulary, trie) = self._archive, self._ngrams()
        logprobs = self._logs("model/logprobs", trie, len(trie))
        backoffs = self._logs("model/backoffs", trie, trie.contexts)
        if archive.directory["quantized"]:
            rescale(trie, logprobs, backoffs)
        spellings = self._spellings(vocabulary)
        model = BackoffModel(vocabulary, trie, logprobs, backoffs, spellings, self.settings)
        if "model/index" in archive:
            model.read_index = self._index
        return model

    def case_hints(self, tokens: Tokens) -> CaseHints | None:
        return self.all_case_hints()

    @_once
    def all_case_hints(self) -> CaseHints | None:
        if "hints/steps" not in (archive := self._archive):
            return None
        vocabulary, trie = self._ngrams()
        nodes = self._nodes("hints/steps", trie)
        places = archive.array("hints/places", BYTES, len(nodes))
        for at in memory.slices(len(nodes)):
            if (places[at] >= np.searchsorted(trie.starts, nodes[at], "right") - 1).any():
                raise ValueError("a casing is out of its n-gram")
        odds = [archive.array(f"hints/odds.{way}", BYTES, len(nodes)) for way in range(3)]
        others = {str(word): str(other) for word, other in self._json("hints/others").items()}
        signed = places.view(np.int8), np.column_stack(odds).view(np.int8)
        return CaseHints(vocabulary, trie, nodes, *signed, others)

    @_once
    def counts(self) -> Counts | None:
        if not self.has_counts:
            return None
        vocabulary, trie = self._ngrams()
        tries.check_closed(trie)
        counts = self._amounts("counts/counts", len(trie))
        documents = self._amounts("counts/documents", len(trie))
        if not counts[trie.starts[2] :].all():
            raise ValueError("an n-gram has no count")
        return Counts(vocabulary, trie, counts, documents, self._casings(trie))

    @_once
    def ledger(self) -> list[dict[str, Any]]:
        """The sources of the counts, as the rows of a store's ledger."""
        return [dict(entry) for entry in self._json("counts/ledger")] if self.has_counts else []

    def check(self) -> None:
        """Read and check every byte and every part. Raises DataError at the first damage."""
        self._archive.verify()
        model = self.whole()
        with self._archive.checking():
            tries.check_closed(model.trie)
            if "model/index" in self._archive and not np.array_equal(
                self._index(), build_index(model.trie)
            ):
                raise ValueError("the index does not fit the n-grams")
        self.all_case_hints()
        self.counts()
        self.ledger()

    @_once
    def _ngrams(self) -> tuple[Vocabulary, Trie]:
        archive = self._archive
        return tries.read_vocabulary(archive), tries.read_trie(archive)

    @_once
    def _index(self) -> Ints:
        """A look-up checks what it finds there against the trie, so any content is safe."""
        return self._archive.array("model/index", INT32)

    def _json(self, name: str) -> Any:
        return json.loads(self._archive.array(name, BYTES).tobytes())

    def _logs(self, name: str, trie: Trie, count: int) -> Floats:
        archive = self._archive
        if archive.directory["quantized"]:
            logs = memory.zeros(count, np.float32)
            logs[: trie.starts[2]] = archive.array(name, _FLOAT32, min(count, trie.starts[2]))
            for n in range(2, trie.order + (count == len(trie))):
                table = archive.array(f"{name}.table.{n}", _FLOAT32)
                codes = archive.array(f"{name}.codes.{n}", ["uint8", "uint16"], trie.sizes[n - 1])
                expand(table, codes, logs[trie.level(n)])
        else:
            logs = archive.array(name, _FLOAT32, count)
        if not logs.max() < _LARGEST_LOG:
            raise ValueError(f"{name} holds what is no logarithm")
        return logs

    def _spellings(self, vocabulary: Vocabulary) -> list[str]:
        shapes = self._archive.array("model/shapes", BYTES, len(vocabulary))
        count = int(np.count_nonzero(shapes >= SPELLED_OUT))
        listed = iter(tries.read_text(self._archive, "model/spellings", count) if count else ())
        spellings, cased = list(vocabulary.words), np.flatnonzero(shapes)
        for number, shape in zip(cased.tolist(), shapes[cased].tolist(), strict=True):
            spelled = spell(spellings[number], shape) if shape < SPELLED_OUT else next(listed)
            spellings[number] = spelled or spellings[number]
        return spellings

    def _nodes(self, name: str, trie: Trie) -> Ints:
        steps = self._archive.array(name, INT32)
        if len(steps) and (
            steps[0] < 1 or steps.min() < 0 or steps.sum(dtype=np.int64) >= len(trie)
        ):
            raise ValueError(f"{name} leads out of the n-grams")
        nodes = memory.concatenate([steps], np.int32)
        return np.cumsum(nodes, out=nodes)

    def _amounts(self, name: str, count: int) -> Ints:
        amounts = self._archive.array(name, _INTEGERS, count)
        if amounts.min(initial=0) < 0 or int(amounts.max(initial=0)) > MAX_COUNT:
            raise ValueError(f"{name} holds an impossible count")
        return amounts

    def _casings(self, trie: Trie) -> Casings:
        archive, nodes = self._archive, self._nodes("counts/casings.steps", trie)
        table = archive.array("counts/casings.table", ["int64"])
        codes = memory.take(table, archive.array("counts/casings.codes", INT32, len(nodes)))
        claim_mixed(int(np.count_nonzero(table < 0)))
        shapes = self._json("counts/casings.mixed")
        mixed = dict(zip(table[table < 0].tolist(), shapes, strict=True))
        odd = memory.where(len(codes), lambda at: codes[at] < 0)
        orders = np.searchsorted(trie.starts, nodes[odd], "right") - 1
        if [len(mixed[code]) for code in codes[odd].tolist()] != orders.tolist() or not all(
            shape in range(4) or (shape and isinstance(shape, str))
            for listed in shapes
            for shape in listed
        ):
            raise ValueError("a casing does not fit its n-gram")
        return Casings(nodes, codes, self._amounts("counts/casings.counts", len(nodes)), mixed)


def _settings(stored: dict[str, Any]) -> TextSettings:
    settings = TextSettings.from_json(stored)
    for field in fields(settings):
        value = getattr(settings, field.name)
        if (field.default is not None and type(value) is not type(field.default)) or (
            isinstance(value, tuple) and not all(isinstance(item, str) for item in value)
        ):
            raise ValueError(f"the setting {field.name} is of the wrong type")
    return settings
