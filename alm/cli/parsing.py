"""How a command gets the options that its command line leaves out, and how it lays out its help.

typer does not export its contexts and formatters, so they go untyped.
"""

import os
from collections.abc import Iterator
from itertools import groupby
from typing import Any, ClassVar

from typer import BadParameter
from typer.core import TyperCommand, TyperGroup

from alm.cli import SECTIONS
from alm.cli.configuration import (
    Given,
    from_environment,
    from_file,
    layered,
    origins,
    unknown_option,
)
from alm.cli.values import convert_plainly
from alm.runtime.errors import AlmError
lazy from alm.cli.app import option_names

# Parameters that exclude each other, so that a stronger source's choice replaces a weaker one's.
_RIVALS = [
    {"raw", "pretokenized", "chars"},
    *({"text", argument} for argument in ("paths", "corpora", "inputs")),
    {"threshold", "to_size"},
    {"weights", "tune"},
    {"bayes", "log_linear"},
    {"map", "restore"},
    {"csv", "json"},
    *({"per_line", other} for other in ("per_sentence", "per_word")),
]


def long_names(parameter: Any) -> Iterator[tuple[str, bool]]:
    """An option's names without their dashes, and whether each is the one that turns it on."""
    for names, positive in ((parameter.opts, True), (parameter.secondary_opts, False)):
        yield from ((name[2:], positive) for name in names if name.startswith("--"))


class Command(TyperCommand):
    headings: ClassVar[dict[str, str]] = {}
    """The part of the help that each shared parameter stands in."""

    def make_parser(self, ctx: Any) -> Any:
        """`--no-NAME` turns off a switch that a file or a variable has turned on."""
        parser = super().make_parser(ctx)
        for switch in self._plain_switches():
            for name, _ in long_names(switch):
                parser.add_option(
                    switch, [f"--no-{name}"], switch.name, action="store_const", const=False
                )
        return parser

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        convert_plainly(self.get_params(ctx))
        self._given = {} if ctx.resilient_parsing else self._layered(ctx, args)
        ctx.default_map = {name: given.value for name, given in self._given.items() if given.origin}
        try:
            rest = super().parse_args(ctx, args)
        except BadParameter as error:
            if error.param and error.param.name in ctx.default_map:
                raise self._given[error.param.name].error(error.format_message()) from None
            raise
        for switch in self._plain_switches():  # off is the same as not given
            ctx.params[switch.name] = ctx.params.get(switch.name) or switch.default
        return rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except AlmError as error:
            named = {name.replace("_", "-"): given for name, given in self._given.items()}
            if unseen := origins(named, "--"):
                error.add_note(unseen)
            raise

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parts: dict[str, list[tuple[str, str]]] = {"Arguments": []}
        for parameter in self.get_params(ctx):
            own = "Options" if parameter.param_type_name == "option" else "Arguments"
            heading = self.headings.get(parameter.name or "", own)
            if record := parameter.get_help_record(ctx):
                parts.setdefault(heading, []).append(record)
        for heading, records in parts.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)

    def _plain_switches(self) -> list[Any]:
        return [p for p in self.params if getattr(p, "is_flag", False) and not p.secondary_opts]

    def _layered(self, ctx: Any, args: list[str]) -> dict[str, Given]:
        """By parameter. Nothing is read for --help, which must work whatever is configured."""
        parsed = self.make_parser(ctx).parse_args(args=list(args))[0]
        if parsed.get("help"):
            return {}
        names = {p.name for p in self.params}
        typed = {
            name: Given(value if isinstance(value, str | bool) else list(value), "")
            for name, value in parsed.items()
            if isinstance(value, str | bool | list | tuple) and value != () and name in names
        }
        options = {name: (p, positive) for p in self.params for name, positive in long_names(p)}
        variables = from_environment(options)
        config = typed.get("config") or variables.get("config")
        listed = from_file(config.text("config")) if config else {}
        if others := listed.keys() - options.keys():
            # One file may serve several commands.
            for name in sorted(others - (known := option_names())):
                raise unknown_option(name, known, listed[name])

        def converted(layer: dict[str, Given]) -> dict[str, Given]:
            return {
                options[name][0].name or "": given._replace(
                    value=_value(name, given, *options[name])
                )
                for name, given in layer.items()
                if name in options
            }

        rivals = [group for group in _RIVALS if group <= names]
        return layered(converted(variables), converted(listed), typed, rivals=rivals)


def _value(name: str, given: Given, option: Any, positive: bool) -> str | bool | list[str]:
    if option.is_flag:
        return given.truth(name) == positive
    if not option.multiple:
        return given.text(name)
    return given.value if isinstance(given.value, list) else given.text(name).split(os.pathsep)


class Program(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        convert_plainly(self.get_params(ctx))
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width, heading, rows = max(map(len, self.commands)), "Commands", []
        for name, command in self.commands.items():
            heading = SECTIONS.get(name, heading)
            rows.append((heading, (name.ljust(width), command.get_short_help_str(200))))
        for heading, group in groupby(rows, lambda row: row[0]):
            with formatter.section(heading):
                formatter.write_dl([row for _, row in group])
