import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

import alm

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_json_there_and_back(cli):
    tokens = cli("tokenize", "--json", stdin='Hello World?\n\nКот спит.Пёс "лает\\"').out
    assert tokens.split("\n")[:2] == ['[["Hello","World","?"]]', "[]"]
    assert json.loads(tokens.split("\n")[2])[1] == ["Пёс", '"', "лает", "\\", '"']
    assert cli("detokenize", stdin=tokens).out == 'Hello World?\n\nКот спит. Пёс "лает \\"\n'


def test_lines_there_and_back(cli):
    tokens = cli("tokenize", "--text", '["Go. Now," he said]\n\n<s> Yes! </s>').out
    assert tokens == '[ " Go .\nNow , " he said ]\n<s> Yes ! </s>\n'
    assert cli("detokenize", stdin=tokens).out == '["Go.\nNow," he said]\n<s> Yes! </s>\n'


def test_classes_show_what_is_counted(cli):
    assert (
        cli("tokenize", "--classes", stdin="<s> Owls ate 5. </s>").out == "owls ate <num> <punct>\n"
    )
    assert cli("tokenize", "--drop-punctuation", stdin="Owls, 5.").out == "Owls 5\n"


def test_files_and_folders(cli):
    Path("texts/more").mkdir(parents=True)
    Path("texts/a.txt").write_bytes("\ufeffOne\r\ntwo.".encode())
    Path("texts/more/b.txt.gz").write_bytes(gzip.compress(b"three"))
    Path("c.jsonl").write_text('{"text": "Four. Five"}\n')
    assert cli("tokenize", "texts", "--paragraphs").out == "One two .\nthree\n"
    assert cli("tokenize", "c.jsonl", "--field", "text").out == "Four .\nFive\n"
    Path("tokens.jsonl").write_text('[["Six", "."]]\n')
    assert cli("detokenize", "tokens.jsonl").out == "Six.\n"
    assert cli("tokenize", stdin="").out == ""


def test_mistakes_get_one_line(cli):
    assert "no such file" in cli("tokenize", "missing.txt", status=1).err
    assert "not both" in cli("tokenize", "a.txt", "--text", "a", status=2).err
    assert "line 2: expected a JSON" in cli("detokenize", stdin='[]\n[["a"', status=1).err
    assert "line 1: expected a JSON" in cli("detokenize", "--json-only", stdin="a b", status=1).err
    assert "missing.py" in cli("tokenize", "--word-script", "missing.py", status=1).err


def test_a_sentence_needs_no_compiler():
    code = (
        "import sys; from alm import tokenize; tokenize('Mr. Owl ate 5 mice.');"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def unigrams(path):
    section = Path(path).read_text("utf-8").split("\\1-grams:\n")[1].split("\n\n")[0]
    return {line.split("\t")[1] for line in section.split("\n")}


def test_a_model_lends_its_settings_and_spellings(cli):
    Path("bad.txt").write_text("mice\n")
    Path("good.txt").write_text("T34\nzebra\n")
    Path("a.txt").write_text("Owls in Paris hunt mice, owls in Paris hunt 5 T34.\n")
    lists = ("--bad-words", "bad.txt", "--good-words", "good.txt")
    cli("train", "lm.db", "a.txt", "--arpa", "lm.arpa", "--drop-punctuation", *lists)
    words = "owls in Paris hunt <unk> <num> T34 zebra"
    assert unigrams("lm.arpa") == {"<s>", "</s>", *words.split()}
    assert "hunt <unk> owls" in Path("lm.arpa").read_text()
    text = "OWLS in paris, hunt mice 77 t34 zebra"
    assert cli("tokenize", "--model", "lm.db", "--text", text).out == words + "\n"
    assert alm.tokenize("Bats hunt!", model=alm.open("lm.db")) == [["<unk>", "hunt"]]


def test_classes_show_the_text_that_trains_the_same_model(cli):
    corpora = (EXAMPLES / "en.txt", EXAMPLES / "ru.txt")
    Path("tokens.txt").write_text(cli("tokenize", "--classes", *corpora).out, "utf-8")
    cli("train", "raw.db", *corpora)
    cli("train", "tokens.db", "tokens.txt", "--pretokenized")
    query = "select w1, w2, w3, count from trigrams order by 1, 2, 3"
    assert alm.open("raw.db").sql(query) == alm.open("tokens.db").sql(query) != []


def test_a_store_asks_for_its_script_again(cli):
    script = ("--word-script", EXAMPLES / "stem.py")
    cli("train", "lm.db", EXAMPLES / "en.txt", *script)
    assert alm.open("lm.db").spellings(["sells", "sell"]) == ["<unk>", "sell"]
    assert b"ENDINGS" not in Path("lm.db").read_bytes()
    for command in (("ppl", "lm.db"), ("tokenize", "--model", "lm.db"), ("train", "lm.db", "-")):
        assert "stem.py" in cli(*command, stdin="a", status=1).err
    assert cli("tokenize", "--model", "lm.db", *script, stdin="counting").out == "count\n"
    assert cli("ppl", "lm.db", "--json", *script, stdin="counting").json["oovs"] == 0


def test_a_failing_script_changes_nothing(cli):
    Path("fussy.py").write_text("def run(word, context):\n    return word.encode('ascii').decode()")
    cli("train", "lm.db", EXAMPLES / "en.txt", "--word-script", "fussy.py")
    before = alm.open("lm.db").sql("select * from trigrams")
    failed = cli("train", "lm.db", EXAMPLES / "ru.txt", "--word-script", "fussy.py", status=1)
    assert "fussy.py failed on 'Паром'" in failed.err
    assert alm.open("lm.db").sql("select * from trigrams") == before


@pytest.mark.parametrize(
    "listed",
    [
        '[[["Hi","!"],["Yes","."]],[["No"]]]',
        '[\r\n \r\n\t[\r\n\t\t["Hi", "!"], ["Yes", "."]\r\n\t],\r\n\t[["No"]]\r\n]\r\n',
        '[\n["Hi", "!", "Yes", "."],\n["No"]\n]',
        '[["Hi","!"],["Yes","."]]\n[["No"]]\n',
    ],
)
def test_detokenize_reads_json_however_it_is_laid_out(cli, tmp_path, listed):
    (tmp_path / "tokens.json").write_bytes(listed.encode())
    assert cli("detokenize", "tokens.json").out == "Hi! Yes.\nNo\n"
    for damaged in (f"// tokens\n{listed}", listed.rstrip()[:-1], f"{listed} ]"):
        (tmp_path / "tokens.json").write_bytes(damaged.encode())
        assert "tokens.json, line" in cli("detokenize", "tokens.json", status=1).err
