"""N-gram language models from raw text, kept in one SQLite file."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from alm.runtime.errors import AlmError as AlmError
from alm.runtime.errors import DataError as DataError
from alm.runtime.errors import SkippedError as SkippedError
from alm.runtime.errors import UsageError as UsageError
from alm.runtime.limits import configure as configure

if TYPE_CHECKING:
    from alm.api.class_training import classlm as classlm
    from alm.api.gathering import gather as gather
    from alm.api.merging import merge as merge
    from alm.api.mixing import mix as mix
    from alm.api.model import Model as Model
    from alm.api.model import open as open
    from alm.api.outcome import Outcome as Outcome
    from alm.api.reshaping import repair as repair
    from alm.api.tokenize import Token as Token
    from alm.api.tokenize import detokenize as detokenize
    from alm.api.tokenize import detokenize_files as detokenize_files
    from alm.api.tokenize import tokenize as tokenize
    from alm.api.tokenize import tokenize_files as tokenize_files
    from alm.api.training import forget as forget
    from alm.api.training import train as train
    from alm.api.verifying import verify as verify

# The module of each public name. It is imported on first use, which keeps start-up short.
_HOMES = {
    "Model": "model",
    "open": "model",
    "train": "training",
    "forget": "training",
    "merge": "merging",
    "gather": "gathering",
    "verify": "verifying",
    "mix": "mixing",
    "repair": "reshaping",
    "Outcome": "outcome",
    "classlm": "class_training",
    "Token": "tokenize",
    "detokenize": "tokenize",
    "detokenize_files": "tokenize",
    "tokenize": "tokenize",
    "tokenize_files": "tokenize",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'alm' has no attribute {name!r}")
    return getattr(import_module(f"alm.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
