"""Small text tables, whose fields are parted by spaces and tabs."""

from collections.abc import Iterator

from alm.runtime.files import PathLike, display_name
from alm.text.lines import read_lines
from alm.text.word_length import SAFE_LENGTH, check_lengths


def numbered_fields(path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and fields. Like SRILM, it passes over blank lines and `##` comments."""
    number = 0
    for block in read_lines(path):
        for line in block.decode().replace("\t", " ").removesuffix("\n").split("\n"):
            number += 1
            fields = line.split(" ")
            if "" in fields:
                fields = list(filter(None, fields))
            if fields and not line.startswith("##"):
                if len(line) > SAFE_LENGTH:
                    check_lengths(fields, f"{display_name(path)}, line {number}")
                yield number, fields
