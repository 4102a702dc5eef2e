"""fixcase, correct, disambig and segment."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import alm
from alm.ngrams.case_hints import CaseHints
from alm.runtime import kernels
from alm.store.counts import CountStore
from alm.tasks import candidates, names
from alm.text import lines
from alm.text.encoders import TextEncoder

EXAMPLES = Path(__file__).parents[1] / "examples"
ODD_TEXT = st.lists(
    st.sampled_from(
        [
            *(
                "may",
                "New",
                "YORK",
                "teh",
                "ßen",
                "İz",
                "ǅo",
                "ΟΔΟΣ",
                "ﬁn",
                "don’t",
                "ёж",
                "42",
                "iv",
            ),
            *(" ", " ", " ", "\t", "\n", "\r\n", "\r", "\0", "\ufeff", "e\u0301", "a.b@c.org"),
            *(".", "?", "...", ",", ":", '"', "«", "--", "<s>", "</s>", "<unk>", "<num>", "😀"),
        ]
    ),
    max_size=25,
).map("".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("revising")


@pytest.fixture(scope="module")
def trained(folder):
    def train(name, corpus="en.txt", **options):
        if not (folder / name).exists():
            alm.train(folder / name, EXAMPLES / corpus, **options)
        return alm.open(folder / name)

    return train


@pytest.fixture(scope="module")
def english(trained):
    return trained("en.db")


@pytest.fixture(scope="module")
def russian(trained):
    return trained("ru.db", "ru.txt")


@pytest.fixture(scope="module")
def packed(english, folder):
    english.export(folder / "en.alm")
    return alm.open(folder / "en.alm")


@pytest.mark.parametrize(
    "text",
    [
        "He came in May. It may rain.",
        "Mr. Brown has a brown dog and a new ferry in New York.",
        "The BBC has an iPhone, and (Anna) has none.",
        "42 gulls follow the ferry to London",
        '"Will it rain today?" asked Anna. The sea is calm... The keeper walks to the shop.',
        'Anna said, "The sea is calm." "The sea," said Anna, "is calm."',
        "Anna’s zebra is in part IV, see www.example.org/anna",
    ],
)
def test_fixcase_restores(english, packed, text):
    assert english.fixcase(text.lower()) == packed.fixcase(text.lower()) == text


def test_fixcase_uses_the_words_on_either_side(english, russian):
    assert english.fixcase("zebras new york zebras new") == "Zebras New York zebras new"
    assert english.fixcase("zebras in may zebras may") == "Zebras in May zebras may"
    text = "Он родился в городе Орёл. Над маяком кружит орёл."
    assert russian.fixcase(text.lower()) == russian.fixcase(text.upper()) == text


def test_hints_are_summed_alike_when_compiled(english, monkeypatch):
    with english.snapshot() as source:
        hints = CaseHints.of(source.counts())
    words = np.array([-1, *hints.trie.ngrams(2).reshape(-1)])
    places, odds = hints.odds_in(words)
    monkeypatch.setattr(kernels, "_budget", 0)
    assert len(np.unique(odds, axis=0)) > len(np.unique(words[places]))
    assert all(map(np.array_equal, hints.odds_in(words), (places, odds), strict=True))


def test_fixcase_keeps_the_spelling_of_unknown_words(english):
    assert english.fixcase("eBay AND McCoy and zed zed zed") == "eBay and McCoy and zed zed zed"


def test_fixcase_takes_a_repeated_unknown_word_for_a_name(english, monkeypatch):
    monkeypatch.setattr(names, "_FEWEST_KNOWN", 0)
    text = "the dog barks at zoltan and the keepers. " + "she likes zoltan. " * 4
    assert english.fixcase(text).startswith("The dog barks at Zoltan and the keepers.")
    assert "Zoltan" not in english.fixcase(text, keep_unknown=True)


def test_fixcase_from_arpa_files(english, trained, folder):
    english.export(folder / "best.arpa")
    assert alm.open(folder / "best.arpa").fixcase("the bbc in london") == "The BBC in London"
    trained("cased.db", keep_case=True).export(folder / "cased.arpa")
    text = "A new ferry may come to New York in May with an iPhone."
    assert alm.open(folder / "cased.arpa").fixcase(text.lower()) == text


def test_fixcase_of_tokens_and_of_characters(trained):
    model = trained("split.db", pretokenized=True)
    assert model.fixcase("<s> the bbc <unk> </s>\n") == "<s> The BBC <unk> </s>\n"
    assert trained("chars.db", chars=True, order=5).fixcase("the bbc made") == "The BBC made"


def test_hints_of_a_part_are_those_of_the_whole(english):
    tokens = TextEncoder(english.settings).encode(b"a new york ferry may come in may\n")
    with english.snapshot() as source:
        found = []
        for hints in (source.case_hints(tokens), CaseHints.of(source.counts())):
            places, odds = hints.odds_in(hints.vocabulary.find(tokens.forms)[tokens.ids])
            found.append((places.tolist(), odds.tolist()))
    assert found[0] == found[1]
    assert {2, 5, 8} <= set(found[0][0])


@given(ODD_TEXT)
def test_fixcase_changes_nothing_but_case(packed, text):
    fixed = packed.fixcase(text)
    assert [char.casefold() for char in fixed] == [char.casefold() for char in text]


@given(ODD_TEXT, st.sampled_from(["fixcase", "correct", "segment"]), st.booleans())
def test_the_changes_listed_are_those_made(packed, text, command, paragraphs):
    revisions = list(getattr(packed, f"iter_{command}")(text, paragraphs=paragraphs))
    revised = [line for revision in revisions for line in revision.lines()]
    whole = ""
    for line, (new, changes) in zip(text.encode().splitlines(True), revised, strict=True):
        line = line.decode()
        for change in reversed(changes):
            assert line[change.start : change.end] == change.old != change.new
            line = line[: change.start] + change.new + line[change.end :]
        assert line.rstrip("\r\n") == new.rstrip("\r\n")
        whole += line
    assert whole == "".join(revision.text for revision in revisions)


def test_files_keep_their_bytes(cli, english, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 16)
    text = "\ufeffthe  bbc\r\n\r\n\tin london\0\rand\nthe sea"
    Path("a.txt").write_bytes(text.encode())
    assert cli("fixcase", english.path, "a.txt").out == (
        "\ufeffThe  BBC\r\n\r\n\tIn London\0\rAnd\nThe sea"
    )
    assert cli("fixcase", english.path, "a.txt", "--paragraphs").out == (
        "\ufeffThe  BBC\r\n\r\n\tIn London\0\rand\nthe sea"
    )
    Path("b.txt").write_bytes("café".encode("cp1252"))
    assert (
        cli("fixcase", english.path, "b.txt", "b.txt", "--encoding", "cp1252").out == "Café\nCafé"
    )
    assert "line 1" in cli("fixcase", english.path, "b.txt", status=1).err


def test_only_the_field_of_a_record_changes(cli, english):
    records = '{"a": "the bbc", "n": 1.10, "b": {"t":"the bbc"}}\n{"b": {"t": null}}\n'
    arguments = "fixcase", english.path, "--field", "b.t"
    assert cli(*arguments, stdin=records).out == records.replace(':"the bbc', ':"The BBC')
    first, second = map(json.loads, cli(*arguments, "--json", stdin=records).out.splitlines())
    assert [change["start"] for change in first["changes"]] == [0, 4]
    assert second == {"text": "", "changes": []}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("The ferry leaves teh harbuor.", "The ferry leaves the harbour."),
        ("The wind comes form the north.", "The wind comes from the north."),
        ("  Teh  KEEPR   walks (to the shpo)!\r\n", "  The  KEEPER   walks (to the shop)!\r\n"),
        ("They walk to the lihgthuose.", "They walk to the lighthouse."),
        ("Anna sells 4 tickets at www.teh.org to Zoltan.", None),
        ("Will it rain to-day?", None),
    ],
)
def test_correct(english, packed, written, meant):
    assert english.correct(written) == packed.correct(written) == (meant or written)


def test_correct_learns_the_names_of_a_text(packed):
    text = "The dog barks at Zoltan. " * 6
    assert packed.correct(text + "Anna likes Zoltna.") == text + "Anna likes Zoltan."


def test_correct_reports_probabilities(cli, english):
    [change] = cli("correct", english.path, "--text", "в harbuor", "--json").json["changes"][-1:]
    assert 0.9 < change.pop("probability") <= 1
    assert change == {"start": 2, "end": 9, "old": "harbuor", "new": "harbour"}


@pytest.mark.parametrize(("edits", "head"), [(1, 24), (2, 24), (1, 3), (2, 4)])
def test_the_index_of_neighbours_misses_none(monkeypatch, edits, head):
    rng = random.Random(1)
    words = sorted({"".join(rng.choices("abя", k=rng.randint(1, 8))) for _ in range(700)})
    monkeypatch.setattr(candidates, "_FEW_PAIRS", 0)
    monkeypatch.setattr(candidates, "_HEAD", head)
    monkeypatch.setattr(candidates, "_QUERIES", 100)
    found = np.column_stack(candidates.Neighbours(words).find(words[::2], edits)).tolist()
    pairs = ((i, j, q, w) for i, q in enumerate(words[::2]) for j, w in enumerate(words))
    assert found == [[i, j] for i, j, query, word in pairs if OSA.distance(query, word) == edits]


def test_slips_by_hand():
    # Four kinds of edit at four places; an added or changed letter is one of 30.
    logs = candidates.slip_logprobs(["frm", "form", "frog", "froom"], ["from"] * 4, np.ones(4, int))
    assert 10**-logs == pytest.approx([16, 16, 480, 480])


def test_disambig_restores_accents(russian):
    assert russian.disambig("ПЕС идет,  Орел - нет.", restore="ё") == "ПЁС идёт,  Орёл - нет."


def test_disambig_tags(cli, trained):
    tagger = trained("tags.db", "tags.txt", pretokenized=True)
    arguments = "disambig", tagger.path, "--map", EXAMPLES / "tags-map.txt"
    for more in ([], ["--posteriors"]):
        out = cli(*arguments, *more, stdin="She may light the lamp\nthe light works\n").out
        assert out == "PRON AUX VERB DET NOUN\nDET NOUN VERB\n"
    assert cli(*arguments, "--lm-weight", 0, "--text", "may light").out == "AUX NOUN\n"


def test_disambig_weighs_as_the_map_says(trained):
    model = trained("tags1.db", "tags.txt", pretokenized=True, order=1)

    def chosen(numbers, **options):
        [revision] = model.iter_disambig("x", {"x": numbers}, **options)
        [change] = next(revision.lines()).changes
        return change.new, pytest.approx(change.probability, abs=1e-5)

    odds = 10 ** (model.score("NOUN") - model.score("ADJ"))
    assert chosen(["ADJ", "NOUN"]) == ("NOUN", odds / (1 + odds))
    assert chosen({"ADJ": 1, "NOUN": 0.01}) == ("ADJ", 100 / (100 + odds))
    assert chosen({"ADJ": 0, "NOUN": -2}, logmap=True) == ("ADJ", 100 / (100 + odds))
    assert chosen({"ADJ": 0.6, "NOUN": 0.4}, scale=True) == ("ADJ", 0.6)
    assert chosen({"ADJ": 1e-9, "NOUN": 0}) == ("ADJ", 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a b\n\nc\n", "line 3: 'c' has no alternative"),
        ("a b -1\n", "--logmap"),
        ("a b 0,5\n", "decimal point"),
        ("a b 1e999\n", "not a probability"),
        ("\n", "holds no words"),
        ("a b\ncafe café\n", "line 2: a map must be UTF-8"),
    ],
)
def test_bad_maps(cli, english, content, message):
    Path("map").write_text(content, "latin-1")
    assert message in cli("disambig", english.path, "--map", "map", "--text", "a", status=1).err


def test_segment(english, trained):
    text = "the dog barks at the gulls  when the wind comes from the south the sea is calm\r\n"
    first, second = "the dog barks at the gulls", "when the wind comes from the south"
    assert english.segment(text) == f"{first}.\r\n{second}, the sea is calm.\r\n"
    bare = f"{first}\r\n{second} the sea is calm\r\n"
    assert english.segment(text, punctuate=False) == bare
    assert trained("bare.db", drop_punctuation=True).segment(text) == bare
    assert english.segment("the sea is calm! the dog barks!") == "the sea is calm!\nthe dog barks!"


def test_segment_leaves_alone_punctuation_that_the_model_drops(trained):
    model = trained("bare.db", drop_punctuation=True)
    text = 'the sea is calm; anna works on the ferry. "The dog barks."'
    assert model.segment(text) == text.replace(". ", ".\n")


def test_segment_tells_marks_apart_if_the_model_does(trained, folder):
    (folder / "marks.txt").write_text("is it calm ?\nit UH is rough .\n" * 3)
    model = trained("marks.db", folder / "marks.txt", pretokenized=True)
    assert model.segment("is it calm it is rough") == "is it calm?\nit is rough."
    assert model.segment("it is rough", marks="UH", ends=["."]) == "it UH is rough."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["correct", "--error-rate", "1"], "--error-rate"),
        (["correct", "--chars"], "model of words"),
        (["segment", "--end-threshold", "nan"], "--end-threshold"),
        (["segment", "--marks", "PAUSE"], "no token 'PAUSE'"),
        (["disambig"], "--map FILE or --restore"),
        (["disambig", "--restore", "e"], "letters with accents"),
        (["disambig", "--restore", "é", "--lm-weight", "-1"], "--lm-weight"),
    ],
)
def test_bad_options(cli, english, arguments, message):
    assert message in cli(*arguments, english.path, "--text", "a", status=2).err


def test_other_types_of_model(english, packed):
    mixed = alm.open(english.path, mix_with=packed, cache=20)
    assert mixed.correct("The sea is clam.") == "The sea is calm."
    assert mixed.segment("the sea is calm anna works on the ferry").count(".") == 2

    class Alliteration:
        words, order = ("big", "bad", "mad", "</s>"), 2

        def logprobs(self, contexts, words):
            return [-1 - (c[-1][0] != w[0]) for c, w in zip(contexts, words, strict=True)]

    assert alm.open(Alliteration()).disambig("big ?", {"?": ["mad", "bad"]}) == "big bad"


def test_a_store_is_never_read_whole(english, monkeypatch):
    monkeypatch.setattr(CountStore, "_read_whole", None)
    text = '"is that london?" a boy askde the keeper'
    assert english.fixcase(text).startswith('"Is that London?"')
    assert english.correct(text).endswith("asked the keeper")
    assert english.segment(text).endswith(".")
    assert english.disambig(text, {"a": ["a", "an"]}) == text


@pytest.mark.parametrize("text", ["", "\n", " ?! \n\n", "42"])
def test_text_without_words(english, text):
    assert english.fixcase(text) == english.correct(text) == text
    assert english.disambig(text, {"a": ["b"]}) == english.segment(text, punctuate=False) == text
