"""The encoder that a model's settings call for."""

import re

import numpy as np

from alm.text.classes import SPACE
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, BOS_FORM, EOS, EOS_FORM, MARKERS, UNK, Encoder, Tokens


def make_encoder(settings: TextSettings) -> Encoder:
    return _LineEncoder(settings)


class _LineEncoder:
    def __init__(self, settings: TextSettings) -> None:
        self.forms = list(MARKERS)
        self._mode = settings.mode
        self._ids = {UNK: 2}

    def encode(self, text: bytes) -> Tokens:
        ids: list[int] = []
        lines = [0]
        for line in text.decode().split("\n")[:-1]:
            words = re.findall(r"[^ \t]+", line)
            words = words[bool(words) and words[0].lower() == BOS :]
            if words and words[-1].lower() == EOS:
                words.pop()
            for sentence in self._sentences(words):
                if sentence:
                    ids += [BOS_FORM, *map(self._id, sentence), EOS_FORM]
            lines.append(len(ids))
        return Tokens(self.forms, np.array(ids, np.int32), np.array(lines, np.int64))

    def _sentences(self, words: list[str]) -> list[list[str]]:
        if self._mode == "pretokenized":
            return [words]
        if self._mode == "chars":
            return [[SPACE if char == " " else char for char in " ".join(words)]]
        return [
            [
                "<num>" if number else word or "<punct>"
                for number, word in re.findall(r"(\d+)|(<unk>|\w+(?:['’-]\w+)*)|\S", sentence)
            ]
            for sentence in re.split(r"(?<=[.!?]) ", " ".join(words))
        ]

    def _id(self, word: str) -> int:
        if word not in self._ids:
            if word.lower() in MARKERS:
                return self._ids[UNK]
            self._ids[word] = len(self.forms)
            self.forms.append(word)
        return self._ids[word]
