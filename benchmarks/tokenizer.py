"""Time `alm tokenize` beside blingfire and razdel, and on input made to be slow.

    python benchmarks/tokenizer.py en.txt ru.txt
    python benchmarks/tokenizer.py --extremes

alm is timed as a whole process on the whole file, output included. The others are timed inside
this process, after their imports, on lines taken evenly from the file, so they pay no start-up.
All three find both sentences and tokens.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

# What is repeated, and the size in megabytes that it is repeated to.
EXTREMES = {
    "one line of words": ("The owl ate 5 mice. ", 100),
    "letters with no space": ("a", 10),
    "tokens with no space": ("owl,5;", 10),
    "dots": (".", 1),
    "brackets": ("(", 1),
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_alm(path: Path) -> float:
    command = [sys.executable, "-m", "alm", "tokenize", str(path)]
    return seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def peers() -> dict[str, Callable[[str], list[str]]]:
    import blingfire
    import razdel

    return {
        "blingfire": lambda line: [
            blingfire.text_to_words(sentence)
            for sentence in blingfire.text_to_sentences(line).split("\n")
        ],
        "razdel": lambda line: [
            " ".join(token.text for token in razdel.tokenize(sentence.text))
            for sentence in razdel.sentenize(line)
        ],
    }


def compare(path: Path, one_in: int) -> None:
    lines = [line for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    words = [len(line.split()) for line in lines]
    took = time_alm(path)
    ours = sum(words) / took
    print(f"{path.name}: alm {took:.2f} s, {ours / 1e6:.2f}M words/s")
    for name, split in peers().items():
        rate = sum(words[::one_in]) / seconds(lambda split=split: list(map(split, lines[::one_in])))
        print(f"  {name} {rate / 1e6:.2f}M words/s; alm is {ours / rate:.1f}x")


def extremes() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "text.txt")
        for name, (unit, megabytes) in EXTREMES.items():
            times = []
            for size in (megabytes * 500_000, megabytes * 1_000_000):
                path.write_text(unit * (size // len(unit)))
                times.append(time_alm(path))
            print(f"{name}, {megabytes} MB: {times[1]:.2f} s; half of it: {times[0]:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", type=Path, help="uncompressed UTF-8 files")
    parser.add_argument("--one-in", type=int, default=20, help="give the others every Nth line")
    parser.add_argument("--extremes", action="store_true", help="time the input made to be slow")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:  # fill the cache of compiled kernels
        path = Path(folder, "text.txt")
        path.write_text("".join(f"<s> Owl {number} ate. " for number in range(50_000)))
        time_alm(path)
    for corpus in arguments.corpora:
        compare(corpus, arguments.one_in)
    if arguments.extremes:
        extremes()


if __name__ == "__main__":
    main()
