import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import alm
from alm.model.interface import SourceModel, indexed
from alm.model.types.cache import CacheModel
from alm.runtime.arrays import offsets_of
from alm.tasks import decoder
from alm.tasks.decoder import Decoder
from alm.tasks.lattice import Lattice
from alm.text.tokens import Tokens

WORDS = "abcde"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    rng, folder = random.Random(1), tmp_path_factory.mktemp("decoder")
    lines = [" ".join(rng.choices(WORDS, [9, 5, 3, 2, 1], k=rng.randint(1, 8))) for _ in range(90)]
    Path(folder, "text.txt").write_text("\n".join(lines))
    found = {}
    for order in (1, 2, 3, 5):
        alm.train(folder / f"{order}.db", folder / "text.txt", order=order, pretokenized=True)
        with alm.open(folder / f"{order}.db").snapshot() as source:
            found[order] = SourceModel(source.whole())
    return found


def lattice_of(slots):
    """From a list, for each slot, of (words, weight)."""
    alternatives = [alternative for slot in slots for alternative in slot]
    forms, ids = indexed([word for words, _ in alternatives for word in words])
    spans = offsets_of(np.array([len(words) for words, _ in alternatives]))
    weights = np.array([weight for _, weight in alternatives], float)
    return Lattice(forms, offsets_of(np.array(list(map(len, slots)))), weights, spans, ids)


def random_slots(rng, length):
    def alternative():
        before = rng.choice([[], [], [], ["a"], ["b", "c"], ["</s>", "<s>"]])
        return [*before, rng.choice(WORDS + "z")], -rng.random()

    middle = [[alternative() for _ in range(rng.randint(1, 3))] for _ in range(length)]
    return [[(["<s>"], 0)], *middle, [(["</s>"], 0)]]


def brute_force(model, slots, lm_weight):
    paths = list(itertools.product(*(range(len(slot)) for slot in slots)))
    chosen = [[slot[i] for slot, i in zip(slots, path, strict=True)] for path in paths]
    texts = [[word for words, _ in path for word in words] for path in chosen]
    forms, ids = indexed([word for text in texts for word in text])
    lines = offsets_of(np.array(list(map(len, texts))))
    scores = lm_weight * np.add.reduceat(
        model.score(Tokens(forms, ids, lines)).logprobs, lines[:-1]
    )
    scores += [sum(weight for _, weight in path) for path in chosen]
    shares = 10 ** (scores - scores.max())
    posteriors = [
        shares[[path[at] == i for path in paths]].sum() / shares.sum()
        for at, slot in enumerate(slots)
        for i in range(len(slot))
    ]
    return list(paths[scores.argmax()]), posteriors


def check(model, seed):
    rng = random.Random(seed)
    slots = random_slots(rng, rng.randint(1, 4)) + random_slots(rng, rng.randint(1, 2))
    lattice, lm_weight = lattice_of(slots), rng.choice([0, 0.5, 1, 30])
    path, posteriors = Decoder(model, lm_weight).decode(lattice)
    best, expected = brute_force(model, slots, lm_weight)
    assert (path - lattice.slots[:-1]).tolist() == best
    assert posteriors == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_equals_brute_force(models, order):
    for seed in range(15):
        check(models[order], seed)


def test_compiled_too(models, both_ways):
    slots = random_slots(random.Random(3), 5)
    check(models[3], 99)
    assert len(Decoder(models[3]).decode(lattice_of(slots)).path) == 7


def test_pieces_of_a_long_sentence_join_up(models, monkeypatch):
    lattice = lattice_of(random_slots(random.Random(2), 200))
    whole = Decoder(models[3]).decode(lattice)
    monkeypatch.setattr(decoder, "PIECE_ARCS", 300)
    monkeypatch.setattr(decoder, "MARGIN", 20)
    pieces = Decoder(models[3]).decode(lattice)
    assert pieces.path.tolist() == whole.path.tolist()
    assert pieces.posteriors == pytest.approx(whole.posteriors, abs=1e-6)


@pytest.mark.parametrize(("order", "limit"), [(3, 30), (5, 30), (2, 9)])
def test_crowded_slots_lose_their_worst_alternatives(models, monkeypatch, order, limit):
    rng = random.Random(4)
    slots = [[([w], -9 * (w != right)) for w in WORDS] for right in rng.choices(WORDS, k=7)]
    lattice = lattice_of([[(["<s>"], 0)], *slots, [(["</s>"], 0)]])
    monkeypatch.setattr(decoder, "MAX_ARCS", limit)
    path, posteriors = Decoder(models[order]).decode(lattice)
    assert not lattice.weights[path].any()
    assert np.add.reduceat(posteriors, lattice.slots[:-1]) == pytest.approx(1)
    assert (posteriors == 0).sum() >= 2 * len(slots)


def test_a_cache_remembers_the_documents_earlier_sentences(models):
    def sentence(*slots):
        return [[([word], 0) for word in slot] for slot in (["<s>"], *slots, ["</s>"])]

    lattice = lattice_of(sentence("e", "e", "e") + sentence("ae"))
    cached = CacheModel(models[1], 10, 0.9)
    for documents, word in (([0], "e"), ([0, 5], "a")):
        path = Decoder(cached).decode(lattice, np.array(documents)).path
        assert lattice.forms[lattice.ids[path[-2]]] == word
