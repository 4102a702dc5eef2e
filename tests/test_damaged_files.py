"""Whatever is done to a file, reading it gives a sound model or a message that names it."""

import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alm
from alm.formats.count_files import read_counts
from alm.tasks.verify import count_problems

TEXT = "the Cat saw an iPhone\nthe cat ran\nthe CAT ran\nёж ran\n"
SCRAPS = [b"", b"\n", b" ", b"\t", b"\r", b"\0", b"\xff", b"-", b".", b"e", b"|", b"}", b"0", b"7"]
SCRAPS += [b"9" * 18, b"9" * 40, b"1e999", b"<s>", b"</s>", b"\\end\\\n", b"\\data\\\n", b"A"]
SCRAPS += [b"\n\\9-grams:\n", b"\n\\words:\n", b"\nngram 1=99999999999\n", b" a" * 40]
places = st.floats(0, 1)
edits = st.lists(
    st.tuples(places, st.sampled_from([0, 1, 2, 30, 9999]), st.sampled_from(SCRAPS) | places),
    min_size=1,
    max_size=3,
)


def mutated(data, edits):
    """Each edit replaces some bytes with a scrap, or with a line from elsewhere in the file."""
    for place, size, scrap in edits:
        at, lines = int(place * len(data)), data.splitlines(keepends=True) or [b""]
        if isinstance(scrap, float):
            at, scrap = data.rfind(b"\n", 0, at) + 1, lines[int(scrap * (len(lines) - 1))]
        data = data[:at] + scrap + data[at + size :]
    return data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    model = alm.train(folder / "lm.db", text=TEXT, pretokenized=True)
    for format in ("arpa", "map", "vocab", "ngrams", "counts"):
        model.export(folder / f"lm.{format}")
    return folder


@pytest.mark.parametrize("format", ["arpa", "map", "vocab", "ngrams", "counts"])
@settings(max_examples=60)
@given(edits=edits)
def test_a_mutated_file_gives_a_sound_result_or_a_message(folder, format, edits):
    for own in ("map", "vocab", format):
        data = (folder / f"lm.{own}").read_bytes()
        (folder / f"bad.{own}").write_bytes(mutated(data, edits) if own == format else data)
    try:
        if format == "arpa":
            with alm.open(folder / "bad.arpa").snapshot() as model:
                assert model.trie.suffixes.min() == 0
                assert model.logprobs.max() <= 0
        else:
            counts, _ = read_counts(folder / f"bad.{format.replace('vocab', 'map')}")
            assert list(count_problems(counts, complete=False)) == []
    except alm.DataError as error:
        whole_file = r" has no \\data| has no </s>| holds no counts| holds counts|: the counts add"
        assert re.search(rf"bad\.\w+(, line \d+: |{whole_file})", str(error))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("UPDATE counts_3 SET count = 9 WHERE count = 2", "rarer than the longer n-grams"),
        ("UPDATE counts_1 SET count = 9 WHERE count = 4", "commoner than the longer n-grams"),
        ("UPDATE counts_3 SET count = -1", "negative"),
        ("UPDATE counts_3 SET count = 0", "count below 1"),
        ("UPDATE counts_3 SET count = 'many'", "no integer"),
        ("UPDATE counts_2 SET documents = 2", "impossible number of documents"),
        ("UPDATE counts_2 SET preceders = 5", "wrong number of preceders"),
        ("UPDATE counts_1 SET twos = twos + 1", "wrong sums of its followers"),
        ("UPDATE counts_2 SET more = 0.5", "no integer"),
        ("UPDATE counts_3 SET key = -key - 1", "negative key"),
        ("UPDATE counts_2 SET node = 0", "node number"),
        ("UPDATE counts_2 SET node = node + 1000", "node number"),
        ("UPDATE counts_3 SET key = key + (99 << 26)", "no context or no word"),
        ("UPDATE counts_3 SET key = key >> 26 << 26 WHERE count = 3", "lacks its suffix"),
        ("UPDATE counts_2 SET casing = -77 WHERE casing = 0", "no spelling"),
        ("DELETE FROM counts_3 WHERE count = 2", "`orders` says"),
        ("UPDATE casings_1 SET count = 50", "casings that do not add up"),
        ("INSERT INTO casings_2 VALUES (1 << 40, 1, 1)", "ranks casings that no n-gram has"),
        ("UPDATE counts_of_counts SET adjusted = 0", "adjusted counts of counts"),
        ("UPDATE ledger SET words = 1", "the ledger adds up to 1 words"),
        ("UPDATE words SET word = 'dog' WHERE word = 'cat'", "'dog' has a wrong id"),
        ("UPDATE words SET id = 1", "two words have one id"),
        ("UPDATE words SET upper = NULL", "'cat' lacks its `upper`"),
        ("DELETE FROM words WHERE word = '<unk>'", "<unk> is missing"),
        ("DELETE FROM orders WHERE n = 2", "`orders`"),
        ("UPDATE settings SET value = '{' WHERE key = 'order'", "`settings`"),
        ("DROP VIEW bigrams", "`bigrams` is missing"),
        ("ALTER TABLE ledger ADD COLUMN extra", "`ledger` differs"),
    ],
)
def test_verify_finds_damage_to_a_store(cli, folder, tmp_path, damage, said):
    (tmp_path / "lm.db").write_bytes((folder / "lm.db").read_bytes())
    with closing(sqlite3.connect("lm.db", isolation_level=None)) as connection:
        connection.execute(damage)
    assert said in cli("verify", "lm.db", status=1).out


def test_verify_passes_every_form_and_finds_damaged_bytes(cli, folder, tmp_path):
    cli("export", folder / "lm.db", "lm.db")
    cli("export", "lm.db", "lm.alm", "--counts")
    cli("export", "lm.db", "small.alm", "--quantize", "4")
    cli("export", folder / "lm.arpa", "fixed.db")
    with closing(sqlite3.connect("lm.db")) as connection:
        connection.execute("CREATE VIEW mine AS SELECT 1")
    assert alm.open(folder / "lm.arpa").verify().largest_error < 1e-5
    for name in ("lm.db", "lm.alm", "small.alm", "fixed.db"):
        assert cli("verify", name).out.endswith("ok\n")
        data = (tmp_path / name).read_bytes()
        middle = len(data) // 2
        (tmp_path / name).write_bytes(data[:middle] + b"\xa5" * 5000 + data[middle + 5000 :])
        assert not cli("verify", name, "--json", status=1).json["ok"]


def test_verify_names_what_is_wrong_with_an_arpa_file(cli, folder, tmp_path):
    text = (folder / "lm.arpa").read_text("utf-8")
    for pattern, new, said in (
        (r"\S+(?=\tthe cat\t)", "-2", "'the' is a context whose probabilities sum to 0."),
        (r"\S+(?=\tran\t)", "-0.1", "the unigrams sum to 1."),
        (r".*\t<s> the\t.*\n", "", "the context '<s> the' is missing"),
        (r"</s>", "end", "</s> is missing"),
        (r"\\end\\", "", "truncated"),
    ):
        (tmp_path / "bad.arpa").write_text(re.sub(pattern, new, text), "utf-8")
        assert said in cli("verify", "bad.arpa", status=1).out
