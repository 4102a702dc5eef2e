"""A real Dask scheduler and its workers, as processes that listen on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from distributed import Client

_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Loopback:
    def __init__(self, folder, environment):
        self.folder, self.processes = Path(folder), []
        self._environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(folder), **environment}
        self._file = self.folder / "scheduler.json"

    def start(self):
        self.scheduler = self._dask("scheduler", "--port", "0")
        deadline = time.monotonic() + 60
        while not (self._file.exists() and self._file.read_text().endswith("}")):
            assert self.scheduler.poll() is None and time.monotonic() < deadline, "no scheduler"
            time.sleep(0.05)
        self.address = json.loads(self._file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def scale(self, workers):
        """Start workers until there are this many."""
        for _ in range(workers - len(self.client.nthreads())):
            self._dask("worker", "--no-nanny", "--nthreads", "1")
        self.client.wait_for_workers(workers, timeout=60)

    def kill(self, worker):
        pid = self.client.run(os.getpid, workers=[worker])[worker]
        # On Windows, a virtual environment's python is a launcher, so the pid may not be Popen's.
        os.kill(pid, 9)
        while worker in self.client.nthreads():
            time.sleep(0.01)

    def _dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *_LOCAL]
        with (self.folder / f"{len(self.processes)}.log").open("wb") as log:
            process = subprocess.Popen(
                [*command, "--scheduler-file", self._file],
                cwd=self.folder,
                env=self._environment,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process


@contextmanager
def loopback(folder, **environment):
    """A scheduler without workers; all its processes end with the block."""
    cluster = Loopback(folder, environment)
    try:
        cluster.start()
        with cluster.client:
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
