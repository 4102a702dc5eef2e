"""ARPA files in the one dialect that KenLM, Kaldi, pocketsphinx, IRSTLM and SRILM all read."""

from functools import partial
from typing import BinaryIO

import numpy as np

from alm.formats.ngram_text import (
    SLACK,
    WordTable,
    advance,
    ancestors,
    copy_bytes,
    prefetch_words,
    put_word,
)
from alm.model.backoff import BackoffModel
from alm.runtime.arrays import Array, Bytes
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import store8
from alm.runtime.report import notice, progress
from alm.runtime.threads import blocks, parallel_map

ZERO = -99
"""How the format spells the log of zero."""
_BLOCK_BYTES = 1 << 25
_NUMBER_BYTES = 12
_TRIPLES = np.array([int.from_bytes(b"%03d" % i, "little") for i in range(1000)])
_TAB, _NEWLINE, _MINUS, _DIGIT, _POINT = b"\t\n-0."


def write_arpa(model: BackoffModel, stream: BinaryIO, omits_unk: bool = False) -> None:
    """`omits_unk` is for a closed vocabulary, in which no longer n-gram holds `<unk>`."""
    trie, table = model.trie, WordTable(model.spellings)
    _tell_of_order(model.order)
    sizes, unk = [trie.sizes[0] - omits_unk, *trie.sizes[1:]], model.vocabulary.unk + 1
    counts = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
    stream.write(f"\\data\\\n{counts}".encode())

    def format_block(n: int, span: tuple[int, int]) -> tuple[int, Bytes]:
        start, stop = span
        out = np.empty((stop - start) * line_bytes(n) + SLACK, np.uint8)
        size = _format_lines(
            model.logprobs[start:stop],
            model.backoffs[start:stop],
            ancestors(trie, start, n),
            trie.words,
            trie.first,
            table.text,
            table.offsets,
            _TRIPLES,
            np.empty(line_bytes(n) + SLACK, np.uint8),
            np.zeros(n, np.int64),
            out,
        )
        return stop - start, out[:size]

    def line_bytes(n: int) -> int:
        return n * table.longest + 2 * _NUMBER_BYTES

    with progress("writing", len(trie) - 1) as done:
        for n in range(1, model.order + 1):
            stream.write(f"\n\\{n}-grams:\n".encode())
            lines = max(1, min(1 << 15, _BLOCK_BYTES // line_bytes(n)))
            spans = blocks(trie.starts[n], trie.starts[n + 1], lines)
            if omits_unk and n == 1:
                spans = blocks(1, unk, lines) + blocks(unk + 1, trie.starts[2], lines)
            for count, text in parallel_map(partial(format_block, n), spans):
                stream.write(text.data)
                done(count)
    stream.write(b"\n\\end\\\n")


def _tell_of_order(order: int) -> None:
    if order == 1:
        notice("KenLM does not load an ARPA file of order 1")
    elif order > 5:
        others = ", nor does KenLM unless it is rebuilt" if order > 6 else ""
        notice(f"pocketsphinx does not load an ARPA file of order {order}{others}")


@inline
def _put_log(value: float, triples: Array, out: Array, at: int) -> int:
    """Six decimals, as in `-1.234567`; but `0` and `-99`."""
    millionths = int(min(abs(value), -ZERO) * 1e6 + 0.5)
    out[at] = _MINUS
    at += (value < 0) & (millionths > 0)
    whole, fraction = millionths // 1_000_000, millionths % 1_000_000
    if whole > 9:
        out[at] = _DIGIT + whole // 10
        at, whole = at + 1, whole % 10
    decimals = triples[fraction // 1000] | triples[fraction % 1000] << 24
    store8(out, at, _DIGIT + whole | _POINT << 8 | decimals << 16)
    return at + (1 if (millionths == 0) | (millionths == -ZERO * 1_000_000) else 8)


@kernel_over(0)
def _format_lines(
    logprobs: Array,
    backoffs: Array,
    path: Array,
    words: Array,
    first: Array,
    text: Array,
    offsets: Array,
    triples: Array,
    context: Array,
    ends: Array,
    out: Array,
) -> int:
    """`context[: ends[k]]` holds the text of the first k words of the n-gram at hand."""
    n, start, at = len(path) - 1, path[len(path) - 1], 0
    for i in range(len(logprobs)):
        for k in range(advance(path, start + i, first) + 1 if i else 1, n):
            ends[k] = put_word(words[path[k]], text, offsets, context, ends[k - 1])
        prefetch_words(words, start + i, text, offsets)
        at = _put_log(min(logprobs[i], 0.0), triples, out, at)
        out[at] = _TAB
        at = copy_bytes(context, 0, ends[n - 1], out, at + 1)
        at = put_word(words[start + i], text, offsets, out, at)
        if len(backoffs):
            out[at - 1] = _TAB
            at = _put_log(backoffs[i], triples, out, at) + 1
        out[at - 1] = _NEWLINE
    return at
