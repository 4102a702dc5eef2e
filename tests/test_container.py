import gzip
import json
import os
import random
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import alm
from alm.cli import terminal
from alm.container import archive, cipher, planes
from alm.container.quantize import quantize
from alm.container.reader import Container
from alm.container.tries import text_array
from alm.model import backoff
from alm.model.backoff import BREAK
from alm.model.lookup import build_index
from alm.ngrams.case_hints import CaseHints
from alm.runtime import kernels, memory

EXAMPLES = Path(__file__).parents[1] / "examples"
EXTRA = (
    "McCoy is in New York, McCoy, mccoy. "
    + "A new iPhone came from NASA. I may go in May. My iphone is new."
)
TEXT = "The old man may go to New York in 1999, zzyzx. Он шёл домой."
FORMS = [{}, {"compress": True}, {"quantize": 16}, {"counts": True, "compress": True}]


@pytest.fixture(autouse=True)
def cheap_keys(monkeypatch):
    monkeypatch.setitem(cipher._SCRYPT, "n", 2)
    monkeypatch.delenv("ALM_PASSWORD", raising=False)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("container") / "lm.db"
    with mock.patch.object(kernels, "_budget", 1 << 62):
        return alm.train(path, [EXAMPLES / "en.txt", EXAMPLES / "ru.txt"], text=EXTRA)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    with mock.patch.object(kernels, "_budget", 1 << 62):
        return alm.train(tmp_path_factory.mktemp("tiny") / "lm.db", text=EXTRA)


def exported(model, path, **options):
    model.export(path, **options)
    return path


whole = alm.Model.backoff_model


def sums(model):
    """Of the distribution after every context, word by word."""
    words = np.delete(np.arange(len(model.vocabulary)), model.vocabulary.bos)
    for n in range(1, model.order):
        for context in model.trie.ngrams(n):
            rows = np.column_stack([np.tile(context, (len(words), 1)), words])
            yield (10 ** model.score_ngrams(rows)).sum()


@pytest.mark.parametrize("options", FORMS)
def test_store_arpa_file_and_container_give_the_same_scores(store, tmp_path, options):
    container = alm.open(exported(store, tmp_path / "lm.alm", **options))
    arpa = alm.open(exported(store, tmp_path / "lm.arpa"), raw=True, spell_classes=[])
    assert container.settings == store.settings
    for text in (TEXT, EXAMPLES / "test.txt"):
        scores = [
            [word for sentence in model.score_sentences(text) for word in sentence.words]
            for model in (store, container, arpa)
        ]
        for other in scores[1:]:
            assert [(w.order, w.oov) for w in other] == [(w.order, w.oov) for w in scores[0]]
            assert [w.logprob for w in other] == pytest.approx(
                [w.logprob for w in scores[0]], abs=3e-6
            )


@pytest.mark.parametrize("order", [1, 2, 5, 30])
@pytest.mark.parametrize("options", [{}, {"compress": True}])
def test_a_container_gives_back_its_arpa_file_byte_for_byte(tmp_path, order, options):
    model = alm.train(tmp_path / "lm.db", text=EXTRA, order=order)
    container = alm.open(exported(model, tmp_path / "lm.alm", **options))
    expected = exported(model, tmp_path / "a.arpa").read_bytes()
    assert b"NASA" in expected and b"McCoy" in expected
    assert exported(container, tmp_path / "b.arpa").read_bytes() == expected
    rounded = alm.open(exported(model, tmp_path / "q.alm", quantize=12, **options))
    assert rounded.score(EXTRA) == pytest.approx(model.score(EXTRA), abs=1e-4)


def test_counts_come_back_with_their_casings_and_ledger(store, tmp_path):
    container = alm.open(exported(store, tmp_path / "lm.alm", counts=True, quantize=4))
    again = alm.open(exported(container, tmp_path / "again.db"))
    copy = alm.open(exported(store, tmp_path / "copy.db"))
    for table in ("ledger", "settings", "counts_3", "casings_1", "mixed_casings", "words"):
        assert again.sql(f"select * from {table}") == copy.sql(f"select * from {table}") != []
    plain = alm.open(exported(store, tmp_path / "plain.alm"))
    with pytest.raises(alm.DataError, match="probabilities alone"):
        plain.export(tmp_path / "no.alm", counts=True)


def test_hints_on_case_are_those_of_the_store(store, tmp_path):
    with store.snapshot() as source:
        expected = CaseHints.of(source.counts())
    first = alm.open(exported(store, tmp_path / "a.alm", compress=True, quantize=8))
    found = Container(exported(first, tmp_path / "b.alm")).all_case_hints()
    assert len(found.nodes) and found.others == expected.others != {}
    for column in ("nodes", "places", "odds"):
        assert np.array_equal(getattr(found, column), getattr(expected, column))


@pytest.mark.parametrize("bits", [2, 3])
def test_a_quantised_model_sums_to_1(tiny, tmp_path, bits):
    container = alm.open(exported(tiny, tmp_path / "lm.alm", quantize=bits))
    assert container.verify().ok
    assert not np.allclose(whole(container).logprobs[1:], whole(tiny).logprobs[1:], atol=1e-3)
    for model in (container, alm.open(exported(container, tmp_path / "lm.arpa"))):
        assert max(abs(total - 1) for total in sums(whole(model))) < 1e-5


def test_quantising_keeps_zero_and_one_and_halves_its_error_with_each_bit():
    logs = -np.random.default_rng(1).gamma(2, 1, 20_000).astype(np.float32)
    logs[:2] = 0, -np.inf
    errors = []
    for bits in (6, 7, 8, 9):
        table, codes = quantize(logs, bits)
        assert len(table) <= 2**bits
        assert table[codes[:2]].tolist() == [0, -np.inf]
        errors.append(np.std(table[codes[2:]] - logs[2:]))
    assert np.divide(errors[:-1], errors[1:]) == pytest.approx([2, 2, 2], rel=0.1)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("values", [[], [0, 0], [5, 1, 7], [2047] * 9, [-1, 1 << 40]])
def test_planes_join_as_they_were_split(values, compress):
    array, out = np.array(values, np.int64), np.zeros(len(values), np.int64)
    parts = [(bits, np.frombuffer(part, np.uint8)) for bits, part in planes.split(array, compress)]
    planes.join(parts, compress, out)
    assert out.tolist() == values


def test_any_index_gives_the_scores_of_a_search_or_backs_off(store, tmp_path, both_ways):
    model, generator = whole(store), np.random.default_rng(2)
    rows = model.trie.ngrams(3)
    words = np.concatenate([rows.ravel(), generator.integers(BREAK, len(model.vocabulary), 500)])
    expected = model.score(words)
    model._index = build_index(model.trie)
    assert np.array_equal(model.score(words), expected)
    for size in (1, 8, 13, 4096):  # full buckets, which are no proof of absence
        model._index = generator.integers(-(2**31), 2**31, size, np.int32)
        assert np.array_equal(model.score(words), expected)


def test_a_long_text_is_scored_through_the_stored_index(store, tmp_path, monkeypatch):
    monkeypatch.setattr(backoff, "_FEW_TOKENS", 0)
    container = alm.open(exported(store, tmp_path / "lm.alm"))
    assert container.score(EXTRA) == pytest.approx(store.score(EXTRA))
    assert not whole(container)._index.flags.owndata


def test_metadata_comes_from_a_file_and_options_and_is_inherited(cli, tiny):
    listed = {"Name": "old", "licence-type": "MIT", "contacts": ["a@b.c", "+1"], "author": "Ёж"}
    Path("meta.json").write_text("\ufeff" + json.dumps(listed, indent=1), "utf-8", newline="\r\n")
    cli("export", tiny.path, "a.alm", "--metadata", "meta.json", "--name", "demo")
    cli("export", "a.alm", "b.alm", "--copyright", "2020", "--author", "", "--compress")
    facts = cli("info", "b.alm", "--json").json
    wanted = {"name": "demo", "license": "MIT", "contacts": "a@b.c\n+1", "copyright": "2020"}
    assert facts.items() >= {**wanted, "compressed": True, "order": 3}.items()
    assert "author" not in facts and "Ёж" in cli("info", "a.alm").out
    Path("meta.json").write_text('{"autor": "x"}')
    assert "autor" in cli("export", "a.alm", "c.alm", "--metadata", "meta.json", status=1).err


@pytest.mark.parametrize(
    "arguments",
    [
        "a.arpa --compress",
        "a.arpa --encrypt",
        "a.db --name x",
        "a.alm.gz",
        "a.alm --quantize 1",
        "a.alm --quantize 17",
        "a.alm --aes 64",
        "a.alm --aes 128 --no-encrypt",
    ],
)
def test_options_that_make_no_sense_are_refused(cli, tiny, arguments):
    cli("export", tiny.path, *arguments.split(), status=2)
    assert os.listdir() == []


@pytest.mark.parametrize("bits", [128, 192, 256])
def test_an_encrypted_container_hides_the_model_and_opens_with_its_password(
    store, tmp_path, bits, monkeypatch
):
    monkeypatch.setattr(cipher, "SEGMENT", 1000)
    a, b = (
        exported(store, tmp_path / n, password="па\u0438\u0306", aes=bits)
        for n in ("a.alm", "b.alm")
    )
    assert b"york" in exported(store, tmp_path / "plain.alm").read_bytes()
    assert b"york" not in a.read_bytes() and b"keep_case" not in a.read_bytes()
    assert np.mean(np.fromfile(a, np.uint8) == np.fromfile(b, np.uint8)) < 0.02
    opened = alm.open(a, password="пай")
    assert opened.score(TEXT) == pytest.approx(store.score(TEXT))
    assert opened.info()["encryption"] == f"AES-{bits}-GCM"
    with pytest.raises(alm.DataError, match="wrong password"):
        alm.open(a, password="паи")
    with pytest.raises(alm.DataError, match="is encrypted"):
        alm.open(exported(opened, tmp_path / "copy.alm", compress=True))


def test_the_password_comes_from_a_file_the_environment_or_a_prompt(cli, tiny, monkeypatch):
    Path("key").write_bytes(b"\xef\xbb\xbfopen sesame\r\n")
    assert "password" in cli("export", tiny.path, "a.alm", "--encrypt", status=1).err
    assert "password" in cli("export", tiny.path, "a.arpa", "--password-file", "key", status=2).err
    cli("export", tiny.path, "a.alm", "--password-file", "key", "--name", "demo")
    assert "ALM_PASSWORD" in cli("ppl", "a.alm", "--text", TEXT, status=1).err
    locked = cli("info", "a.alm", "--json")
    assert locked.json["name"] == "demo" and "unverified" in locked.err
    expected = cli("ppl", tiny.path, "--text", TEXT).out
    assert cli("ppl", "a.alm", "--text", TEXT, "--password-file", "key").out == expected
    with monkeypatch.context() as patch:
        patch.setenv("ALM_PASSWORD", "open sesame")
        assert cli("ppl", "a.alm", "--text", TEXT).out == expected
        cli("export", "a.alm", "plain.alm", "--no-encrypt")
    assert cli("ppl", "plain.alm", "--text", TEXT).out == expected
    answers = ["open sesame", "new", "knew", "new", "new"]
    monkeypatch.setattr(terminal, "_at_terminal", lambda: True)
    monkeypatch.setattr(terminal, "getpass", lambda question: answers.pop(0))
    assert cli("ppl", "a.alm", "--text", TEXT).out == expected
    assert "differ" in cli("export", tiny.path, "b.alm", "--encrypt", status=1).err
    cli("export", tiny.path, "b.alm", "--encrypt")
    assert alm.open("b.alm", password="new").order == 3


def test_nothing_is_spilled_once_a_password_is_in_use(tiny, tmp_path, monkeypatch):
    path = exported(tiny, tmp_path / "a.alm", password="x")
    assert memory._secret
    monkeypatch.setattr(memory, "_secret", False)
    monkeypatch.setattr(memory, "memory_budget", lambda: 0)
    assert memory._is_mapped(memory.zeros(memory.LARGE, np.uint8))
    alm.open(path, password="x")
    assert not memory._is_mapped(memory.spilled(memory.zeros(memory.LARGE, np.uint8)))


def damaged_copies(data, path, step):
    for at in [*range(32), *range(32, len(data), step), *range(len(data) - 32, len(data))]:
        flipped = data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
        for copy in (flipped, data[:at] + data[at + 1 :], data[:at]):
            path.unlink(missing_ok=True)
            path.write_bytes(copy)
            yield path


def test_any_flipped_or_missing_byte_of_an_encrypted_container_is_refused(
    tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(cipher, "SEGMENT", 512)
    data = exported(tiny, tmp_path / "a.alm", password="x", name="demo", compress=True).read_bytes()
    for path in damaged_copies(data, tmp_path / "bad.alm", 11):
        with pytest.raises(alm.DataError):
            alm.open(path, password="x")
    start = 24 + int.from_bytes(data[12:16], "little")
    head, one, two, rest = (
        data[:start],
        data[start:][:528],
        data[start:][528:1056],
        data[start:][1056:],
    )
    renamed = archive._head({**json.loads(head[24:]), "metadata": {"name": "fake"}})
    for forged in (head + two + one + rest, head + one + two, renamed + one + two + rest):
        (tmp_path / "forged.alm").write_bytes(forged)
        with pytest.raises(alm.DataError, match="wrong password, or the container is damaged"):
            alm.open(tmp_path / "forged.alm", password="x")


@pytest.mark.parametrize("options", [{}, {"compress": True, "quantize": 8}])
def test_damage_to_a_plain_container_is_found_and_changes_no_score(tiny, tmp_path, options):
    good = exported(tiny, tmp_path / "a.alm", counts=True, **options)
    Container(good).check()
    expected = whole(alm.open(good)).logprobs
    for path in damaged_copies(good.read_bytes(), tmp_path / "bad.alm", 41):
        with pytest.raises(alm.DataError):
            damaged = Container(path)
            assert np.array_equal(damaged.whole().logprobs, expected)
            damaged.check()


def rewritten(path, out, change, **facts):
    """A copy with right checksums, whose arrays `change` has altered."""
    old = archive.Archive(path)
    old.unlock(None)
    arrays = {name: old.array(name, archive._TYPES).copy() for name in old.directory["arrays"]}
    change(arrays)
    out.unlink(missing_ok=True)
    with out.open("wb") as stream:
        layout = {"packed": old.directory["packed"], "compress": old.directory["compressed"]}
        writer = archive.ArchiveWriter(stream, old.header, **layout, password=None, key_bits=0)
        writer.put(arrays)
        writer.finish({**old.directory, **facts})
    return out


@pytest.mark.parametrize("options", [{}, {"quantize": 8}])
def test_no_content_leads_a_kernel_out_of_its_arrays(tiny, tmp_path, options, monkeypatch):
    """Interpreted kernels would raise IndexError."""
    monkeypatch.setattr(backoff, "_FEW_TOKENS", 0)
    good, chance = exported(tiny, tmp_path / "a.alm", counts=True, **options), random.Random(3)

    def spoil(arrays):
        array = arrays[name := chance.choice([n for n in arrays if len(arrays[n])])]
        if chance.random() < 0.1:
            arrays[name] = array[:-1]
        else:
            values = (
                [np.nan, np.inf, 1e30] if array.dtype.kind == "f" else [0, 2, 40, -1, 2**31 - 1]
            )
            array[chance.randrange(len(array))] = np.array(chance.choice(values)).astype(
                array.dtype
            )

    refused = 0
    for _ in range(100):
        try:
            container = Container(rewritten(good, tmp_path / "bad.alm", spoil))
            container.whole().score(np.arange(len(container.whole().vocabulary)))
            alm.open(tmp_path / "bad.alm").export(tmp_path / "out.arpa")
            container.check()
        except alm.DataError:
            refused += 1
    assert 40 < refused < 100


def test_settings_of_the_wrong_type_and_words_with_spaces_are_damage(tiny, tmp_path):
    good, bad = exported(tiny, tmp_path / "a.alm"), tmp_path / "bad.alm"
    with pytest.raises(alm.DataError, match="abbrs"):
        alm.open(rewritten(good, bad, len, settings={"abbrs": 5}))
    words = text_array([*whole(tiny).vocabulary.words[:-1], "z z"])
    with pytest.raises(alm.DataError, match="vocabulary"):
        alm.open(rewritten(good, bad, lambda a: a.update({"model/vocabulary": words}))).score("a")


def test_expansion_is_limited_and_the_writer_stays_within_the_limit(tiny, tmp_path, monkeypatch):
    good = exported(tiny, tmp_path / "a.alm", compress=True)

    def inflate(arrays):
        arrays["zeros"] = np.zeros(20_000_000, np.uint8)

    assert alm.open(rewritten(good, tmp_path / "padded.alm", inflate)).order == 3
    with monkeypatch.context() as patch:
        patch.setattr(archive, "MAX_EXPANSION", 10**9)
        rewritten(good, tmp_path / "bomb.alm", inflate)
    with pytest.raises(alm.DataError, match="over the limit of 100 times its size"):
        alm.open(tmp_path / "bomb.alm")


def test_a_later_version_is_named(tiny, tmp_path):
    data = bytearray(exported(tiny, tmp_path / "a.alm").read_bytes())
    data[8] = 2
    (tmp_path / "b.alm").write_bytes(data)
    with pytest.raises(alm.DataError, match="version 2"):
        alm.open(tmp_path / "b.alm")


def test_limits_leave_no_trace_of_the_words_that_they_drop(store, tmp_path):
    full = alm.open(exported(store, tmp_path / "full.alm", counts=True))
    assert b"mccoy" in full.path.read_bytes()
    cut = exported(full, tmp_path / "cut.alm", min_word_count=4, order=2)
    assert b"mccoy" not in cut.read_bytes().lower()
    old, new = (Container(path).all_case_hints() for path in (full.path, cut))

    def hinted(hints):
        rows = hints.trie.ngrams(1, hints.nodes[hints.nodes < hints.trie.starts[2]])
        return dict(zip(hints.vocabulary.take(rows[:, 0]), hints.odds.tolist(), strict=False))

    assert hinted(new) and all(hinted(old)[word] == odds for word, odds in hinted(new).items())


def test_a_container_with_counts_is_smoothed_anew_as_its_store_is(store, tmp_path):
    container = alm.open(exported(store, tmp_path / "a.alm", counts=True, smoothing="wittenbell"))
    expected = exported(store, tmp_path / "a.arpa", smoothing="wittenbell").read_bytes()
    restored = alm.open(exported(container, tmp_path / "a.db"))
    assert exported(restored, tmp_path / "b.arpa").read_bytes() == expected
    again = exported(container, tmp_path / "c.arpa", smoothing="mkneserney").read_bytes()
    assert again == exported(store, tmp_path / "d.arpa").read_bytes() != expected


def test_every_command_opens_an_encrypted_container(cli, tiny):
    Path("key").write_text("sesame")
    tiny.export("a.alm", password="sesame", counts=True)
    tiny.export("plain.alm")
    for command in (
        "mix mixed.arpa a.alm plain.alm",
        "prune a.alm pruned.arpa --threshold 1e-3",
        "repair a.alm repaired.arpa",
        "export a.alm a.ngrams",
        "merge merged.db a.alm",
        "verify a.alm",
        "fixcase a.alm --text nasa",
        "ppl plain.alm --text nasa --mix-with a.alm",
    ):
        assert "is encrypted" in cli(*command.split(), status=1).err
        cli(*command.split(), "--password-file", "key")


def test_a_container_is_read_from_a_plain_file_alone(cli, tiny):
    data = exported(tiny, Path("a.alm")).read_bytes()
    Path("a.alm.gz").write_bytes(gzip.compress(data))
    assert "plain file" in cli("info", "a.alm.gz", status=1).err
    assert "plain file" in cli("info", "-", stdin=data, status=1).err


def test_an_expanded_class_model_keeps_the_password_of_its_container(tmp_path):
    classes, locked = EXAMPLES / "trips.classes", tmp_path / "locked.alm"
    alm.classlm(tmp_path / "classes.arpa", EXAMPLES / "trips.txt", word_classes=classes)
    alm.open(tmp_path / "classes.arpa").export(locked, password="sesame")
    alm.open(locked, password="sesame", word_classes=classes).expand(tmp_path / "words.alm")
    with pytest.raises(alm.DataError, match="is encrypted"):
        alm.open(tmp_path / "words.alm")
    assert alm.verify(tmp_path / "words.alm", password="sesame")


@pytest.mark.parametrize(
    "step",
    [
        lambda model: model.estimate(),
        lambda model: model.estimate(min_count="1,1,2"),
        lambda model: model.without_rare_words(count=1).estimate().sweep().model,
    ],
)
def test_a_model_made_in_memory_keeps_the_password_of_its_container(tiny, tmp_path, step):
    locked = exported(tiny, tmp_path / "a.alm", password="sesame", counts=True)
    made = exported(step(alm.open(locked, password="sesame")), tmp_path / "b.alm")
    with pytest.raises(alm.DataError, match="is encrypted"):
        alm.open(made)
    assert alm.verify(made, password="sesame")
