import gzip
import math

import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm
from alm.formats import scanning
from alm.formats.arpa_reader import read_arpa_leniently
from alm.formats.fields import Fields

# p(a) = 0.5, p(b) = p(</s>) = 0.2, p(<unk>) = 0.1; p(a | <s>) = 0.75; p(b | a) = 0.6.
ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-0.698970\t</s>\t0
-99\t<s>\t-0.301030
-1.000000\t<unk>\t0
-0.301030\ta\t-0.301030
-0.698970\tb\t0

\\2-grams:
-0.124939\t<s> a\t-0.301030
-0.221849\ta b\t0

\\3-grams:
-0.096910\t<s> a b

\\end\\
"""
PREAMBLE = "Data start with \\data\\\nngram 1=nr\n\\1-grams:\np_1 wd_1\n\\end\\\n"
DIALECTS = {
    "spaces": ARPA.replace("\t", "  ").replace("\n", " \n"),
    "crlf and bom": "\ufeff" + ARPA.replace("\n", "\r\n"),
    "cr": ARPA.replace("\n", "\r"),
    "utf-16": ARPA.encode("utf-16"),
    "gzip": gzip.compress(ARPA.encode()),
    "preamble": PREAMBLE + ARPA,
    "no blank lines": ARPA.replace("\n\n", "\n").rstrip(),
    "many blank lines": ARPA.replace("\n", "\n \t\n"),
    "padded header": ARPA.replace("ngram 2=", "ngram \t2=    "),
    "no zero back-offs": ARPA.replace("\t0\n", "\n"),
    "back-off on top": ARPA.replace("<s> a b", "<s> a b\t-0.5"),
    "exponents": ARPA.replace("-0.096910", "-9.691E-02").replace("-1.000000", "-1e+0"),
    "<s> at 0": ARPA.replace("-99", "0"),
    "<s> at -inf": ARPA.replace("-99", "-Infinity"),
    "capital markers": ARPA.replace("<unk>", "<UNK>").replace("s>", "S>").replace("data", "DATA"),
    "unsorted": ARPA.replace("-0.221849\ta b\t0\n", "").replace(
        "2-grams:\n", "2-grams:\n-0.221849\ta b\n"
    ),
    "markers inside": ARPA.replace("2=2", "2=4").replace(
        "2-grams:\n", "2-grams:\n-1\t<s> <s>\n-1\t</s> a\n"
    ),
}


@pytest.fixture
def arpa(tmp_path):
    def write(content):
        path = tmp_path / "in.arpa"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def rewritten(path):
    alm.open(path).export(path.with_name("out.arpa"))
    return path.with_name("out.arpa").read_text("utf-8")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_model_with_no_notice(arpa, caplog, dialect):
    assert rewritten(arpa(DIALECTS[dialect])) == ARPA
    assert not caplog.messages


def test_scores_from_a_file_a_pipe_and_a_store(cli, arpa):
    expected = math.log10(0.75 * 0.8 * 0.2)
    assert alm.open(arpa(ARPA)).score("A b") == pytest.approx(expected, abs=1e-5)
    piped = cli("ppl", "-", "--text", "a b", "--json", stdin=gzip.compress(ARPA.encode()))
    assert piped.json["logprob"] == pytest.approx(expected, abs=1e-5)
    cli("export", "in.arpa", "lm.db")
    assert alm.open("lm.db").score("a b") == pytest.approx(expected, abs=1e-5)
    rows = plain.query("lm.db", "SELECT w1, w2, logprob, backoff FROM bigrams ORDER BY 1")
    assert [row[:2] for row in rows] == [("<s>", "a"), ("a", "b")]
    assert rows[0][2:] == pytest.approx((-0.124939, -0.30103), abs=1e-6)
    cli("export", "lm.db", "back.arpa")
    assert cli("export", "back.arpa", "-").out == ARPA
    assert "alm mix" in cli("train", "lm.db", "--text", "a", status=1).err


@pytest.mark.parametrize(
    ("old", "new", "kinds", "said", "ngram", "logprob"),
    [
        (
            "1=5",
            "1=99999",
            ["counts"],
            "promises 99999 1-grams, and 5",
            "a",
            -0.30103,
        ),
        ("-0.096910", "0.01", ["positive"], "line 18", "<s> a b", 0),
        (
            "-0.124939\t<s> a\t-0.301030",
            "-1\tb a",
            ["prefix"],
            "context '<s> a'",
            "<s> a",
            -0.60206,
        ),
        ("-0.221849\ta b", "-1\tb a", ["suffix"], "suffix 'a b'", "a b", -1),
        (
            "-0.221849\ta b\t0",
            "-2\t<s> a",
            ["duplicate", "suffix"],
            "line 15: '<s> a' is on line 14",
            "<s> a",
            -0.124939,
        ),
        ("<s> a b", "<s> a c", ["word", "suffix"], "'c' is in an n-gram", "c", -np.inf),
        ("\t</s>", "\tc", ["marker"], "</s> is missing", "</s>", -np.inf),
        ("\\end\\\n", "\\end\\\n\nmore\n", ["trailing"], "line 22", "a", -0.30103),
    ],
)
def test_flaws_are_mended_and_reported(arpa, old, new, kinds, said, ngram, logprob):
    model, flaws = read_arpa_leniently(arpa(ARPA.replace(old, new)))
    assert [flaw.kind for flaw in flaws] == kinds
    assert said in flaws[0].message
    (node,) = model.trie.find(model.vocabulary.find(ngram.split())[None])
    assert model.logprobs[node] == pytest.approx(logprob, abs=1e-6)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (ARPA.replace("\t</s>", "\tc"), "has no </s>.*alm repair"),
        (ARPA[: ARPA.index("a b\t0") + 1], "line 15: the file is truncated.* 2 of 2 2-grams"),
        (ARPA.replace("\\end\\", ""), "line 20: the file is truncated"),
        (ARPA.replace("-0.221849", "-0,221849"), "line 15: expected a log probability, 2 words"),
        (ARPA.replace("-0.221849", "nan"), "line 15"),
        (ARPA.replace("a b\t0", "a b\tinf"), "line 15"),
        (ARPA.replace("\ta b\t0", "\ta"), "line 15"),
        (ARPA.replace("\tb\t", "\tё\t").encode("cp1251"), "line 11: not valid UTF-8"),
        (ARPA.replace("\tb\t", "\tb\0\t"), "line 11"),
        (ARPA.replace("3-grams", "31-grams"), "line 17: the order must be from 1 to 30"),
        (ARPA.replace("ngram 2=2", "ngrams two"), "line 3"),
        (ARPA.replace("a b\t0", "a" * (5 << 20)), "line 15: the line is over"),
        ("", "no .data. line"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "KenLM binary.*ARPA file"),
        ("iARPA\n\n" + ARPA, "compile-lm"),
        (b"Trie Language Model\3", "sphinx_lm_convert"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_place_and_the_way_out(arpa, content, said):
    with pytest.raises(alm.DataError, match=f"in.arpa.*{said}"):
        alm.open(arpa(content))


def test_a_container_of_the_original_alm_is_named(cli, tmp_path):
    (tmp_path / "old.alm").write_bytes(bytes(range(200)))
    assert "-r-bin" in cli("info", "old.alm", status=1).err


def test_case_is_ignored_only_if_that_loses_nothing(arpa):
    cased = ARPA.replace("\tb\t", "\tBob\t").replace(" b", " Bob")
    assert alm.open(arpa(cased)).spellings(["BOB"]) == ["Bob"]
    assert rewritten(arpa(cased)).count("Bob") == 3
    # The two are equally likely, and yet two words: the unigrams sum to 1 only with both.
    twins = ARPA.replace("1=5", "1=6").replace("-0.698970\tb\t0", "-1\tb\t0\n-1\tB\t0")
    assert alm.open(arpa(twins)).spellings(["b", "B", "A"]) == ["b", "B", "<unk>"]


@pytest.mark.parametrize("banner", ["", "#\n#  version: 3.5.0\n#  built: today\n#\n\n"])
def test_repeated_casings_fold_into_the_one_that_the_bigrams_use(arpa, caplog, banner):
    repeated = ARPA.replace("1=5", "1=6").replace("\tb\t0\n", "\tb\t0\n-0.698970\tB\t0\n")
    text = rewritten(arpa(banner + repeated.replace(" b", " B")))
    assert text == ARPA.replace("\tb\t", "\tB\t").replace(" b", " B")
    assert not caplog.messages


def test_class_tokens_imply_raw_text(arpa):
    assert alm.open(arpa(ARPA)).settings.mode == "pretokenized"
    model = alm.open(arpa(ARPA.replace("b", "<num>")))
    assert model.score("a 12") == pytest.approx(math.log10(0.75 * 0.8 * 0.2), abs=1e-5)


ngrams = st.lists(st.sampled_from(["a", "b", "ё", "x\xa0y", "\\", "1"]), min_size=2, max_size=5)


@given(st.dictionaries(ngrams.map(tuple), st.integers(1, 300), min_size=1), st.integers(8, 400))
def test_any_set_of_ngrams_scores_as_listed(tmp_path_factory, listed, block):
    words = {(word,) for ngram in listed for word in (*ngram, "<s>", "</s>")}
    order = max(map(len, listed))
    listed = {**dict.fromkeys(sorted(words), 100), **listed}
    model = {g: (-v / 100, -(v % 7) / 10 * (len(g) < order)) for g, v in listed.items()}
    text = "\\data\\\n"
    for n in range(1, order + 1):
        lines = [f"{p} {' '.join(g)} {b}\n" for g, (p, b) in model.items() if len(g) == n]
        text += f"\\{n}-grams:\n{''.join(lines)}"
    path = tmp_path_factory.getbasetemp() / "any.arpa"
    path.write_text(text + "\\end\\\n", "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanning, "BLOCK_BYTES", block)
        read, _ = read_arpa_leniently(path)
    assert read.trie.suffixes.min() == 0
    for ngram in [g for g in listed if len(g) > 1]:
        for asked in (ngram, ngram[1:], ngram[:-1], ngram[::-1]):
            (score,) = read.score_ngrams(read.vocabulary.find(asked)[None])
            assert score == pytest.approx(plain.logprob(model, asked[:-1], asked[-1]), abs=1e-5)


numbers = st.floats(-1e9, 1e9).map(repr) | st.integers(0, 1 << 64).map(str)


@given(st.lists(numbers | st.text("0123456789.+-eEinf", min_size=1, max_size=6), min_size=1))
def test_numbers_are_read_as_python_reads_them(texts):
    fields = Fields.of(("\n".join(texts) + "\n").encode())
    parsed = zip(texts, fields.floats(fields.first), fields.integers(fields.first), strict=True)
    for text, value, whole in parsed:
        try:
            expected = float(text)
        except ValueError:
            assert math.isnan(value)
            assert whole == -1
        else:
            assert value == pytest.approx(expected, rel=1e-14, abs=1e-280) or abs(value) > 1e280
        if text.isdigit():
            assert whole == (int(text) if int(text) < 1 << 63 else -1)
