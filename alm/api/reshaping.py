"""The methods that make a new model from an old one, which stays as it is.

Each writes to `out`, in the form that its extension or `format` names, unless `out` is None.
"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from alm.api.base import ModelBase, Text, sources_of
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike
from alm.runtime.report import notice
from alm.text.corpus import Reading, Source

if TYPE_CHECKING:
    from alm.api.outcome import Destination, Outcome
    from alm.formats.edit_lists import EditList
    from alm.model.backoff import BackoffModel


class Reshaping(ModelBase):
    def prune(
        self,
        out: PathLike | None = None,
        *,
        threshold: float | None = None,
        to_size: int | None = None,
        from_order: int = 2,
        lowprobs: bool = False,
        eval: Text | None = None,
        format: str | None = None,
        **options: Any,
    ) -> "Outcome":
        """Drop words, then n-grams by relative entropy, then those that backing off would beat.

        `options` choose the words, as for `export`, or say how to read the text `eval`.
        """
        from alm.api.outcome import opened
        from alm.model import prune

        _check_pruning(threshold, to_size, from_order)
        if threshold is None and to_size is None and not lowprobs:
            raise UsageError("say what to prune: --threshold, --to-size, --lowprobs, or by word")
        texts = [] if eval is None else _rereadable(sources_of(eval, Reading.take(options)))
        settings = self.settings.for_query(**options) if options else self.settings
        destination = self._destination(out, format, *(text.path for text in texts))
        model = old = self._whole()
        if from_order > max(old.order, 2):
            raise UsageError(f"--from-order {from_order} is above the model's order, {old.order}")
        before = None if eval is None else opened(old, settings).ppl(texts)
        if before and not before.sentences:
            raise DataError("the text to evaluate on is empty")
        if threshold is not None:
            model = prune.prune_by_threshold(model, threshold, from_order)
        if to_size is not None:
            model = prune.prune_to_size(model, to_size, from_order)
        if lowprobs:
            model = prune.prune_low_probabilities(model, from_order)
        after = None if eval is None else opened(model, settings).ppl(texts)
        return self._deliver(destination, old, model, eval_before=before, eval=after)

    def sweep(self, out: PathLike | None = None, *, format: str | None = None) -> "Outcome":
        """Drop the weak contexts of two or more words, with the n-grams that start with them."""
        from alm.model.prune import sweep

        destination, old = self._destination(out, format), self._whole()
        if old.order < 3:
            notice(f"a model of order {old.order} has no contexts to sweep")
        return self._deliver(destination, old, sweep(old))

    def repair(self, out: PathLike | None = None, *, format: str | None = None) -> "Outcome":
        """Make every context sum to 1. `alm.repair` also takes a file that `open` refuses."""
        from alm.model.repair import Change, repair

        destination, old = self._destination(out, format), self._whole()
        read = [Change(f.kind, f.count, f.message) for f in getattr(old, "flaws", ())]
        model, changes = repair(old, strays=any(change.kind == "word" for change in read))
        return self._deliver(destination, old, model, changes=read + changes)

    def edit(
        self,
        out: PathLike | None = None,
        *,
        add: "EditList | None" = None,
        change: "EditList | None" = None,
        remove: "EditList | None" = None,
        replace: "EditList | None" = None,
        encoding: str = "utf-8",
        format: str | None = None,
    ) -> "Outcome":
        """Remove, replace, add and change listed n-grams, in that order.

        Each list is a file, its lines, or a mapping from n-grams to numbers or replacements.
        """
        from alm.formats.edit_lists import read_edits
        from alm.model.edit import Editor

        given = {"remove": remove, "replace": replace, "add": add, "change": change}
        lists = {kind: listed for kind, listed in given.items() if listed is not None}
        if not lists:
            raise UsageError("give a list of edits: --add, --change, --remove or --replace")
        files = [listed for listed in lists.values() if isinstance(listed, str | os.PathLike)]
        destination, encoding = self._destination(out, format, *files), Reading(encoding).encoding
        edits = {kind: read_edits(kind, listed, encoding) for kind, listed in lists.items()}
        editor = Editor(old := self._whole())
        for kind, entries in edits.items():
            if entries.ngrams:
                getattr(editor, kind)(entries)
            else:
                notice(f"{entries.source} lists nothing to {kind}")
        return self._deliver(destination, old, editor.finish(), edits=editor.tally)

    def _whole(self) -> "BackoffModel":
        if self._recipe:
            raise UsageError("a model made at query time has no n-grams; open it without options")
        with self.snapshot() as source:
            return source.whole()

    def _destination(
        self, out: PathLike | None, format: str | None, *inputs: PathLike
    ) -> "Destination":
        from alm.api.outcome import Destination

        return Destination(out, format, [self.path, *inputs])

    def _deliver(
        self, destination: "Destination", old: "BackoffModel", new: "BackoffModel", **facts: Any
    ) -> "Outcome":
        from alm.api.outcome import Outcome, opened

        destination.receive(new)
        return Outcome(opened(new, self.settings), new.trie.sizes, old.trie.sizes, **facts)


def repair(model: PathLike, out: PathLike | None = None, *, format: str | None = None) -> "Outcome":
    """As `Model.repair`, for any file that can be mended."""
    from alm.api.model import Model, open
    from alm.api.opening import is_arpa
    from alm.formats.arpa_reader import read_arpa_leniently

    if not is_arpa(model):
        return open(model).repair(out, format=format)
    source, _ = read_arpa_leniently(model)
    return Model(source, source.settings, model).repair(out, format=format)


def _check_pruning(threshold: float | None, to_size: int | None, from_order: int) -> None:
    if threshold is not None and to_size is not None:
        raise UsageError("give --threshold or --to-size, not both")
    if threshold is not None and not 0 <= threshold < float("inf"):
        raise UsageError(f"--threshold must be 0 or more, such as 1e-7, not {threshold}")
    if from_order < 1:
        raise UsageError(f"--from-order must be an order, such as 2, not {from_order}")


def _rereadable(sources: list[Source]) -> list[Source]:
    """The same texts, with those that come through a pipe held in memory."""
    return [
        source
        if source.is_file
        else replace(
            source,
            text=b"".join(source.content()).decode(),
            reading=replace(source.reading, encoding="utf-8"),
        )
        for source in sources
    ]
