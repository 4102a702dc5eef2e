"""Skip probabilities: `word probability`, a word a line. SRILM puts them after an ARPA model."""

import math
from collections.abc import Mapping
from typing import BinaryIO

from alm.formats.numbered_lines import numbered_fields
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, display_name


def read_skips(path: PathLike) -> dict[str, float]:
    skips, in_model = {}, False
    for line, fields in numbered_fields(path):
        if in_model or fields == ["\\data\\"]:
            in_model = fields != ["\\end\\"]
            continue
        try:
            word, probability = fields[0], float(" ".join(fields[1:]))
        except ValueError:
            probability = math.nan
        if not 0 <= probability <= 1:
            raise DataError(
                f"{display_name(path)}, line {line}: expected a word and a probability from 0 to 1"
            )
        skips[word] = probability
    if not skips:
        raise DataError(f"{display_name(path)} holds no skip probabilities; `alm skips` fits them")
    return skips


def write_skips(skips: Mapping[str, float], stream: BinaryIO) -> None:
    # A word that starts with ## is set in by a space, or it would read as a comment.
    lines = (f"{' ' * word.startswith('##')}{word} {skips[word]:.6g}\n" for word in sorted(skips))
    stream.write("".join(lines).encode())
