"""A Dask cluster whose workers are known to run this alm, and whose failures are one line each."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from alm.runtime.errors import AlmError, DataError, UsageError, describe

try:
    import distributed
    from distributed.utils import silence_logging_cmgr
    from distributed.versions import VersionMismatchWarning
except ImportError:
    raise UsageError("--scheduler needs Dask: pip install 'alm-ngram[cluster]'") from None

CONNECT_SECONDS = 5.0
"""How long the scheduler, and then its first worker, may take to answer."""
RETURN_SECONDS = 60.0
"""How long a cluster that lost all its workers may take to start another."""
POLL_SECONDS = 0.02

type Future = distributed.Future


class LostError(Exception):
    """A worker left with data that cannot be worked out again from what the cluster holds."""


def _make_probe() -> Callable[[], dict[str, str]]:
    # A nested function is pickled by value, so it also runs where alm is missing.
    def probe() -> dict[str, str]:
        """The versions of all that decides how text is tokenized; nothing if alm is missing."""
        import sys
        from importlib.metadata import version

        try:
            __import__("alm")
            versions = {name: version(name) for name in ("alm-ngram", "regex", "tlds")}
        except ImportError:
            return {}
        return {**versions, "Python": "{}.{}".format(*sys.version_info)}

    return probe


versions = _make_probe()


def check_versions(who: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    if not theirs:
        raise DataError(f"{who} has no alm; install alm-ngram[cluster]=={ours['alm-ngram']} there")
    for name, version in ours.items():
        if theirs[name] != version:
            raise DataError(
                f"{who} has {name} {theirs[name]}, not {version} as here; install the same on both"
            )


class Cluster:
    """The few calls of a `distributed.Client` that alm makes."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._name = f"the scheduler at {client.scheduler.address}"
        self._checked: set[str] = set()
        self.versions = versions()
        with self._reporting():  # the scheduler unpickles tasks too
            check_versions(self._name, client.run_on_scheduler(versions), self.versions)
        self.threads = sum(self.workers(CONNECT_SECONDS).values())
        """Of all the workers at the start."""

    def workers(self, patience: float | None = None) -> dict[str, int]:
        """The number of threads at each address. Those that are new are checked."""
        deadline = time.monotonic() + (RETURN_SECONDS if patience is None else patience)
        with self._reporting():
            while not (threads := self._client.nthreads()):
                if time.monotonic() > deadline:
                    raise DataError(f"{self._name} has no workers; start some with `dask worker`")
                time.sleep(5 * POLL_SECONDS)
            if new := [address for address in threads if address not in self._checked]:
                found = self._client.run(versions, workers=new, on_error="ignore")
                for address, theirs in found.items():
                    check_versions(f"the worker at {address}", theirs, self.versions)
                    self._checked.add(address)
        return dict(threads)

    def send(self, data: bytes, worker: str) -> Future:
        """Put data on a worker. Unlike a task's argument, it does not stay on the scheduler."""
        try:
            [future] = self._client.scatter([data], [worker], hash=False, timeout=1)
        except Exception as error:  # which one depends on the moment at which the worker left
            raise LostError(describe(error)) from error
        return future

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        return self.map(function, *([argument] for argument in arguments))[0]

    def map(self, function: Callable[..., Any], *columns: list[Any]) -> list[Future]:
        with self._reporting():
            return list(self._client.map(function, *columns, pure=False))

    def result(self, future: Future) -> Any:
        with self._reporting():
            try:
                return future.result()
            except AlmError, CancelledError:
                raise
            except Exception as error:
                self.workers()  # one that joined late may be the cause
                if isinstance(error, distributed.KilledWorker):
                    raise LostError("the workers that ran a task died") from error
                raise

    def everywhere(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Call a function on the workers that answer."""
        with self._reporting():
            self._client.run(function, *arguments, on_error="ignore")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except AlmError, LostError:
            raise
        except Exception as error:
            if self._client.status != "running":
                raise DataError(f"the connection to {self._name} was lost") from error
            if isinstance(error, CancelledError):
                raise LostError("a worker left") from error
            raise DataError(f"the cluster of {self._name} failed: {describe(error)}") from error


@contextmanager
def connected(scheduler: str | distributed.Client) -> Iterator[Cluster]:
    """From an address, or from the user's client, which stays open."""
    with ExitStack() as stack:
        if isinstance(scheduler, str) and scheduler.strip():
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL + 1))
            client = _connect(scheduler.strip())
            stack.callback(client.close)
        elif not isinstance(scheduler, distributed.Client):
            raise UsageError("--scheduler takes an address such as tcp://10.0.0.5:8786")
        elif scheduler.status != "running" or scheduler.asynchronous:
            raise UsageError("the Dask client must be open, and not asynchronous")
        else:
            client = scheduler
        yield Cluster(client)


def _connect(address: str) -> Any:
    try:
        # Dask's warning is a table; the differences that matter get a line of their own.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise UsageError(
            f"--scheduler takes an address such as tcp://10.0.0.5:8786, not {address!r} ({error})"
        ) from error
    except Exception as error:
        raise DataError(
            f"no Dask scheduler answers at {address}; check the address that `dask scheduler` shows"
        ) from error
