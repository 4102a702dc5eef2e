"""The options that make another type of model out of the one that is opened."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from alm.model.interface import LanguageModel
from alm.runtime.errors import UsageError
from alm.runtime.files import PathLike
lazy from alm.api.base import ModelBase
lazy from alm.api.model import Model, open
lazy from alm.api.own import load_script
lazy from alm.formats.skips import read_skips
lazy from alm.formats.word_classes import read_classes
lazy from alm.model.types.cache import CacheModel
lazy from alm.model.types.classes import ClassModel
lazy from alm.model.types.members import WordClasses
lazy from alm.model.types.mixture import Mixture
lazy from alm.model.types.skip import SkipModel
lazy from alm.model.weights import parse_weights
lazy from alm.runtime.arrays import Floats

DEFAULT_CACHE_WEIGHT = 0.05
MAX_BAYES = 29
MAX_CACHE = 10**7


@dataclass(frozen=True, eq=False)
class Recipe:
    others: Sequence[ModelBase] = ()
    """The models that are mixed in."""
    weights: Floats | None = None
    bayes: int = 0
    cache: int = 0
    cache_weight: float = DEFAULT_CACHE_WEIGHT
    word_classes: WordClasses | None = None
    skips: Mapping[str, float] | None = None

    def components(self, model: LanguageModel, stack: ExitStack) -> list[LanguageModel]:
        """The model with its classes and skips, and then the others."""
        if self.word_classes:
            model = ClassModel(model, self.word_classes)
        if self.skips:
            model = SkipModel(model, self.skips)
        return [model, *(stack.enter_context(other.language_model()) for other in self.others)]

    def apply(self, model: LanguageModel, stack: ExitStack) -> LanguageModel:
        """`stack` keeps the other models unchanged until it closes."""
        model, *others = self.components(model, stack)
        if self.weights is not None:
            model = Mixture([model, *others], self.weights, self.bayes)
        if self.cache:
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
    word_classes: PathLike | None = None
    class_model: PathLike | None = None
    skips: PathLike | None = None

    @classmethod
    def take(cls, options: dict[str, Any]) -> ModelOptions | None:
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
        if self.class_model is not None and self.word_classes is None:
            raise UsageError("--class-model needs its --word-classes")
        if self.cache_weight is not None:
            if not self.cache:
                raise UsageError("--cache-weight needs --cache N")
            if not isinstance(self.cache_weight, Real) or not 0 <= self.cache_weight < 1:
                raise UsageError("--cache-weight must be at least 0 and under 1")

    def recipe(self) -> Recipe:
        """Open and read all that the options name."""
        given = [*_several(self.mix_with), *map(load_script, _several(self.mix_script))]
        others = [model if isinstance(model, Model) else open(model) for model in given]
        word_classes = self.word_classes
        if self.class_model is not None:
            others.append(open(self.class_model, word_classes=word_classes))
            word_classes = None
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
            None if word_classes is None else read_classes(word_classes),
            None if self.skips is None else read_skips(self.skips),
        )


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]
