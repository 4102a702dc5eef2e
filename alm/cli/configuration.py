"""Options from `ALM_` variables and from JSON files, for both styles of command line."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple
lazy from difflib import get_close_matches

from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import display_name
lazy from alm.formats.heads import decoded
lazy from alm.runtime.files import read_chunks

_TRUTHS = {
    **dict.fromkeys(("1", "true", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "no", "off"), False),
}


class Given(NamedTuple):
    value: str | bool | list[str]
    origin: str
    """The variable or the file; empty for the command line."""

    def truth(self, name: str) -> bool:
        """The value of a switch."""
        if (truth := _TRUTHS.get(str(self.value).strip().lower())) is None:
            raise self.error(f"{name} is a switch, and takes true or false, not {self.value!r}")
        return truth

    def text(self, name: str) -> str:
        """The value of an option that takes one; a list is its items with spaces between."""
        if isinstance(self.value, bool):
            raise self.error(f"{name} takes a value, and is not a switch")
        return self.value if isinstance(self.value, str) else " ".join(self.value)

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.origin}: {message}" if self.origin else message)


def from_environment(names: Iterable[str]) -> dict[str, Given]:
    """`w-arpa` is ALM_W_ARPA or ALM_W-ARPA. An empty variable counts as unset."""
    variables = {
        key[4:].lower().replace("_", "-"): Given(value, key)
        for key, value in sorted(os.environ.items())
        if key.startswith("ALM_") and value
    }
    return {name: variables[name] for name in names if name in variables}


def from_file(path: str) -> dict[str, Given]:
    """One flat JSON object. A key may have dashes before it, and `_` for `-`; null is absent."""
    name = display_name(path)
    try:
        text = b"".join(decoded(read_chunks(path, 1 << 20))).decode()
        found = json.loads(text, parse_int=str, parse_float=lambda x: x.removesuffix(".0"))
    except json.JSONDecodeError as error:
        raise DataError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError, RecursionError:
        raise DataError(f"{name} is not JSON in UTF-8") from None
    if not isinstance(found, dict):
        raise DataError(f'{name} must hold one JSON object, such as {{"smoothing": "wittenbell"}}')
    return {
        key.strip().lstrip("-").lower().replace("_", "-"): Given(_plain(value, key, name), name)
        for key, value in found.items()
        if value is not None
    }


def _plain(value: Any, key: str, name: str) -> str | bool | list[str]:
    items = value if isinstance(value, list) else [value]
    if isinstance(value, bool) or all(isinstance(i, str) and "\0" not in i for i in items):
        return value  # type: ignore[no-any-return]
    raise DataError(f"{name}: {key} must be a string, a number, true, false or a list of strings")


def unknown_option(name: str, known: Collection[str], given: Given, dashes: str = "") -> UsageError:
    closest = get_close_matches(name, known, 1)
    advice = f"did you mean {dashes}{closest[0]}?" if closest else "see --help"
    return given.error(f"unknown option {dashes}{name}; {advice}")


def layered(*layers: Mapping[str, Given], rivals: Iterable[set[str]] = ()) -> dict[str, Given]:
    """Each layer beats those before it, and so puts aside their options that exclude its own."""
    merged: dict[str, Given] = {}
    for layer in layers:
        chosen = {name for name, given in layer.items() if given.value is not False}
        beaten = {name for group in rivals if group & chosen for name in group}
        merged = {name: given for name, given in merged.items() if name not in beaten} | {**layer}
    return merged


def origins(options: Mapping[str, Given], dashes: str) -> str:
    """For an error: the options that the user cannot see on the command line."""
    unseen: dict[str, list[str]] = {}
    for name, given in options.items():
        if given.origin and given.value is not False:
            unseen.setdefault(given.origin, []).append(dashes + name)
    return "; ".join(f"{', '.join(names)} from {origin}" for origin, names in unseen.items())
