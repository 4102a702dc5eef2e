"""Declaring commands, and the option groups that several of them share."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

import typer

from alm.cli.passwords import password_options, passwords_from
from alm.runtime.limits import configure

Command = TypeVar("Command", bound=Callable[..., None])

_commands: dict[str, tuple[Callable[..., None], str]] = {}


def limit_options(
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


_EVERYWHERE: list[Callable[..., None]] = [password_options, limit_options]


def command(*groups: Callable[..., None], example: str) -> Callable[[Command], Command]:
    """Register a command under its function's name.

    A group is an empty function whose parameters are options that default to None. Those that
    the user gives reach the command through its `**options`, named as the Python API names them.
    """

    def register(function: Command) -> Command:
        own = inspect.signature(function).parameters
        shared = [
            p
            for group in (*groups, *_EVERYWHERE)
            for p in inspect.signature(group).parameters.values()
        ]
        parameters = [
            p.replace(kind=p.KEYWORD_ONLY)
            for p in (*own.values(), *shared)
            if p.kind != p.VAR_KEYWORD
        ]

        def run(**given: Any) -> None:
            configure(**{name: given.pop(name) for name in ("memory", "temp", "threads")})
            with passwords_from(given.pop("password_file")):
                function(**{k: v for k, v in given.items() if k in own or v not in (None, [])})

        run.__doc__ = function.__doc__
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        _commands[function.__name__] = run, example
        return function

    return register


def build_app(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in names:
        function, example = _commands[name]
        app.command(name, epilog=f"\b\nExample:\n  {example}")(function)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"alm {version('alm-ngram')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", "-V", callback=_show_version, help="Show the version and exit."),
    ] = False,
) -> None:
    """N-gram language models from raw text, kept in one SQLite file."""
