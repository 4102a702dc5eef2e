"""The methods that write a model."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import alm
from alm.api.model import Model
from alm.cli.legacy import opening
from alm.cli.legacy.opening import COUNTS_FIRST, MODEL_FIRST
from alm.cli.legacy.request import Request
from alm.cli.legacy.table import EDITS, GROUPS, OUTPUT
from alm.formats import abbr_file
from alm.runtime.errors import UsageError
from alm.runtime.files import writing
from alm.runtime.report import notice

type Step = Callable[[Model], Model]
_OUTPUTS = [name for name, option in GROUPS["outputs"].items() if option.kind == OUTPUT]
_KEY_BITS = 128


def train(request: Request) -> None:
    _convert(request, COUNTS_FIRST)


def vprune(request: Request) -> None:
    request.first_of(*GROUPS["vprune"])
    limits = request.keywords("vprune")
    _convert(request, COUNTS_FIRST, on_counts=lambda model: model.without_rare_words(**limits))


def aprune(request: Request) -> None:
    if len(options := request.keywords("aprune")) < 2 or not options["from_order"]:
        notice("nothing is pruned without both -aprune-threshold and -aprune-max-gram")
        _convert(request, MODEL_FIRST, lambda model: model)
    else:
        _convert(request, MODEL_FIRST, lambda model: model.prune(**options).model)


def sweep(request: Request) -> None:
    _convert(request, MODEL_FIRST, lambda model: model.sweep().model)


def repair(request: Request) -> None:
    request.first_of(*_OUTPUTS)
    if request.first_of(*MODEL_FIRST) == "r-arpa":  # it may be too broken to open
        _write(request, None, alm.repair(request.get(request.one_of(*MODEL_FIRST))).model)
    else:
        _convert(request, MODEL_FIRST, lambda model: model.repair().model)


def modify(request: Request) -> None:
    edits = {EDITS[request.need("modify")]: request.need("modify-file")}
    encoding = request.get("encoding", "utf-8")
    _convert(request, MODEL_FIRST, lambda model: model.edit(**edits, encoding=encoding).model)


def mix(request: Request) -> None:
    kind, paths = request.need("mix"), request.numbered("mix-arpa")
    if not paths:
        raise UsageError("-method mix needs -mix-arpa1")
    lambdas, count = request.numbered("mix-lambda"), len(paths) + 1
    if max(paths) >= count or max(lambdas, default=0) > count:
        raise UsageError("number -mix-arpaN from 1 with no gap, and give no -mix-lambdaN past them")
    rest = round(1 - sum(lambdas.values()), 12) / max(count - len(lambdas), 1)
    options: dict[str, Any] = {"weights": [lambdas.get(n + 1, rest) for n in range(count)]}
    if kind == "bayes" and request.get("mix-bayes-length"):
        options |= {"bayes_scale": 0, **request.keywords("mix")}
    else:
        options["log_linear"] = kind != "static"

    def mixed(first: Model) -> Model:
        others = [opening.open_model(request, path) for path in paths.values()]
        return alm.mix(None, [first, *others], **options).model

    _convert(request, MODEL_FIRST, mixed)


def _convert(
    request: Request,
    inputs: tuple[str, ...],
    on_model: Step | None = None,
    *,
    on_counts: Step | None = None,
) -> None:
    """Input, counts, probabilities, files: with a method's own step after one of the middle two."""
    request.first_of(*_OUTPUTS, *([] if on_model or on_counts else ["store", "train-intermed"]))
    chosen = request.one_of(*inputs)
    abbreviations = _abbreviations(request, chosen)
    model = opening.open_input(request, chosen)
    counts, anew = None, bool(on_counts) or opening.is_estimated(request, chosen, model)
    if not request.values.keys() & {*_OUTPUTS, "train-intermed"}:
        return
    if anew or model.has_counts:
        counts = model.estimate(order=request.get("size"))
        counts = on_counts(counts) if on_counts else counts
        model = opening.estimated(request, counts) if anew else model
    if on_model:
        _write(request, counts, on_model(model))
    else:
        whole = opening.estimated(request, counts, cut=False) if anew and counts else None
        _write(request, counts, model, whole or (counts and model))
    if abbreviations is not None:
        with writing(request.get("w-abbr")) as stream:
            stream.write(abbreviations)


def _write(
    request: Request, counts: Model | None, model: Model, whole: Model | None = None
) -> None:
    """Count files come from `counts`. A container is `whole`, with its counts, if there is one."""
    outputs, case = request.keywords("outputs"), "lower" if request.get("lower-case") else "best"
    arpa, container = outputs.pop("arpa", None), outputs.pop("alm", None)
    (counts or model).export_all(outputs, case=case)
    if request.get("train-intermed"):
        folder = Path(request.get("train-intermed-dest", time.strftime("alm_raw_%Y%m%d_%H%M%S")))
        folder.mkdir(parents=True, exist_ok=True)
        (counts or model).export_all({kind: folder / f"raw.{kind}" for kind in ("map", "vocab")})
    if container:
        options, whole = request.keywords("container"), None if request.get("w-bin-arpa") else whole
        if password := opening.password(request):
            options |= {"password": password, "aes": request.get("bin-aes", _KEY_BITS)}
        (whole or model).export_all({"alm": container}, case=case, counts=bool(whole), **options)
    if arpa:
        model.export_all({"arpa": arpa}, case=case, omit_unk=not request.get("allow-unk"))


def _abbreviations(request: Request, chosen: str) -> bytes | None:
    if not request.get("w-abbr"):
        return None
    ids = {id for path in request.files("r-abbr", "abbr") for id in abbr_file.read_abbr(path)}
    if chosen == "corpus":
        sources = request.sources(request.get("corpus"))
        if not all(source.is_file for source in sources):
            raise UsageError("-w-abbr reads the corpus a second time, which a pipe does not allow")
        request.need("alphabet")
        ids |= abbr_file.suffix_ids(sources, request.text_options()["alphabet"].lower())
    return abbr_file.abbr_lines(ids)
