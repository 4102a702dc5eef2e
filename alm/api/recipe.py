"""The options that make another type of model out of the one that is opened."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from alm.model.interface import LanguageModel
from alm.runtime.errors import UsageError

if TYPE_CHECKING:
    from alm.api.base import ModelBase
    from alm.runtime.arrays import Floats

DEFAULT_CACHE_WEIGHT = 0.05
MAX_BAYES = 29
MAX_CACHE = 10**7


@dataclass(frozen=True, eq=False)
class Recipe:
    others: Sequence["ModelBase"] = ()
    """The models that are mixed in."""
    weights: "Floats | None" = None
    bayes: int = 0
    cache: int = 0
    cache_weight: float = DEFAULT_CACHE_WEIGHT

    def apply(self, model: LanguageModel, stack: ExitStack) -> LanguageModel:
        """`stack` keeps the other models unchanged until it closes."""
        if self.weights is not None:
            from alm.model.types.mixture import Mixture

            others = [stack.enter_context(other.language_model()) for other in self.others]
            model = Mixture([model, *others], self.weights, self.bayes)
        if self.cache:
            from alm.model.types.cache import CacheModel

            model = CacheModel(model, self.cache, self.cache_weight)
        return model


@dataclass(frozen=True)
class ModelOptions:
    """Each field is the option of its name."""

    mix_with: Any = ()
    mix_script: Any = ()
    weights: Any = None
    bayes: int = 0
    cache: int = 0
    cache_weight: float | None = None

    @classmethod
    def take(cls, options: dict[str, Any]) -> "ModelOptions | None":
        """From those of the keyword options that are its own, which it removes."""
        given = {f.name: options.pop(f.name) for f in fields(cls) if f.name in options}
        given = {name: value for name, value in given.items() if value is not None}
        return cls(**given) if given else None

    def __post_init__(self) -> None:
        for name, most in (("bayes", MAX_BAYES), ("cache", MAX_CACHE)):
            if (
                not isinstance(value := getattr(self, name), Integral)
                or not 0 <= int(value) <= most
            ):
                raise UsageError(f"--{name} must be a whole number from 0 to {most:,}")
        if self.cache_weight is not None:
            if not self.cache:
                raise UsageError("--cache-weight needs --cache N")
            if not isinstance(self.cache_weight, Real) or not 0 <= self.cache_weight < 1:
                raise UsageError("--cache-weight must be at least 0 and under 1")

    def recipe(self) -> Recipe:
        """Open and read all that the options name."""
        from alm.api.model import Model, open
        from alm.api.own import load_script
        from alm.model.weights import parse_weights

        given = [*_several(self.mix_with), *map(load_script, _several(self.mix_script))]
        others = [model if isinstance(model, Model) else open(model) for model in given]
        if not others and (self.bayes or self.weights is not None):
            raise UsageError(
                f"--{'bayes' if self.bayes else 'weights'} needs a model to --mix-with"
            )
        return Recipe(
            others,
            parse_weights(self.weights, 1 + len(others)) if others else None,
            self.bayes,
            self.cache,
            DEFAULT_CACHE_WEIGHT if self.cache_weight is None else self.cache_weight,
        )


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
