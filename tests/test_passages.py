"""Many small files are revised together, and come out as they would one by one."""

from pathlib import Path

import pytest

import alm
from alm.text.corpus import Reading, find_sources
from alm.text.passages import read_passages

TEXTS = [
    "the sea is calm\n",
    "anna works on the fery",
    "\nthe dog barks\r",
    "\nthe sea\r\n",
    "anna\n",
]


def test_small_files_share_a_passage_if_their_line_ends_agree(tmp_path):
    for i, text in enumerate(TEXTS):
        (tmp_path / f"{i}.txt").write_bytes(text.encode())
    passages = read_passages(find_sources(tmp_path, Reading()))
    assert [passage.documents.tolist() for passage in passages] == [[0, 16], [0], [0], [0]]


@pytest.mark.parametrize("method", ["fixcase", "correct", "segment"])
def test_joined_files_come_out_as_they_do_alone(tmp_path, method):
    model = alm.train(tmp_path / "lm.db", Path(__file__).parents[1] / "examples/en.txt")
    (folder := tmp_path / "texts").mkdir()
    for i, text in enumerate(["the sea is calm anna works\n", "\nthe fery leaves\n", "the dog"]):
        (folder / f"{i}.txt").write_bytes(text.encode())
    revise = getattr(model, method)
    assert revise(folder) == "".join(map(revise, sorted(folder.iterdir())))
