import io
import json
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from alm.cli import main
from alm.runtime import kernels, limits, memory

settings.register_profile(
    "alm",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("alm")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    """Kernels stay interpreted, which checks their bounds and spares the compile time."""
    monkeypatch.setattr(kernels, "_budget", 1 << 62)
    monkeypatch.setattr(memory, "_secret", False)
    limits.configure()


@pytest.fixture(params=["interpreted", "compiled"])
def both_ways(request, monkeypatch, interpreted):
    if request.param == "compiled":
        monkeypatch.setattr(kernels, "_budget", 0)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command line in an empty folder; it must end with `status`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin="", status=0):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        capsys.readouterr()
        result = Run(main([str(argument) for argument in arguments]), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run
