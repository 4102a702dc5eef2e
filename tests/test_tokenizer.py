"""The rules of raw text: tokens, sentence ends and classes."""

import pytest

from alm import detokenize, tokenize


def shown(text, **options):
    return " ¦ ".join(" ".join(sentence) for sentence in tokenize(text, **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Кот спит.Пёс лает!Кто там???никто.", "Кот спит . ¦ Пёс лает ! ¦ Кто там ??? ¦ никто ."),
        ("It is done.Next one", "It is done . ¦ Next one"),
        ("it is done.then we left", "it is done . ¦ then we left"),
        ("Open file.txt, or отчёт.docx.", "Open file.txt , or отчёт.docx ."),
        ("Pi is 3.14. It is not 3,15", "Pi is 3.14 . ¦ It is not 3,15"),
        ("Он, т.е. Иван, ушёл", "Он , т.е. Иван , ушёл"),
        ("Ask Mr. Smith. Dr. Who left.", "Ask Mr. Smith . ¦ Dr. Who left ."),
        ("Это А. С. Пушкин и А.С.Грин.", "Это А. С. Пушкин и А. С. Грин ."),
        ("Пришёл А. Я. Иванов", "Пришёл А. Я . Иванов"),
        ("So am I. Then go.", "So am I . ¦ Then go ."),
        ("Это он. Она на ул.Мойки", "Это он . ¦ Она на ул. Мойки"),
        ("В 1812 г. Москва горела, а г. Тверь нет", "В 1812 г. ¦ Москва горела , а г. Тверь нет"),
        ("За 5 руб. за штуку и т. д. Вот", "За 5 руб. за штуку и т. д. ¦ Вот"),
        ("Театр им. Чехова. Дай им. Они ждут", "Театр им . Чехова . ¦ Дай им . ¦ Они ждут"),
        ("The U.S. Army left the U.S. Then rain", "The U.S. Army left the U.S. ¦ Then rain"),
        ("See No. 5. No. It is 6", "See No . 5 . ¦ No . ¦ It is 6"),
        ("1. Buy milk. 2. Go home", "1 . Buy milk . ¦ 2 . Go home"),
        (
            "See https://a.org/b?c=1. Or (www.b.ru/x_(y)),",
            "See https://a.org/b?c=1 . ¦ Or ( www.b.ru/x_(y) ) ,",
        ),
        ("Mail bob.k@mail.example.com.", "Mail bob.k@mail.example.com ."),
        ("ждал... потом ждал...Потом… и всё", "ждал ... потом ждал ... ¦ Потом … и всё"),
        ("Ушёл. …Утром вернулся", "Ушёл . ¦ … Утром вернулся"),
        ('"Stop. Now." Then "Go!" he said.', '" Stop . ¦ Now . " ¦ Then " Go ! " he said .'),
        ("— Кто там? — спросил он. — Я!", "— Кто там ? — спросил он . ¦ — Я !"),
        ("«Да». (Тихо.) Нет", "« Да » . ¦ ( Тихо . ) ¦ Нет"),
        ("An (unclosed one. It ends. Here", "An ( unclosed one . ¦ It ends . ¦ Here"),
        ("He won (!) Gold", "He won ( ! ) Gold"),
        ("don't don’t д'Артаньян dogs' 'em", "don't don’t д'Артаньян dogs ' 'em"),
        ("кто-то well-known--so—yes", "кто-то well-known -- so — yes"),
        ("за\u0301мок co\xadop _seen_ a_b AT&T", "за\u0301мок co\xadop _ seen _ a_b AT&T"),
        ("Hi👨‍👩‍👧👍🏽🇫🇷1️⃣ :) Bye", "Hi 👨‍👩‍👧 👍🏽 🇫🇷 1️⃣ :) ¦ Bye"),
        ("café λόγος 中文。हिन्दी", "café λόγος 中文 。 ¦ हिन्दी"),
        ("@bob-1 #тег #1 a&amp;b", "@bob-1 #тег # 1 a &amp; b"),
        ("$5, -5 and 50% 2+2=4", "$ 5 , -5 and 50 % 2 + 2 = 4"),
        ("a\xa0b\u2003c.\xa0D", "a b c. D"),
        ("one\ntwo\r\n\nthree\rfour", "one ¦ two ¦ three ¦ four"),
        ("<s>a <s>b</s> c</s>", "<s> a < s > b < / s > c </s>"),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert shown(text) == expected


CLASSES = {
    "<num>": "42 3.14 1,5 -5 +7 1,000,000 .5 XIV MCMXC iii Ⅻ ٣",
    "<url>": "https://example.org/a www.example.com example.ru сайт.рф bob@example.com 192.168.1.1",
    "<date>": "18.07.2004 2004-07-18 07/18/2004 1.2.03",
    "<time>": "09:30:15 9pm",
    "<abbr>": "1st 22nd 2-й 20-го 1990s т.е. U.S.",
    "<anum>": "T34 39km 895-M-86 99.99.99 covid-19 м²",
    "<math>": "+ = % ± /",
    "<range>": "1-2 5–7 1,5-2",
    "<aprox>": "~93 10~20",
    "<score>": "2:1 01:04",
    "<dimen>": "200x300 2×4 3х4х5",
    "<fract>": "5/20 ½",
    "<punct>": ". , … ?! : — -",
    "<specl>": "№ @ & 😀 :-)",
    "<isolat>": '( ] « ” " &quot;',
    "<currency>": "$ € ₽",
    "<greek>": "α Ω",
    "<route>": "→ ⇒ ->",
    "<pcards>": "♠ ♦",
    "<unk>": "<unk> <UNK> " + "x" * 101,
    None: "I mix did civil MIX V кто-то λόγος Mr. file.txt main.py " + "x" * 100,
}


@pytest.mark.parametrize("name", CLASSES)
def test_classes(name):
    for token in CLASSES[name].split():
        [[found]] = tokenize(token)
        assert (found, found.token_class) == (token, name)
        assert shown(token, classes=True) == (name or token.lower())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("кoт hеllо Мoсквa-Сity", "кот hello москва-city"),
        ("copт", "сорт"),
        ("cop сор iPhoneом USB-порты ΔT", "cop сор iphoneом usb-порты δt"),
        ("за\u0301мок бóльшая cafe\u0301 и\u0306од", "замок большая café йод"),
        ("don’t co\xadop a\u2011b", "don't coop a-b"),
        ("a \u200b \x07 b", "a b"),
        ("<s> a <s> </s> b </S>", "a <math> s <math> <math> <math> s <math> b"),
        ("\x1b[1;31mred\x1b[m ink", "red ink"),
        ("costs <num>", "costs <num>"),
    ],
)
def test_words_are_counted_in_one_spelling(text, expected):
    assert shown(text, classes=True) == expected


def test_tokens_know_their_place():
    text = "Ёж\xa0ест 😀5.\r\n\ud800 Да"
    tokens = [token for sentence in tokenize(text) for token in sentence]
    assert tokens == ["Ёж", "ест", "😀", "5", ".", "\ud800", "Да"]
    assert [token.start for token in tokens] == [0, 3, 7, 8, 9, 12, 14]
    assert [text[token.start : token.end] for token in tokens] == tokens


@pytest.mark.parametrize(
    "text",
    [
        "Hello World?",
        "Он сказал: «да» (тихо). Потом „нет“ — и всё…",
        'He said, "It\'s $5, or 50% off." "No," I said.',
        "The dogs' bowls are 'clean' and/or “new”.",
        "\"She said 'go' twice,\" he wrote.",
        'Now," he said, "go."',
        "a... b?! 2 + 2 = 4 :) It costs 5 € or #1.",
    ],
)
def test_conventional_text_comes_back_unchanged(text):
    assert detokenize(tokenize(text)) == text


def test_the_two_together_repair_spacing():
    assert detokenize(tokenize('Кот спит .Пёс ,( " да " )лает')) == 'Кот спит. Пёс, ("да") лает'
    assert detokenize(["I", "do", "n't", "know", "."]) == "I don't know."
    assert detokenize([]) == ""
