"""Spreading blocks of work over the cores. Results come in order, whatever the thread count."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
lazy from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from alm.runtime.arrays import Ints
from alm.runtime.limits import LEAST_MEMORY, memory_budget, thread_count

# Elements per block: enough to hide the interpreter's overhead, few enough to stay in cache.
BLOCK = 1 << 17
# Of the memory budget. A thread's blocks in hand and its share of the heap take a third of this.
_THREAD_BYTES = 100_000_000


def parallel_map[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on threads, running only a few items ahead of the consumer."""
    threads, items = thread_count(), iter(items)
    head = list(islice(items, 2))
    if threads == 1 or len(head) < 2:
        yield from map(function, chain(head, items))
        return
    if threads * _THREAD_BYTES > LEAST_MEMORY:
        threads = min(threads, memory_budget() // _THREAD_BYTES)
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(head, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def blocks(start: int, stop: int, size: int | None = None) -> list[tuple[int, int]]:
    size = size or BLOCK
    return [(at, min(at + size, stop)) for at in range(start, stop, size)]


def balanced_blocks(
    offsets: Ints, start: int, stop: int, size: int | None = None
) -> list[tuple[int, int]]:
    """Blocks of items that weigh about the same; item i weighs `offsets[i + 1] - offsets[i]`."""
    marks = np.arange(offsets[start], offsets[stop], size or BLOCK, dtype=offsets.dtype)
    cuts = np.searchsorted(offsets[start:stop], marks) + start
    return list(pairwise(sorted({start, *cuts.tolist(), stop})))


def batched[T](items: Iterable[T], weight: Callable[[T], int], least: int) -> Iterator[list[T]]:
    """Consecutive items, in lists that weigh `least` or a little more, but for the last."""
    held: list[T] = []
    total = 0
    for item in items:
        held.append(item)
        total += weight(item)
        if total >= least:
            yield held
            held, total = [], 0
    if held:
        yield held


def for_blocks[R](function: Callable[[int, int], R], spans: Iterable[tuple[int, int]]) -> list[R]:
    """Call `function(start, stop)` for every span, on threads."""
    return list(parallel_map(lambda span: function(*span), spans))


def together(*jobs: Callable[[], object]) -> None:
    """Run unlike jobs side by side, so that the serial stretches of each overlap the others."""
    list(parallel_map(lambda job: job(), jobs))


def ahead[T](items: Iterable[T]) -> Iterator[T]:
    """The same items, each but the first few made on a thread while the one before is in use."""
    items = iter(items)
    yield from islice(items, 2)
    if thread_count() == 1:
        yield from items
    elif taken := list(islice(items, 1)):
        with ThreadPoolExecutor(1) as pool:
            while taken:
                coming = pool.submit(list, islice(items, 1))
                yield taken[0]
                taken = coming.result()
