"""The help for old-style command lines."""

import textwrap
from collections.abc import Iterable

from alm.cli.legacy.methods import METHODS
from alm.cli.legacy.table import GROUPS

_OPENING = """\
Usage: alm -method METHOD [-name value | --name=value]...

  The command lines of ANYKS ALM. Any option can also come from -r-json, or from a variable such
  as ALM_W_ARPA. `alm -method METHOD --help` has one method's options and an example."""


def usage(method: str | None) -> str:
    parts = [_OPENING, _section("methods", ((name, m.help) for name, m in METHODS.items()))]
    for group in [*METHODS[method].groups, "general", "limits"] if method else GROUPS:
        rows = (
            (f"-{name} {option.kind}", option.help)
            if isinstance(option.kind, str)
            else (f"-{name} NAME", f"{option.help} One of {', '.join(option.kind)}.")
            for name, option in GROUPS[group].items()
        )
        parts.append(_section(group, rows))
    shown = method or "train"
    return "\n\n".join([*parts, f"Example:\n  alm -method {shown} {METHODS[shown].example}"])


def _section(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = (
        textwrap.fill(text, 100, initial_indent=f"  {name:<27}", subsequent_indent=" " * 29)
        for name, text in rows
    )
    return "\n".join([f"{heading.capitalize()}:", *lines])
