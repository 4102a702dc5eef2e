"""The methods that make a new model from an old one, which stays as it is.

Each writes to `out`, unless that is None, in the form that its extension or the option `format`
names. Each takes the options of a container, as `export` does.
"""

from dataclasses import replace
from typing import Any

from alm.api.base import ModelBase, Text, sources_of
from alm.runtime.errors import DataError, UsageError, refuse_unknown
from alm.runtime.files import PathLike
from alm.runtime.report import notice
from alm.text.corpus import Reading, Source
lazy from alm.api.containers import container_of
lazy from alm.api.model import Model, open
lazy from alm.api.opening import is_arpa
lazy from alm.api.outcome import Destination, Outcome
lazy from alm.formats.arpa_reader import read_arpa_leniently
lazy from alm.formats.edit_lists import EditList, read_edits
lazy from alm.model.backoff import BackoffModel
lazy from alm.model.limits import Limits
lazy from alm.model.reshaping import prune
lazy from alm.model.reshaping.edit import Editor
lazy from alm.model.reshaping.prune import sweep
lazy from alm.model.reshaping.repair import Change
lazy from alm.model.reshaping.repair import repair as repair_model
lazy from alm.model.reshaping.word_choice import WORD_OPTIONS, choose_words
lazy from alm.model.source import ModelSource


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
        **options: Any,
    ) -> Outcome:
        """Drop words, then n-grams by relative entropy, then those that backing off would beat.

        Words are chosen by `vocab`, `top_words`, `min_word_count`, `min_documents` and
        `min_wltf`. Reading and text options are for the text `eval`.
        """
        _check_pruning(threshold, to_size, from_order)
        reading, words = Reading.take(options), {n: options.pop(n, None) for n in WORD_OPTIONS}
        texts = [] if eval is None else _rereadable(sources_of(eval, reading))
        inputs = [self.path, words["vocab"], *(text.path for text in texts)]
        destination, limits = Destination(out, options, inputs), Limits.take(words)
        settings = self.settings.for_query(**options) if options else self.settings
        if threshold is None and to_size is None and not lowprobs and limits == Limits():
            raise UsageError(
                "say what to prune: --threshold, --to-size, --lowprobs, or words, as with --vocab"
            )
        with self.snapshot() as source:
            if from_order > max(source.order, 2):
                raise UsageError(f"--from-order is above the model's order, {source.order}")
            old, keep = (
                (source.whole(), None) if limits == Limits() else choose_words(source, limits)
            )
        before = None if eval is None else Model(old, settings).ppl(texts)
        if before and not before.sentences:
            raise DataError("the text to evaluate on is empty")
        model = old if keep is None else prune.prune_words(old, keep)
        if threshold is not None:
            model = prune.prune_by_threshold(model, threshold, from_order)
        if to_size is not None:
            model = prune.prune_to_size(model, to_size, from_order)
        if lowprobs:
            model = prune.prune_low_probabilities(model, from_order)
        after = None if eval is None else Model(model, settings)._ppl_again(texts)
        return self._deliver(destination, source, old, model, eval_before=before, eval=after)

    def sweep(self, out: PathLike | None = None, **options: Any) -> Outcome:
        """Drop the weak contexts of two or more words, with the n-grams that start with them."""
        destination = self._destination(out, options)
        source, old = self._whole()
        if old.order < 3:
            notice(f"a model of order {old.order} has no contexts to sweep")
        return self._deliver(destination, source, old, sweep(old))

    def repair(self, out: PathLike | None = None, **options: Any) -> Outcome:
        """Make every context sum to 1. `alm.repair` also takes a file that `open` refuses."""
        destination = self._destination(out, options)
        source, old = self._whole()
        read = [Change(f.kind, f.count, f.message) for f in getattr(old, "flaws", ())]
        model, changes = repair_model(old, strays=any(change.kind == "word" for change in read))
        return self._deliver(destination, source, old, model, changes=read + changes)

    def edit(
        self,
        out: PathLike | None = None,
        *,
        add: EditList | None = None,
        change: EditList | None = None,
        remove: EditList | None = None,
        replace: EditList | None = None,
        encoding: str = "utf-8",
        **options: Any,
    ) -> Outcome:
        """Remove, replace, add and change listed n-grams, in that order.

        Each list is a file, its lines, or a mapping from n-grams to numbers or replacements.
        """
        given = {"remove": remove, "replace": replace, "add": add, "change": change}
        lists = {kind: listed for kind, listed in given.items() if listed is not None}
        if not lists:
            raise UsageError("give a list of edits: --add, --change, --remove or --replace")
        destination, reading = self._destination(out, options, *lists.values()), Reading(encoding)
        source, old = self._whole()
        editor = Editor(old)
        for kind, listed in lists.items():
            entries = read_edits(kind, listed, old, reading.encoding)
            if entries.ngrams:
                getattr(editor, kind)(entries)
            else:
                notice(f"{entries.source} lists nothing to {kind}")
        return self._deliver(destination, source, old, editor.finish(), edits=editor.tally)

    def _whole(self) -> tuple[ModelSource, BackoffModel]:
        with self.snapshot() as source:
            return source, source.whole()

    def _destination(
        self, out: PathLike | None, options: dict[str, Any], *inputs: object
    ) -> Destination:
        destination = Destination(out, options, [self.path, *inputs])
        refuse_unknown(options)
        return destination

    def _deliver(
        self,
        destination: Destination,
        source: ModelSource,
        old: BackoffModel,
        new: BackoffModel,
        **facts: Any,
    ) -> Outcome:
        model = destination.receive(new, container_of(source), self.settings)
        return Outcome(model, new.trie.sizes, old.trie.sizes, **facts)


def repair(model: PathLike, out: PathLike | None = None, **options: Any) -> Outcome:
    """As `Model.repair`, for any file that can be mended."""
    if not is_arpa(model):
        return open(model).repair(out, **options)
    source, _ = read_arpa_leniently(model)
    return Model(source, source.settings, model).repair(out, **options)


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
