"""Reading a file of n-grams block by block, on all cores, while keeping track of its lines."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from alm.formats.fields import Fields, LineError
from alm.formats.heads import decoded, refuse_foreign
from alm.ngrams.trie import MAX_NODES, MAX_ORDER
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BYTES, WordClaim, check_word_count
from alm.runtime.arrays import Ints
from alm.runtime.claims import forecasting
from alm.runtime.errors import DataError
from alm.runtime.files import STANDARD_STREAM, PathLike, display_name, read_chunks
from alm.runtime.limits import thread_count
from alm.runtime.memory import Shelf
from alm.runtime.threads import parallel_map
from alm.text.interning import Interner
from alm.text.word_length import SAFE_LENGTH, length_fault

type Text = bytes | memoryview

BLOCK_BYTES = 1 << 20
LONGEST_LINE = 1 << 22
COUNTED_WORD_BYTES = WORD_BYTES + 150
"""The words of a count file are also respelled as a store's settings say."""
_HEADING = re.compile(rb"[ \t]*\\(data\\|end\\|words:|\d{1,9}-grams:)[ \t\r]*", re.IGNORECASE)
_ANYKS_BANNER = re.compile(rb"#\s+version:.*#\s+built:", re.DOTALL)
_FACT = re.compile(r"(ngram[ \t]+\d{1,9}|[a-z]+)[ \t]*=[ \t]*(\d{1,30})", re.IGNORECASE | re.ASCII)


class Scanner:
    def __init__(self, name: str, chunks: Iterator[bytes]) -> None:
        self.name = name
        self.line = 0
        """How many lines have been taken."""
        self.unfinished = False
        """Whether the file ended within a line."""
        self.header: dict[str, int] = {}
        self.trailing_line = 0
        """The first line with text after `end`, if there is one."""
        self.shelf = Shelf()
        """For the arrays that are made of the blocks."""
        self._preamble = b""
        self._rows = 0
        self._chunks = chunks
        self._overlong = False

    def error(self, reason: str, line: int | None = None) -> DataError:
        return DataError(f"{self.name}, line {line or max(self.line, 1)}: {reason}")

    def blocks(self) -> Iterator[bytes]:
        """Whole lines. The last one is given an LF if it has none."""
        rest = b""
        for chunk in decoded(self._chunks):
            if cut := chunk.rfind(b"\n") + 1:
                yield b"".join([rest, memoryview(chunk)[:cut]])
                rest = b""
            rest += chunk[cut:]
            if len(rest) > LONGEST_LINE:
                self._overlong = True
                return
        if rest:
            self.unfinished = True
            yield rest + b"\n"

    def _sections(self) -> Iterator[tuple[str, Iterator[Text]]]:
        """Each heading from `data` to `end`, with the blocks under it, which must all be taken.

        A heading is given without its marks: `data`, `words`, `2-grams`, `end`.
        """
        for (_, heading), pieces in groupby(self._pieces(), key=lambda piece: piece[0]):
            if heading:
                self.line += 1
                yield heading, (text for _, text in pieces if len(text))
            else:
                for _, text in pieces:
                    self._preamble = self._preamble or bytes(text[:1024])
                    self.line += bytes(text).count(b"\n")
        self.check_length()

    def parse(
        self,
        blocks: Iterable[Text],
        parse: Callable[[Fields], Callable[[], None]],
        separators: bytes = b"",
    ) -> None:
        """Call `parse` for each block, on threads; and each function that it returns, in order.

        While one of those runs, `line` is the number of lines before its block.
        """

        def work(text: Text) -> tuple[int, int, Callable[[], None]]:
            fields = Fields.of(text, separators)
            return fields.line_count, len(fields), parse(fields)

        try:
            for lines, rows, keep in parallel_map(work, blocks):
                keep()
                self.line += lines
                self._rows += rows
        except LineError as error:
            raise self.error(error.reason, self.line + error.line + 1) from None

    def _facts(self, blocks: Iterable[Text]) -> dict[str, int]:
        """The header under `data`: `ngram 2=5` as `{"2-grams": 5}`, and `ad=1` as `{"ad": 1}`."""
        facts = {}
        for block in blocks:
            for line in bytes(block).decode(errors="replace").split("\n")[:-1]:
                self.line += 1
                if found := _FACT.fullmatch(line := line.strip(" \t\r")):
                    key, *n = found[1].lower().split()
                    facts[f"{int(n[0])}-grams" if n else key] = int(found[2])
                    self._check_promises(facts)
                elif line and not line.startswith("#"):
                    raise self.error(f"expected a count such as 'ngram 1=5', found {line[:80]!r}")
        return facts

    def _check_promises(self, facts: dict[str, int]) -> None:
        sizes = {int(name[:-6]): size for name, size in facts.items() if name.endswith("-grams")}
        for size, most, what in (
            (max(sizes.get(1, 0), facts.get("unq", 0)), MAX_WORDS, "words"),
            (sum(sizes.values()), MAX_NODES, "n-grams"),
        ):
            if size > most:
                raise self.error(f"the header promises {size:,} {what}, over the limit of {most:,}")
        if (order := max((n for n in sizes if sizes[n]), default=1)) > MAX_ORDER:
            raise self.error(f"the order must be from 1 to {MAX_ORDER}, not {order}")

    @property
    def promised_words(self) -> int:
        return self.header.get("1-grams", self.header.get("unq", 0))

    def body(self) -> Iterator[tuple[str, Iterator[Text]]]:
        """The sections between `data`, which goes into `header`, and `end`, which must come."""
        heading = ""
        for number, (heading, blocks) in enumerate(self._sections()):
            if number == 0:
                self.header = self._facts(blocks)
            elif heading == "end":
                self.trailing_line = self._first_text(blocks)
            else:
                self._rows = 0
                yield heading, blocks
        if not heading:
            raise DataError(f"{self.name} has no \\data\\ line, so it is not what its name says")
        if heading != "end":
            total = self.header.get(heading, "the")
            where = f"at number {self._rows + self.unfinished} of {total} {heading}"
            raise self.error(
                f"the file is truncated: it stops {'in the header' if heading == 'data' else where}"
                ", with no \\end\\",
                self.line + self.unfinished,
            )

    def _first_text(self, blocks: Iterable[Text]) -> int:
        """The first line that is not blank, or 0."""
        for block in map(bytes, blocks):
            if rest := block.lstrip(b" \t\r\n\x1a"):
                return self.line + block.count(b"\n", 0, len(block) - len(rest)) + 1
            self.line += block.count(b"\n")
        return 0

    def order_of(self, heading: str) -> int:
        if not heading.endswith("-grams"):
            raise self.error(f"expected a section of n-grams, found one of {heading}")
        if not 1 <= (n := int(heading.removesuffix("-grams"))) <= MAX_ORDER:
            raise self.error(f"the order must be from 1 to {MAX_ORDER}, not {n}")
        return n

    def miscounts(self, sizes: Sequence[int]) -> list[str]:
        """Where the header differs from the number of rows found of each order."""
        found = {f"{n}-grams": size for n, size in enumerate(sizes, 1)}
        return [
            f"the header promises {promised} {name}, and {size} follow"
            for name in dict.fromkeys([*found, *self.header])
            if name.endswith("-grams")
            and (promised := self.header.get(name, 0)) != (size := found.get(name, 0))
        ]

    @property
    def is_anyks(self) -> bool:
        """Whether the file opens with the banner of ANYKS ALM."""
        return bool(_ANYKS_BANNER.search(self._preamble))

    def check_length(self) -> None:
        """Once all blocks are taken: refuse the line at which they stopped, if any."""
        if self._overlong:
            raise self.error(f"the line is over {LONGEST_LINE:,} bytes long", self.line + 1)

    def _pieces(self) -> Iterator[tuple[tuple[int, str], Text]]:
        """The text between headings, under the number and the name of its section."""
        number, heading = 0, ""
        for block in self.blocks():
            view, done, end = memoryview(block), 0, 0
            while heading != "end" and (mark := block.find(b"\\", end)) >= 0:
                start, end = block.rfind(b"\n", 0, mark) + 1, block.index(b"\n", mark)
                found = _HEADING.fullmatch(block, start, end)
                # A preamble may show sample sections, so none counts before `data`.
                if found and (heading or found[1].lower() == b"data\\"):
                    yield (number, heading), view[done:start]
                    number, heading, done = number + 1, found[1][:-1].decode().lower(), end + 1
            # Half a line says nothing, and the missing `end` will be reported.
            cut_short = self.unfinished and heading != "end"
            yield (number, heading), b"" if cut_short else view[done:]


@contextmanager
def scanning(path: PathLike, name: str = "") -> Iterator[Scanner]:
    """`name` is what messages call the file, if not its path."""
    name = name or display_name(path)
    size = Path(path).stat().st_size if path != STANDARD_STREAM and Path(path).is_file() else None
    with forecasting("loading", size, 2 * thread_count()) as advance:
        chunks = (chunk for chunk in read_chunks(path, BLOCK_BYTES, advance))
        with closing(chunks):
            head = next(chunks, b"")
            refuse_foreign(name, head)
            yield Scanner(name, chain([head], chunks))


class LineIndex:
    """The line of each row of a list, kept as little more than the line of each block."""

    def __init__(self) -> None:
        self.rows = 0
        self._firsts: list[int] = []
        self._lines: list[range | Ints] = []

    def add(self, lines: Ints) -> None:
        if len(lines):
            unbroken = range(lines[0], lines[-1] + 1)
            self._firsts.append(self.rows)
            self._lines.append(unbroken if len(unbroken) == len(lines) else lines)
            self.rows += len(lines)

    def __getitem__(self, row: int) -> int:
        block = bisect_right(self._firsts, row) - 1
        return int(self._lines[block][row - self._firsts[block]])


class Forms:
    """The distinct words of a file as it spells them, numbered as they are met.

    Threads look words up among the settled ones. The others are numbered apart, by the one thread
    that takes the results, until a moment when no look-up is under way.
    """

    def __init__(self, word_bytes: int = COUNTED_WORD_BYTES) -> None:
        self.strings: list[str] = []
        self.claim, self._word_bytes = WordClaim(), word_bytes
        self._settled, self._recent = Interner(), Interner()

    def expect(self, count: int) -> None:
        self.claim.cover(count, 0, each=self._word_bytes)

    def find(self, fields: Fields, column: int, n: int) -> tuple[Ints, Callable[[], None]]:
        """A row of n numbers for each row of fields, complete once the function has been called.

        That call is for the thread that takes the results; it may raise LineError.
        """
        data, starts, ends = fields.spans(column, n)
        numbers = self._settled.find(data, starts, ends)
        new = np.flatnonzero(numbers < 0)
        starts, ends, lines = starts[new], ends[new], fields.lines

        def complete() -> None:
            if len(new):
                known = len(self._recent)
                found = self._recent.add(data, starts, ends)
                numbers[new] = found + len(self._settled)
                text, left, right = self._recent.spans(known)
                added = text[left[0] : self._recent.size].tobytes() if len(left) else b""
                if (bad := _first_unreadable(added)) is not None:
                    row = new[np.argmax(found == known + added.count(b"\r", 0, bad))] // n
                    raise LineError(lines[row], "not valid UTF-8 text; convert the file with iconv")
                words = added.decode().split("\r")[:-1]
                for i in np.flatnonzero(right - left > SAFE_LENGTH).tolist():
                    if reason := length_fault(words[i]):
                        raise LineError(lines[new[np.argmax(found == known + i)] // n], reason)
                self.strings += words
                check_word_count(count := len(self.strings))
                size = self._settled.size + self._recent.size
                self.claim.cover(count, size, each=self._word_bytes, growing=True)

        return numbers.reshape(-1, n), complete

    def settle(self) -> None:
        if not len(self._settled):
            self._settled = self._recent
        elif len(self._recent):
            self._settled.add(*self._recent.spans())
        self._recent = Interner()


def _first_unreadable(text: bytes) -> int | None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return error.start
    return text.index(0) if 0 in text else None
