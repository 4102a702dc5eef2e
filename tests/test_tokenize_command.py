import gzip
import json
import subprocess
import sys
from pathlib import Path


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
    assert cli("tokenize", stdin="").out == ""


def test_mistakes_get_one_line(cli):
    assert "no such file" in cli("tokenize", "missing.txt", status=1).err
    assert "not both" in cli("tokenize", "a.txt", "--text", "a", status=2).err
    assert "line 2: expected a JSON" in cli("detokenize", stdin='[]\n[["a"', status=1).err
    assert "line 1: expected a JSON" in cli("detokenize", "--json", stdin="a b", status=1).err
    assert "missing.py" in cli("tokenize", "--word-script", "missing.py", status=1).err


def test_a_sentence_needs_no_compiler():
    code = (
        "import sys; from alm.api.tokenize import tokenize; tokenize('Mr. Owl ate 5 mice.');"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
