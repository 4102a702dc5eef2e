"""Old-style command lines against the files and outputs of ANYKS ALM 3.5.0."""

import re

import pytest

from alm.cli import main
from alm.cli.legacy.layouts import summary
from alm.formats.abbr_file import original_id
from alm.tasks.perplexity import Perplexity

ALPHABET = "abcdefghijklmnopqrstuvwxyzабвгдеёжзийклмнопрстуфхцчшщъыьэюя"
COMMON = f"-alphabet {ALPHABET} -size 3 -smoothing wittenbell -allow-unk -interpolate".split()


@pytest.fixture
def old(shared, tmp_path, monkeypatch, capsys):
    """Run among copies of the original's files."""
    for file in (shared / "original-alm").iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        assert main([*COMMON, *line.split(), *more]) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture
def ask(old):
    """The lines that a query on model A prints."""

    def run(line, text):
        out = old(f"-r-arpa a.arpa -confidence -method {line} -text", text)
        assert out.endswith("\r\n\r\n")
        return out.removesuffix("\r\n\r\n").split("\r\n")

    return run


def table_of(path):
    """{n-gram in lower case: (log probability, back-off)}."""
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        rows = [line.rstrip("\n").split("\t") for line in file if re.match(r"-?\d.*\t", line)]
    return {row[1].lower(): (float(row[0]), float((*row, 0)[2])) for row in rows}


def sizes(path):
    orders = [len(ngram.split()) for ngram in table_of(path)]
    return [orders.count(n) for n in (1, 2, 3)]


@pytest.mark.parametrize("name", ["a", "b"])
@pytest.mark.parametrize(
    "counts", ["-r-map {0}.full.map -r-vocab {0}.vocab", "-r-ngram {0}.full.ngrams"]
)
def test_probabilities_equal_the_original_s(old, name, counts):
    old(f"-method train {counts.format(name)} -w-arpa ours.arpa")
    ours, theirs = table_of("ours.arpa"), table_of(f"{name}.arpa")
    assert ours.keys() == theirs.keys()
    worst = max(abs(ours[g][0] - theirs[g][0]) for g in ours if g != "<s>")
    backoffs = max(abs(ours[g][1] - theirs[g][1]) for g in ours)
    print(f"{len(ours)} n-grams: log probabilities within {worst:.1e}, back-offs {backoffs:.1e}")
    assert worst < 1e-5
    assert backoffs < 1e-4


def test_merge_adds_up_as_the_original(old, tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("a.map", "b.map", "a.vocab", "b.vocab"):
        (tmp_path / name).rename(tmp_path / "parts" / name)
    old("-method merge -r-map parts -r-vocab parts -w-map ours.map -w-vocab ours.vocab")
    for name in ("ours", "merged"):
        old(
            f"-method merge -r-map {name}.map -r-vocab {name}.vocab -lower-case -w-ngram {name}.txt"
        )
    ours, theirs = ((tmp_path / f"{name}.txt").read_text("utf-8") for name in ("ours", "merged"))
    assert ours == theirs
    assert "ngram 1=210" in ours


def test_pruning_leaves_what_the_original_does(old):
    for lowest, left in ((3, [250, 5]), (2, [214, 5])):
        old(
            "-method aprune -r-arpa a.arpa -aprune-threshold 0.003 "
            f"-aprune-max-gram {lowest} -w-arpa o"
        )
        assert sizes("o")[1:] == left


def numbers_in(line):
    return [float(number) for number in re.findall(r"-?\d+\.\d{8}", line)]


def test_ppl(ask):
    assert ask("ppl -debug 0", "поезд идёт в Москву.") == [
        "1 sentences, 5 words, 0 OOVs",
        "0 zeroprobs, logprob= -3.25348600 ppl= 3.48536019 ppl1= 4.47401257",
    ]
    # The original leaves out the back-off of "в Москву", and so prints another total.
    without = -3.253486 - table_of("a.arpa")["в москву"][1]
    assert summary(Perplexity(1, 5, logprob=without, known=6))[1] == (
        "0 zeroprobs, logprob= -3.17259700 ppl= 3.37882864 ppl1= 4.31041812"
    )
    assert ask("ppl -debug 1", "поезд идёт")[2].startswith("info: work time shifting: ")
    traced = ask("ppl -debug 2", "поезд идёт в Тверь.")
    assert traced[0] == "info: <s> Поезд идёт в тверь <punct> </s>"
    for line, start, total in (
        (1, "p( поезд | <s> ) \t= [2gram] 0.01593210 [ -1.79772700 ]", 1.00000007),
        (3, "p( в | идёт ...) \t= [3gram] 0.97295331 [ -0.01190800 ]", 1.00000099),
    ):
        assert traced[line].startswith(f"info: {start} / ")
        assert numbers_in(traced[line])[2] == pytest.approx(total, abs=2e-7)


def test_ppl_has_the_back_off_that_the_original_omits(ask):
    assert "[2gram] 0.06075318 [ -1.21643100 ]" in ask("ppl -debug 2", "поезд идёт в Казани")[4]


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("поезд идёт в Москву", "YES YES YES"),
        ("поезд идёт в Казани", "YES NO NO"),
        ("поезд идёт", "NO NO NO"),
        ("поезд идёт, чай поезд", "NO YES NO"),
        ("чай поезд окна. поезд идёт в Москву", "YES YES YES"),
    ],
)
def test_checktext(ask, text, verdicts):
    found = [ask(f"checktext {option}", text) for option in ("", "-step 3", "-accurate")]
    assert found == [[f"{verdict} | {text}"] for verdict in verdicts.split()]


def test_fixcase(ask):
    assert ask("fixcase", "анна живёт в москве. иван купил новый iphone в ржд.") == [
        "Анна живёт в Москве. Иван купил новый iPhone в РЖД."
    ]
    assert ask("fixcase", "42 поезда") == ["42 поезда"]


def test_counts(ask):
    text = "поезд идёт в Казани"
    assert ask("counts", text) == ask("counts -ngrams trigram", text) == [f"1 [3gram] | {text}"]
    assert ask("counts -ngrams bigram", text) == [f"3 [2gram] | {text}"]
    for text, found in (
        ("идёт в Москву.", 0),
        ("<s> наш поезд", 0),
        ("<s> the night", 1),
        ("в Москву", 1),
    ):
        assert ask("counts", text) == [f"{found} [3gram] | {text}"]


def test_find(ask):
    assert ask("find", "поезд идёт в Казани.") == [
        *("<s> поезд", "поезд идёт", "поезд идёт в", "идёт в"),
        *("в Казани", "в Казани .", "Казани . </s>"),
    ]


def test_tokens(ask):
    assert ask("tokens", "Hello World?") == ['[["Hello","World","?"]]']
    assert ask("tokens", '[["Hello","World","?"]]') == ["Hello World?"]


def test_ids_are_the_original_s(old, tmp_path):
    rows = re.findall(r"(?m)^(\d+)\t(\S+)\t", (tmp_path / "merged.vocab").read_text("utf-8"))
    assert len(rows) == 195
    assert [word for id, word in rows if original_id(word, ALPHABET) != int(id)] == []
    old("-method train -corpus a.txt -w-abbr a.abbr")
    assert (tmp_path / "a.abbr").read_bytes() == b"64\r\n"
