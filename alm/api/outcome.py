"""Where an operation puts the model that it makes, and what it reports."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from alm.api.model import Model
from alm.api.outputs import output_format, write_model
from alm.container.options import Packing
from alm.container.reader import Container
from alm.model.backoff import BackoffModel
from alm.model.estimated import Reduced
from alm.model.reshaping.repair import Change
from alm.runtime.files import PathLike
from alm.tasks.perplexity import Perplexity
from alm.text.settings import TextSettings


@dataclass(frozen=True)
class Outcome:
    """The fields after `ngrams` are None where they do not apply."""

    model: Model
    """The new model, in memory."""
    ngrams: list[int]
    """How many it has of each order."""
    ngrams_before: list[int] | None = None
    eval_before: Perplexity | None = None
    eval: Perplexity | None = None
    """Of the text given as `eval`."""
    weights: list[float] | None = None
    """From `mix`: those given, or those fitted."""
    changes: list[Change] | None = None
    """From `repair`."""
    edits: dict[str, int] | None = None
    """From `edit`: how many listed n-grams were removed, replaced, added, changed and skipped."""

    def as_dict(self) -> dict[str, Any]:
        facts = {key: value for key, value in vars(self).items() if value is not None}
        del facts["model"]
        for key in facts.keys() & {"eval_before", "eval"}:
            facts[key] = facts[key].as_dict()
        if self.changes:
            facts["changes"] = list(map(asdict, self.changes))
        return facts


class Destination:
    """Where a new model goes. It is checked before the work starts; None is memory alone."""

    def __init__(
        self, out: PathLike | None, options: dict[str, Any], inputs: Iterable[object]
    ) -> None:
        """Takes `format` and the options of a container out of `options`.

        The paths among `inputs` are never written over.
        """
        self._out, format = out, options.pop("format", None)
        self._packing = Packing.take(options)
        if out is not None:
            paths = [path for path in inputs if isinstance(path, str | os.PathLike)]
            self._format = output_format(out, format, paths)
            self._packing.check_format(self._format)

    def receive(
        self, model: BackoffModel, origin: Container | None, settings: TextSettings
    ) -> Model:
        """Write the model, and open it. A container inherits `origin`'s password and metadata."""
        source = model if origin is None else Reduced(origin, model)
        if self._out is not None:
            write_model(source, self._out, self._format, packing=self._packing)
        return Model(source, settings)
