"""What reaches the user: results on standard output, notices and progress on standard error."""

import io
import json
import logging
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
lazy from getpass import getpass
lazy from importlib import metadata

lazy from rich import progress
lazy from rich.console import Console

from alm.container.passwords import using_password
from alm.runtime import report
from alm.runtime.files import STANDARD_STREAM, writing
lazy from alm.api.guards import check_appending

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code != 9}


def printable(text: str) -> str:
    """Text on one line, with no character that a terminal would obey."""
    return text.translate(_CONTROLS)


def complain(message: str) -> None:
    report.logger.error(message)


def version() -> str:
    return f"alm {metadata.version('alm-ngram')}"


def prompting(password: str | None = None) -> AbstractContextManager[None]:
    """Within the block, a container's password is this one, or is asked for at a terminal."""
    return using_password(password, _prompt if _at_terminal() else None)


def _at_terminal() -> bool:
    # Standard input may be the text, so the terminal is recognised by either stream.
    return any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _prompt(question: str) -> str:
    try:
        return getpass(printable(question))
    except EOFError:
        return ""


def print_line(line: str) -> None:
    """Print a result that may hold the user's text: as it is, unless a terminal would obey it."""
    print(printable(line) if sys.stdout.isatty() else line)


def print_blocks(blocks: Iterable[bytes]) -> None:
    """As `print_line`, for blocks of whole lines."""
    if sys.stdout.isatty():
        report.make_way_for_results()
        for block in blocks:
            for line in block.decode().split("\n")[:-1]:
                print_line(line)
    else:
        with writing(STANDARD_STREAM) as out:
            out.writelines(blocks)


def print_json(value: Any) -> None:
    print(json.dumps(_finite(value), ensure_ascii=False))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity: they become null and the largest float."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else math.copysign(sys.float_info.max, value)
    return value


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"alm: {printable(record.getMessage())}", file=sys.stderr)


class _LogLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record).replace(" WARNING ", " NOTICE ", 1))


_notices = _Notices(logging.WARNING)


def direct(
    command: str, log: str | None, others: Iterable[Any], *, notices: bool, progress: bool = True
) -> None:
    """Choose what is shown until `attached` ends. `others` are the command's other values."""
    if not notices:
        _notices.setLevel(logging.ERROR)
    if not (notices and progress):
        report.show_progress(None)
    if log is not None:
        values = (item for one in others for item in (one if isinstance(one, list) else [one]))
        check_appending(log, [value for value in values if isinstance(value, str | os.PathLike)])
        handler = logging.FileHandler(log, encoding="utf-8", errors="backslashreplace")
        layout = f"%(asctime)s alm {command}[%(process)d] %(levelname)s %(message)s"
        handler.setFormatter(_LogLines(layout, "%Y-%m-%dT%H:%M:%S%z"))
        report.logger.addHandler(handler)
        report.logger.setLevel(logging.INFO)
        report.logger.info("started")


@contextmanager
def _progress_bar(label: str, total: int | None) -> Iterator[report.Advance]:
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=total)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def attached() -> Iterator[None]:
    """Show the library's notices and progress, and write UTF-8 whatever the locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    logger = report.logger
    handlers, filters, level = logger.handlers, logger.filters, logger.level
    logger.handlers, logger.filters = [*handlers, _notices], [*filters]
    _notices.setLevel(logging.WARNING)
    report.show_progress(_progress_bar if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        report.show_progress(None)
        logger.info("ended")
        for handler in set(logger.handlers) - {*handlers, _notices}:
            handler.close()
        logger.handlers, logger.filters = handlers, filters
        logger.setLevel(level)
