"""`Model`, whose methods are named after the commands, and `open`."""

import os
from typing import Any

from alm.api.arrays import Arrays
from alm.api.exporting import Exporting
from alm.api.in_memory import InMemory
from alm.api.inspecting import Inspecting
from alm.api.matching import Matching
from alm.api.model_types import ModelTypes
from alm.api.opening import open_holder
from alm.api.pickling import Origin, Pickling
from alm.api.predicting import Predicting
from alm.api.recipe import ModelOptions
from alm.api.rescoring import Rescoring
from alm.api.reshaping import Reshaping
from alm.api.revising import Revising
from alm.api.scoring import Scoring
from alm.container.passwords import take_password, using_password
from alm.runtime.files import PathLike
lazy from alm.api.own import OwnModel
lazy from alm.model.interface import LanguageModel
lazy from alm.model.types.custom import UserModel


class Model(
    Scoring,
    Matching,
    Predicting,
    Revising,
    Rescoring,
    Exporting,
    InMemory,
    Reshaping,
    Inspecting,
    ModelTypes,
    Arrays,
    Pickling,
):
    """A language model in any of its forms. It holds no open file, so it needs no closing."""

    def __enter__(self) -> Model:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"<alm.Model {self.path or 'in memory'}>"


def open(path: PathLike | UserModel | LanguageModel, **options: Any) -> Model:
    """Open a model, or wrap one of your own.

    Text options override its own in every query. Model options, such as `mix_with` and `cache`,
    make another type of model out of it. `password` or `password_file` opens an encrypted
    container; without them, ALM_PASSWORD does.
    """
    if "password" in options or "password_file" in options:
        with using_password(take_password(options)):
            return open(path, **options)
    asked = ModelOptions.take(options)
    recipe = asked.recipe() if asked else None
    if not isinstance(path, str | os.PathLike):
        own = OwnModel.of(path)
        model = Model(own, own.model.settings.for_query(**options), None, recipe)
        model._own = own.model
        return model
    holder = open_holder(path)
    with holder.snapshot() as source:
        settings = source.settings.for_query(**options) if options else source.settings
    model = Model(holder, settings, path, recipe)
    model._origin = Origin.of(path, holder)
    return model
