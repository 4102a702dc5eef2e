"""What an operation that makes a new model reports."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from alm.runtime.files import PathLike

if TYPE_CHECKING:
    from collections.abc import Iterable

    from alm.api.model import Model
    from alm.model.backoff import BackoffModel
    from alm.model.repair import Change
    from alm.tasks.perplexity import Perplexity
    from alm.text.settings import TextSettings


@dataclass(frozen=True)
class Outcome:
    """The fields after `ngrams` are None where they do not apply."""

    model: "Model"
    """The new model, in memory."""
    ngrams: list[int]
    """How many it has of each order."""
    ngrams_before: list[int] | None = None
    eval_before: "Perplexity | None" = None
    eval: "Perplexity | None" = None
    """Of the text given as `eval`."""
    weights: list[float] | None = None
    """From `mix`: those given, or those fitted."""
    changes: "list[Change] | None" = None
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
        self, out: PathLike | None, format: str | None, inputs: "Iterable[PathLike | None]"
    ) -> None:
        from alm.api.outputs import output_format

        self._out = out
        self._format = "" if out is None else output_format(out, format, filter(None, inputs))

    def receive(self, model: "BackoffModel") -> None:
        from alm.api.outputs import write_model

        if self._out is not None:
            write_model(model, self._out, self._format)


def opened(model: "BackoffModel", settings: "TextSettings | None" = None) -> "Model":
    from alm.api.model import Model

    return Model(model, settings or model.settings)
