"""The lines that `ppl` prints for sentences, words and records."""

from collections.abc import Iterable, Iterator

import numpy as np

from alm.cli.results import one_line, record_objects
from alm.runtime.arrays import Ints
from alm.runtime.threads import balanced_blocks, parallel_map
from alm.tasks.filtering import RecordScores
from alm.tasks.perplexity import COUNTS, MEASURES, Scores
from alm.text.columns import Column, choice, json_lists, json_objects, json_truths, numbers, row
from alm.text.tokens import BOS_FORM, EOS_FORM

_ORDERS = Column.of(["OOV", *map(str, range(128))])


def sentence_rows(batches: Iterable[Scores], per_word: bool, json: bool) -> Iterator[Column]:
    def pieces() -> Iterator[tuple[Scores, Column]]:
        forms, listed = Column.of([]), None
        for scores in batches:
            if scores.tokens.forms is not listed:
                forms, listed = Column.of([]), scores.tokens.forms
            new = Column.of(scores.tokens.forms[len(forms) :])
            forms = Column.stacked(forms, new.escaped() if json else new)
            edges = scores.sentence_edges()
            for first, last in balanced_blocks(edges, 0, len(edges) - 1):
                some = scores.within(edges[first], edges[last])
                yield some, forms[some.tokens.ids]

    render = _sentence_objects if json else _sentence_lines
    return parallel_map(lambda piece: render(*piece, per_word), pieces())


def record_rows(batch: RecordScores, limited: bool, json: bool) -> Column:
    totals = batch.totals
    measures = {name: getattr(batch, name) for name in ("ppl", "oov_share", "class_share")}
    if json:
        fields = {name: numbers(values, 6, as_json=True) for name, values in measures.items()}
        fields |= {"kept": json_truths(batch.kept)} if limited else {}
        fields |= {name: numbers(getattr(totals, name)) for name in COUNTS}
        return record_objects(batch.records, **fields, logprob=numbers(totals.logprob, 6))
    cells = [cell for values in measures.values() for cell in (numbers(values, 4), "\t")]
    verdict = choice(batch.kept, "drop\t", "keep\t") if limited else ""
    return row(verdict, *cells, one_line(batch.records.texts))


def _texts(scores: Scores, words: Column, edges: Ints) -> Column:
    return words[scores.tokens.ids > EOS_FORM].joined(edges - 2 * np.arange(len(edges)), " ")


def _sentence_lines(scores: Scores, words: Column, per_word: bool) -> Column:
    edges = scores.sentence_edges()
    totals, texts = scores.totals(edges), _texts(scores, words, edges)
    heads = row(numbers(totals.logprob, 4), "\t", numbers(totals.ppl, 4), "\t", texts)
    if not per_word:
        return heads
    orders = _ORDERS[np.where(scores.unknown, 0, scores.orders + 1)]
    lines = row("\t", words, "\t", orders, "\t", numbers(scores.logprobs, 6))
    rows = np.arange(len(lines))
    rows[edges[:-1]] = len(lines) + np.arange(len(heads))
    return Column.stacked(lines, heads)[rows]


def _sentence_objects(scores: Scores, words: Column, per_word: bool) -> Column:
    edges = scores.sentence_edges()
    totals = scores.totals(edges)
    fields = {name: numbers(getattr(totals, name)) for name in COUNTS}
    fields |= {name: numbers(getattr(totals, name), 6, as_json=True) for name in MEASURES}
    if per_word:
        scored = scores.tokens.ids != BOS_FORM
        tokens = json_objects(
            word=row('"', words[scored], '"'),
            order=numbers(scores.orders[scored]),
            logprob=numbers(scores.logprobs[scored], 6, as_json=True),
            oov=json_truths(scores.unknown[scored]),
        )
        fields["tokens"] = json_lists(tokens, edges - np.arange(len(edges)))
    return json_objects(text=row('"', _texts(scores, words, edges), '"'), **fields)
