"""The methods that ask a model."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import alm
from alm.api.model import Model
from alm.cli.legacy import layouts, opening
from alm.cli.legacy.layouts import append, lines, show
from alm.cli.legacy.request import Request
from alm.container.passwords import PasswordNeededError, using_password
from alm.runtime.errors import DataError
from alm.runtime.files import STANDARD_STREAM
from alm.runtime.limits import temp_folder
from alm.tasks.perplexity import Perplexity
from alm.text.corpus import Source
from alm.text.tokens import BOS
lazy from alm.api.tokenize import whole_tokens
lazy from alm.runtime.arrays import Bools
lazy from alm.text.batches import Records
lazy from alm.text.columns import choice, numbers, row

_FEWEST_TOKENS = 3


def texts(request: Request) -> list[Source]:
    if request.get("text") is None and request.get("r-text") is None and not sys.stdin.isatty():
        return request.sources(STANDARD_STREAM)
    if request.one_of("text", "r-text") == "text":
        return [Source.of_text(request.get("text"))]
    return request.sources(request.get("r-text"))


def _model(request: Request) -> Model:
    chosen = request.one_of(*opening.MODEL_FIRST)
    model = opening.open_input(request, chosen)
    anew = chosen not in ("r-bin", "r-arpa", "store")
    return opening.estimated(request, model) if anew else model


def ppl(request: Request) -> None:
    started, sources, model = time.monotonic(), texts(request), _model(request)
    debug, out = request.get("debug", 0), request.get("w-text")
    prefix, total = "info: " * (debug > 1), Perplexity()

    def results(oovs: Path | None) -> Iterator[bytes]:
        nonlocal total
        if debug < 2:
            total = model.ppl(sources, oovs=oovs)
        else:
            for scores in model.score_sentences(sources, oovs=oovs).batches:
                total += scores.total()
                words = list({BOS, *map(str.lower, scores.tokens.compacted().forms)})
                sums = dict(zip(words, model.totals_after(words), strict=True))
                yield from (lines(*layouts.trace(s, sums), prefix=prefix) + b"\n" for s in scores)
        if not total.sentences:
            raise DataError(f"{sources[0].name} holds no text")
        yield lines(*layouts.summary(total), prefix=prefix)
        if debug and not out:
            yield lines(f"info: work time shifting: {int(time.monotonic() - started)} seconds")

    if listed := request.get("w-oovfile"):
        with TemporaryDirectory(dir=temp_folder()) as folder:
            append(results(unknown := Path(folder, "oovs")), out)
            append([unknown.read_bytes()], listed)
    else:
        append(results(None), out)
    if out:
        show([lines(*layouts.summary(total), prefix=prefix)])


def checktext(request: Request) -> None:
    sources, out, accurate = texts(request), request.get("w-text"), request.get("accurate", False)
    results = _model(request).check_each(
        sources,
        step=None if accurate else request.get("step"),
        accurate=accurate,
        min_tokens=_FEWEST_TOKENS,
        last_sentence=True,
        explain=False,
    )
    seen = passed = 0

    def totals() -> bytes:
        failed = seen - passed
        return lines(f"All texts: {seen}", f"Exists texts: {passed}", f"Not exists texts: {failed}")

    def rows() -> Iterator[bytes]:
        nonlocal seen, passed
        for checks in results.batches:
            filled = _filled(records := checks.matches.records)
            ok = checks.ok[filled]
            places = row(numbers(np.arange(len(ok)) + seen + 1), " | ") if out else ""
            seen, passed = seen + len(ok), passed + int(ok.sum())
            yield row(places, choice(ok, "NO | ", "YES | "), records.texts[filled], "\n").tobytes()
        if out:
            yield totals()

    append(rows(), out)
    if out:
        show([totals()])


def counts(request: Request) -> None:
    sources, out, model = texts(request), request.get("w-text"), _model(request)
    spaced: dict[str, Any] = {"pretokenized": True, "word_script": whole_tokens(model.settings)}
    results = model.counts_each(
        sources, ngrams=request.get("ngrams"), **(spaced if model.settings.mode == "raw" else {})
    )
    total, order = 0, model.order

    def rows() -> Iterator[bytes]:
        nonlocal total, order
        for batch in results.batches:
            filled, order = _filled(batch.records), batch.order
            total += int(batch.found.sum())
            between = " | " if out else f" [{order}gram] | "
            cells = numbers(batch.found[filled]), between, batch.records.texts[filled]
            yield row(*cells, "\n").tobytes()
        if out:
            yield lines(f"Counts {order}grams: {total}")

    append(rows(), out)
    if out:
        show([lines(f"Counts {order}grams: {total}")])


def find(request: Request) -> None:
    sources = texts(request)
    batches = _model(request).find_each(sources).batches
    append((row(batch.ngrams, "\n").tobytes() for batch in batches), request.get("w-text"))


def fixcase(request: Request) -> None:
    sources = texts(request)
    revisions = _model(request).iter_fixcase(sources, keep_unknown=True)
    blocks = (lines(revision.text.removesuffix("\n")) for revision in revisions)
    append(blocks, request.get("w-text"))


def sentences(request: Request) -> None:
    count = request.need("gen")
    samples = _model(request).samples(count, seed=0)
    append((lines(layouts.marked(sample.tokens)) for sample in samples), request.get("w-text"))


def info(request: Request) -> None:
    path = request.get(request.first_of("r-bin", "r-arpa", "store"))
    try:
        # The header needs no password, so none is asked for.
        with using_password(opening.password(request), lambda question: ""):
            model = alm.open(path)
        facts = {**model.info(), "alphabet": model.settings.alphabet}
    except PasswordNeededError as locked:
        facts = locked.facts
    written = time.localtime(Path(path).stat().st_mtime)
    show([layouts.description({**facts, "date": time.strftime("%m/%d/%Y %H:%M:%S", written)})])


def _filled(records: Records) -> Bools:
    filled: Bools = records.texts.ends > records.texts.starts
    return filled
