"""Questions for the `kenlm` package, which does not build on today's Python.

`ask` answers one in the environment that `make kenlm` sets up, so this file must run there too.
Each question takes the package first, and so can be put to `alm.kenlm` as well.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

PYTHON = Path(__file__).resolve().parents[1] / "build/kenlm/bin/python"


def ask(question, *arguments):
    plain = [os.fspath(each) if isinstance(each, Path) else each for each in arguments]
    request = pickle.dumps((question.__name__, plain))
    done = subprocess.run([PYTHON, __file__], input=request, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return pickle.loads(done.stdout)


def scores(kenlm, path, sentences):
    return list(map(kenlm.Model(path).score, sentences))


def perplexities(kenlm, path, sentences):
    return list(map(kenlm.Model(path).perplexity, sentences))


def full_scores(kenlm, path, sentences):
    model = kenlm.Model(path)
    return [list(model.full_scores(sentence)) for sentence in sentences]


def next_scores(kenlm, path, contexts, words):
    """For each start of a sentence, the score of each word after it."""
    model = kenlm.Model(path)
    return [
        {word: list(model.full_scores(f"{context} {word}", eos=False))[-1][0] for word in words}
        for context in contexts
    ]


def description(kenlm, path):
    model = kenlm.Model(path)
    return model.order, model.path, repr(model)


def answers(kenlm, path, sentences):
    """All that a model says of each sentence."""
    model, found = kenlm.Model(path), []
    for sentence in sentences:
        model.BeginSentenceWrite(state := kenlm.State())
        steps, states = list(model.full_scores(sentence)), []
        for word in [*sentence.split(), "</s>"]:
            score = model.BaseFullScore(state, word, state := kenlm.State())
            steps.append((score.log_prob, score.ngram_length, score.oov))
            states.append(state)
        totals = [model.score(sentence, bos, eos) for bos in (True, False) for eos in (True, False)]
        found.append(
            {
                "order": model.order,
                "logprobs": [*totals, *(step[0] for step in steps)],
                "perplexity": model.perplexity(sentence),
                "matches": [step[1:] for step in steps],
                "known": [word in model for word in sentence.split()],
                "equal states": list(map(states.index, states)),
            }
        )
    return found


def public_names(kenlm):
    def names(thing):
        return {name for name in dir(thing) if name[0] != "_" and name != "os"}

    return {name: names(getattr(kenlm, name)) for name in names(kenlm)}


def default_config(kenlm, names):
    return {name: getattr(kenlm.Config(), name) for name in names}


def beams(kenlm, path, labels, options, speech):
    """The texts and scores of pyctcdecode's beams, for each utterance's logits."""
    import numpy as np
    from pyctcdecode import build_ctcdecoder

    decoder = build_ctcdecoder(labels, path, **options)
    return [
        [(beam[0], float(beam[-1])) for beam in decoder.decode_beams(np.array(logits))]
        for logits in speech
    ]


def decoder_score(kenlm, path, labels, word):
    """pyctcdecode's score of a sentence of one word."""
    sys.modules["kenlm"] = kenlm
    from pyctcdecode import build_ctcdecoder

    model = build_ctcdecoder(labels, path)._language_model
    return float(model.score(model.get_start_state(), word, True)[0])


if __name__ == "__main__":
    import kenlm

    name, arguments = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](kenlm, *arguments), sys.stdout.buffer)
