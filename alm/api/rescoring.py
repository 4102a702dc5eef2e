"""The methods that rerank n-best lists."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from alm.api.base import ModelBase
from alm.runtime.errors import UsageError
from alm.runtime.files import PathLike
from alm.text.encoders import TextEncoder
lazy from alm.formats.nbest import as_nbest, read_nbest, read_references
lazy from alm.tasks.decoder import check_weight
lazy from alm.tasks.rescore import Ranking, ScoredLists, score_lists
lazy from alm.tasks.word_errors import Tuning, tune

type NBest = PathLike | Iterable[Mapping[str, Any]]
"""A file or a Kaldi folder; or records such as `{"id": "a", "text": "…", "score": -12.5}`."""


class Rescoring(ModelBase):
    def rescore(
        self,
        nbest: NBest,
        *,
        acoustic: PathLike | None = None,
        lm_weight: float = 1.0,
        word_penalty: float = 0.0,
        encoding: str = "utf-8",
        **options: Any,
    ) -> Iterator[Ranking]:
        """Each utterance's hypotheses, by score + lm_weight ln p(words) - word_penalty |words|.

        `acoustic` is the file of costs that goes with a list in Kaldi's layout.
        """
        _check(lm_weight, word_penalty)
        for batch in self._scored_lists(nbest, acoustic, encoding, options):
            yield from batch.rankings(lm_weight, word_penalty)

    def tune_rescoring(
        self,
        nbest: NBest,
        references: PathLike | Mapping[str, str],
        *,
        acoustic: PathLike | None = None,
        lm_weight: float | None = None,
        word_penalty: float | None = None,
        encoding: str = "utf-8",
        **options: Any,
    ) -> Tuning:
        """The word error rate of `rescore`, with the weights that are not given tuned for it."""
        _check(lm_weight or 0, word_penalty or 0)
        if isinstance(references, Mapping):
            references = {str(name): text for name, text in references.items()}
        else:
            references = read_references(references, encoding)
        batches = self._scored_lists(nbest, acoustic, encoding, options)
        keep_case = self.settings.for_query(**options).keep_case
        return tune(batches, references, lm_weight, word_penalty, keep_case)

    def _scored_lists(
        self, nbest: NBest, acoustic: PathLike | None, encoding: str, options: dict[str, Any]
    ) -> Iterator[ScoredLists]:
        if isinstance(nbest, str | os.PathLike):
            lists = read_nbest(nbest, acoustic, encoding)
        elif acoustic is None:
            lists = as_nbest(nbest)
        else:
            raise UsageError("records hold their own scores, so they take no `acoustic` file")
        encoder = TextEncoder(self.settings.for_query(**options))
        with self.language_model() as model:
            yield from score_lists(model, encoder, lists)


def _check(lm_weight: float, word_penalty: float) -> None:
    check_weight("lm-weight", lm_weight)
    check_weight("word-penalty", word_penalty, signed=True)
