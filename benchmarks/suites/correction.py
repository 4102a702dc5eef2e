"""`fixcase` and `correct` on the test sets, with order-3 stores of the raw training texts."""

import random
import re
import time
from collections import Counter

import alm
from benchmarks.rows import Row, Timing

LANGUAGES = {"en": "English", "ru": "Russian"}
ALPHABETS = {"en": "abcdefghijklmnopqrstuvwxyz", "ru": "абвгдежзийклмнопрстуфхцчшщъыьэюя"}
LETTERS = re.compile(r"[^\W\d_]+")
WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
ERROR_RATE = 0.05


def run(bench):
    for corpus, language in LANGUAGES.items():
        for name, wanted, measure in (
            ("fixcase", bench.studies, measure_fixcase),
            ("correct", bench.wants, measure_correct),
        ):
            if wanted(work := f"{name}, {language} test set"):
                text = (bench.folder / bench.raw(f"{corpus}-test")).read_text("utf-8")
                measure(bench, work, corpus, bench.store(corpus, raw=True), text)


def revised(bench, command, text):
    """What a command makes of a text, and its time once kernels are cached."""
    (bench.folder / "revise-in.txt").write_text(text, "utf-8")
    line = f"alm {command} revise-in.txt > revise-out.txt"
    timing = bench.time(line)
    return (bench.folder / "revise-out.txt").read_text("utf-8"), timing


def measure_fixcase(bench, work, corpus, store, text):
    fixed, timing = revised(bench, f"fixcase {store}", text.lower())
    assert fixed.lower() == text.lower()
    ours, model = case_errors(fixed, text), alm.open(bench.folder / store)
    theirs = min(case_errors(guess, text) for guess in commonest_casings(model, text.lower()))
    figure = f"{ours:,} errors against {theirs:,}: {1 - ours / theirs:.1%} fewer"
    bench.show(Row(work, timing, "commonest casing", None, "25% fewer", figure))


def case_errors(guess, truth):
    return sum(a != b for a, b in zip(WORD.findall(guess), WORD.findall(truth), strict=True))


def commonest_casings(model, text):
    """Two baselines: sentences start where the tokenizer says, or after each of its stops."""
    sentences = alm.tokenize(text)
    words = list({str(token) for sentence in sentences for token in sentence})
    best = dict(zip(words, model.spellings([w.replace("’", "'") for w in words]), strict=True))
    for every_stop in (False, True):
        letters = list(text)
        for sentence in sentences:
            opening = True
            for token in sentence:
                if any(map(str.isalnum, token)):
                    known = best[token] != "<unk>" and len(best[token]) == token.end - token.start
                    casing = best[token] if known else text[token.start : token.end]
                    if opening:
                        casing = LETTERS.sub(lambda m: m[0][0].upper() + m[0][1:], casing, count=1)
                    letters[token.start : token.end] = [
                        new if new.isalpha() and old.isalpha() else old
                        for old, new in zip(text[token.start : token.end], casing, strict=True)
                    ]
                    opening = False
                elif every_stop and token[0] in ".?!…":
                    opening = True
        yield "".join(letters)


def measure_correct(bench, work, corpus, store, text):
    damaged = with_slips(text, ALPHABETS[corpus])
    corrected, timing = revised(bench, f"correct {store}", damaged)
    rows = alm.open(bench.folder / store).sql("SELECT word, count FROM vocabulary")
    start = time.perf_counter()
    theirs = with_symspell({row["word"]: row["count"] for row in rows}, damaged)
    peer = Timing(time.perf_counter() - start)
    ours, theirs = (repairs(text, damaged, guess) for guess in (corrected, theirs))
    figure = (
        f"fixes {ours[0]:.1%} against {theirs[0]:.1%}; "
        f"changes {ours[1]:.2%} of right words against {theirs[1]:.2%}"
    )
    bench.show(Row(work, None, "symspellpy", None, "fixes more; changes under 0.5%", figure))
    bench.add(Row(f"{work}, from the store", timing, "symspellpy, building its index", peer))
    _, timing = revised(bench, f"correct {bench.container(store)}", damaged)
    bench.add(Row(f"{work}, from a container", timing, "symspellpy, building its index", peer))


def with_slips(text, alphabet, seed=1):
    """One letter dropped, added, changed or swapped in 5% of the words, of whatever length."""
    rng = random.Random(seed)

    def slip(found):
        word = new = found[0]
        if rng.random() < ERROR_RATE:
            while new.lower() == word.lower() or not WORD.fullmatch(new):
                at, letter = rng.randrange(len(word) + 1), rng.choice(alphabet)
                head, tail = word[:at], word[at:]
                tails = tail[1:], letter + tail, letter + tail[1:], tail[1:2] + tail[:1] + tail[2:]
                new = (head + rng.choice(tails)).lower()
                new = new.capitalize() if word[0].isupper() else new
        return new

    return WORD.sub(slip, text)


def repairs(truth, damaged, guess):
    """The shares of slips that were put right, and of right words that were changed."""
    columns = (WORD.findall(text.lower().replace("’", "'")) for text in (truth, damaged, guess))
    tally = Counter(
        (seen == meant, out == meant) for meant, seen, out in zip(*columns, strict=True)
    )
    fixed = tally[False, True] / (tally[False, True] + tally[False, False])
    return fixed, tally[True, False] / (tally[True, False] + tally[True, True])


def with_symspell(counts, text):
    from symspellpy import SymSpell, Verbosity

    speller, known = SymSpell(), {}
    for word, count in counts.items():
        if WORD.fullmatch(word):
            speller.create_dictionary_entry(word, count)

    def best(found):
        if (word := found[0].lower().replace("’", "'")) not in known:
            known[word] = speller.lookup(word, Verbosity.TOP, include_unknown=True)[0].term
        return known[word]

    return WORD.sub(best, text)
