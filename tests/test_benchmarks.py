"""The benchmarks cover the product, and their report says what was measured."""

import re
import sys
from pathlib import Path

import pytest

from alm.cli import COMMANDS
from benchmarks import report, rows
from benchmarks.harness import Bench
from benchmarks.rows import Row, Timing
from benchmarks.suites import SUITES, matrix


def test_the_matrix_times_every_command_and_its_call():
    assert sorted(command.name for command in matrix.COMMANDS) == sorted(COMMANDS)
    for command in matrix.COMMANDS:
        compile(command.call, command.name, "exec")
        assert command.baseline in matrix.BASELINES


def test_the_page_has_a_place_for_each_suite():
    page = (Path(__file__).parents[1] / "docs/benchmarks.md").read_text("utf-8")
    assert sorted(report.PLACE.findall(page)) == sorted({*SUITES, "chart"} - {"cluster"})


def test_the_report_fills_its_places_and_nothing_else(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("A\n<!-- training -->\nold\n<!-- end -->\nB\n<!-- matrix -->\n<!-- end -->\n")
    slow = Row("Train", Timing(4, 99.6), "lmplz", Timing(10), "3x")
    rows.save(rows.path_of(tmp_path, "training"), [slow])
    with pytest.raises(SystemExit, match=r"no results.*: matrix"):
        report.write(page, tmp_path)
    cell = Row("ppl: [1 MB]", Timing(0.5, 60), "query", Timing(0.00001))
    rows.save(rows.path_of(tmp_path, "matrix"), [cell])
    report.write(page, tmp_path)
    text = page.read_text("utf-8")
    assert "| Train | 4 | 100 | lmplz: 10 | 2.5x | 3x, **missed** |" in text
    assert "| `ppl` | query |  |  | 0.5 **0.00002x** 60 |  |" in text
    assert re.sub(report.PLACE, "", text) == "A\n\nB\n\n" and "old" not in text
    report.write(page, tmp_path)
    assert page.read_text("utf-8") == text


@pytest.mark.skipif(sys.platform == "win32", reason="the harness needs a POSIX shell")
def test_a_peak_is_the_commands_own(tmp_path):
    bench, held = Bench("some", tmp_path, tmp_path, 1), b"x" * 100_000_000
    assert bench.shell("true").megabytes < 50 < len(held) / 1e6
    assert bench.shell(bench.python("b'x' * 80_000_000")).megabytes > 80
    with pytest.raises(SystemExit, match="failed"):
        bench.made("half", "echo > half; false")
    assert not (tmp_path / "half").exists()
