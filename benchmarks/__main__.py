import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.harness import HEADER, Bench

SUITES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "suites")])]

parser = argparse.ArgumentParser(
    "python -m benchmarks",
    description="Time alm beside KenLM's lmplz, query and build_binary, which must be on PATH.",
)
parser.add_argument("suites", nargs="*", help=f"some of {', '.join(SUITES)}; by default all")
parser.add_argument("--corpora", type=Path, default=Path("../shared/corpora"))
parser.add_argument("--folder", type=Path, default=Path("build/benchmarks"), help="for inputs")
parser.add_argument("--runs", type=int, default=3, help="of which the median counts")
parser.add_argument("--only", default="", help="just the rows whose work holds this text")
arguments = parser.parse_args()

bench = Bench(arguments.corpora, arguments.folder, arguments.runs, arguments.only)
print(HEADER)
for suite in arguments.suites or SUITES:
    import_module(f"benchmarks.suites.{suite}").run(bench)
