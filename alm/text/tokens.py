"""Text as numbers: what every text mode produces, and every counter and scorer takes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import numpy as np

from alm.runtime.arrays import Array, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import parallel_map

BOS, EOS, UNK = "<s>", "</s>", "<unk>"
MARKERS = (BOS, EOS, UNK)
BOS_FORM, EOS_FORM, UNK_FORM = range(3)


@dataclass(frozen=True)
class Tokens:
    """Sentences laid end to end, each as `<s> … </s>`. No sentence is empty.

    A form is a token as it is counted: a word in the case it was written in, or a class name.
    """

    forms: list[str]
    """Distinct, and led by MARKERS. None is empty or holds a space, tab, CR, LF or NUL."""
    ids: Ints
    """int32: each token's index in `forms`."""
    lines: Ints
    """Input line i became `ids[lines[i] : lines[i + 1]]`, which may be empty."""

    def compacted(self) -> Tokens:
        """With only the markers and the forms in use."""
        pieces = [self.ids]
        return Tokens(compact(self.forms, pieces), pieces[0], self.lines)


def compact(forms: list[str], pieces: list[Ints]) -> list[str]:
    """The markers and the forms that the pieces use. Each piece is replaced, numbered by them."""
    used = np.zeros(len(forms), bool)
    used[: len(MARKERS)] = True
    list(parallel_map(lambda piece: _mark(piece, used), pieces))
    numbers = np.cumsum(used, dtype=np.int32) - 1
    for i, piece in enumerate(parallel_map(numbers.take, pieces)):
        pieces[i] = piece
    return list(compress(forms, used.tolist()))


@kernel_over(0)
def _mark(ids: Array, used: Array) -> None:
    for form in ids:
        if not used[form]:  # threads would fight over a line of the cache that each writes to
            used[form] = True


class Encoder(Protocol):
    """Turns blocks of text into tokens. `forms` only grows, so ids hold from block to block."""

    forms: list[str]

    def begin(self, text: bytes) -> Callable[[], Tokens]:
        """Do the first half of the work, and return what does the rest.

        One thread may begin blocks while another finishes earlier ones, in order. `text` is valid
        UTF-8 with no CR or NUL, and is empty or ends with LF.
        """

    def drop_cache(self) -> None:
        """Free what only speeds up the next block."""
