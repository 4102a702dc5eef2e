"""The methods that describe a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alm.api.base import ModelBase
from alm.runtime.errors import DataError
from alm.store.file import StoreFile
from alm.store.query import run_query
lazy from alm.api.verifying import verify_holder
lazy from alm.tasks.verify import Verification


class Inspecting(ModelBase):
    def info(self) -> dict[str, Any]:
        with self._holder.snapshot() as source:
            facts = {**source.describe(), "text_options": source.settings.as_flags()}
        if self.path and Path(self.path).is_file():
            facts = {"path": str(self.path), **facts, "bytes": Path(self.path).stat().st_size}
        return facts

    def verify(self) -> Verification:
        """Test the file for damage, the counts for agreement, and each context for a sum of 1."""
        return verify_holder(self._holder)

    def spellings(self, words: Sequence[str]) -> list[str]:
        """Each word as the model's ARPA file spells it; `<unk>` if the model lacks it."""
        with self.snapshot() as source:
            return source.spell(words)

    def sql(
        self, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
    ) -> list[dict[str, Any]]:
        """The rows of a read-only query on a store."""
        if not isinstance(self._holder, StoreFile):
            raise DataError("SQL needs a store; make one with `alm export MODEL model.db`")
        with run_query(self._holder.path, query, parameters) as (names, rows):
            return [dict(zip(names, row, strict=True)) for row in rows]
