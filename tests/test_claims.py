"""What cannot be spilled takes its share of the budget, raises a default one, or is refused."""

import gc
import pickle
from pathlib import Path

import pytest

import alm
from alm.ngrams import vocabulary
from alm.ngrams.vocabulary import Vocabulary, WordPool
from alm.runtime import limits, memory
from alm.runtime.claims import BudgetError, Claim, forecasting
from alm.store import rewrite
from alm.text import encoders

M, G = 10**6, 10**9


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    gc.collect()
    monkeypatch.setattr(limits, "_machine_memory", lambda: 16 * G)


def claimed(size, **options):
    (claim := Claim("it", **options)).resize(size)
    return claim


def test_the_rest_makes_way():
    alm.configure(memory="1G")
    claims = [claimed(300 * M), claimed(200 * M)]
    assert (limits.whole_budget(), limits.memory_budget()) == (G, 700 * M)
    claims += [claimed(400 * M, shared=True), claimed(600 * M, shared=True)]
    assert limits.memory_budget() == 600 * M
    claims.clear()
    assert limits.memory_budget() == G


def test_the_advice_is_enough():
    alm.configure(memory="1G")
    with pytest.raises(BudgetError) as caught:
        claimed(801 * M)
    message = "it does not fit in --memory 1G; try --memory 1.2G"
    assert str(caught.value) == str(pickle.loads(pickle.dumps(caught.value))) == message
    assert limits.memory_budget() == G
    alm.configure(memory="1.2G")
    assert claimed(801 * M).size == 801 * M


def test_a_forecast_leaves_out_what_was_read_ahead():
    alm.configure(memory="400M")
    with pytest.raises(BudgetError) as caught, forecasting("reading", 100) as advance:
        advance(10), advance(10)
        Claim("it").resize(300 * M, growing=True)
    assert str(caught.value).endswith("after 10% of the input; at this rate, try --memory 3.3G")


def test_the_default_rises_up_to_half_of_the_machine(caplog):
    claim = claimed(1800 * M)
    assert (limits.whole_budget(), caplog.messages) == (2 * G, [])
    claim.resize(3 * G)
    assert limits.whole_budget() == 4 * G
    claim.resize(7800 * M)
    assert limits.whole_budget() == 8 * G
    assert caplog.messages == ["it needs more than the default --memory, which rises, up to 8G"]
    with pytest.raises(BudgetError, match="does not fit in 8G, half of the memory"):
        claim.resize(7801 * M)


@pytest.fixture
def heavy(cli, monkeypatch):
    """A store of 2,000 words, of which each is then said to take 200 kB."""
    Path("a.txt").write_text("".join(f"w{i} w{i + 1}\n" for i in range(1999)))
    cli("train", "a.db", "a.txt", "--pretokenized", "--order", 2, "--arpa", "a.arpa")
    cli("export", "a.db", "a.alm")
    monkeypatch.setitem(vocabulary.WordClaim.cover.__kwdefaults__, "each", 200_000)
    monkeypatch.setattr(vocabulary, "WORD_BYTES", 200_000)


def test_sizes_tell_of_the_vocabulary(cli, heavy):
    for command in ("export a.db b.arpa", "ppl a.alm a.txt", "merge b.db a.db"):
        line = cli(*command.split(), "--memory", "500M", status=1).err
        assert "(2,003 words) does not fit in --memory 500M; try --memory 710M" in line
        cli(*command.split(), "--memory", "710M")


def test_a_store_is_scored_by_its_rows_if_its_words_do_not_fit(cli, heavy):
    Path("b.txt").write_text("w1 w2 w3\n" * 5000)
    assert cli("ppl", "a.db", "b.txt", "--memory", "400M").out == cli("ppl", "a.db", "b.txt").out


def test_a_store_is_added_to_by_its_rows_if_its_words_do_not_fit(cli, heavy, monkeypatch):
    monkeypatch.setattr(rewrite, "_FEW_NGRAMS", 0)
    monkeypatch.setattr(rewrite, "_UPDATE_COST", 10**6)
    cli("train", "a.db", "--text", "one more", "--memory", "400M")
    assert alm.open("a.db").info()["ngrams"][0] == 2005


def test_an_encrypted_model_is_refused_and_not_spilled(monkeypatch):
    alm.configure(memory="400M")
    monkeypatch.setattr("alm.runtime.spills.watch", None)
    with pytest.raises(BudgetError, match=r"never spilled, does not fit .* try --memory 900M"):
        memory.keep_off_disk(300 * M)
    held = memory.empty(150 * M, "uint8")
    with pytest.raises(BudgetError, match="try --memory"):
        memory.empty(100 * M, "uint8")
    del held
    assert len(memory.empty(100 * M, "uint8"))


def test_endless_unknown_words_are_forgotten(cli, monkeypatch):
    model = alm.train("a.db", text="a b", pretokenized=True)
    Path("b.txt").write_text("".join(f"a w{i}\n" for i in range(300)))
    expected = cli("ppl", "a.db", "b.txt", "--per-word").out
    monkeypatch.setattr(alm.text.lines, "BLOCK_BYTES", 100)
    monkeypatch.setattr(encoders, "CACHE_STRINGS", 200)
    assert cli("ppl", "a.db", "b.txt", "--per-word").out == expected
    assert max(len(s.tokens.forms) for s in model.score_sentences(Path("b.txt")).batches) < 80


def test_finding_words_whose_hashes_collide(monkeypatch):
    monkeypatch.setattr(vocabulary, "hash", len, raising=False)
    known = Vocabulary.of(map(str, range(0, 200, 2)))
    asked = [*map(str, range(200)), "", "far longer"]
    expected = [known.words.index(word) if word in known.words else -1 for word in asked]
    assert known.find(asked).tolist() == expected


def test_a_pool_shares_strings():
    pool = WordPool()
    first, second = (pool.shared(Vocabulary.of(text.split())) for text in ("one two", "two six"))
    assert second.words[-2:] == ["six", "two"]
    assert second.words[-1] is first.words[-1]
