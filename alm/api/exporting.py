"""The method that writes a model out."""

from typing import Any

from alm.api.base import ModelBase
from alm.runtime.errors import UsageError
from alm.runtime.files import PathLike


class Exporting(ModelBase):
    def export(
        self, out: PathLike, *, format: str | None = None, case: str = "best", **options: Any
    ) -> None:
        """Write the model in the form that `out`'s extension, or `format`, names.

        `options` are those of a container, such as `compress`, `quantize` and `password`.
        """
        from alm.api.outputs import output_format, write_model
        from alm.container.options import Packing

        packing = Packing.take(options)
        if options:
            raise UsageError(f"unknown option {next(iter(options))!r}")
        format = output_format(out, format, [self.path] if self.path else [])
        with self.snapshot() as source:
            write_model(source, out, format, case, packing)
