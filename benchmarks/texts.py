"""The texts of the matrix, and the files that its commands need for each."""

import gzip
import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import Bench

FILES = 10_000
HYPOTHESES = 5
SENTENCE = "It was the best of times, said the old man.\n"
DEBIAN = {
    "gcide": ("/usr/share/dictd", "gcide.dict.dz"),
    "linux": ("/usr/share/doc/linux-doc/Documentation", "**/*.rst.gz"),
}
CLASSES = {
    "NUMBER": ["two", "three", "four", "два", "три", "четыре"],
    "SEASON": ["spring", "summer", "winter", "весной", "летом", "зимой"],
}
CONFUSED = [["there", "their"], ["to", "too"], ["of", "off"], ["не", "ни"], ["все", "всё"]]


@dataclass(frozen=True)
class Text:
    """The start of a corpus. Each property makes a file when first asked, and gives its name."""

    bench: Bench
    corpus: str
    megabytes: float | None = None
    pretokenized: bool = False
    scattered: bool = False

    @property
    def name(self):
        """As `Bench.raw` and its kin take it."""
        if self.corpus == "sentence":
            self._written("sentence.txt", lambda: SENTENCE)
            return self.corpus
        if self.corpus in DEBIAN:
            self._written(f"{self.corpus}.txt", lambda: _documentation(*DEBIAN[self.corpus]))
        if self.megabytes is None:
            return self.corpus
        name, whole = f"{self.corpus}-{self.megabytes}M", Text(self.bench, self.corpus)
        self._written(f"{name}.txt", lambda: self._start(whole.raw, self.megabytes * 1e6))
        return name

    @property
    def language(self):
        return "ru" if self.corpus == "ru" else "en"

    @property
    def raw(self):
        return self.bench.raw(self.name)

    @property
    def tokens(self):
        return self.bench.tokens(self.name)

    @property
    def path(self):
        """What a command is given."""
        if not self.scattered:
            return self.tokens if self.pretokenized else self.raw
        folder = self.bench.folder / f"{self.name}-files"
        if not folder.exists():
            (draft := folder.with_name("files.tmp")).mkdir(exist_ok=True)
            words = self._read(self.raw).split(" ")
            cuts = [len(words) * i // FILES for i in range(FILES + 1)]
            for i, (start, stop) in enumerate(pairwise(cuts)):
                (draft / f"{i:05}.txt").write_text(" ".join(words[start:stop]) + "\n", "utf-8")
            draft.rename(folder)
        return folder.name

    @property
    def mode(self):
        return "--pretokenized" * self.pretokenized

    @property
    def sentences(self):
        return self._read(self.tokens).count("\n")

    @property
    def store(self):
        return self.bench.store(self.name, not self.pretokenized)

    @property
    def arpa(self):
        return self.bench.arpa(self.name)

    @property
    def full(self):
        """The whole corpus of the text's language, whose models answer the queries."""
        return Text(self.bench, self.language, pretokenized=self.pretokenized)

    @property
    def container(self):
        return self.bench.container(self.store)

    @property
    def probing(self):
        return self.bench.probing(self.name)

    @property
    def other(self):
        """Text from other books: a tenth as much, as far as the test set goes."""
        tenth = (self.bench.folder / self.raw).stat().st_size / 1e7
        megabytes = round(tenth, 2) if tenth < 2 else None
        return Text(self.bench, f"{self.language}-test", megabytes, self.pretokenized)

    @property
    def both(self):
        """A store of this text, in the form given, and of the other."""
        name = f"{self.path}-and-other.db"
        return self.bench.made(name, f"alm train {name} {self.path} {self.other.path} {self.mode}")

    @property
    def classes(self):
        lines = (f"{name} {word}\n" for name, words in CLASSES.items() for word in words)
        return self._written("few.classes", lambda: "".join(lines))

    @property
    def class_count(self):
        return 2 if self.corpus == "sentence" else 200

    @property
    def class_model(self):
        name = f"{self.name}-classes.alm"
        return self.bench.made(name, f"alm classlm {name} {self.raw} --word-classes {self.classes}")

    @property
    def confusions(self):
        lines = (f"{word} {' '.join(group)}\n" for group in CONFUSED for word in group)
        return self._written("confusions.map", lambda: "".join(lines))

    @property
    def removals(self):
        return self._written("removals.txt", lambda: "old man\nстарик\n")

    @property
    def nbest(self):
        """The text's sentences, as the hypotheses of made-up utterances."""

        def records():
            for i, text in enumerate(self._read(self.tokens).split("\n")[:-1]):
                record = {"id": str(i // HYPOTHESES), "text": text, "score": -(i % HYPOTHESES)}
                yield json.dumps(record, ensure_ascii=False) + "\n"

        return self._written(f"{self.name}.jsonl", lambda: "".join(records()))

    def _read(self, name):
        return (self.bench.folder / name).read_text("utf-8")

    def _start(self, name, size):
        with (self.bench.folder / name).open("rb") as stream:
            return (stream.read(int(size)) + stream.readline()).decode()

    def _written(self, name, content):
        path = self.bench.folder / name
        if not path.exists():
            (draft := path.with_name("text.tmp")).write_text(content(), "utf-8")
            draft.rename(path)
        return name


def _documentation(folder, pattern):
    """Three lines of the dictionary are not UTF-8, and lose their stray bytes."""
    if not (paths := sorted(Path(folder).glob(pattern))):
        raise SystemExit(f"nothing in {folder}: install Debian's dict-gcide and linux-doc")
    return "".join(gzip.decompress(path.read_bytes()).decode(errors="ignore") for path in paths)
