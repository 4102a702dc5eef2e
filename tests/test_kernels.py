"""Compiled kernels and their cache."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

from alm.runtime import kernels
from alm.runtime.kernels import kernel

PROGRAM = """
import sys
import numpy as np
from helper import step
from alm.runtime.kernels import kernel

@kernel
def first(values):
    return step(values[0])

result = first(np.array([10]))
print(result, "numba" if "numba" in sys.modules else "cache" * any(first._compiled.values()))
"""


@pytest.fixture
def run(tmp_path):
    """Runs the program with a helper that adds `amount`. It prints where its code came from."""
    (tmp_path / "main.py").write_text(PROGRAM)

    def run(amount, cache="cache", limit="0"):
        helper = f"AMOUNTS = (0, {amount})\n@inline\ndef step(x):\n    return x + AMOUNTS[1]\n"
        (tmp_path / "helper.py").write_text(f"from alm.runtime.kernels import inline\n{helper}")
        environment = {**os.environ, "ALM_INTERPRET_LIMIT": limit, "PYTHONDONTWRITEBYTECODE": "1"}
        environment["ALM_CACHE_DIR"] = str(tmp_path / cache)
        printed = subprocess.check_output([sys.executable, tmp_path / "main.py"], env=environment)
        return printed.decode().strip()

    return run


def test_a_cached_kernel_needs_no_numba_and_follows_a_change_in_another_file(run):
    assert [run(1), run(2), run(1)] == ["11 numba", "12 numba", "11 cache"]


def test_a_middling_job_uses_the_cache_but_does_not_wait_for_the_compiler(run):
    limits = ["50000", "0", "50000", "100000"]
    assert [run(1, limit=limit) for limit in limits] == ["11", "11 numba", "11 cache", "11"]


def test_a_damaged_or_unwritable_cache_only_costs_time(run, tmp_path):
    run(1)
    [cached] = (tmp_path / "cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:-100])
    assert [run(1), run(1)] == ["11 numba", "11 cache"]
    assert run(1, cache="main.py/cache") == "11 numba"


@pytest.mark.skipif(os.name != "posix", reason="needs pwd")
def test_an_account_with_no_home_compiles_and_writes_nothing(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_CACHE_HOME", "ALM_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    monkeypatch.setattr(kernels, "_budget", 0)
    assert kernel(lambda values: values[0] + 1)(np.array([1])) == 2
    assert not list(tmp_path.iterdir())


@kernel
def scaled(values, out, factor, shift, negated):
    for i in range(len(values)):
        out[i] = math.log10(values[i]) * factor + shift
    return len(values), out[0] * (1 - 2 * negated), negated


@kernel
def strided_sum(values, step):
    total = 0
    for i in range(0, len(values), step):
        total += values[i]
    return total


def test_every_kind_of_argument_and_result_arrives(both_ways):
    table, out = np.array([[10, 7], [100, 7], [1000, 7]], np.int16), np.zeros(3)
    assert scaled(table[:, 0], out, 0.5, -3, True) == (3, 2.5, True)
    assert out.tolist() == [-2.5, -2, -1.5]
    numpy_scalars = np.float32(2), np.int8(1), np.False_
    assert scaled(table[::-1, 0], out, *numpy_scalars) == (3, 7, False)
    assert strided_sum(np.frombuffer(b"\xff\x01\xff", np.uint8), 2) == 510
    assert strided_sum(np.array([-(1 << 62), 1]), 1) == 1 - (1 << 62)


def test_an_error_in_a_kernel_is_raised(both_ways):
    with pytest.raises((ValueError, RuntimeError)):
        strided_sum(np.arange(3), 0)
