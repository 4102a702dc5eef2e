"""`Model`, whose methods are named after the commands, and `open`."""

from typing import Any

from alm.api.exporting import Exporting
from alm.api.inspecting import Inspecting
from alm.api.opening import open_holder
from alm.api.scoring import Scoring
from alm.runtime.files import PathLike


class Model(
    Scoring,
    Exporting,
    Inspecting,
):
    """A language model in any of its forms. It holds no open file, so it needs no closing."""

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"<alm.Model {self.path or 'in memory'}>"


def open(path: PathLike, **options: Any) -> Model:
    """Open a model. Text options override its own in every query."""
    holder = open_holder(path)
    with holder.snapshot() as source:
        settings = source.settings.for_query(**options) if options else source.settings
    return Model(holder, settings, path)
