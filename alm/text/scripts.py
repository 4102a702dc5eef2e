"""User scripts. A model records a script's name and digest, never its code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import update_wrapper
from pathlib import Path
from typing import Any
lazy import hashlib
lazy import inspect
lazy import tokenize

from alm.runtime.errors import DataError, describe
from alm.runtime.files import PathLike


@dataclass(frozen=True)
class Script:
    """Two scripts are equal if their code is, whatever they are called."""

    name: str = field(compare=False)
    digest: str
    code: str | Callable[..., Any] | None = field(default=None, compare=False, repr=False)
    """What the user gave in this run: a file's text or a function."""
    path: str = field(default="", compare=False, repr=False)

    @classmethod
    def of(cls, given: PathLike | Callable[..., Any]) -> Script:
        if callable(given):
            name = getattr(given, "__qualname__", type(given).__qualname__)
            try:
                text = inspect.getsource(given)
            except OSError, TypeError:  # built in, or typed at a prompt
                text = name
        else:
            name = Path(given).name
            try:
                with tokenize.open(given) as file:
                    text = file.read()
            except (OSError, SyntaxError, UnicodeError) as error:
                raise DataError(f"{given}: {getattr(error, 'strerror', None) or error}") from None
        digest = hashlib.sha256(text.strip().encode()).hexdigest()
        if callable(given):
            return cls(name, digest, given)
        return cls(name, digest, text, str(Path(given).resolve()))

    def load(self) -> Callable[..., Any]:
        """The script's `run`, with its `init` called. Its failures become a DataError."""
        run = self.code if callable(self.code) else self._execute()

        def guarded(word: str, *arguments: Any) -> Any:
            try:
                return run(*arguments)
            except (Exception, SystemExit) as error:
                raise DataError(f"{self.name} failed on {word!r}: {describe(error)}") from error

        return update_wrapper(guarded, run, (), ())

    def _execute(self) -> Callable[..., Any]:
        if not isinstance(self.code, str):
            raise DataError(f"the script {self.name} is needed and was not given")
        scope: dict[str, Any] = {"__name__": Path(self.name).stem, "__file__": self.path}
        try:
            exec(compile(self.code, self.path, "exec"), scope)
            if "init" in scope:
                scope["init"]()
        except (Exception, SystemExit) as error:
            raise DataError(f"{self.name} failed to start: {describe(error)}") from error
        run: Callable[..., Any] | None = scope.get("run")
        if not callable(run):
            raise DataError(f"{self.name} defines no function named run")
        return run
