"""Writing a model as a container."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from alm.container.archive import ArchiveWriter, as_json
from alm.container.options import Packing
from alm.container.quantize import quantize
from alm.container.reader import SPELLED_OUT
from alm.container.tries import text_array, trie_arrays
from alm.model.backoff import BackoffModel
from alm.model.lookup import build_index
from alm.ngrams.case_hints import CaseHints
from alm.ngrams.casings import LOWER, TITLE, UPPER, shape_of
from alm.ngrams.counts import Counts
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Contents:
    model: BackoffModel
    hints: CaseHints | None = None
    counts: Counts | None = None
    ledger: Sequence[Mapping[str, Any]] = ()
    stored_settings: Mapping[str, Any] = field(default_factory=dict)
    """With counts: the settings of their store, its choice of smoothing among them."""


def write_container(
    stream: BinaryIO,
    contents: Contents,
    packing: Packing,
    metadata: Mapping[str, str],
    password: str | None,
) -> None:
    model, packed = contents.model, packing.compress or packing.quantize is not None
    archive = ArchiveWriter(
        stream,
        {"metadata": metadata, "order": model.order, "ngrams": model.trie.sizes},
        packed=packed,
        compress=packing.compress,
        password=password,
        key_bits=packing.aes or 256,
    )
    archive.put(trie_arrays(model.vocabulary, model.trie, packed))
    archive.put(_spelling_arrays(model))
    archive.put(_log_arrays("model/logprobs", model.logprobs, model.trie, packing.quantize))
    archive.put(_log_arrays("model/backoffs", model.backoffs, model.trie, packing.quantize))
    if not packed:
        archive.put({"model/index": build_index(model.trie)})
    if contents.hints is not None:
        archive.put(_hint_arrays(contents.hints, model))
    if (counts := contents.counts) is not None:
        assert _same_ngrams(counts.vocabulary, counts.trie, model)
        archive.put(_count_arrays(counts, contents.ledger))
    archive.finish(
        {
            "settings": {**contents.stored_settings, **model.settings.to_json()},
            "quantized": packing.quantize,
        }
    )


def _json_array(value: Any) -> Array:
    return np.frombuffer(as_json(value), np.uint8)


def _steps(nodes: Ints) -> Ints:
    steps = memory.concatenate([nodes], np.int32)
    steps[1:] -= nodes[:-1]
    return steps


def _same_ngrams(vocabulary: Vocabulary, trie: Trie, model: BackoffModel) -> bool:
    return (vocabulary is model.vocabulary and trie is model.trie) or (
        vocabulary.words == model.vocabulary.words
        and trie.starts == model.trie.starts
        and np.array_equal(trie.words, model.trie.words)
        and np.array_equal(trie.first, model.trie.first)
    )


def _spelling_arrays(model: BackoffModel) -> dict[str, Array]:
    shapes = list(map(shape_of, model.spellings, model.vocabulary.words, strict=True))
    codes = [shape if shape in (LOWER, TITLE, UPPER) else SPELLED_OUT for shape in shapes]
    return {
        "model/shapes": np.array(codes, np.uint8),
        "model/spellings": text_array([shape for shape in shapes if isinstance(shape, str)]),
    }


def _log_arrays(name: str, logs: Floats, trie: Trie, bits: int | None) -> dict[str, Array]:
    logs = logs.astype(np.float32, copy=False)
    if bits is None:
        return {name: logs}
    arrays: dict[str, Array] = {name: logs[: trie.starts[2]]}
    for n in range(2, trie.order + (len(logs) == len(trie))):
        arrays[f"{name}.table.{n}"], arrays[f"{name}.codes.{n}"] = quantize(
            logs[trie.level(n)], bits
        )
    return arrays


def _hint_arrays(hints: CaseHints, model: BackoffModel) -> dict[str, Array]:
    """The hints of the n-grams that the model has, which cut-offs may have made fewer."""
    nodes = hints.nodes
    if not _same_ngrams(hints.vocabulary, hints.trie, model):
        numbers, nodes = model.vocabulary.find(hints.vocabulary.words), np.full_like(nodes, -1)
        for n in range(1, min(model.order, hints.trie.order) + 1):
            own = slice(*np.searchsorted(hints.nodes, hints.trie.starts[n : n + 2]))
            nodes[own] = model.trie.find(numbers[hints.trie.ngrams(n, hints.nodes[own])])
    kept = nodes >= 0
    others = {word: s for word, s in hints.others.items() if model.vocabulary.number(word) >= 0}
    return {
        "hints/steps": _steps(nodes[kept]),
        "hints/places": hints.places[kept].view(np.uint8),
        **{f"hints/odds.{way}": hints.odds[kept, way].view(np.uint8) for way in range(3)},
        "hints/others": _json_array(dict(sorted(others.items()))),
    }


def _count_arrays(counts: Counts, ledger: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    casings = counts.casings
    table = casings.distinct_codes()
    codes = memory.computed(
        len(casings.codes), np.int32, lambda at: np.searchsorted(table, casings.codes[at])
    )
    return {
        "counts/counts": counts.counts,
        "counts/documents": counts.documents,
        "counts/casings.steps": _steps(casings.nodes),
        "counts/casings.table": table,
        "counts/casings.codes": codes,
        "counts/casings.counts": casings.counts,
        "counts/casings.mixed": _json_array([casings.mixed[c] for c in table[table < 0].tolist()]),
        "counts/ledger": _json_array(ledger),
    }
