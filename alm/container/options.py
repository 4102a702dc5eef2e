"""The choices in writing a container."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from alm.container.passwords import (
    ask_new_password,
    password_at_hand,
    take_password,
)
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike, display_name
from alm.text.lines import read_lines

METADATA = ("name", "author", "contacts", "copyright", "license", "license_text")
KEY_BITS = (128, 192, 256)
_SYNONYMS = {"license_type": "license", "lictype": "license", "lictext": "license_text"}


@dataclass(frozen=True)
class Packing:
    """Each field is set by the option of its name; `metadata` also by those in METADATA."""

    counts: bool = False
    compress: bool = False
    quantize: int | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    encrypt: bool | None = None
    """None encrypts if there is a password."""
    aes: int | None = None
    password: str | None = field(default=None, repr=False)

    @classmethod
    def take(cls, options: dict[str, Any]) -> Packing:
        """From those of the keyword options that are its own, which it removes."""
        if (path := options.pop("new_password_file", None)) is not None:
            options["password_file"] = path
        options["password"] = take_password(options)
        names = (*(f.name for f in fields(cls)), *METADATA)
        own = {name: value for name in names if (value := options.pop(name, None)) is not None}
        named = {name: own.pop(name) for name in METADATA if name in own}
        listed = _metadata(own.pop("metadata", {}))
        return cls(**own, metadata={**listed, **_metadata(named)})

    def __post_init__(self) -> None:
        if self.quantize is not None and (
            type(self.quantize) is not int or not 2 <= self.quantize <= 16
        ):
            raise UsageError(f"--quantize takes 2 to 16 bits, not {self.quantize}")
        if self.aes not in (None, *KEY_BITS):
            raise UsageError(f"--aes takes 128, 192 or 256 bits, not {self.aes}")
        if self.encrypt is False and (self.aes or self.password):
            raise UsageError("--no-encrypt goes with neither --aes nor a new password")

    def check_format(self, format: str) -> None:
        given = [f.name for f in fields(self) if getattr(self, f.name)]
        if given and format != "alm":
            raise UsageError(
                f"only a container (.alm) takes the option {given[0]}; this is .{format}"
            )

    def chosen_password(self, inherited: str | None) -> str | None:
        """`inherited` is the password of the container that the model came from."""
        if self.encrypt is False:
            return None
        password = self.password or inherited or password_at_hand()
        return password or (ask_new_password() if self.encrypt or self.aes else None)


def _metadata(given: Mapping[str, Any] | PathLike) -> dict[str, str]:
    if isinstance(given, Mapping):
        return _named(given, "the metadata")
    name = display_name(given)
    try:
        found = json.loads(b"".join(read_lines(given)))
    except json.JSONDecodeError as error:
        raise DataError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError, RecursionError:
        raise DataError(f"{name}: not valid JSON") from None
    if not isinstance(found, dict):
        raise DataError(f"{name} must hold one JSON object, with keys among {', '.join(METADATA)}")
    return _named(found, name)


def _named(given: Mapping[str, Any], origin: str) -> dict[str, str]:
    metadata = {}
    for key, value in given.items():
        name = "_".join(key.lower().replace("licence", "license").replace("-", " ").split())
        if (name := _SYNONYMS.get(name, name)) not in METADATA:
            raise DataError(f"{origin}: unknown key {key!r}; choose from {', '.join(METADATA)}")
        items = value if isinstance(value, list) else [] if value is None else [value]
        if not all(isinstance(item, str | int) for item in items):
            raise DataError(f"{origin}: {key} must be a string or a list of strings")
        metadata[name] = "\n".join(map(str, items))
    return metadata
