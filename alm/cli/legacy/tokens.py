"""The method `tokens`: text to JSON, JSON to text, or text to tidier text."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from alm.api.guards import check_replacing
from alm.api.tokenize import detokenize_blocks, detokenize_files, tokenize_files
from alm.cli.legacy.layouts import append
from alm.cli.legacy.opening import TEXT_DEFAULTS
from alm.cli.legacy.queries import texts
from alm.cli.legacy.request import Request
from alm.runtime.errors import UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, compression, extension, writing
from alm.text.corpus import Source
from alm.text.rendering import capitalized
from alm.text.token_lists import opens_like_json

_INPUTS = ("r-tokens-text", "r-tokens-json", "r-tokens-path")


def tokens(request: Request) -> None:
    if not request.values.keys() & {*_INPUTS}:
        sources = texts(request)
        piped = sources[0].path == STANDARD_STREAM
        head = sys.stdin.buffer.peek() if piped else next(sources[0].chunks(), b"")  # type: ignore[union-attr]
        is_json = opens_like_json(head)
    elif (chosen := request.one_of(*_INPUTS)) == "r-tokens-path":
        _folder(request)
        return
    else:
        sources, is_json = request.sources(request.get(chosen)), chosen == "r-tokens-json"
    as_json, as_text = request.get("w-tokens-json"), request.get("w-tokens-text")
    if as_json and (is_json or (as_text and sources[0].path == STANDARD_STREAM)):
        raise UsageError("-w-tokens-json needs text to read, and a pipe can be read only once")
    if as_json:
        _write(_to_json(request, sources, indented=True), as_json)
    if as_text:
        _write(_to_text(request, sources, is_json), as_text)
    if not (as_json or as_text):
        blocks = _to_text(request, sources, True) if is_json else _to_json(request, sources, False)
        append(blocks, request.get("w-text"))


def _folder(request: Request) -> None:
    origin, folder = request.get("r-tokens-path"), Path(request.need("w-tokens-path"))
    sources, jobs = request.sources(origin), {}
    for source in sources:
        path, is_json = Path(source.path), extension(source.path) == "json"
        name = path.relative_to(origin) if source.in_folder else Path(path.name)
        name = name.with_suffix("") if compression(name) else name
        jobs[folder / name.with_suffix(".txt" if is_json else ".json")] = source, is_json
    if len(jobs) < len(sources) or {out.resolve() for out in jobs} & {
        Path(source.path).resolve() for source in sources
    }:
        raise UsageError("two of the files would get one name; choose one kind with -ext")
    for out, (source, is_json) in jobs.items():
        out.parent.mkdir(parents=True, exist_ok=True)
        check_replacing(out, "text", [])
        convert = _to_text if is_json else _to_json
        _write(convert(request, [source], True), out)


def _to_json(request: Request, sources: list[Source], indented: bool) -> Iterator[bytes]:
    options = request.text_options(**TEXT_DEFAULTS)
    return _cased(request, tokenize_files(sources, json=True, indented=indented, **options), True)


def _to_text(request: Request, sources: list[Source], is_json: bool) -> Iterator[bytes]:
    if is_json:
        return _cased(request, detokenize_files(sources, json_only=True, by_sentence=True), False)
    blocks = tokenize_files(sources, **request.text_options(**TEXT_DEFAULTS))
    return _cased(request, detokenize_blocks(blocks), False)


def _cased(request: Request, blocks: Iterator[bytes], json: bool) -> Iterator[bytes]:
    if request.get("allow-uppers"):
        return (capitalized(block, json=json) for block in blocks)
    return blocks


def _write(blocks: Iterable[bytes], out: PathLike) -> None:
    with writing(out) as stream:
        stream.writelines(blocks)
