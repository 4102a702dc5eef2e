"""The method that writes a model out."""

from alm.api.base import ModelBase
from alm.runtime.files import PathLike


class Exporting(ModelBase):
    def export(self, out: PathLike, *, format: str | None = None, case: str = "best") -> None:
        """Write the model in the form that `out`'s extension, or `format`, names."""
        from alm.api.outputs import output_format, write_model

        format = output_format(out, format, [self.path] if self.path else [])
        with self.snapshot() as source:
            write_model(source, out, format, case)
