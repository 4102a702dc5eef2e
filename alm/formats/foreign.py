"""Models in other tools' own formats, which are recognised only to say how to convert them."""

import re

from alm.runtime.errors import DataError

HEAD_BYTES = 256
_IRSTLM = "convert it with `compile-lm --text=yes IN OUT.arpa`"
_SPHINX = "convert it with `sphinx_lm_convert -i IN -o OUT.arpa -ofmt arpa`"
_SOURCE = "use the ARPA file that it was built from"
_KINDS = (
    (rb"mmap lm ", f"a KenLM binary, which KenLM cannot turn back into text; {_SOURCE}"),
    (rb"Q?blmt", f"an IRSTLM binary; {_IRSTLM}"),
    (rb"\s*iARPA\s", f"in IRSTLM's iARPA format, whose numbers are not ARPA's; {_IRSTLM}"),
    (rb"\s*qARPA\s", f"in IRSTLM's quantised qARPA format; {_SOURCE}"),
    (rb"Trie Language Model|....Darpa Trigram LM", f"a Sphinx binary; {_SPHINX}"),
    (
        rb"SRILM_BINARY_NGRAM",
        "an SRILM binary; convert it with `ngram -order N -lm IN -write-lm OUT.arpa`",
    ),
    (
        rb"SRILM_BINARY_COUNTS",
        "binary SRILM counts; convert it with `ngram-count -order N -read IN -write OUT.counts`",
    ),
    (rb"\xd6\xfd\xb2\x7e", f"an OpenFst graph; {_SOURCE}"),
)


def refuse_foreign(name: str, head: bytes) -> None:
    """Raise DataError if these first bytes of a file are those of a format that alm cannot read."""
    for pattern, kind in _KINDS:
        if re.match(pattern, head, re.DOTALL):
            raise DataError(f"{name} is {kind}")
