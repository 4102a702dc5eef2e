import gzip
import tempfile
from collections import Counter
from pathlib import Path

import plain
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import alm

ONE, TWO = "the Cat saw an iPhone\nthe Cat ran\n", "a cat saw the CAT\nЁж ran\n"


def trained(name, *texts, **options):
    for text in texts:
        model = alm.train(name, text=text, **{"pretokenized": True, **options})
    return model


def counts(store, order=3):
    assert alm.verify(store).problems == []
    return plain.stored_counts(store, order)


def occurrences(counted):
    return {" ".join(ngram): count for ngram, (count, _) in counted.items()}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    data = text.encode()
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)


@pytest.fixture
def stores(cli):
    trained("one.db", ONE)
    trained("two.db", TWO)


def test_stores_add_exactly_and_only_once(cli, stores):
    cli("merge", "all.db", "one.db", "two.db", "--weight", "2")
    assert counts("all.db") == plain.count([ONE, TWO] * 2, 3)
    assert plain.stored_casings("all.db") == plain.casings([ONE, TWO] * 2, 3)
    assert "already in the store" in cli("merge", "all.db", "two.db").err
    assert "already counted" in cli("train", "all.db", "--text", ONE).err
    cli("merge", "all.db", "two.db", "--again")
    assert counts("all.db") == plain.count([ONE] * 2 + [TWO] * 3, 3)
    cli("forget", "all.db", "two.db")
    assert counts("all.db") == plain.count([ONE] * 2, 3)
    assert "no such counts" in cli("forget", "all.db", "two.db", status=1).err


def test_a_store_that_overlaps_is_skipped_and_the_others_go_in(cli, stores):
    trained("part.db", ONE, "more\n")
    error = cli("merge", "one.db", "part.db", "two.db", status=1).err
    assert "part.db was skipped" in error
    assert "--again" in error
    assert counts("one.db") == plain.count([ONE, TWO], 3)


def test_a_container_with_counts_merges_like_its_store(cli, stores):
    cli("export", "two.db", "two.alm", "--counts")
    cli("merge", "one.db", "two.alm")
    assert counts("one.db") == plain.count([ONE, TWO], 3)
    assert "already in the store" in cli("merge", "one.db", "two.db").err


def test_inputs_that_do_not_suit_change_nothing(cli, stores):
    trained("low.db", "x y\n", order=2)
    trained("cased.db", "x y\n", keep_case=True)
    for out in ("low.counts", "low.vocab", "low.arpa", "low.alm"):
        cli("export", "low.db", out)
    write("lone.map", "1:{1,1,0}\n")
    write("text.txt", ONE)
    write("books.counts", "a b\t1999\t20\t3\n")
    for name, said in {
        "low.db": "has order 2, too low for a store of order 3",
        "low.counts": "has order 2",
        "low.vocab": "has order 1",
        "cased.db": "other settings than the store",
        "low.arpa": "alm mix",
        "low.alm": "alm mix",
        "lone.map": "lone.vocab is missing",
        "text.txt": "line 1: expected words and then a count",
        "books.counts": "Google Books",
        "one.db": "the store itself",
        "none.map": "no such file",
    }.items():
        error = cli("merge", "one.db", "two.db", name, status=1).err
        assert name in error
        assert said in error
    assert counts("one.db") == plain.count([ONE], 3)
    cli("merge", "low.db", "one.db")
    assert counts("low.db", 2) == plain.count([ONE, "x y\n"], 2)


def test_the_layout_of_each_format(cli):
    trained("lm.db", "a iPhone\na iPhone\n", "a\n", order=2)
    a, iphone = (
        plain.query("lm.db", f"SELECT id FROM words WHERE word = '{w}'")[0][0]
        for w in ("a", "iphone")
    )
    by_id = (
        (lambda first, second: first + second)
        if a < iphone
        else (lambda first, second: second + first)
    )
    header = "\\data\\\nad=2\ncw=5\nunq=2\n\n"
    expected = {
        "counts": "</s>\t3\n<s>\t3\n<s> a\t3\na\t3\na </s>\t1\na iPhone\t2\n"
        "iPhone\t2\niPhone </s>\t2\n",
        "words": "a\niPhone\n",
        # tf = 3/5 and 2/5; idf = ln(2/2) and ln(2/1); wltf = 1 + ln(1.2) and 1 + ln(0.4).
        "vocab": f"{header}\\words:\n"
        + by_id(
            f"{a}\ta\t3 | 2 | 0.600000 | 0.000000 | 1.182322\n",
            f"{iphone}\tiPhone\t2 | 1 | 0.400000 | 0.693147 | 0.083709\n",
        )
        + "\n\\end\\\n",
        "map": f"1:{{3,2,0}}|{a}:{{3,2,0}}\n22:{{3,2,0}}\n"
        + by_id(
            f"{a}:{{3,2,0}}|22:{{1,1,0}}\n{a}:{{3,2,0}}|{iphone}:{{2,1,2}}\n",
            f"{iphone}:{{2,1,2}}|22:{{2,1,0}}\n",
        ),
        "ngrams": f"{header}ngram 1=4\nngram 2=4\n\n\\1-grams:\n<s>\t3 | 2\n</s>\t3 | 2\n"
        + by_id("a\t3 | 2\n", "iPhone\t2 | 1\n")
        + "\n\\2-grams:\n<s> a\t3 | 2\n"
        + by_id("a </s>\t1 | 1\na iPhone\t2 | 1\n", "iPhone </s>\t2 | 1\n")
        + "\n\\end\\\n",
    }
    for format, text in expected.items():
        assert cli("export", "lm.db", "-", "--format", format).out == text
    cli("export", "lm.db", "lm.arpa")
    assert "needs counts" in cli("export", "lm.arpa", "lm.map", status=1).err
    assert sorted(cli("export", "lm.arpa", "-", "--format", "words").out.split()) == ["a", "iPhone"]


@pytest.mark.parametrize("keep_case", [False, True])
@pytest.mark.parametrize("format", ["map", "ngrams", "counts"])
def test_formats_round_trip(cli, format, keep_case):
    model = trained("lm.db", ONE, TWO, "x X İz\n", keep_case=keep_case, order=9)
    model.export("lm.vocab.gz")
    model.export(f"lm.{format}")
    back = alm.merge("back.db", f"lm.{format}", keep_case=keep_case, order=9)
    expected = counts("lm.db", 9)
    if format == "counts":
        expected = {ngram: (count, 1) for ngram, (count, _) in expected.items()}
    assert counts("back.db", 9) == expected
    back.export(f"back.{format}")
    assert Path(f"back.{format}").read_bytes() == Path(f"lm.{format}").read_bytes()
    assert plain.query("back.db", "SELECT kind, words, cut_off FROM sources") == [(format, 18, 0)]


def test_a_folder_of_one_store_in_every_format_counts_once(cli, stores):
    Path("in").mkdir()
    for format in ("map", "vocab", "ngrams", "counts", "words", "arpa"):
        cli("export", "two.db", f"in/two.{format}")
    cli("merge", "files.db", "in")
    assert counts("files.db") == plain.count([TWO], 3)
    cli("export", "two.db", "in/two.db")
    cli("merge", "one.db", "in")
    cli("merge", "one.db", "in")
    assert counts("one.db") == plain.count([ONE, TWO], 3)


def test_a_count_file_that_changed_is_skipped_and_can_be_forgotten(cli, stores):
    cli("export", "two.db", "day.counts")
    cli("merge", "one.db", "day.counts", "--weight", "3")
    Path("day.counts").rename("old.counts")
    write("day.counts", "<s> new </s> 1\n")
    assert "has changed" in cli("merge", "one.db", "day.counts", status=1).err
    cli("forget", "one.db", "old.counts")
    assert counts("one.db") == plain.count([ONE], 3)
    cli("merge", "one.db", "day.counts")
    assert counts("one.db") == plain.count([ONE, "new\n"], 3)


def test_words_pass_through_folding_and_classes(cli):
    text = "<s> 2\n</s> 2\n12 1\n7 1\nCats 1\ncats 0.1e1\n<s> 12 1\n<s> 7 1\n"
    text += "12 Cats 1\n7 cats 1\nCats </s> 1\ncats </s> 1\n<s> <s> 5\nunseen 0\n"
    assert "cut off" not in cli("merge", "lm.db", "-", "--raw", stdin=text).err
    assert occurrences(counts("lm.db", 2)) == dict.fromkeys(
        ["<s>", "</s>", "<num>", "cats", "<s> <num>", "<num> cats", "cats </s>"], 2
    )
    assert plain.stored_casings("lm.db")["<num> Cats"] == (1, 0, 2)
    assert "--pretokenized" in cli("merge", "asis.db", "-", stdin=text).err
    assert counts("asis.db", 2)["12", "cats"] == (1, 1)


def test_web_1t_is_one_input_with_large_counts_that_were_cut_off(cli):
    words = "<S>\t6000000000\n</S>\t6000000000\n<UNK>\t300\nweb\t9000000000\n"
    write("web/1gms/vocab.gz", words)
    write("web/1gms/vocab_cs.gz", words)
    write("web/1gms/total", "21000000300\n")
    write("web/2gms/2gm-0000.gz", "<S> web\t5000000000\n")
    write("web/2gms/2gm-0001.gz", "web </S>\t4000000000\nweb <UNK>\t40\n")
    write("web/2gms/2gm.idx", "2gm-0000.gz\t<S> web\n")
    assert "cut off" in cli("merge", "lm.db", "web").err
    found = occurrences(counts("lm.db", 2))
    assert (len(found), found["web"], found["web <unk>"]) == (7, 9_000_000_000, 40)
    assert plain.query("lm.db", "SELECT kind, documents, cut_off FROM sources") == [("web1t", 1, 1)]
    assert "already" in cli("merge", "lm.db", *Path("web").glob("*/*")).err


def test_missing_and_too_low_counts_are_raised_to_what_longer_ngrams_imply(cli):
    assert "1 count(s)" in cli("merge", "lm.db", "-", stdin="a b c 2\nd b c 3\nb 1\n").err
    assert occurrences(counts("lm.db")) == {
        **{"a b c": 2, "d b c": 3, "a b": 2, "d b": 3, "b c": 5},
        **{"a": 2, "b": 5, "c": 5, "d": 3},
    }
    huge = f"a b c {1 << 60}\na b d {1 << 60}\n"
    assert "limit" in cli("merge", "lm.db", "-", stdin=huge, status=1).err


VOCAB = "\\data\\\nad=4\n\n\\words:\n25\tmcdonald\t3 | 2 | 0 | 0 | 0\n\n\\end\\\n"
MAP = "1:{2,2,0}|25:{2,2,5}\n25:{3,2,0}|22:{2,1,0}\n22:{2,1,0}\n25:{3,2,0}|25:{1,1,1}\n"


def test_a_cell_counts_once_and_gives_its_casing_its_count(cli):
    write("a.vocab", VOCAB)
    write("a.map", MAP)
    trained("lm.db", "a McDonald\n", order=2)
    cli("merge", "lm.db", "a.map")
    cli("forget", "lm.db", "--text", "a McDonald\n")
    assert counts("lm.db", 2)["mcdonald",] == (3, 2)
    casings = plain.stored_casings("lm.db")
    assert [casings[s][0] for s in ("mcdonald", "<s> McDonald", "mcdonald Mcdonald")] == [3, 2, 1]
    assert alm.open("lm.db").info()["documents"] == 4
    cli("forget", "lm.db", "a.map")
    assert b"onald" not in Path("lm.db").read_bytes()


def test_maps_that_contradict_themselves_or_their_vocab(cli):
    write("a.vocab", VOCAB)
    write("a.map", MAP + "25:{4,2,0}\n")
    assert "a.map, line 5: the 1-gram has another" in cli("merge", "x.db", "a.map", status=1).err
    write("a.map", MAP.replace("25", "26"))
    assert "line 1: the id 26 is not in a.vocab" in cli("merge", "x.db", "a.map", status=1).err
    write("a.map", MAP[:-2])
    assert "line 4: expected" in cli("merge", "x.db", "a.map", status=1).err
    write("other.map", MAP + "777:{2,1,0}\n")
    assert "count as <unk>" in cli("merge", "x.db", "other.map", "a.vocab").err
    assert counts("x.db", 2)["<unk>",] == (2, 1)


def test_repeated_casings_of_a_unigram_count_once(cli):
    header = "\\data\\\nad=1\ncw=2\nunq=1\nngram 1=3\nngram 2=1\n"
    rows = "\\1-grams:\n<s>\t2 | 1\nbbc\t2 | 1\nBBC\t2 | 1\n\\2-grams:\n<s> BBC\t2 | 1\n\\end\\\n"
    write("a.ngrams", header + rows)
    cli("merge", "lm.db", "a.ngrams")
    assert counts("lm.db", 2)["bbc",] == (2, 1)
    assert alm.open("lm.db").spellings(["bbc"]) == ["BBC"]


@pytest.mark.parametrize("format", ["map", "ngrams", "counts"])
def test_exports_of_cut_and_of_empty_stores(cli, format):
    trained("lm.db", ONE, TWO)
    for own in ("vocab", format):
        cli("export", "lm.db", f"cut.{own}", "--min-count", "1,2,2", "--case", "lower")
    assert "cut off" in cli("merge", "cut.db", f"cut.{format}").err
    whole = occurrences(counts("lm.db"))
    assert occurrences(counts("cut.db")) == {
        g: c for g, c in whole.items() if c > 1 or " " not in g
    }
    for text in (ONE, TWO):
        cli("forget", "lm.db", "--text", text)
    for own in ("vocab", "words", format):
        cli("export", "lm.db", f"empty.{own}")
    assert "holds no counts" in cli("merge", "cut.db", f"empty.{format}", status=1).err


class Store(RuleBasedStateMachine):
    """A store beside the list of texts that it must hold."""

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.names = (Path(self.scratch.name, f"{i}") for i in range(1000))
        self.store = next(self.names).with_suffix(".db")
        self.texts = Counter()
        """Those that the ledger knows, with their weights."""
        self.imported = []
        """The counts that came through files."""

    def teardown(self):
        self.scratch.cleanup()

    def new(self, suffix):
        return next(self.names).with_suffix(suffix)

    def expected(self):
        total = {}
        for part in [plain.count(self.texts.elements(), 3), *self.imported]:
            for ngram, (count, documents) in part.items():
                before = total.get(ngram, (0, 0))
                total[ngram] = before[0] + count, before[1] + documents
        return total

    @rule(text=plain.documents, weight=st.integers(1, 2), via_store=st.booleans())
    def add(self, text, weight, via_store):
        if via_store:
            alm.merge(self.store, trained(self.new(".db"), text).path, weight=weight)
        else:
            trained(self.store, text, weight=weight)
        self.texts.setdefault(text, weight)

    def through(self, model, format, store, counted):
        path = self.new(f".{format}")
        model.export(path)
        model.export(path.with_suffix(".vocab"))
        alm.merge(store, path, order=3, again=True)
        return {g: (c, 1 if format == "counts" else d) for g, (c, d) in counted.items()}

    @rule(text=plain.documents, format=st.sampled_from(["map", "ngrams", "counts"]))
    def merge_a_file(self, text, format):
        model = trained(self.new(".db"), text)
        self.imported.append(self.through(model, format, self.store, plain.count([text], 3)))

    @precondition(lambda self: self.expected())
    @rule(format=st.sampled_from(["db", "map", "ngrams", "counts"]))
    def export_and_import(self, format):
        old, self.store = self.store, self.new(".db")
        if format == "db":
            alm.open(old).export(self.store)
            return
        self.imported = [self.through(alm.open(old), format, self.store, self.expected())]
        self.texts.clear()
        # .ngrams holds each n-gram's top casing, and the others hold each word's.
        tops = [
            {s for s, row in plain.stored_casings(store).items() if row[2] == 1}
            for store in (old, self.store)
        ]
        assert all(" " in spelling and format != "ngrams" for spelling in tops[0] ^ tops[1])

    @precondition(lambda self: self.texts)
    @rule(pick=st.integers(0, 9))
    def forget(self, pick):
        text = list(self.texts)[pick % len(self.texts)]
        alm.forget(self.store, text=text)
        del self.texts[text]

    @invariant()
    def equals_a_plain_count(self):
        if not self.store.exists():
            return
        expected = self.expected()
        assert counts(self.store) == expected
        if not self.imported:
            assert plain.stored_casings(self.store) == plain.casings(self.texts.elements(), 3)
        if expected:
            alm.open(self.store).export(arpa := self.new(".arpa"))
            model = plain.parse_arpa(arpa.read_text("utf-8"), fold=True)
            assert plain.differences(model, plain.kneser_ney(expected, 3)) == []


TestStore = Store.TestCase
TestStore.settings = settings(max_examples=8, stateful_step_count=8, phases=[Phase.generate])
