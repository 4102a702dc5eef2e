"""The sixteen methods: the function behind each, and what the help says of it."""

from importlib import import_module
from typing import NamedTuple

from alm.cli.legacy.request import Request

_MODEL = ("inputs", "text", "reading", "estimation", "outputs", "container")
_QUERY = ("queries", "inputs", "text", "reading")


class Method(NamedTuple):
    function: str
    """As `module.name`."""
    help: str
    example: str
    groups: tuple[str, ...]
    """Those of the options that it looks at."""

    def run(self, request: Request) -> None:
        module, name = self.function.split(".")
        getattr(import_module(f"alm.cli.legacy.{module}"), name)(request)


METHODS = {
    "train": Method(
        "models.train",
        "Count a corpus or read counts, and write a model.",
        "-size 3 -smoothing wittenbell -interpolate -allow-unk -corpus text.txt -w-arpa lm.arpa",
        _MODEL,
    ),
    "merge": Method(
        "models.train",
        "Add up folders of counts.",
        "-r-map parts -r-vocab parts -w-map lm.map -w-vocab lm.vocab",
        _MODEL,
    ),
    "aprune": Method(
        "models.aprune",
        "Prune n-grams by relative entropy.",
        "-r-arpa lm.arpa -aprune-threshold 0.003 -aprune-max-gram 2 -w-arpa small.arpa",
        ("aprune", *_MODEL),
    ),
    "vprune": Method(
        "models.vprune",
        "Drop rare words, with their n-grams.",
        "-smoothing wittenbell -r-map lm.map -r-vocab lm.vocab -vprune-oc 1 -w-arpa small.arpa",
        ("vprune", *_MODEL),
    ),
    "mix": Method(
        "models.mix",
        "Mix models into one.",
        "-mix static -r-arpa lm.arpa -mix-arpa1 other.arpa -mix-lambda1 0.7 -w-arpa both.arpa",
        ("mix", *_MODEL),
    ),
    "repair": Method(
        "models.repair", "Make a model sum to 1.", "-r-arpa lm.arpa -w-arpa sound.arpa", _MODEL
    ),
    "sweep": Method(
        "models.sweep", "Drop weak contexts.", "-r-arpa lm.arpa -w-arpa swept.arpa", _MODEL
    ),
    "modify": Method(
        "models.modify",
        "Edit listed n-grams.",
        "-modify remove -modify-file banned.txt -r-arpa lm.arpa -w-arpa edited.arpa",
        ("modify", *_MODEL),
    ),
    "ppl": Method(
        "queries.ppl", "Measure a text's perplexity.", "-r-arpa lm.arpa -r-text text.txt", _QUERY
    ),
    "checktext": Method(
        "queries.checktext",
        "Say whether the model lists a text's n-grams.",
        '-r-arpa lm.arpa -text "the train goes north" -step 3',
        _QUERY,
    ),
    "fixcase": Method(
        "queries.fixcase",
        "Restore a text's capitals.",
        "-r-arpa lm.arpa -r-text text.txt -w-text cased.txt",
        _QUERY,
    ),
    "counts": Method(
        "queries.counts",
        "Count a text's n-grams that the model lists.",
        '-r-arpa lm.arpa -text "the train goes north" -ngrams bigram',
        _QUERY,
    ),
    "find": Method(
        "queries.find", "List those n-grams.", '-r-arpa lm.arpa -text "the train goes"', _QUERY
    ),
    "sentences": Method(
        "queries.sentences",
        "Write sentences from a model, the same ones each time.",
        "-r-arpa lm.arpa -gen 5 -w-text sentences.txt",
        _QUERY,
    ),
    "tokens": Method(
        "tokens.tokens",
        "Turn text into JSON lists of tokens, or back.",
        "-r-tokens-text text.txt -w-tokens-json tokens.json",
        ("tokens", "queries", "text", "reading"),
    ),
    "info": Method("queries.info", "Describe a container.", "-r-bin lm.alm", ("inputs",)),
}
