"""Text in place of class tokens, such that the tokenizer would give the same classes back."""

import re
from collections.abc import Callable, Sequence
from random import Random

_Writer = Callable[[Callable[[int, int], int]], str]
_CLASS_TEXT: dict[str, _Writer] = {
    "<num>": lambda pick: str(pick(2, 10 ** pick(1, 3))),
    "<url>": lambda pick: ("example.com", "example.org", "www.example.net")[pick(0, 2)],
    "<date>": lambda pick: f"{pick(1950, 2025)}-{pick(1, 12):02}-{pick(1, 28):02}",
    "<time>": lambda pick: f"{pick(0, 23)}:{pick(0, 59):02}:{pick(0, 59):02}",
    "<abbr>": lambda pick: f"{pick(4, 20)}th",
    "<anum>": lambda pick: f"{'ABC'[pick(0, 2)]}{pick(1, 9)}",
    "<range>": lambda pick: f"{pick(1, 9)}–{pick(10, 30)}",
    "<aprox>": lambda pick: f"~{pick(1, 9) * 10}",
    "<score>": lambda pick: f"{pick(0, 5)}:{pick(0, 5)}",
    "<dimen>": lambda pick: f"{pick(2, 9)}x{pick(2, 9)}",
    "<fract>": lambda pick: f"1/{pick(2, 8)}",
    "<greek>": lambda pick: "αβγδπ"[pick(0, 4)],
    "<math>": lambda pick: "+=×"[pick(0, 2)],
    "<specl>": lambda pick: "&",
    "<currency>": lambda pick: "$€£"[pick(0, 2)],
    "<route>": lambda pick: "→",
    "<pcards>": lambda pick: "♠♥♦♣"[pick(0, 3)],
}
_CLOSERS = {"“": "”", "«": "»", "(": ")", "[": "]", "„": "“", '"': '"'}
_MARKS = ("<punct>", "<isolat>")
_CYRILLIC_WORD = re.compile(" [А-я]")


def worded(
    tokens: Sequence[str], before: Sequence[str], random: Random, user_classes: Sequence[str]
) -> list[str]:
    """Written tokens for the rest of a sentence that opens with the written tokens `before`.

    `<punct>` is a full stop after the last word, a dash before the first or after a comma, and
    otherwise a comma. `<isolat>` opens and closes quotations, which always pair up.
    """
    written, unclosed = list(before), _unclosed(before)
    cyrillic = bool(_CYRILLIC_WORD.search(" ".join(["", *before, *tokens])))
    last_word = next((i for i in reversed(range(len(tokens))) if tokens[i] not in _MARKS), -1)
    stopped = False
    for i, token in enumerate(tokens):
        if token[0] != "<":
            written.append(token)
            continue
        previous = written[-1] if written else ""
        opening = not previous or (previous in _CLOSERS and bool(unclosed))
        if token == "<isolat>":
            if unclosed and not opening:
                written.append(unclosed.pop())
            elif i < last_word and not unclosed:
                written.append("«" if cyrillic else "“")
                unclosed.append(_CLOSERS[written[-1]])
        elif token == "<punct>":
            if i > last_word:
                written += [] if stopped else ["."]
                stopped = True
            elif previous != "—":
                written.append("—" if opening or previous in ",;:.!?" else ",")
        elif token == "<abbr>" and cyrillic:
            written.append(f"{random.randint(2, 20)}-й")
        elif token in _CLASS_TEXT:
            written.append(_CLASS_TEXT[token](random.randint))
        else:
            written.append(token[1:-1] if token in user_classes else token)
    return written[len(before) :] + (unclosed[::-1] if set(_MARKS) & set(tokens) else [])


def _unclosed(written: Sequence[str]) -> list[str]:
    """The marks that would close what is open, innermost last."""
    closers: list[str] = []
    for token in written:
        if closers and token == closers[-1]:
            closers.pop()
        elif token in _CLOSERS:
            closers.append(_CLOSERS[token])
    return closers
