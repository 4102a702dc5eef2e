"""Compiled kernels and their cache."""

import os
import subprocess
import sys

KERNEL = """
import sys
import numpy as np
from helper import step
from alm.runtime.kernels import kernel

@kernel
def first(values):
    return step(values[0])

print(first(np.array([10])), "numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)
    environment = {**os.environ, "ALM_INTERPRET_LIMIT": "0", "PYTHONDONTWRITEBYTECODE": "1"}
    environment["NUMBA_CACHE_DIR"] = str(tmp_path / "cache")
    for amount, compiles in ((1, True), (2, True), (2, False)):
        helper = f"AMOUNT = {amount}\n@inline\ndef step(x):\n    return x + AMOUNT\n"
        (tmp_path / "helper.py").write_text(f"from alm.runtime.kernels import inline\n{helper}")
        printed = subprocess.check_output([sys.executable, tmp_path / "main.py"], env=environment)
        assert printed.decode().split() == [str(10 + amount), str(compiles)]
    assert len(list(tmp_path.rglob("*.nbc"))) == 2
