"""Text options: what each does to the counted tokens, and how they travel with a model."""

import json
import pickle
from pathlib import Path

import pytest

from alm import tokenize
from alm.runtime.errors import DataError, UsageError
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings

EXAMPLES = Path(__file__).parent.parent / "examples"
STEM, COUNTRIES = EXAMPLES / "stem.py", EXAMPLES / "countries.py"


def counted(text, **options):
    return " ¦ ".join(" ".join(s) for s in tokenize(text, classes=True, **options))


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({"pretokenized": True}, "Hi,\t5.  a\xa0b\x0cc", "hi, 5. a\xa0b\x0cc"),
        ({"pretokenized": True}, "<S> a <s> </S> <UNK> </s>\n<s> </s>", "a <unk> <unk> <unk>"),
        ({"pretokenized": True}, "<s>a b</s>", "<s>a b</s>"),
        ({"pretokenized": True, "drop_punctuation": True}, "a , b-c ...", "a b-c"),
        ({"pretokenized": True, "bad_words": ["B"]}, "a b", "a <unk>"),
        ({"chars": True}, " Да, \t\xa0и\u0306 \n<s> 5 </s>", "д а , <space> й ¦ 5"),
        ({"chars": True, "alphabet": "ab"}, "ab c", "a b <space> <unk>"),
        ({"chars": True, "drop_punctuation": True}, "- a , - b ! ?\n. .", "a <space> b"),
        ({"look_alikes": ['"u";"и"']}, "кuт", "кит"),
        ({"keep_case": True}, "Owls Hunt", "Owls Hunt"),
        ({"paragraphs": True}, "a\r\nb\r\n \r\nc\nd", "a b ¦ c d"),
        ({"alphabet": "а-яё"}, "Ёж-то cat 5", "ёж-то <unk> <num>"),
        ({"abbrs": ["Бут."]}, "бут. воды", "бут. воды"),
        ({"domain_zones": [".lan", "дом"]}, "nas.lan мой.дом", "<url> <url>"),
        ({"keep_stress": True}, "за\u0301мок", "за\u0301мок"),
        ({"spell_classes": "num|punct"}, "5, XIV 1-2", "5 , xiv <range>"),
        ({"spell_classes": ["rnum"]}, "5 XIV", "<num> xiv"),
        ({"spell_classes": "all", "unk_classes": "url"}, "5, a.com", "5 , <unk>"),
        ({"unk_classes": "all", "spell_classes": "num"}, "5 XIV, a", "5 <unk> <unk> a"),
        ({"drop_punctuation": True}, "«Да», $5. ***\n?!\nНет!", "да <num> ¦ нет"),
        (
            {"good_words": ["T34", "C++", "i"]},
            "t34, (C++) T35",
            "t34 <punct> <isolat> c++ <isolat> <anum>",
        ),
        ({"bad_words": ["Кот", "13"]}, "КОТ кoт 13 14", "<unk> <unk> <unk> <num>"),
        ({"bad_words": ["Cat"], "keep_case": True}, "cat Cat", "cat <unk>"),
        ({"good_words": ["a"], "only_good": True}, "A b 5", "a <unk> <num>"),
        ({"bad_words": ["b"], "unknown_word": "UNK"}, "a b <unk>", "a unk unk"),
        ({"mixed_scripts": "keep"}, "кoт", "кoт"),
        ({"mixed_scripts": "unknown"}, "кoт USB-порт", "<unk> usb-порт"),
        ({"look_alikes": {"u": "и"}}, "кuт КUТ кoт", "кит кит кoт"),
        (
            {"word_script": STEM},
            "Owls hunted Miles. Совами 5",
            "owl hunt miles <punct> ¦ сов <num>",
        ),
        ({"word_script": lambda word: word[:2]}, "owls hunt", "ow hu"),
        ({"word_script": lambda w, c: "".join(c) or None}, "a b e. D e", "a a ab <punct> ¦ d d"),
        ({"word_script": lambda w, c: {"a": "", "b": "</s>"}.get(w)}, "a\na b c", "<unk> c"),
        (
            {"class_script": COUNTRIES, "user_classes": "usa|russia"},
            "США, РФ",
            "<usa> <punct> <russia>",
        ),
        (
            {"class_script": lambda t, w: "ok" if w == "7" else "no", "user_classes": "x"},
            "7 8",
            "<x> <num>",
        ),
    ],
)
def test_options(options, text, expected):
    assert counted(text, **options) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colour": 1}, "unknown option 'colour'"),
        ({"raw": True, "chars": True}, "exclude each other"),
        ({"spell_classes": "nums"}, "no class is named nums"),
        ({"spell_classes": "num", "unk_classes": "num"}, "<num> is in both"),
        ({"only_good": True}, "needs a list"),
        ({"user_classes": "usa"}, "need each other"),
        ({"user_classes": "num", "class_script": COUNTRIES}, "built in"),
        ({"unknown_word": "a b"}, "one word"),
        ({"alphabet": "123"}, "no letter"),
    ],
)
def test_senseless_options_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        TextSettings.from_options(**options)


def test_good_words_are_spelled_as_text_is_counted():
    assert TextSettings.from_options(good_words=["don’t", "кoт"]).good_words == ("don't", "кот")


def test_lists_are_read_as_people_save_them(tmp_path):
    path = tmp_path / "good.txt"
    path.write_bytes("\ufeffёж\r\n\r\n  T34 \r\nе\u0308ж".encode())
    assert TextSettings.from_options(good_words=path).good_words == ("T34", "ёж")
    path.write_text("a\nnew york\n")
    with pytest.raises(DataError, match=r"good\.txt, line 2: expected one word"):
        TextSettings.from_options(good_words=path)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def run(word, context): return 1 / 0", r"bad\.py failed on 'owl': ZeroDivisionError"),
        ("def run(word, context): raise SystemExit", r"bad\.py failed on 'owl'"),
        ("def run(word, context): return 'a b'", r"bad\.py returned 'a b' for 'owl'"),
        ("def run(word): return 5", r"bad\.py returned 5 for 'owl'"),
        ("def init(): 1 / 0", r"bad\.py failed to start"),
        ("def run(", r"bad\.py failed to start: SyntaxError"),
        ("", r"bad\.py defines no function named run"),
    ],
)
def test_a_failing_script_is_named(tmp_path, code, message):
    (tmp_path / "bad.py").write_text(code)
    with pytest.raises(DataError, match=message):
        counted("owl", word_script=tmp_path / "bad.py")


def test_an_encoder_outlives_a_scripts_failure():
    encoder = TextEncoder(TextSettings.from_options(word_script=lambda word: word[1] + word))
    with pytest.raises(DataError):
        encoder.encode(b"ab c\n")
    assert [encoder.forms[i] for i in encoder.encode(b"ab\n").ids] == ["<s>", "bab", "</s>"]


def test_stored_settings_hold_lists_but_no_code(tmp_path):
    settings = TextSettings.from_options(bad_words=["b"], word_script=STEM, keep_case=True)
    text = json.dumps(settings.to_json())
    stored = TextSettings.from_json(json.loads(text))
    assert stored == settings == pickle.loads(pickle.dumps(settings))
    assert "def run" not in text
    for ask in (stored.for_adding, stored.for_query):
        with pytest.raises(DataError, match=r"stem\.py.*--word-script"):
            ask()
    copy = tmp_path / "renamed.py"
    copy.write_bytes(STEM.read_bytes().replace(b"\n", b"\r\n"))
    assert stored.for_adding(word_script=copy, keep_case=True) == settings
    with pytest.raises(DataError, match="--word-script"):
        stored.for_adding(word_script=COUNTRIES)
    with pytest.raises(DataError, match="--bad-words"):
        stored.for_adding(word_script=STEM, bad_words=["c"])
    with pytest.raises(DataError, match="it has --raw, not --chars"):
        stored.for_adding(word_script=STEM, chars=True)
    assert stored.for_query(word_script=STEM, chars=True).mode == "chars"


def test_a_vocabulary_implies_settings():
    assert TextSettings.for_words(["a", "<unk>"]).mode == "pretokenized"
    settings = TextSettings.for_words(["a", "<num>"])
    assert TextEncoder(settings).forms_of(["5", "XIV", ",", "1-2"]) == [
        "<num>",
        "<num>",
        ",",
        "1-2",
    ]
    assert TextEncoder(settings.for_query(unk_classes="range")).forms_of(["1-2"]) == ["<unk>"]


def test_flags_reproduce_settings(cli):
    options = {"spell_classes": "num,url", "alphabet": "a-c", "keep_case": True}
    flags = TextSettings.from_options(**options).as_flags()
    text = "Ab d 5 1-2"
    assert cli("tokenize", "--classes", "--text", text, *flags).out == "Ab <unk> 5 <range>\n"


def test_single_words_get_the_forms_of_training():
    settings = TextSettings.from_options(bad_words=["b"], drop_punctuation=True)
    words = ["<s>", "</S>", "<unk>", "<num>", "<punct>", "1500", "B", ",", "Кoт", "a,b"]
    forms = ["<s>", "</s>", "<unk>", "<num>", "", "<num>", "<unk>", "", "Кот", "a,b"]
    assert TextEncoder(settings).forms_of(words) == forms
