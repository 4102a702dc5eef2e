"""Sentence and token F1 on Universal Dependencies text, against the best of the other tools."""

import json
import re
import subprocess
import sys

import pytest

# Sentences: the best of razdel, pysbd, blingfire, spaCy and a plain regex. Tokens: razdel.
TO_BEAT = {"en_ewt": (86.6, 93.0), "ru_gsd": (97.8, 91.4), "ru_taiga": (64.9, 93.4)}


@pytest.mark.parametrize("treebank", TO_BEAT)
def test_f1_beats_the_other_tools(treebank, shared, tmp_path):
    folder = shared / "segmentation"
    gold, predicted = folder / f"{treebank}-dev.jsonl", tmp_path / "predicted.jsonl"
    paragraphs = [json.loads(line)["text"] for line in gold.read_bytes().splitlines()]
    tokenize = [sys.executable, "-m", "alm", "tokenize", "--json"]
    predicted.write_bytes(subprocess.check_output(tokenize, input="\n".join(paragraphs).encode()))
    score = [sys.executable, folder / "score_segmentation.py", gold, predicted]
    report = subprocess.check_output(score, text=True)
    print(report)
    sentences, tokens = map(float, re.findall(r"F1 ([\d.]+)", report))
    assert sentences >= TO_BEAT[treebank][0]
    assert tokens >= TO_BEAT[treebank][1]
