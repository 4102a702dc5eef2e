from dataclasses import asdict
from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.cli.app import command
from alm.cli.model_options import model_options
from alm.cli.options import JsonOption, ModelArgument, paths_or_input
from alm.cli.terminal import print_json, print_line
from alm.cli.text_options import text_options
from alm.runtime.report import make_way_for_results


@command(model_options, text_options, example="alm rescore lm.db nbest.jsonl --lm-weight 0.5")
def rescore(
    model: ModelArgument,
    nbest: Annotated[
        str | None,
        Argument(
            metavar="[NBEST]",
            help="JSON Lines, Kaldi's text, or a folder with that and ac_cost. "
            "Without it, standard input is read.",
        ),
    ] = None,
    acoustic: Annotated[
        str | None, Option(metavar="FILE", help="The costs that go with Kaldi's text.")
    ] = None,
    lm_weight: Annotated[
        float | None,
        Option(
            metavar="W",
            help="What the model's log probabilities are multiplied by.",
            show_default="1",
        ),
    ] = None,
    word_penalty: Annotated[
        float | None, Option(metavar="P", help="What each word costs.", show_default="0")
    ] = None,
    references: Annotated[
        str | None,
        Option(metavar="FILE", help="Tune the weights not given, and report word error rates."),
    ] = None,
    encoding: Annotated[str, Option(help="The encoding of text files.")] = "utf-8",
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Rerank n-best lists, and print each utterance's best hypothesis."""
    [path] = paths_or_input([nbest] if nbest else None)
    opened = alm.open(model, **options)
    given = {"acoustic": acoustic, "lm_weight": lm_weight, "word_penalty": word_penalty}
    how: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if references is None:
        make_way_for_results()
        for ranking in opened.rescore(path, encoding=encoding, **how):
            if json:
                hypotheses = [hypothesis._asdict() for hypothesis in ranking.hypotheses]
                print_json({"id": ranking.id, "text": ranking.text, "hypotheses": hypotheses})
            else:
                print_line(f"{ranking.id} {ranking.text}".rstrip())
        return
    tuning = opened.tune_rescoring(path, references, encoding=encoding, **how)
    if json:
        print_json(asdict(tuning))
    else:
        print(
            f"--lm-weight {tuning.lm_weight:g} --word-penalty {tuning.word_penalty:g}\n"
            f"WER {tuning.wer:.2%}: {tuning.errors} errors in {tuning.words} words, "
            f"{tuning.utterances} utterances\n"
            f"acoustic scores alone {tuning.wer_acoustic:.2%}, oracle {tuning.wer_oracle:.2%}"
        )
