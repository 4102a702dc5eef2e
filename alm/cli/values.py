"""Converting the values of parameters.

typer would load pydantic to do it, which is a quarter of a small command's time.
"""

from pathlib import Path
from typing import Any

from typer import BadParameter

_NAMES = {int: "a whole number", float: "a number", str: "text", bool: "a switch", Path: "a path"}


class _Converter:
    """Stands in for typer's `RuntimeParam`."""

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        kind = param.type_descriptor.item_type
        try:
            if value is None:
                return None
            return list(map(kind, value)) if param.type_descriptor.is_variadic else kind(value)
        except ValueError:
            raise BadParameter(f"{value!r} is not {_NAMES[kind]}", ctx, param) from None


def convert_plainly(parameters: list[Any]) -> None:
    """Parameters of other types, or with a range, stay with typer."""
    for parameter in parameters:
        declared = parameter.type_descriptor
        if declared.item_type in _NAMES and not declared.is_ranged:
            parameter.get_runtime_param = _Converter
