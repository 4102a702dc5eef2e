"""Notices and progress. The library only emits them; the command line decides what is shown."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

type Advance = Callable[[int], None]
type Display = Callable[[str, int | None], AbstractContextManager[Advance]]

logger = logging.getLogger("alm")
_display: Display | None = None


def notice(message: str) -> None:
    """Tell the user, in one line, of something that did not stop the work."""
    logger.warning(message)


def show_progress(display: Display | None) -> None:
    global _display
    _display = display


def make_way_for_results() -> None:
    """Before results that are printed as they come: on a terminal, a bar would run into them."""
    if sys.stdout.isatty():
        show_progress(None)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Advance]:
    """Yield a function to call with each amount of `total` done."""
    if _display is None:
        yield lambda amount: None
    else:
        with _display(label, total) as advance:
            yield advance
