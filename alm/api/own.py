"""Models that the user brings: as an object, or as a script that an option names."""

import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from alm.model.interface import LanguageModel
from alm.model.types.custom import CustomModel, UserModel
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike

_NEEDS = "`words`, `order` and `logprobs(contexts, words)`"


@dataclass(frozen=True)
class OwnModel:
    """Stands in for the holder of a model's n-grams, of which this model has none."""

    model: LanguageModel

    @classmethod
    def of(cls, given: Any) -> OwnModel:
        if isinstance(given, LanguageModel):
            return cls(given)
        if isinstance(given, type) or not isinstance(given, UserModel):
            raise UsageError(f"a model is a path, or an object with {_NEEDS}; {given!r} is neither")
        return cls(CustomModel(given))

    def snapshot(self) -> NoReturn:
        raise UsageError("this needs a model's n-grams, and a model of your own lists none")


def load_script(path: PathLike) -> Any:
    """What a Python file calls `model`."""
    if not Path(path).is_file():
        raise DataError(f"{path}: no such file")
    try:
        model = runpy.run_path(str(path), run_name=f"<{Path(path).stem}>").get("model")
    except (Exception, SystemExit) as error:
        raise DataError(f"{path} failed to start: {error!r}") from error
    if isinstance(model, type) or not isinstance(model, LanguageModel | UserModel):
        raise DataError(f"{path} must set `model` to an object with {_NEEDS}")
    return model
