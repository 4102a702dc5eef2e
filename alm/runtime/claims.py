"""Memory that cannot be spilled: it is claimed before it is taken, and the rest makes way.

A claim is an estimate made from the input alone, so one input and one budget always give one
answer, whatever else the process holds.
"""

import gc
import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from alm.runtime import limits
from alm.runtime.errors import DataError
from alm.runtime.report import Advance, notice, progress

_SPARE = 100_000_000


class _Entry(NamedTuple):
    what: str
    shared: bool
    size: int
    growing: bool


_live: dict[int, _Entry] = {}


class Claim:
    """Holds for as long as this object lives. `what` names the memory in messages.

    A `shared` claim is for what other claims of that name may have paid for already: only the
    largest counts, and only by what it exceeds their sum.
    """

    def __init__(self, what: str, *, shared: bool = False, most: float = math.inf) -> None:
        """No forecast passes `most`, at which a hard limit takes over."""
        self._what, self._shared, self._most, self.size = what, shared, most, 0

    def resize(self, size: int, amount: str = "", *, growing: bool = False) -> None:
        """Raises BudgetError if there is no room. `growing` says that more input will add to it."""
        if size == self.size:
            return
        if id(self) not in _live:
            weakref.finalize(self, _release, id(self))
        _live[id(self)] = entry = _Entry(self._what, self._shared, size, growing)
        if size > self.size and not has_room(0):
            gc.collect()  # a model that is no longer in use may be caught in a cycle
            if not has_room(0):
                need = limits.budget_for(_total())
                grows = growing * sum(one.size for one in list(_live.values()) if one.growing)
                _live[id(self)] = entry._replace(size=self.size)
                subject = f"{self._what} ({amount})" if amount else self._what
                raise BudgetError(subject, need, grows, max(self._most - size, 0))
        self.size = size
        if limits.set_aside(_total()):
            most = _spelled(limits.most_memory())
            notice(f"{self._what} needs more than the default --memory, which rises, up to {most}")


class BudgetError(DataError):
    def __init__(self, subject: str, need: int, growing: int, scope: float) -> None:
        """`growing` is the part of `need` that more input adds to, by `scope` at most."""
        super().__init__(subject, need, growing, scope)
        self.subject, self.need, self.growing, self._scope = subject, need, growing, scope
        self.read = 1.0
        """The share of the input that has been read, if that is known."""
        self._most, self._given = limits.most_memory(), limits.is_memory_given()

    def __str__(self) -> str:
        room = _spelled(self._most)
        room = f"--memory {room}" if self._given else f"{room}, half of the memory that there is"
        refusal = f"{self.subject} does not fit in {room}"
        if self.read == 1:
            return f"{refusal}; try --memory {_advice(self.need + self.growing)}"
        whole = _advice(self.need + min(self.growing * (1 / self.read - 1), self._scope))
        share = f"{min(100 * self.read, 99):.2g}%"
        return f"{refusal}, after {share} of the input; at this rate, try --memory {whole}"


def has_room(size: int) -> bool:
    """Whether so many bytes more could be claimed."""
    need = limits.budget_for(_total() + size)
    return need <= limits.LEAST_MEMORY or need <= limits.most_memory()


@contextmanager
def forecasting(label: str, total: int | None, ahead: int = 1) -> Iterator[Advance]:
    """As `progress`. A growing claim that is refused meanwhile says what all the input needs.

    So many pieces may have been read `ahead`, and not have been taken in yet.
    """
    done = latest = 0

    def advance(amount: int) -> None:
        nonlocal done, latest
        done, latest = done + amount, amount or latest
        show(amount)

    try:
        with progress(label, total) as show:
            yield advance
    except BudgetError as error:
        if error.growing and total and done:
            error.read = min(max(done - ahead * latest, done / 2) / total, 1)
        raise


def _total() -> int:
    own: dict[str, int] = {}
    shared: dict[str, int] = {}
    for what, is_shared, size, _ in list(_live.values()):
        own[what] = own.get(what, 0) + size * (not is_shared)
        shared[what] = max(shared.get(what, 0), size * is_shared)
    return sum(map(max, own.values(), shared.values(), strict=True))


def _release(key: int) -> None:
    del _live[key]
    limits.set_aside(_total())


def _advice(need: float) -> str:
    """With room for the small claims that are yet to come, and rounded up to two digits."""
    size = need + _SPARE
    step = 10 ** (int(math.log10(size)) - 1)
    return _spelled(math.ceil(size / step) * step)


def _spelled(size: int) -> str:
    return f"{size / 10**9:.4g}G" if size >= 10**9 else f"{size // 10**6}M"
