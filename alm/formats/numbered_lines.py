"""Small text tables, whose fields are parted by spaces and tabs."""

from collections.abc import Iterator

from alm.runtime.files import PathLike
from alm.text.lines import read_lines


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
                yield number, fields
