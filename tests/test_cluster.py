"""Training on a real Dask cluster, against training on one machine."""

import json
import socket
import subprocess
import sys
import threading
import time
from importlib.metadata import version
from itertools import count, pairwise
from pathlib import Path

import plain
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import loopback
from test_training import assert_holds, random_texts, save

import alm
from alm.ngrams import cluster, shards
from alm.runtime import workers
from alm.text import lines
from alm.text.corpus import Block

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with loopback(tmp_path_factory.mktemp("dask"), ALM_INTERPRET_LIMIT=str(1 << 62)) as started:
        yield started


@pytest.fixture
def dask(scheduler, monkeypatch):
    """Two workers, and shards so small that a page of text is several."""
    monkeypatch.setattr(lines, "BLOCK_BYTES", 500)
    monkeypatch.setattr(shards, "SHARD_BYTES", 1500)
    monkeypatch.setattr(cluster, "FEWEST_PARTITIONS", 1)
    monkeypatch.setattr(cluster, "_FAN_IN", 3)
    monkeypatch.setattr(cluster, "_FETCHED_NODES", 500)
    scheduler.scale(2)
    return scheduler


def contents(store):
    """The export's bytes, and what an export does not show."""
    model = alm.open(store)
    model.export(arpa := Path(store).with_suffix(".arpa"))
    return (
        arpa.read_bytes(),
        plain.stored_counts(store, 3),
        plain.stored_casings(store),
        plain.query(store, "SELECT name, digest, weight, documents, sentences, words FROM ledger"),
    )


def assert_as_local(folder, scheduler, corpora, **options):
    alm.train(folder / "cluster.db", corpora, scheduler=scheduler, **options)
    alm.train(folder / "local.db", corpora, **options)
    assert contents(folder / "cluster.db") == contents(folder / "local.db")


def assert_refused(cli, address, *options, saying, status=1):
    """In one line, by a new store and by one that exists."""
    cli("train", "lm.db", "--text", "one two")
    before = Path("lm.db").read_bytes()
    for store in ("lm.db", "new.db"):
        run = cli(
            "train", store, "--text", "three", "--scheduler", address, *options, status=status
        )
        assert saying in run.err
        assert run.err.count("\n") == 1
    assert Path("lm.db").read_bytes() == before
    assert not Path("new.db").exists()


def before_call(monkeypatch, method, number, action):
    """Call `action(run)` just before that call of a method of the run."""
    original, calls = getattr(cluster._Run, method), count(1)

    def hooked(run, *arguments):
        if next(calls) == number:
            action(run)
        return original(run, *arguments)

    monkeypatch.setattr(cluster._Run, method, hooked)


def test_no_workers(cli, scheduler, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    for worker in scheduler.client.nthreads():
        scheduler.kill(worker)
    assert_refused(cli, scheduler.address, saying="has no workers")


def test_the_cluster_listens_on_loopback_alone(dask):
    alive = [psutil.Process(p.pid) for p in dask.processes if p.poll() is None]
    assert {c.laddr.ip for process in alive for c in process.net_connections()} == {"127.0.0.1"}


def test_training_adding_and_forgetting_through_the_command_line(cli, dask, tmp_path):
    texts = [
        "".join(random_texts(1, 6, 40)),
        *random_texts(2, 5, 12),
        "".join(random_texts(3, 3, 40)),
    ]
    assert len(texts[0]) > 3 * shards.SHARD_BYTES
    paths, there = save(tmp_path, texts), ("--scheduler", dask.address)
    cli("train", "lm.db", *paths[:3], "--pretokenized", *there)
    assert "already counted" in cli("train", "lm.db", *paths, *there).err
    assert_holds(tmp_path / "lm.db", texts, 3)
    cli("train", "local.db", *paths, "--pretokenized")
    assert contents("lm.db") == contents("local.db")
    cli("forget", "lm.db", paths[0], *there)
    assert_holds(tmp_path / "lm.db", texts[1:], 3)


def test_raw_text_with_settings_and_scripts(dask, tmp_path):
    for name in ("en.txt", "ru.txt"):
        (tmp_path / name).write_text((EXAMPLES / name).read_text("utf-8")[:2500], "utf-8")
    (tmp_path / "good.lst").write_text("zeugma\n")
    assert_as_local(
        tmp_path,
        dask.client,
        [tmp_path / "en.txt", tmp_path / "ru.txt"],
        weight=3,
        paragraphs=True,
        drop_punctuation=True,
        good_words=tmp_path / "good.lst",
        word_script=lambda word, context: word[: 3 + len(context) % 3],
        class_script=EXAMPLES / "countries.py",
        user_classes="usa,russia",
    )
    assert b"zeugma" in (tmp_path / "cluster.arpa").read_bytes()
    assert dask.client.status == "running"


def test_json_lines_with_empty_records(dask, tmp_path):
    records = ["", *random_texts(4, 30, 4), " ", "last"]
    path = tmp_path / "records.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in records))
    assert_as_local(tmp_path, dask.client, path, field="text", keep_case=True)


def test_a_file_without_text_is_refused(dask, tmp_path):
    for text in ("", "\n\n"):
        with pytest.raises(alm.DataError, match="holds no text"):
            alm.train(tmp_path / "lm.db", save(tmp_path, [text]), scheduler=dask.client)


def test_reading_waits_for_the_workers_and_the_cluster_keeps_no_text(dask, tmp_path, monkeypatch):
    def held():
        tasks = dask.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
        return [key for key in tasks if key.startswith("bytes")]

    def slow(word):
        time.sleep(0.002)
        return word

    most, send = [], cluster._Run._send
    monkeypatch.setattr(cluster, "_SHARDS_PER_THREAD", 1)
    monkeypatch.setattr(cluster._Run, "_send", lambda *a: (send(*a), most.append(len(held()))))
    paths = save(tmp_path, ["".join(random_texts(5, 20, 40))])
    alm.train(tmp_path / "lm.db", paths, order=1, word_script=slow, scheduler=dask.client)
    assert len(most) > 8
    assert 1 <= max(most) <= 2
    deadline = time.monotonic() + 5
    while dask.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        assert time.monotonic() < deadline


@pytest.mark.parametrize(("method", "call"), [("add", 6), ("_sum", 3)])
def test_a_worker_killed_midway(dask, tmp_path, monkeypatch, caplog, method, call):
    def kill_a_holder(run):
        holders = dask.client.who_has([part for s in run._shards() for part in s.parts])
        dask.kill(next(worker for found in holders.values() for worker in found))

    before_call(monkeypatch, method, call, kill_a_holder)
    texts = ["".join(random_texts(6, 10, 40)), *random_texts(7, 4, 20)]
    assert_as_local(tmp_path, dask.address, save(tmp_path, texts), pretokenized=True)
    assert len(dask.client.nthreads()) == 1
    assert caplog.text.count("a worker was lost") == 1


def test_work_that_is_lost_again_and_again(cli, dask, monkeypatch):
    def lose(*_):
        raise workers.LostError("gone")

    monkeypatch.setattr(workers.Cluster, "send", lose)
    run = cli("train", "lm.db", "--text", "one", "--scheduler", dask.address, status=1)
    assert "lost 5 times (gone)" in run.err
    assert not Path("lm.db").exists()


def test_scripts_that_fail_or_cannot_travel(dask, tmp_path):
    lock = threading.Lock()
    for script, message in (
        (lambda word: 1 / 0, "failed on 'one': ZeroDivisionError"),
        (lambda word: lock and word, "cannot be sent to workers"),
        (plain.parse_arpa, "cannot load a script .No module named 'plain'"),
    ):
        with pytest.raises(alm.AlmError, match=message):
            alm.train(tmp_path / "lm.db", text="one", word_script=script, scheduler=dask.client)
    assert not list(tmp_path.iterdir())


def test_a_worker_with_another_version_or_without_alm(cli, dask, tmp_path):
    [worker, _] = dask.client.nthreads()
    (tmp_path / "alm_ngram-99.dist-info").mkdir()
    (tmp_path / "alm_ngram-99.dist-info/METADATA").write_text("Name: alm-ngram\nVersion: 99\n")
    for change, undo, message in (
        (
            f"sys.path.insert(0, {str(tmp_path)!r})",
            "sys.path.pop(0)",
            f"has alm-ngram 99, not {version('alm-ngram')}",
        ),
        (
            "import alm; sys.modules.update(alm=None, kept=alm)",
            "sys.modules['alm'] = sys.modules.pop('kept')",
            "has no alm",
        ),
    ):
        dask.client.run(exec, f"import sys; {change}", workers=[worker])
        try:
            assert_refused(cli, dask.address, saying=f"the worker at {worker} {message}")
        finally:
            dask.client.run(exec, f"import sys; {undo}", workers=[worker])


def test_a_scheduler_that_does_not_answer(cli, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert_refused(cli, address, saying=f"no Dask scheduler answers at {address}")


@pytest.mark.parametrize("address", ["", "127.0.0.1:port", "nothing://127.0.0.1:1"])
def test_what_is_no_address(cli, address):
    assert_refused(cli, address, saying="takes an address such as", status=2)


def test_without_dask_only_the_scheduler_option_fails(tmp_path):
    code = """import sys; sys.modules.update(dask=None, distributed=None, cloudpickle=None)
from alm.cli import main
assert main(["train", "lm.db", "--text", "a"]) == 0
sys.exit(main(["train", "lm.db", "--text", "b", "--scheduler", "127.0.0.1:1"]))"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 2
    assert run.stderr.endswith("\nalm: --scheduler needs Dask: pip install 'alm-ngram[cluster]'\n")


@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=6), max_size=8))
def test_a_shard_is_whole_documents_or_a_piece_of_one(files):
    blocks = [Block(b"\n" * n, () if i else (0,)) for sizes in files for i, n in enumerate(sizes)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shards, "SHARD_BYTES", 12)
        cut = list(shards.cut_shards(blocks))
    assert [block for shard in cut for block in shard] == blocks
    assert all(sum(len(block.text) for block in shard) < 12 + 2 * 9 for shard in cut)
    for shard, following in pairwise([*cut, [Block(b"", (0,))]]):
        if not shard[0].documents or not following[0].documents:
            assert not any(block.documents for block in shard[1:])
