"""How a model's text becomes tokens. The settings travel with the model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from alm.runtime.errors import DataError, UsageError
from alm.runtime.report import notice
from alm.text.classes import CLASSES
from alm.text.options import ALL_CLASSES, flag, parse_options
from alm.text.scripts import Script
from alm.text.speller import Speller
from alm.text.tokens import UNK

_SCRIPTS = ("word_script", "class_script")
_LISTS = ("abbrs", "domain_zones", "good_words", "bad_words", "look_alikes")


@dataclass(frozen=True)
class TextSettings:
    """A field is set by the option of its name; `mode` by `raw`, `pretokenized` or `chars`."""

    mode: Literal["raw", "pretokenized", "chars"] = "raw"
    keep_case: bool = False
    paragraphs: bool = False
    alphabet: str = ""
    abbrs: tuple[str, ...] = ()
    domain_zones: tuple[str, ...] = ()
    keep_stress: bool = False
    spell_classes: tuple[str, ...] = ()
    unk_classes: tuple[str, ...] = ()
    drop_punctuation: bool = False
    break_at_punctuation: bool = False
    good_words: tuple[str, ...] = ()
    bad_words: tuple[str, ...] = ()
    only_good: bool = False
    unknown_word: str = UNK
    mixed_scripts: str = "repair"
    look_alikes: tuple[str, ...] = ()
    word_script: Script | None = None
    class_script: Script | None = None
    user_classes: tuple[str, ...] = ()

    @classmethod
    def from_options(cls, **options: Any) -> TextSettings:
        """The settings of a new model."""
        return cls()._with(options)._checked()

    @classmethod
    def for_words(cls, words: Iterable[str]) -> TextSettings:
        """The settings that a vocabulary implies: raw with its own classes, if it has any."""
        own = set(CLASSES).intersection(words)
        spelled = tuple(name for name in CLASSES if name not in own)
        return cls(mode="raw" if own else "pretokenized", spell_classes=spelled)

    def for_adding(self, **options: Any) -> TextSettings:
        """These settings with their scripts attached. Options may only repeat them."""
        wanted = self._with(options)
        if conflict := self.conflict(wanted):
            raise DataError(f"the store's text settings cannot change: {conflict}")
        return wanted._checked()

    def for_query(self, **options: Any) -> TextSettings:
        """These settings with their scripts attached, and overridden by the options."""
        wanted = self._with(options)
        for name in _SCRIPTS:
            if (recorded := getattr(self, name)) and recorded != getattr(wanted, name):
                notice(f"{flag(name)} is not the {recorded.name} that the model was trained with")
        return wanted._checked()

    def conflict(self, other: TextSettings) -> str | None:
        """The first difference in words, or None if the two count text alike."""
        for field in fields(self):
            if getattr(self, field.name) != getattr(other, field.name):
                ours, theirs = self._described(field.name), other._described(field.name)
                if ours == theirs:
                    theirs = "one of other content"
                return f"it has {ours}, not {theirs}"
        return None

    def as_flags(self) -> list[str]:
        """The command-line arguments that give these settings. FILE stands for a list's file."""
        return [part for field in fields(self) for part in self._flags(field.name)]

    def to_json(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, Script):
                return {"name": value.name, "digest": value.digest}
            return list(value) if isinstance(value, tuple) else value

        return {field.name: plain(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> TextSettings:
        """Keys that name no text setting are passed over."""

        def typed(value: Any) -> Any:
            if isinstance(value, dict):
                return Script(value["name"], value["digest"])
            return tuple(value) if isinstance(value, list) else value

        return cls(**{f.name: typed(stored[f.name]) for f in fields(cls) if f.name in stored})

    def _with(self, options: Mapping[str, Any]) -> TextSettings:
        values = parse_options(options)
        for one, other in (("spell_classes", "unk_classes"), ("unk_classes", "spell_classes")):
            if one in values and other not in values:
                values[other] = tuple(c for c in getattr(self, other) if c not in values[one])
        wanted = replace(self, **values)
        if "good_words" in values and wanted.mode != "pretokenized":
            # They enter the model as listed, so they must be spelled as text is counted.
            normal = Speller(wanted).normal
            good = {normal(word) or word for word in wanted.good_words}
            wanted = replace(wanted, good_words=tuple(sorted(good)))
        return wanted

    def _checked(self) -> TextSettings:
        for name in _SCRIPTS:
            if (script := getattr(self, name)) and script.code is None:
                raise DataError(
                    f"the model was trained with the script {script.name}, "
                    f"which it does not hold: give it again with {flag(name)}"
                )
        if bool(self.class_script) != bool(self.user_classes):
            raise UsageError("--class-script and --user-classes need each other")
        if self.break_at_punctuation and not self.drop_punctuation:
            raise UsageError("--break-at-punctuation needs --drop-punctuation")
        if self.only_good and not self.good_words:
            raise UsageError("--only-good needs a list of --good-words")
        return self

    def _flags(self, name: str) -> list[str]:
        value = getattr(self, name)
        if name == "mode":
            return [flag(value)]
        if value == getattr(TextSettings, name):
            return []
        if value is True:
            return [flag(name)]
        if name in _LISTS:
            value = "FILE"
        elif name in _SCRIPTS:
            value = value.name
        elif value == ALL_CLASSES:
            value = "all"
        elif isinstance(value, tuple):
            value = ",".join(token[1:-1] for token in value)
        return [flag(name), value]

    def _described(self, name: str) -> str:
        if name in _LISTS and (entries := getattr(self, name)):
            return f"a {flag(name)} list of {len(entries)}"
        return " ".join(self._flags(name)) or f"the default for {flag(name)}"
