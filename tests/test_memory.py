"""Results are the same when every array is spilled, and on any number of threads."""

import concurrent.futures
import os
import random
import threading
from pathlib import Path

import numpy as np
import pytest

import alm
from alm.ngrams import assembly, batches, merging
from alm.runtime import files, memory, threads
from alm.runtime.spills import _lock, watch
from alm.store import rewrite

# Each writes `out.*`, or prints its result.
COMMANDS = [
    "train out.db a.txt b.txt --arpa out.arpa",
    "train out.arpa a.txt --order 4",
    "train a.db b.txt --arpa out.arpa",
    "forget ab.db b.txt",
    "merge out.db a.db b.db --arpa out.arpa",
    "merge out.db a.ngrams --arpa out.arpa",
    "export ab.db out.arpa",
    "export ab.db out.arpa --smoothing goodturing",
    "export ab.db out.arpa --smoothing wittenbell --min-count 1,2,2",
    "export ab.db out.arpa --top-words 9",
    "export ab.db out.arpa --top-words 9 --closed",
    "export ab.db out.ngrams",
    "export ab.db out.counts",
    "export ab.db out.alm --counts",
    "export ab.db out.alm --compress",
    "export ab.db out.alm --quantize 4",
    "export a.arpa out.db",
    "export packed.alm out.arpa",
    "prune a.arpa out.arpa --threshold 1e-3",
    "prune ab.db out.arpa --to-size 150",
    "mix out.arpa a.arpa b.db",
    "mix out.arpa a.arpa b.db --tune c.txt",
    "mix out.arpa a.arpa b.db --tune c.txt --log-linear",
    "export ab.db out.arpa --tune c.txt --smoothing cdiscount",
    "export holes.arpa out.arpa",
    "ppl ab.db b.txt",
    "ppl a.arpa b.txt",
    "ppl a.alm b.txt",
    "ppl packed.alm b.txt",
]


def random_text(seed):
    rng = random.Random(seed)
    words = ["the", "The", "a", "cat", "CAT", "iPhone", "sat", "on", *rng.sample("bcdefghjk", 5)]
    return "".join(" ".join(rng.choices(words, k=rng.randint(2, 8))) + ".\n" for _ in range(30))


@pytest.fixture(scope="module")
def inputs():
    """The content of each file, filled by the first test."""
    return {}


def prepare(cli):
    for seed, name in enumerate("ab"):
        Path(f"{name}.txt").write_text(random_text(seed))
        cli("train", f"{name}.db", f"{name}.txt")
    cli("train", "ab.db", "a.txt", "b.txt")
    for arguments in ("a.arpa", "a.alm", "a.ngrams", "packed.alm --compress"):
        cli("export", "a.db", *arguments.split())
    Path("c.txt").write_text(random_text(2))
    lines = Path("a.arpa").read_text().splitlines(keepends=True)
    kept = [line for i, line in enumerate(lines) if i % 2 or line.count(" ") != 1]
    Path("holes.arpa").write_text("".join(kept))
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def outcome(cli, inputs, *arguments):
    for path in Path().glob("*.*"):
        path.unlink()
    for name, content in inputs.items():
        Path(name).write_bytes(content)
    printed = cli(*arguments).out
    # A store's ledger holds the time, so it is compared by what it exports.
    for store in {"out.db", arguments[1]} & {path.name for path in Path().glob("*.db")}:
        assert alm.open(store).verify().ok
        cli("export", store, f"out.{store}.arpa")
    return printed, {p.name: p.read_bytes() for p in Path().glob("out.*") if p.suffix != ".db"}


@pytest.mark.parametrize("command", COMMANDS)
def test_spilling_and_threads_change_nothing(cli, inputs, monkeypatch, tmp_path, command):
    inputs.update(inputs or prepare(cli))
    pools, spills, pool = [], [], concurrent.futures.ThreadPoolExecutor
    monkeypatch.setattr(
        threads, "ThreadPoolExecutor", lambda size: pools.append(size) or pool(size)
    )
    monkeypatch.setattr(
        "alm.runtime.spills.watch", lambda mapping: spills.append(1) or watch(mapping)
    )
    expected = outcome(cli, inputs, *command.split())
    assert any(expected)
    assert not spills

    (spill := tmp_path / "spill").mkdir()
    monkeypatch.setattr(batches, "_is_full", lambda tokens: tokens > 60)
    monkeypatch.setattr(rewrite, "is_quicker", lambda *_: command.startswith("train"))
    monkeypatch.setattr(memory, "LARGE", 64)
    monkeypatch.setattr(memory, "_STRETCH", 48)
    monkeypatch.setattr(memory, "_ARRAYS", 0)
    monkeypatch.setattr(memory, "_ARRAYS_BESIDE_SPILLS", 0)
    monkeypatch.setattr(threads, "BLOCK", 37)
    monkeypatch.setattr(alm.runtime.limits.os, "process_cpu_count", lambda: 1)
    for count in (1, 3):
        pools.clear()
        limits = "--memory", "400M", "--temp", spill, "--threads", count
        assert outcome(cli, inputs, *command.split(), *limits) == expected
        assert all(size <= count > 1 for size in pools)
        assert not list(spill.iterdir())
    # A plain container is used where it lies.
    assert spills or "a.alm" in command


@pytest.mark.parametrize("seed", range(5))
def test_merging_sorted_tries_equals_assembling_them(monkeypatch, seed):
    monkeypatch.setattr(threads, "BLOCK", 16)
    monkeypatch.setattr(merging, "_KEY_BITS", 12)
    rng = np.random.default_rng(seed)
    tries, numbers = [], []
    for order in rng.integers(1, 5, 4):
        numbers.append(np.sort(rng.choice(12, 7, replace=False)).astype(np.int32))
        levels = [(np.zeros(7, int), np.arange(7))]
        for size in rng.integers(1, 60, order - 1):
            levels.append((rng.integers(len(levels[-1][0]), size=size), rng.integers(7, size=size)))
        tries.append(assembly.assemble(7, levels)[0])
    trie, nodes = merging.merge(12, tries, numbers)
    for n in range(2, trie.order + 1):
        expected = set()
        for part, own, places in zip(tries, numbers, nodes, strict=True):
            if part.order >= n:
                expected.update(map(tuple, (rows := own[part.ngrams(n)]).tolist()))
                assert trie.find(rows).tolist() == places[part.level(n)].tolist()
        assert list(map(tuple, trie.ngrams(n).tolist())) == sorted(expected)


def test_a_small_budget_holds_back_threads():
    alm.configure(memory="400M", threads=64)
    names = threads.parallel_map(
        lambda _: threading.Event().wait(0.005) or threading.get_ident(), range(40)
    )
    assert 1 < len(set(names)) <= 4


@pytest.mark.skipif(not hasattr(os, "posix_fadvise"), reason="needs posix_fadvise")
def test_only_a_large_output_beside_spill_files_leaves_the_file_cache(monkeypatch, tmp_path):
    def hints(size, spilling):
        given = []
        monkeypatch.setattr(os, "posix_fadvise", lambda *hint: given.append(hint))
        monkeypatch.setattr("alm.runtime.files.has_mappings", lambda: spilling)
        with files.writing(tmp_path / "out") as out:
            for _ in range(size):
                out.write(b"x")
        assert (tmp_path / "out").read_bytes() == b"x" * size
        return len(given)

    monkeypatch.setattr(files, "_CACHED_BYTES", 9)
    monkeypatch.setattr(files, "whole_budget", lambda: 100)
    assert [hints(50, True), hints(80, False), hints(80, True)] == [0, 0, 3]


@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_paged_model_scores_as_one_in_memory(monkeypatch, tmp_path, both_ways, order):
    rng = np.random.default_rng(order)
    text = "\n".join(" ".join(f"w{w}" for w in rng.zipf(1.5, 9) % 40) for _ in range(200))
    trained = alm.train(tmp_path / "lm.db", text=text, order=order, pretokenized=True)
    model = trained.prune(threshold=1e-4).model.backoff_model()
    frequent = np.argsort(-model.logprobs[model.trie.level(1)])
    words = np.append(frequent, [model.vocabulary.bos, -1])[rng.zipf(1.5, 900) % 45 - 3]
    cases = [(words, model.vocabulary.bos, -np.inf, 0), (words, -1, -2.0, 2)]
    cases.append((np.full(300, -1), -1, -np.inf, 0))
    expected = [model.score_with(*case) for case in cases]
    assert expected[0][1].max() == order

    sweeps = []
    monkeypatch.setattr(memory, "is_paged", lambda size: True)
    monkeypatch.setattr(memory, "relieve", lambda: sweeps.append(1))
    monkeypatch.setattr(memory, "_SWEPT", 16)
    for case, wanted in zip(cases, expected, strict=True):
        assert all(map(np.array_equal, model.score_with(*case), wanted, strict=True))
    assert len(sweeps) > 10


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_does_not_inherit_the_watchers_lock():
    _lock.acquire()
    threading.Timer(0.1, _lock.release).start()
    if not (child := os.fork()):
        os._exit(_lock.locked())
    assert os.waitpid(child, 0)[1] == 0
