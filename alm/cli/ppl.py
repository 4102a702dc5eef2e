from typing import Annotated, Any

from typer import Option

import alm
from alm.cli.app import command
from alm.cli.options import (
    JsonOption,
    ModelArgument,
    TextArguments,
    TextOption,
    reading_options,
    text_sources,
)
from alm.cli.terminal import print_json, print_line
from alm.cli.text_options import text_options
from alm.runtime.errors import DataError
from alm.tasks.perplexity import Perplexity, SentenceScore


@command(reading_options, text_options, example="alm ppl lm.db test.txt")
def ppl(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    per_sentence: Annotated[
        bool, Option("--per-sentence", help="Score each sentence too.")
    ] = False,
    per_word: Annotated[
        bool, Option("--per-word", help="Show each word, the order that matched, and its log10.")
    ] = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Measure the perplexity of a text."""
    sources = text_sources(paths, text, options)
    opened, total = alm.open(model, **options), Perplexity()
    if per_sentence or per_word:
        for sentence in opened.score_sentences(sources):
            _print_sentence(sentence, per_word, json)
            total += sentence.total
    else:
        total = opened.ppl(sources)
    if not total.sentences:
        raise DataError(f"{sources[0].name} holds no text")
    if json:
        print_json(total.as_dict())
    else:
        print(
            f"{total.sentences} sentences, {total.words} words, {total.oovs} OOVs, "
            f"{total.zeroprobs} zeroprobs\n"
            f"logprob {total.logprob:.4f}  ppl {total.ppl:.4f}  ppl1 {total.ppl1:.4f}\n"
            f"without OOVs: logprob {total.logprob_known:.4f}  ppl {total.ppl_known:.4f}"
        )


def _print_sentence(sentence: SentenceScore, per_word: bool, json: bool) -> None:
    total = sentence.total
    if json:
        words = {"tokens": [word._asdict() for word in sentence.words]} if per_word else {}
        print_json({"text": sentence.text, **total.as_dict(), **words})
        return
    print_line(f"{total.logprob:.4f}\t{total.ppl:.4f}\t{sentence.text}")
    for word in sentence.words if per_word else ():
        print_line(f"\t{word.word}\t{'OOV' if word.oov else word.order}\t{word.logprob:.6f}")
