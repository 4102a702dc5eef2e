import argparse
import sys
import time
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from benchmarks import report, rows
from benchmarks.harness import Bench
from benchmarks.suites import SUITES


def parse():
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description="Time alm beside KenLM's lmplz, query and build_binary, which must be on PATH.",
    )
    add = parser.add_argument
    add("suites", nargs="*", help=f"some of {', '.join(SUITES)}; by default all")
    add("--corpora", type=Path, default=Path("../shared/corpora"), help="holds en.txt.xz and so on")
    add("--folder", type=Path, default=Path("build/benchmarks"), help="keeps inputs and results")
    add("--runs", type=int, default=3, help="of which the median counts")
    add("--only", default="", help="just the rows whose work holds this text")
    add("--speed-only", action="store_true", help="skip the figures that stand in topic pages")
    add("--report", type=Path, metavar="PAGE", help="rewrite its tables from the folder's results")
    add("--no-run", action="store_true", help="with --report, measure nothing anew")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    return arguments


def run(suite, *options):
    import_module(f"benchmarks.suites.{suite}").run(Bench(suite, *options))


def main():
    given, failed = parse(), []
    options = given.corpora, given.folder, given.runs, given.only, given.speed_only
    for suite in [] if given.no_run else given.suites or SUITES:
        print(f"\n## {suite}\n\n{rows.HEADER}", flush=True)
        start = time.perf_counter()
        # This process has no threads and has loaded little, so each suite starts afresh.
        process = get_context("fork").Process(target=run, args=(suite, *options))
        process.start()
        process.join()
        print(f"\n{suite} took {time.perf_counter() - start:.0f} s", flush=True)
        if process.exitcode:
            failed.append(suite)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
    if given.report:
        report.write(given.report, given.folder)


if __name__ == "__main__":
    main()
