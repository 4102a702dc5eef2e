"""The errors that a user can cause. Each message is one line that names cause and remedy."""

from collections.abc import Collection


class AlmError(Exception):
    """The base of every error that alm raises on purpose."""


class DataError(AlmError):
    """A file or its content cannot be used. The command line exits with 1."""


class UsageError(AlmError, ValueError):
    """The arguments make no sense together. The command line exits with 2."""


class SkippedError(DataError):
    """Some inputs were left out for the user to decide about. The others are in the store."""

    def __init__(self, *reasons: str) -> None:
        super().__init__("; ".join(reasons))
        self.reasons = reasons


def describe(error: BaseException) -> str:
    """Another program's exception, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def refuse_unknown(options: Collection[str]) -> None:
    """For the keyword options that are left once every group has taken its own."""
    if options:
        raise UsageError(f"unknown option {min(options)!r}")
