"""A model that was opened from a file pickles as its path, and opens it again on first use."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
lazy from multiprocessing.reduction import ForkingPickler

from alm.api.base import ModelBase
from alm.api.opening import Holder, open_holder
from alm.container.passwords import password_at_hand, using_password
from alm.runtime.errors import DataError
from alm.runtime.files import STANDARD_STREAM, PathLike


@dataclass(frozen=True)
class Origin:
    """A pickle may be saved, so it holds no password; only `multiprocessing` passes that on."""

    path: Path
    password: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, path: PathLike, holder: Holder) -> Origin | None:
        if path == STANDARD_STREAM or not Path(path).is_file():
            return None
        return cls(Path(path).resolve(), getattr(holder, "password", None))

    def __post_init__(self) -> None:
        if self.password:
            ForkingPickler.register(Origin, lambda own: (Origin, (own.path, own.password)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (self.path,)

    def reopen(self) -> Holder:
        if not self.path.is_file():
            raise DataError(f"{self.path}: no such file")
        status = self.path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns
        return _opened(self.path, self.password or password_at_hand(), version)


@lru_cache(maxsize=4)
def _opened(path: Path, password: str | None, version: tuple[int, ...]) -> Holder:
    """A pool sends the model with every task, and its workers should read it once."""
    with using_password(password):
        return open_holder(path)


class Pickling(ModelBase):
    _origin: Origin | None = None

    @cached_property
    def _holder(self) -> Holder:  # type: ignore[override]
        """Reached only after unpickling. An error during that would hang a pool; here it can't."""
        assert self._origin
        return self._origin.reopen()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if self._origin:
            state.pop("_holder", None)
            state["path"] = self._origin.path
        return state
