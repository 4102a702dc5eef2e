"""The fast paths of the text layer, held to slow and plain twins."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alm import detokenize, tokenize
from alm.runtime import threads
from alm.text import encoders, fields, interning, raw
from alm.text.encoders import TextEncoder
from alm.text.interning import Interner, spans_of
from alm.text.paragraphs import unwrap
from alm.text.settings import TextSettings

MODES = ["raw", "pretokenized", "chars"]
PIECES = """
    owl Owl OWL oWl сова Сова СОВА кoт café é I Я им The Он no No ум Mr mr ул г т е etc Inc em tis
    XIV xiv MIX ii www com ru рф txt http:// Ph D P s st й x λ λόγος 中 ß İ ǅ ѝ ª 1 20 2004
    . . . . , ; : ! ? ... … - -- — ' ’ ‘ " « » “ ( ) _ @ # & / < > = ~ $ % + ^ 😀 <s> </s> <unk>
    """
PARTS = [*PIECES.split(), *" " * 30, *"\n\n\t\xa0\xad\u0301\u200d\u200b\x0c"]
prose = st.lists(st.sampled_from(PARTS), max_size=40).map("".join)


def sample(seed, size):
    return ("".join(random.Random(seed).choices(PARTS, k=size)) + "\n").encode()


def lines_of(encoder, text):
    return words_of(encoder.encode(text))


def words_of(tokens):
    words = [tokens.forms[i] for i in tokens.ids]
    return [words[a:b] for a, b in zip(tokens.lines, tokens.lines[1:], strict=False)]


def test_interner_numbers_like_a_dict(both_ways):
    chance = random.Random(1)
    words = ["".join(chance.choices("a\0я", k=chance.randrange(20))) for _ in range(900)]
    table, twin = Interner(), {}
    for start in range(0, 900, 300):
        batch = words[start : start + 300] + words[:20]
        assert table.find(*spans_of(batch)).tolist() == [twin.get(word, -1) for word in batch]
        expected = [twin.setdefault(word, len(twin)) for word in batch]
        assert table.add(*spans_of(batch)).tolist() == expected
    assert table.strings() == list(twin)


def test_long_strings_with_one_digest_stay_apart(monkeypatch):
    monkeypatch.setattr(interning, "_digest", lambda data, start, end: -1)
    words = ["a" * 16, "a" * 17, "a" * 15 + "b", "a" * 9 + "b" + "a" * 20, "a" * 30]
    assert Interner(words).find(*spans_of([*words, "a" * 18])).tolist() == [0, 1, 2, 3, 4, -1]


def test_pretokenized_text_matches_a_plain_split(both_ways):
    text = sample(2, 3000)
    expected = []
    for line in text.decode().split("\n")[:-1]:
        words = re.findall(r"[^ \t]+", line)
        words = words[words[:1] == ["<s>"] :]
        words = words[: len(words) - (words[-1:] == ["</s>"])]
        words = ["<unk>" if word in ("<s>", "</s>") else word for word in words]
        expected.append(["<s>", *words, "</s>"] if words else [])
    assert lines_of(TextEncoder(TextSettings(mode="pretokenized")), text) == expected


@pytest.mark.parametrize("options", [{}, {"abbrs": ["owl"], "good_words": ["сова+", "café!"]}])
def test_shapes_give_what_the_rules_give_on_each_chunk(monkeypatch, options):
    text, settings, results = sample(3, 12000), TextSettings.from_options(**options), []
    for few in (0, 1 << 30):
        monkeypatch.setattr(raw, "FEW_CHUNKS", few)
        found = TextEncoder(settings).locate(text)
        words = [found.tokens.forms[i] for i in found.tokens.ids]
        results.append((words, found.starts.tolist(), found.ends.tolist(), found.classes.tolist()))
    assert results[0] == results[1]


@pytest.mark.parametrize("mode", MODES)
def test_batches_threads_and_caches_change_nothing(monkeypatch, mode):
    text, settings = sample(4, 1500), TextSettings(mode=mode)
    expected = lines_of(TextEncoder(settings), text)
    monkeypatch.setattr(fields, "_SLICE_BYTES", 50)
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        assert lines_of(TextEncoder(settings), text) == expected
    monkeypatch.setattr(encoders, "CACHE_STRINGS", 40)
    encoder = TextEncoder(settings)
    assert [lines_of(encoder, line + b"\n")[0] for line in text.split(b"\n")[:-1]] == expected
    assert len(set(encoder.forms)) == len(encoder.forms)
    assert not {form.lower() for form in encoder.forms[3:]} & {"<s>", "</s>", "<unk>", ""}
    assert lines_of(encoder, b"") == []


@pytest.mark.parametrize("cache", [40, 1 << 20])
@pytest.mark.parametrize("options", [{}, {"drop_punctuation": True}])
@pytest.mark.parametrize("mode", MODES)
def test_blocks_may_be_begun_before_earlier_ones_are_finished(monkeypatch, mode, options, cache):
    texts = [sample(seed, size) for seed, size in enumerate([30, 200, 0, 900, 60, 200])]
    settings = TextSettings(mode=mode, **options)
    expected = [lines_of(TextEncoder(settings), text) for text in texts]
    monkeypatch.setattr(encoders, "CACHE_STRINGS", cache)
    monkeypatch.setattr(encoders, "LONG_BYTES", len(texts[3]) - 1)
    begun = list(map(TextEncoder(settings).begin, texts))
    assert [words_of(finish()) for finish in begun] == expected


@pytest.mark.parametrize("mode", MODES)
def test_located_tokens_are_the_encoded_ones(mode):
    text, encoder = sample(5, 800), TextEncoder(TextSettings(mode=mode), verbatim=True)
    found = encoder.locate(text)
    assert np.array_equal(found.tokens.ids, encoder.encode(text).ids)
    for form, start, end in zip(found.tokens.ids, found.starts, found.ends, strict=True):
        if encoder.forms[form] != "<space>":
            assert text[start:end].decode() == (encoder.forms[form] if form > 1 else "")


@given(prose | st.text(st.characters(exclude_characters="\0")))
def test_nothing_but_whitespace_is_lost_or_invented(text):
    tokens = [token for sentence in tokenize(text) for token in sentence]
    assert "".join(tokens) == "".join(text.split())
    assert all(text[token.start : token.end] == token != "" for token in tokens)


@given(prose)
def test_detokenizing_changes_only_spaces(text):
    assert detokenize(tokenize(text)).replace(" ", "") == "".join(text.split())


@given(st.text(st.characters()) | prose, st.sampled_from(MODES))
def test_any_string_gives_forms_that_a_model_can_hold(text, mode):
    for sentence in tokenize(text, classes=True, **{mode: True}):
        assert sentence
        assert all(re.fullmatch(r"[^ \t\r\n\0]+", form) for form in sentence)
        assert not {"<s>", "</s>"} & set(sentence)


@given(st.lists(st.lists(st.sampled_from(["a\n", " b \n", "\n", " \t\n"]), min_size=1)))
def test_paragraphs_do_not_depend_on_blocks(blocks):
    lines = [line for block in blocks for line in block]
    expected = "".join(
        line[:-1] + " " if line.strip() and after.strip() else line
        for line, after in zip(lines, [*lines[1:], ""], strict=False)
    )
    found = list(unwrap("".join(block).encode() for block in blocks))
    assert b"".join(found).decode() == expected
    assert all(block.endswith(b"\n") for block in found)
