"""What must hold for the counts and the probabilities of any model."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.agreement import Extensions
from alm.ngrams.counts import Counts
from alm.ngrams.naming import located
from alm.runtime.arrays import Floats
from alm.runtime.threads import for_blocks
from alm.smoothing.normalise import leftovers, probabilities_of

TOLERANCE = 3e-4
"""How far from 1 a sum may be: logs with four decimals come this far."""
_ROUNDING = 1e-5
"""Of the mass that a back-off weight multiplies, so a large weight magnifies it."""


@dataclass
class Verification:
    """True if the model has no problem."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is unusual, and yet does no harm."""
    largest_error: float | None = None
    """How far from 1 any context's probabilities sum. None if a problem stopped the check."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok


def count_problems(counts: Counts, *, complete: bool) -> Iterator[str]:
    """`complete` counts are those of whole sentences, with no n-gram cut off."""
    trie, seen, documents = counts.trie, counts.counts, counts.documents
    where = located(counts.vocabulary, trie)
    if (lacking := trie.suffixes < 0).any():
        yield from where(lacking, "lacks its suffix")
        return
    unseen = seen <= 0
    unseen[: trie.starts[2]] = seen[: trie.starts[2]] < 0
    yield from where(unseen, "has a count below 1")
    impossible = (documents > np.minimum(seen, seen[0])) | ((documents < 1) & (seen > 0))
    yield from where(impossible, "is in an impossible number of documents")
    casings, cased = counts.casings, np.zeros(len(trie), np.int64)
    np.add.at(cased, casings.nodes, np.where(casings.counts > 0, casings.counts, 1 << 40))
    yield from where(cased > np.maximum(seen, 0), "has casings that do not add up to its count")
    for n in range(1, trie.order):
        longer, level = Extensions.of(counts, n), trie.level(n)
        rare = seen[level] < np.maximum(longer.after, longer.before)
        yield from where(rare, "is rarer than the longer n-grams that hold it", level.start)
        narrow = documents[level] < longer.documents
        yield from where(narrow, "is in fewer documents than a longer n-gram", level.start)
        if complete:
            short = np.maximum(*longer.shortfalls(counts, n)) > 0
            yield from where(short, "is commoner than the longer n-grams that hold it", level.start)


def sum_problems(model: BackoffModel) -> tuple[list[str], float | None]:
    """The problems, and the largest distance of any context's sum from 1.

    Each context is checked as if its shorter form summed to 1, so a fault is named where it lies.
    """
    trie, where = model.trie, located(model.vocabulary, model.trie)
    if problems := [
        *where(trie.suffixes < 0, "lacks its suffix"),
        *where(~(model.logprobs[1:] <= _ROUNDING), "has a probability above 1", 1),
        *where(~(model.backoffs[1:] < np.inf), "has a back-off that is no number", 1),
    ]:
        return problems, None

    def errors_of(start: int, stop: int) -> Floats:
        left, lower = leftovers(trie, model.logprobs, start, stop)
        weights = probabilities_of(model.backoffs[start:stop])
        errors: Floats = weights * lower - left
        errors[np.abs(errors) < _ROUNDING * (weights - 1)] = 0
        errors[(trie.words[start:stop] == model.vocabulary.eos) & (start > 0)] = 0
        return errors

    spans = [span for n in range(1, trie.order + 1) for span in trie.context_blocks(n)]
    errors = np.concatenate(for_blocks(errors_of, spans))
    if abs(errors[0]) > TOLERANCE:
        problems.append(f"the unigrams sum to {1 + errors[0]:.6g}, not 1")
    if (far := np.abs(errors[1:]) > TOLERANCE).any():
        total = 1 + errors[1 + far.argmax()]
        problems += where(far, f"is a context whose probabilities sum to {total:.6g}, not 1", 1)
    return problems, float(np.abs(errors).max())
