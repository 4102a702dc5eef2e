"""Results as ANYKS ALM lays them out. Lines end in LF until `show` or `append` makes that CRLF."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from alm.cli.terminal import print_blocks
from alm.runtime.files import STANDARD_STREAM
from alm.runtime.limits import temp_folder
from alm.tasks.perplexity import Perplexity, SentenceScore
from alm.text.tokens import BOS, EOS, UNK

_FACTS = {
    "name": "Name",
    "encryption": "Encryption",
    "alphabet": "Alphabet",
    "date": "Build date",
    "order": "N-gram size",
    "words": "Words",
    "ngrams": "N-grams",
    "author": "Author",
    "contacts": "Contacts",
    "copyright": "Copyright",
    "license": "License type",
    "license_text": "License text",
}


def show(blocks: Iterable[bytes]) -> None:
    """On standard output, with an empty line after."""
    ended = (block for part in (blocks, [b"\n"]) for block in part)
    print_blocks(ended if sys.stdout.isatty() else map(_crlf, ended))


def append(blocks: Iterable[bytes], out: str | None) -> None:
    """To the file `out`, which gets all or nothing; without one, as `show`."""
    if out is None or out == STANDARD_STREAM:
        show(blocks)
        return
    with tempfile.TemporaryFile(dir=temp_folder()) as spool:
        spool.writelines(map(_crlf, blocks))
        spool.seek(0)
        with Path(out).open("ab") as stream:
            shutil.copyfileobj(spool, stream)


def lines(*texts: str, prefix: str = "") -> bytes:
    return "".join(f"{prefix}{text}\n" for text in texts).encode(errors="backslashreplace")


def summary(total: Perplexity) -> tuple[str, str]:
    """An unknown word is an OOV only if it is skipped, and is then no zeroprob."""
    skipped = total.oovs + total.zeroprobs - (total.words + total.sentences - total.known)
    # The original adds up logs of six decimals; the digits past those are float32's noise.
    total = replace(total, logprob=round(total.logprob, 6))
    return (
        f"{total.sentences} sentences, {total.words} words, {skipped} OOVs",
        f"{total.zeroprobs - skipped} zeroprobs, logprob= {total.logprob:.8f} "
        f"ppl= {total.ppl:.8f} ppl1= {total.ppl1:.8f}",
    )


def trace(sentence: SentenceScore, sums: Mapping[str, float]) -> Iterator[str]:
    """`sums` has the vocabulary's total probability after each word."""
    words = [score.word.lower() for score in sentence.words]
    yield marked(words[:-1])
    for at, (before, score) in enumerate(zip([BOS, *words], sentence.words, strict=False)):
        logprob = round(score.logprob, 6)
        order = "OOV" if score.oov and logprob == float("-inf") else f"{score.order}gram"
        yield (
            f"p( {UNK if score.oov else words[at]} | {before} {'...' * bool(at)}) \t= [{order}] "
            f"{10**logprob:.8f} [ {logprob:.8f} ] / {sums[before]:.8f}"
        )
    yield from summary(sentence.total)


def marked(tokens: list[str]) -> str:
    text = " ".join(tokens)
    return f"{BOS} {text[:1].title()}{text[1:]} {EOS}"


def description(facts: Mapping[str, Any]) -> bytes:
    shown = {**facts, "words": facts["ngrams"][0], "ngrams": sum(facts["ngrams"])}
    if cipher := facts.get("encryption"):
        shown["encryption"] = "".join(cipher.split("-")[:2])
    rows = (f"* {label}: {shown[key]}" for key, label in _FACTS.items() if shown.get(key))
    return lines("*" * 50, *rows, "*" * 50)


def _crlf(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
