"""The command lines of ANYKS ALM."""

import json
import math
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import alm
from alm.cli.legacy.methods import METHODS
from alm.cli.legacy.table import GROUPS, OPTIONS, SWITCH

COMMON = '-alphabet "abcdefghijklmnopqrstuvwxyz" -size 3 -smoothing wittenbell'
TEXT = """The train goes to London. The train goes to Paris.
The train goes north, and Anna goes to London.
A ticket costs 45 pounds. A ticket costs 60 pounds.
We saw the café on the train.
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")


def arpa(name):
    rows = [line.split("\t") for line in Path(name).read_text("utf-8").splitlines()]
    return {row[1]: float(row[0]) for row in rows if len(row) > 1}


def counted(name):
    rows = [line.split("\t") for line in Path(name).read_text("utf-8").splitlines()]
    return {row[0].lower(): int(row[1].split()[0]) for row in rows if len(row) > 1}


@pytest.fixture
def old(cli):
    write("text.txt", TEXT)
    return lambda line, **how: cli(*shlex.split(line), **how)


@pytest.fixture
def trained(old):
    old(
        f"{COMMON} -method train -debug 1 -w-arpa lm.arpa -w-map lm.map -w-vocab lm.vocab "
        "-w-ngram lm.ngrams -allow-unk -interpolate -corpus text.txt -threads 0 -train-segments"
    )
    return old


@pytest.fixture
def ask(trained):
    def run(line, text):
        out = trained(f"-r-arpa lm.arpa -confidence -method {line}", stdin=text + "\n").out
        assert out.endswith("\r\n\r\n")
        return out.removesuffix("\r\n\r\n").split("\r\n")

    return run


def test_train_has_the_original_s_cut_offs_and_complete_counts(trained):
    model, counts = arpa("lm.arpa"), counted("lm.ngrams")
    assert "train goes to" in model and "train goes north" not in model
    assert (counts["train goes to"], counts["train goes north"]) == (2, 1)
    assert [ngram for ngram in model if "<unk>" in ngram] == ["<unk>"]
    # "goes" is followed by "to" three times and "north" once.
    assert 10 ** model["goes to"] == pytest.approx((3 + 2 * 10 ** model["to"]) / 6, 1e-5)
    assert alm.verify("lm.arpa").ok
    trained(
        f"{COMMON} -method train -r-map lm.map -r-vocab lm.vocab -w-arpa again "
        "-allow-unk -interpolate"
    )
    assert arpa("again") == model


def test_defaults_and_switches_of_the_estimate(old):
    def model(options):
        old(f"-alphabet a-z -method train -corpus text.txt -w-arpa out.arpa {options}")
        assert alm.verify("out.arpa").ok
        return arpa("out.arpa")

    assert max(len(ngram.split()) for ngram in model("-smoothing wittenbell")) == 1
    plain = model(COMMON)
    assert "<unk>" not in plain and 10 ** plain["goes to"] == pytest.approx(3 / 6, 1e-5)
    assert model(f"{COMMON} -allow-unk -reset-unk") == {**plain, "<unk>": -99}
    assert "train goes north" in model(f"{COMMON} -all-grams")
    assert "train goes north" not in model("-size 3 -smoothing goodturing -all-grams")
    assert "London" in plain and "london" in model(f"{COMMON} -lower-case")
    assert "the goga" in model(f"{COMMON} -unknown-word goga")
    for options, share in (("", 2.7), ("-interpolate", 2.7), ("-discount 0.5 -delta 9", 2.5)):
        found = model(f"-size 2 -smoothing cdiscount {options}")["goes to"]
        assert 10**found == pytest.approx(share / 4, 1e-5)
    for name in ("kneserney", "mkneserney", "ndiscount", "addsmooth"):
        for options in ("-interpolate -allow-unk", ""):
            model(f"-size 3 -smoothing {name} {options}")


@pytest.mark.parametrize(
    ("options", "text", "tokens"),
    [
        ("-tokens-disable 'num|punct'", "7 cats, α", "7 cats , <greek>"),
        ("-tokens-all-disable", "7 cats, α", "7 cats , α"),
        ("-tokens-unknown num", "7 cats,", "<unk> cats <punct>"),
        ("-tokens-all-unknown", "7 cats,", "<unk> cats <unk>"),
        ("-only-token-words", "cats nap, (dogs) run.", "cats nap | dogs | run"),
        ("-goodwords words.txt -only-good", "cats nap", "cats <unk>"),
        ("-badwords words.txt", "cats nap", "<unk> nap"),
        ("-alphabet words.txt", "cast dog", "cast <unk>"),
        ("-abbrs words.txt", "see cats. now", "see cats. now"),
        ("-domain-zones words.txt", "see my.cats", "see <url>"),
        ("", "кoт", "кoт"),
        ("-mixed-dicts", "кoт", "<unk>"),
        ("-mixed-dicts -mix-restwords letters.txt", "кoт", "кот"),
        ("-allow-stress", "за́мок", "за́мок"),
        ("-word-script upper.py", "cats nap", "cat0 nap1"),
        ("-utokens 'pet|city' -utoken-script pets.py", "cats nap", "<pet> nap"),
    ],
)
def test_text_options(old, options, text, tokens):
    write("words.txt", "cats\n")
    write("letters.txt", "o\tо\n")
    write("upper.py", "def run(word, context):\n    return word[:3] + str(len(context))\n")
    write(
        "pets.py",
        "def run(t, word):\n    return 'ok' if (t, word) == ('<pet>', 'cats') else 'no'\n",
    )
    write("text.txt", text)
    old(f"-method train -size 7 -corpus text.txt -w-ngram out {options}")
    sentences = {g for g in counted("out") if g.startswith("<s> ") and g.endswith(" </s>")}
    assert sentences == {f"<s> {sentence} </s>" for sentence in tokens.split(" | ")}


def test_folders_word_lists_and_suffixes(old):
    for name in ("a.txt", "b.txt", "c.log"):
        write(f"books/{name}", "На 2-м пути поезд, поезд.")
    write("words/more.txt", "вагон\n")
    write("old.abbr", "7\r\n")
    line = "-method train -alphabet абвгдеёжзийклмнопрстуфхцчшщъыьэюя -corpus books -r-words words "
    line += "-w-words words.txt -w-vocab v -w-arpa lm -r-abbr old.abbr -w-abbr new.abbr "
    for _ in range(2):  # scripts run again over their own outputs
        old(line + "-train-intermed -train-intermed-dest raw")
    assert "\tпоезд\t4 | 2 |" in Path("v").read_text("utf-8")
    assert Path("words.txt").read_text("utf-8").split()[0] == "поезд"
    assert "вагон" in arpa("lm")
    assert Path("new.abbr").read_bytes() == b"7\r\n38\r\n"  # м is the 14th letter
    assert Path("raw/raw.vocab").read_bytes() == Path("v").read_bytes()


def test_merge(trained):
    Path("parts").mkdir()
    for part in "ab":
        trained(
            f"{COMMON} -method train -corpus text.txt -w-map parts/{part}.map "
            f"-w-vocab parts/{part}.vocab"
        )
    trained(f"{COMMON} -method merge -r-map parts -r-vocab parts -w-map m.map -w-vocab m.vocab")
    trained("-method merge -r-map m.map -r-vocab m.vocab -w-ngram m.ngrams")
    assert counted("m.ngrams") == {ngram: 2 * n for ngram, n in counted("lm.ngrams").items()}


@pytest.mark.parametrize("classes", ["-tokens-all-disable", "-tokens-disable num", ""])
def test_counts_keep_their_words_without_the_options_that_made_them(old, classes):
    old(
        f"{COMMON} -method train -corpus text.txt -w-map a.map -w-vocab a.vocab "
        f"-w-ngram a {classes}"
    )
    old(f"{COMMON} -method merge -r-map a.map -r-vocab a.vocab -w-ngram b -w-bin b.alm")
    assert counted("b") == counted("a")
    assert old("-method checktext -r-bin b.alm -text 'costs 45 pounds.' -accurate").out[:3] == "YES"


def test_a_named_store_grows(old):
    write("more.txt", "The train goes to Rome.")
    old(f"{COMMON} -method train -corpus text.txt -store lm.db")
    old(f"{COMMON} -method train -corpus more.txt -store lm.db -w-ngram out")
    assert counted("out")["train goes to"] == 3
    assert old("-method checktext -store lm.db -text 'goes to Rome'").out.startswith("YES")
    assert sorted(path.name for path in Path().iterdir()) == [
        "lm.db",
        "more.txt",
        "out",
        "text.txt",
    ]


@pytest.mark.parametrize("source", ["-r-arpa lm.arpa", "-r-map lm.map -r-vocab lm.vocab"])
def test_aprune_and_sweep(trained, source):
    start = f"{COMMON} -allow-unk -interpolate {source} -w-arpa out.arpa -method"
    trained(f"{start} aprune -aprune-threshold 0.02 -aprune-max-gram 2")
    alm.open("lm.arpa").prune("expected.arpa", threshold=0.02)
    assert arpa("out.arpa").keys() == arpa("expected.arpa").keys() < arpa("lm.arpa").keys()
    assert "nothing is pruned" in trained(f"{start} aprune -aprune-threshold 0.02").err
    assert arpa("out.arpa") == arpa("lm.arpa")
    trained(f"{start} sweep")
    alm.open("lm.arpa").sweep("expected.arpa")
    assert arpa("out.arpa").keys() == arpa("expected.arpa").keys() < arpa("lm.arpa").keys()


def test_vprune(trained):
    def words(limits, status=0):
        start = f"{COMMON} -method vprune -r-map lm.map -r-vocab lm.vocab -w-arpa o.arpa -w-words w"
        trained(f"{start} {limits}", status=status)
        assert alm.verify("o.arpa").ok
        return Path("w").read_text("utf-8").lower().split()

    assert words("-vprune-oc 2") == ["the", "goes", "train", "to"]
    assert "goes to" in arpa("o.arpa") and "to London" not in arpa("o.arpa")
    assert words("-vprune-oc 3 -vprune-dc 1") == ["the", "goes", "train"]
    assert "paris" in words("-vprune-oc 3 -vprune-dc 0")
    rating = Path("lm.vocab").read_text("utf-8").split("\tto\t")[1].split()[8]
    assert words(f"-vprune-wltf {rating}") == ["the", "goes", "train"]
    words("-vprune-oc 99", status=1)
    words("", status=2)


def test_repair_in_place_and_from_ngrams(trained):
    sound = arpa("lm.arpa")
    trained(f"{COMMON} -method repair -r-ngram lm.ngrams -w-arpa out -allow-unk -interpolate")
    assert arpa("out") == pytest.approx(sound, abs=1e-5)
    lines = Path("lm.arpa").read_text("utf-8").splitlines()
    write("lm.arpa", "".join("\t".join(line.split("\t")[:2]) + "\n" for line in lines))
    assert not alm.verify("lm.arpa").ok
    trained(f"{COMMON} -method repair -r-arpa lm.arpa -w-arpa lm.arpa -allow-unk")
    assert alm.verify("lm.arpa").ok


def test_modify(trained):
    def edited(kind, line):
        write("edits.txt", line + "\n")
        trained(
            f"{COMMON} -method modify -modify {kind} -modify-file edits.txt "
            "-r-arpa lm.arpa -w-arpa o"
        )
        assert alm.verify("o").ok
        return arpa("o")

    before = arpa("lm.arpa")
    assert edited("emplace", "-1.5\ttrain goes north")["train goes north"] == -1.5
    assert edited("change", "-0.5\tgoes to")["goes to"] == pytest.approx(before["goes to"] - 0.5)
    assert before.keys() - edited("remove", "goes to London").keys() == {"goes to London"}
    assert {"goes to Paris", "to London"} <= edited(
        "replace", "goes to London\tgoes to Paris"
    ).keys()


def test_mix(trained):
    write("other.txt", "The train leaves. The bus goes home.")
    trained(f"{COMMON} -method train -corpus other.txt -w-arpa other.arpa -allow-unk -interpolate")
    first, second = (10 ** arpa(name)["train"] for name in ("lm.arpa", "other.arpa"))

    def mixed(options):
        trained(
            f"-method mix -r-arpa lm.arpa -mix-arpa1 other.arpa -w-arpa o -confidence {options}"
        )
        assert alm.verify("o").ok
        return arpa("o")

    for options, weight in (
        ("-mix-backward", 0.5),
        ("-mix-lambda1 0.8", 0.8),
        ("-mix-arpa2 lm.arpa -mix-lambda1 0.1 -mix-lambda2 0.3", 0.7),
    ):
        found = 10 ** mixed(f"-mix static {options}")["train"]
        assert found == pytest.approx(weight * first + (1 - weight) * second, 1e-5)
    alm.mix("expected.arpa", ["lm.arpa", "other.arpa"], log_linear=True)
    assert mixed("-mix loglinear") == mixed("-mix bayes") == arpa("expected.arpa")
    alm.mix("expected.arpa", ["lm.arpa", "other.arpa"], bayes=2, bayes_scale=0.5)
    assert mixed("-mix bayes -mix-bayes-length 2 -mix-bayes-scale 0.5") == arpa("expected.arpa")


def test_ppl(ask, trained):
    text = "The train goes to Rome. A ticket costs 9 pounds."
    logprob = alm.open("lm.arpa").score(text)
    counts, scores = ask("ppl", text)
    assert counts == "2 sentences, 12 words, 0 OOVs"
    expected = [logprob, 10 ** (-logprob / 14), 10 ** (-logprob / 12)]
    assert scores.split()[:3] == ["0", "zeroprobs,", "logprob="]
    assert list(map(float, scores.split()[3::2])) == pytest.approx(expected, 1e-6)
    traced = ask("ppl -debug 2", text)
    assert traced[0] == "info: <s> The train goes to rome <punct> </s>"
    assert traced[1].startswith("info: p( the | <s> ) \t= [2gram] ")
    assert traced[5].startswith("info: p( <unk> | to ...) \t= [1gram] ")
    assert all(math.isclose(float(line.split()[-1]), 1, abs_tol=1e-5) for line in traced[1:8])
    assert traced[-3:-1] == [f"info: {counts}", f"info: {scores}"]
    assert ask("ppl", text.replace(". ", ".\n")) == [counts, scores]


def test_ppl_skips_and_lists_the_words_that_a_closed_model_lacks(old):
    old(f"{COMMON} -method train -corpus text.txt -w-arpa lm.arpa")
    for _ in range(2):
        out = old("-method ppl -r-arpa lm.arpa -text 'to Rome to Rome' -w-oovfile oov -debug 2").out
    assert "4 words, 2 OOVs\r\ninfo: 0 zeroprobs" in out and "= [OOV] 0.00000000 [ -inf ]" in out
    assert Path("oov").read_bytes() == b"rome\t2\r\n" * 2


def test_checktext(ask, trained):
    assert ask("checktext", "Anna goes to Paris") == ["YES | Anna goes to Paris"]
    for option in ("-step 3", "-accurate"):
        assert ask(f"checktext {option}", "Anna goes to Paris") == ["NO | Anna goes to Paris"]
    assert ask("checktext", "goes to\nto to to. The train goes\nThe train goes. To London") == [
        *("NO | goes to", "YES | to to to. The train goes", "NO | The train goes. To London")
    ]
    write("lines.txt", "the train goes\n\ngoes train the\n")
    totals = "All texts: 2\r\nExists texts: 1\r\nNot exists texts: 1\r\n"
    for _ in range(2):
        run = trained("-method checktext -r-arpa lm.arpa -r-text lines.txt -w-text out.txt")
        assert run.out == totals + "\r\n"
    rows = "1 | YES | the train goes\r\n2 | NO | goes train the\r\n"
    assert Path("out.txt").read_bytes().decode() == (rows + totals) * 2


def test_counts_find_and_fixcase(ask, trained):
    assert ask("counts", "ticket costs 7 pounds") == ["2 [3gram] | ticket costs 7 pounds"]
    assert ask("counts -ngrams bigram", "goes to London.") == ["1 [2gram] | goes to London."]
    trained("-method counts -r-arpa lm.arpa -text 'the train goes to' -w-text out.txt")
    assert Path("out.txt").read_bytes() == b"2 | the train goes to\r\nCounts 3grams: 2\r\n"
    assert ask("find", "Anna GOES north") == ["Anna GOES", "GOES north"]
    assert ask("fixcase", "anna goes to london. 42 zebras") == ["Anna goes to London. 42 zebras"]


def test_sentences(trained):
    for _ in range(2):
        trained("-method sentences -gen 3 -r-arpa lm.arpa -confidence -w-text out.txt")
    lines = Path("out.txt").read_text("utf-8").splitlines()
    assert len(lines) == 6 and lines[:3] == lines[3:]
    assert all(line.startswith("<s> ") and line.endswith(" </s>") for line in lines)
    assert "needs -gen" in trained("-method sentences -r-arpa lm.arpa", status=2).err


def test_tokens(old):
    def printed(text, options=""):
        return old(f"-method tokens {options}", stdin=text).out.removesuffix("\r\n\r\n")

    assert printed("Hello World?\n") == '[["Hello","World","?"]]'
    assert printed('[ ["Hello", "World", "?"], ["No", "."] ]') == "Hello World?\r\nNo."
    assert printed("[see note]") == '[["[","see","note","]"]]'
    assert (
        printed('"so" be it. [ok]', "-allow-uppers")
        == r'[["\"","So","\"","be","it","."],["[","Ok","]"]]'
    )
    write("in/a.txt", 'one ,two!three\n\n"four" ","\n')
    old("-method tokens -r-tokens-text in/a.txt -w-tokens-json a.json")
    listed = [[["one", ",", "two", "!"], ["three"]], [['"', "four", '"', '"', ",", '"']]]
    assert Path("a.json").read_text("utf-8") == json.dumps(listed, indent=4) + "\n"
    old("-method tokens -r-tokens-json a.json -w-tokens-text a.txt -allow-uppers")
    assert Path("a.txt").read_text("utf-8").startswith('One, two!\nThree\n"Four"')
    old("-method tokens -r-tokens-path in -w-tokens-path lists -ext txt")
    assert Path("lists/a.json").read_bytes() == Path("a.json").read_bytes()
    old("-method tokens -r-tokens-path lists -w-tokens-path out -ext json")
    old("-method tokens -r-tokens-text in/a.txt -w-tokens-text in/a.txt")
    assert Path("in/a.txt").read_bytes() == Path("out/a.txt").read_bytes()
    write("bad.json", '[\n    [["a"]],\n    [[1]]\n]')
    run = old("-method tokens -r-tokens-json bad.json -w-tokens-text a.txt", status=1)
    assert "bad.json, line 3" in run.err and Path("a.txt").read_text("utf-8").startswith("One")


def test_containers_and_info(trained):
    start = f"{COMMON} -method train -allow-unk -interpolate"
    secret = "-bin-password 911 -bin-name demo -bin-author me"
    trained(f"{start} -corpus text.txt -w-bin lm.alm -w-vocab v -w-bin-all {secret}")
    lines = trained("-method info -r-bin lm.alm").out.split("\r\n")
    assert {"* Name: demo", "* Encryption: AES128", "* N-gram size: 3", "* Author: me"} < {*lines}
    trained(f"{start} -r-bin lm.alm -bin-password 911 -w-arpa again.arpa")
    assert arpa("again.arpa") == arpa("lm.arpa")
    run = trained("-method ppl -r-bin lm.alm -bin-password 912 -text train", status=1)
    assert "password" in run.err
    trained(f"{start} -corpus text.txt -w-bin small.alm -w-bin-arpa -bin-aes 128")
    trained(f"{COMMON} -method train -corpus text.txt -w-bin closed.alm -lower-case")
    assert alm.verify("small.alm").ok and alm.verify("closed.alm").ok
    trained("-method train -r-bin closed.alm -w-bin copy.alm -w-arpa copy.arpa -w-map copy.map")
    assert "<unk>" not in arpa("copy.arpa") and alm.open("copy.alm").has_counts
    assert "* Alphabet: abc" in trained("-method info -r-bin small.alm").out
    outs = [
        trained(f"-method ppl -text 'a train' -r-{m}").out
        for m in ("bin small.alm", "arpa lm.arpa")
    ]
    packed, plain = (float(out.split()[-1]) for out in outs)
    assert packed == pytest.approx(plain, 1e-5)


@pytest.mark.parametrize("method", ["info", "ppl -text a", "train -w-arpa out.arpa"])
def test_the_original_s_containers_are_refused_with_the_way_out(old, method):
    Path("lm.alm").write_bytes(bytes(range(256)))
    assert "-r-bin and either -w-arpa" in old(f"-r-bin lm.alm -method {method}", status=1).err


def test_both_spellings_and_options_without_effect(trained):
    idle = [
        f"-{n}" if o.kind == SWITCH else f"--{n}=1" for n, o in GROUPS["without effect"].items()
    ]
    trained(
        "--alphabet=a-z --size=3 --smoothing=wittenbell --method=train --w-arpa=out --allow-unk "
        f"--interpolate --corpus=text.txt {' '.join(idle)}"
    )
    assert arpa("out") == arpa("lm.arpa")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("-method train -smothing wittenbell", 2, "did you mean -smoothing?"),
        ("-method trian", 2, "did you mean train?"),
        ("-method train -debug high", 2, "-debug takes a whole number"),
        ("-method train -w-arpa -corpus text.txt", 2, "-w-arpa needs a value"),
        ("-method train text.txt", 2, "follows no option"),
        ("--quiet train lm.db text.txt", 2, "after the command"),
        ("--order 3 train lm.db text.txt", 2, "after the command"),
        ("-size 3", 2, "give a -method"),
        ("-method train -corpus text.txt", 2, "needs -w-arpa"),
        ("-method train -corpus text.txt -w-arpa o -only-good", 2, "list of -goodwords"),
        ("-method train -r-map lm.map -r-vocab gone -w-arpa o", 1, "gone: no such file"),
        ("-method train -corpus text.txt -w-map m -w-arpa no/o", 1, "cannot write no/o"),
        ("-method train -corpus text.txt -w-arpa text.txt", 1, "something else too"),
        ("-method train -corpus . -w-words text.txt", 1, "something else too"),
        ("-method train -corpus text.txt -w-map m -w-vocab m", 1, "something else too"),
        ("-method train -corpus text.txt -w-map lm.arpa", 1, "is an ARPA model"),
        ("-method find -r-arpa lm.arpa -r-text text.txt -w-text text.txt", 1, "something else"),
        ("-method mix -mix static -r-arpa lm.arpa -mix-arpa2 lm.arpa -w-arpa o", 2, "no gap"),
    ],
)
def test_mistakes_are_named_and_change_nothing(trained, line, status, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in trained(line, status=status).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_json_and_variables(old, cli, monkeypatch):
    monkeypatch.setenv("ALM_SMOOTHING", "addsmooth")
    monkeypatch.setenv("ALM_SIZE", "1")
    monkeypatch.setenv("ALM_W-ARPA", "lm.arpa")
    monkeypatch.setenv("ALM_W_MAP", "lm.map")
    monkeypatch.setenv("ALM_LOWER_CASE", "1")
    listed = {"method": "train", "size": "2", "corpus": "gone.txt", "allow-unk": "true"}
    listed |= {"all-grams": True, "lower-case": False, "delta": None, "bin-password": "secret"}
    write("config.json", json.dumps(listed))
    assert "from config.json" in old("-r-json config.json", status=1).err
    old("-r-json config.json -corpus text.txt -w-json saved.json")
    assert json.loads(Path("saved.json").read_text()) == {
        **{"method": "train", "size": 2, "corpus": "text.txt", "smoothing": "addsmooth"},
        **{"allow-unk": True, "all-grams": True, "w-arpa": "lm.arpa", "w-map": "lm.map"},
    }
    model = arpa("lm.arpa")
    assert "to London" in model and Path("lm.map").exists()
    Path("lm.arpa").unlink()
    monkeypatch.delenv("ALM_LOWER_CASE")
    monkeypatch.setenv("ALM_R_JSON", "saved.json")
    cli()
    assert arpa("lm.arpa") == model
    write("config.json", '{"sise": 3}')
    assert (
        "config.json: unknown option sise; did you mean size?"
        in old("-r-json config.json", status=2).err
    )


def test_log(old):
    old("-method ppl -r-arpa gone.arpa -text a -log errors.log", status=1)
    assert "ERROR gone.arpa: no such file" in Path("errors.log").read_text()


def test_every_method_has_help_and_an_example_that_runs(trained):
    assert tuple(METHODS) == OPTIONS["method"].kind
    write("banned.txt", "goes to\n")
    Path("parts").mkdir()
    trained("-method train -corpus text.txt -size 3 -w-map parts/a.map -w-vocab parts/a.vocab")
    trained("-method train -corpus text.txt -size 2 -w-arpa other.arpa -w-bin lm.alm")
    for method in METHODS:
        example = trained(f"-method {method} -h").out.split("Example:\n  alm ")[1]
        assert example.startswith(f"-method {method} ")
        trained(example)
    assert trained("-method ppl -V").out.startswith("alm ")


def test_each_style_loads_only_its_own_code(cli):
    def loaded(*arguments):
        code = f"import sys, alm.cli; alm.cli.main({arguments}); print(*sys.modules)"
        return subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert "alm.cli.legacy" not in loaded("tokenize", "--text", "a")
    cli("train", "lm.db", "--text", "a")
    scoring = loaded("ppl", "lm.db", "--text", "a", "--threads", "1")
    assert "sqlite3" in scoring
    assert not {"pydantic", "urllib.request", "numba", "llvmlite", "rich"} & set(scoring)
    assert "typer" not in loaded("-method", "tokens", "-text", "a")
