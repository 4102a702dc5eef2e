"""The longest word that a model or a list may hold. Tokens of text have lower limits."""

from collections.abc import Sequence

from alm.runtime.errors import DataError

MAX_WORD_BYTES = 1 << 17
"""Thirty such words still fit on a line of an ARPA or count file."""
SAFE_LENGTH = MAX_WORD_BYTES // 4
"""No text of so many characters holds too long a word."""


def length_fault(word: str) -> str | None:
    """A word is stored in lower case too, which may take more bytes."""
    if len(word) <= SAFE_LENGTH:
        return None
    size = max(len(form.encode(errors="replace")) for form in (word, word.lower()))
    reason = f"the word {word[:30]!r}… has {size:,} bytes, over the limit of {MAX_WORD_BYTES:,}"
    return reason if size > MAX_WORD_BYTES else None


def check_lengths(words: Sequence[str], where: str = "") -> None:
    """`where` names the file and line, if they are known."""
    if max(map(len, words), default=0) > SAFE_LENGTH:
        for reason in filter(None, map(length_fault, words)):
            raise DataError(f"{where}: {reason}" if where else reason)
