"""Declaring commands, and the option groups that several of them share."""

import inspect
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Annotated, Any, NamedTuple

import typer

from alm.cli import COMMANDS, parsing, terminal
from alm.cli.passwords import password_options, passwords_from
from alm.runtime.limits import configure

_EPILOG = """\b
`alm COMMAND --help` has a command's options and an example. To start:
  alm train lm.db corpus.txt
  alm ppl lm.db test.txt

Every option can also come from an ALM_ variable, or from a JSON file given with --config.
The command lines of ANYKS ALM run as they are: see `alm -method train --help`."""

# Where the values that a shell offers for an option are listed.
_CHOICES = {
    "smoothing": ("alm.smoothing.choice", "METHODS"),
    "format": ("alm.api.outputs", "EXTENSIONS"),
    "case": ("alm.model.respelled", "CASES"),
    "mixed_scripts": ("alm.text.options", "MIXED_SCRIPTS"),
}


class _Registered(NamedTuple):
    function: Callable[..., None]
    example: str
    headings: dict[str, str]


_commands: dict[str, _Registered] = {}


def common_options(
    config: Annotated[
        str | None, typer.Option(metavar="FILE", help="Take options from this JSON object.")
    ] = None,
    quiet: Annotated[
        bool | None, typer.Option("--quiet", "-q", help="Show no notices and no progress.")
    ] = None,
    log: Annotated[
        str | None, typer.Option(metavar="FILE", help="Append notices and errors to this file.")
    ] = None,
    memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The memory budget.", show_default="2G")
    ] = None,
    temp: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Where to spill beyond the budget.")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(help="How many threads to use.", show_default="every core")
    ] = None,
) -> None:
    """Every command has these."""


_EVERYWHERE: list[Callable[..., None]] = [password_options, common_options]


def command[Command: Callable[..., None]](
    *groups: Callable[..., None], example: str
) -> Callable[[Command], Command]:
    """Register a command under its function's name.

    A group is an empty function whose parameters are options that default to None. Those that
    the user gives reach the command through its `**options`, named as the Python API names them.
    Its name is its heading in the help.
    """

    def register(function: Command) -> Command:
        own = inspect.signature(function).parameters
        shared = [
            (p, common_options.__name__ if group in _EVERYWHERE else group.__name__)
            for group in (*groups, *_EVERYWHERE)
            for p in inspect.signature(group).parameters.values()
        ]
        parameters = [
            p.replace(kind=p.KEYWORD_ONLY)
            for p in (*own.values(), *(p for p, _ in shared))
            if p.kind != p.VAR_KEYWORD
        ]
        for p in parameters:
            if p.name in _CHOICES:
                p.annotation.__metadata__[0].autocompletion = _completer(*_CHOICES[p.name])

        def run(**given: Any) -> None:
            log, quiet = given.pop("log"), given.pop("quiet")
            terminal.direct(function.__name__, log, given.values(), notices=not quiet)
            del given["config"]
            configure(**{name: given.pop(name) for name in ("memory", "temp", "threads")})
            with passwords_from(given.pop("password_file")):
                function(**{k: v for k, v in given.items() if k in own or v not in (None, [])})

        run.__doc__ = function.__doc__
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        headings = {p.name: group.replace("_", " ").capitalize() for p, group in shared}
        _commands[function.__name__] = _Registered(run, example, headings)
        return function

    return register


def _completer(module: str, name: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return [one for one in getattr(import_module(module), name) if one.startswith(incomplete)]

    return complete


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=parsing.Program,
        epilog=_EPILOG,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in names:
        import_module(f"alm.cli.{COMMANDS[name]}")
        function, example, headings = _commands[name]
        cls = type("Command", (parsing.Command,), {"headings": headings})
        app.command(name, cls=cls, epilog=f"\b\nExample:\n  {example}")(function)
    return app


def all_commands() -> dict[str, Any]:
    """Every command as the parser holds it, with its `params`, `help` and `epilog`."""
    program: Any = typer.main.get_command(build_app())
    return dict(program.commands)


def option_names() -> set[str]:
    parameters = (p for command in all_commands().values() for p in command.params)
    return {name for p in parameters for name, _ in parsing.long_names(p)}


def _show_version(asked: bool) -> None:
    if asked:
        print(terminal.version())
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", "-V", callback=_show_version, help="Show the version and exit."),
    ] = False,
) -> None:
    """N-gram language models from raw text, kept in one SQLite file."""
