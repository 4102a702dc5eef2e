"""ANYKS ALM's `.abbr`: the ids of the suffixes in forms such as `2-м`, one a line."""

import re
from collections.abc import Iterable, Iterator

from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, display_name
from alm.text.corpus import Source
from alm.text.lines import read_lines

_SYMBOLS = "#%&'*+-/0123456789:<=>\\^|~"
_SUFFIXED = re.compile(r"-(?<=\d-)([^\W\d_]{1,3})(?![\w-])")


def original_id(word: str, alphabet: str) -> int:
    """The id that ANYKS ALM gives a word. It depends on the order of the alphabet."""
    numbers = {char: n for n, char in enumerate(dict.fromkeys(f"¶{alphabet}{_SYMBOLS}"))}
    known = ((at, numbers[char]) for at, char in enumerate(word.lower()) if char in numbers)
    return sum((n + 24) * pow(len(numbers), at) for at, n in known) % ((1 << 36) - 1)


def suffix_ids(sources: Iterable[Source], alphabet: str) -> set[int]:
    blocks = (block.text.decode() for source in sources for block in source.blocks())
    suffixes = {suffix.lower() for text in blocks for suffix in set(_SUFFIXED.findall(text))}
    return {original_id(suffix, alphabet) for suffix in suffixes if set(suffix) <= set(alphabet)}


def read_abbr(path: PathLike) -> Iterator[int]:
    for number, line in enumerate(b"".join(read_lines(path)).split(b"\n"), 1):
        if not re.fullmatch(rb"\s*\d{0,20}\s*", line):
            raise DataError(f"{display_name(path)}, line {number}: expected a word's id")
        if line.strip():
            yield int(line)


def abbr_lines(ids: Iterable[int]) -> bytes:
    return b"".join(b"%d\r\n" % id for id in sorted(ids))
