"""A store that grows by little at a time, and so has recent rows beside superseded ones."""

import plain
import pytest
from test_training import assert_holds, random_texts, save

import alm
from alm.store import recent, update

RECENT = f"SELECT count(*) FROM counts_3 WHERE key >= {recent.RECENT}"
SUPERSEDED = (
    f"SELECT count(*) FROM counts_3 WHERE key + {recent.RECENT} IN (SELECT key FROM counts_3)"
)


@pytest.fixture
def grown(tmp_path, monkeypatch):
    """A store, one trained at once on the same files, and their paths and texts."""
    monkeypatch.setattr(update, "_SHARE", 8)
    texts = ["".join(random_texts(3, files=8, sentences=60))]
    texts += [f"{text}a cat b\nA Cat b\n" for text in random_texts(4, files=8, sentences=3)]
    paths = save(tmp_path, texts)
    for path in paths:
        alm.train(tmp_path / "lm.db", path, pretokenized=True)
    alm.train(tmp_path / "once.db", paths, pretokenized=True)
    assert plain.query(tmp_path / "lm.db", SUPERSEDED) > [(0,)]
    return tmp_path / "lm.db", tmp_path / "once.db", paths, texts


def test_views_exports_and_scores_see_the_newest_rows(grown):
    store, _, paths, texts = grown
    assert_holds(store, texts, 3)
    assert alm.open(store).verify().ok
    assert alm.forget(store, paths[-2:]).verify().ok
    assert_holds(store, texts[:-2], 3)
    assert alm.forget(store, paths[0]).verify().ok
    assert_holds(store, texts[1:-2], 3)


@pytest.mark.parametrize("smoothing", ["mkneserney", "goodturing"])
def test_every_query_answers_as_after_one_training(grown, smoothing):
    def answers(store):
        (model := alm.open(store)).smooth(smoothing)
        asked = [(context, prefix) for context in ("", "a", "a cat") for prefix in ("", "b", "w")]
        predictions = [model.predict(context, 3, prefix=prefix) for context, prefix in asked]
        return model.score("a cat b dog"), predictions, list(model.samples(3, seed=1))

    assert answers(grown[0]) == answers(grown[1])


def test_the_sweep_keeps_the_recent_rows_few(tmp_path):
    store = tmp_path / "lm.db"
    alm.train(store, text="".join(random_texts(5, files=8, sentences=60)), pretokenized=True)
    shares = []
    for text in random_texts(6, files=30, sentences=6):
        size = alm.train(store, text=text, again=True).info()["ngrams"][2]
        shares.append(plain.query(store, RECENT)[0][0] / size)
    assert 0.05 < max(shares) < 1 / 5


def test_a_view_reads_only_the_ranges_that_it_needs(grown):
    plan = plain.query(grown[0], "EXPLAIN QUERY PLAN SELECT * FROM trigrams WHERE w1 = 'a'")
    assert [step for *_, step in plan if step.startswith("SCAN")] == []
