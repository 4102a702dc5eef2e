"""An old-style command line, with its JSON file and its variables, as values and keywords."""

import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
lazy from difflib import get_close_matches

from alm.cli import COMMANDS
from alm.cli.configuration import Given, from_environment, from_file, layered, unknown_option
from alm.cli.legacy import table
from alm.cli.legacy.table import ALIASES, GROUPS, INPUT, OPTIONS, OUTPUT, RIVALS, SWITCH
from alm.runtime.errors import UsageError
from alm.runtime.report import notice
from alm.text.corpus import Reading, Source, find_files, find_sources
from alm.text.lines import read_lines
from alm.text.options import listed_words
lazy from alm.api.guards import check_appending, check_replacing

_ASKS = {"h": "help", "help": "help", "V": "version", "version": "version"}
_APPENDED = ("log", "w-text", "w-oovfile")


class Request:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.asks: str | None = None
        """`help` or `version`, in place of any work."""
        self.given = _known(dict(self._typed(arguments)))
        if not self.asks:
            variables = from_environment(OPTIONS)
            config = self.given.get("r-json") or variables.get("r-json")
            listed = _known(from_file(config.text("-r-json"))) if config else {}
            self.given = layered(variables, listed, self.given, rivals=RIVALS)
        values = {name: _value(name, given) for name, given in self.given.items()}
        self.values = {name: value for name, value in values.items() if value is not False}

    def get(self, name: str, default: Any = None) -> Any:
        assert name in OPTIONS
        return self.values.get(name, default)

    def need(self, name: str) -> Any:
        return self.values[self.first_of(name)]

    def first_of(self, *names: str) -> str:
        """The first of these options that is given. One must be."""
        found = [name for name in names if name in self.values]
        if not found:
            raise UsageError(f"-method {self.get('method')} needs -{' or -'.join(names)}")
        return found[0]

    def numbered(self, stem: str) -> dict[int, Any]:
        numbers = range(1, table.MOST_MODELS + 1)
        return {n: self.values[f"{stem}{n}"] for n in numbers if f"{stem}{n}" in self.values}

    def keywords(self, group: str) -> dict[str, Any]:
        """The given options of a group, as the API takes them."""
        return {
            keyword: option.becomes if option.kind == SWITCH else self.values[name]
            for name, option in GROUPS[group].items()
            if name in self.values
            for keyword in option.keyword.split()
        }

    def text_options(self, **defaults: Any) -> dict[str, Any]:
        options = {**defaults, **self.keywords("text")}
        if os.path.isfile(letters := options.get("alphabet", "")):  # noqa: PTH113 - any length
            options["alphabet"] = "".join(b"".join(read_lines(letters)).decode().split())
        if "look_alikes" in options:
            options["mixed_scripts"] = "repair"
        if more := self.files("r-words", "txt"):
            lists = [*more, *self.files("goodwords", "txt")]
            options["good_words"] = [word for path in lists for word in listed_words(path)]
        return options

    def reading(self) -> dict[str, Any]:
        return {"ext": "txt", **self.keywords("reading")}

    def sources(self, path: str) -> list[Source]:
        return find_sources(path, Reading(**self.reading()))

    def files(self, name: str, extension: str) -> list[Any]:
        """The file that an option names, or those of a folder."""
        return find_files(self.values[name], [extension]) if name in self.values else []

    def one_of(self, *names: str) -> str:
        """As `first_of`, with a notice if others are thereby left unread."""
        chosen = self.first_of(*names)
        for name in set(names) & self.values.keys() - {chosen, "store", "r-vocab"}:
            notice(f"-{name} is not read, since -{chosen} is given")
        return chosen

    def paths(self, but: Collection[str]) -> list[str]:
        kinds = INPUT, OUTPUT
        return [v for n, v in self.values.items() if OPTIONS[n].kind in kinds and n not in but]

    def check_outputs(self) -> None:
        """Before any work. An output may replace the input of its own kind, and no other."""
        outputs = [n for n in self.values if OPTIONS[n].kind == OUTPUT and n != "log"]
        if not outputs:
            return
        folders = [self.values[name] for name in ("corpus", "r-text") if name in self.values]
        texts = [s.path for path in folders if Path(path).is_dir() for s in self.sources(path)]
        for name in outputs:
            out, own = self.values[name], [name]
            if name in _APPENDED:
                check_appending(out, [*self.paths(but=own), *texts])
                continue
            if name != "w-json":
                own += [
                    "r" + name[1:],
                    *(n for n in self.values if n.startswith(f"mix-{name[2:]}")),
                ]
            check_replacing(out, OPTIONS[name].keyword, [*self.paths(but=own), *texts])

    def _typed(self, arguments: Sequence[str]) -> Iterator[tuple[str, Given]]:
        rest = list(reversed(arguments))
        while rest:
            argument = rest.pop()
            name, equals, value = argument.lstrip("-").partition("=")
            option = OPTIONS.get(ALIASES.get(name, name))
            if not argument.startswith("-"):
                if argument in COMMANDS:
                    raise _command_first(argument)
                raise UsageError(f"{argument!r} follows no option that takes a value")
            if name in _ASKS:
                self.asks = _ASKS[name]
            elif (
                not option
                and COMMANDS.keys() & rest
                and not any("-method" in one for one in arguments)
            ):
                raise _command_first(min(COMMANDS.keys() & rest))
            elif not option:
                raise unknown_option(name, OPTIONS, Given("", ""), "-")
            elif equals or option.kind == SWITCH:
                yield name, Given(value if equals else True, "")
            elif not rest or (
                rest[-1][:1] == "-" and rest[-1].lstrip("-").split("=")[0] in OPTIONS
            ):
                raise UsageError(f"-{name} needs a value")
            else:
                yield name, Given(rest.pop(), "")


def _command_first(command: str) -> UsageError:
    return UsageError(f"options come after the command, as in `alm {command} --help`")


def _known(options: Mapping[str, Given]) -> dict[str, Given]:
    for name, given in options.items():
        if name not in OPTIONS and name not in ALIASES:
            raise unknown_option(name, OPTIONS, given)
    return {ALIASES.get(name, name): given for name, given in options.items()}


def _value(name: str, given: Given) -> Any:
    """False for an option that is absent after all."""
    kind, flag = OPTIONS[name].kind, f"-{name}"
    if given.value is False or (given.value == "" and name not in ("text", "bin-password")):
        return False
    if kind == SWITCH:
        return given.truth(flag)
    text = given.text(flag)
    if not isinstance(kind, str):
        text = text.strip()
        if text.lower() not in kind:
            closest = get_close_matches(text.lower(), kind, 1)
            advice = f"did you mean {closest[0]}?" if closest else f"choose from {', '.join(kind)}"
            raise given.error(f"unknown {flag} {text!r}; {advice}")
        return text.lower()
    if kind not in (table.INTEGER, table.NUMBER):
        return text
    try:
        number = int(text) if kind == table.INTEGER else float(text)
        if math.isfinite(number) and (kind == table.NUMBER or number >= 0):
            return number
    except ValueError, OverflowError:
        pass
    wanted = "a whole number from 0" if kind == table.INTEGER else "a number"
    raise given.error(f"{flag} takes {wanted}, not {text!r}")
