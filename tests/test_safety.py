"""Whatever stops a command, the store holds the state before it or the state after."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import plain
import pytest

import alm
from alm.api import changing
from alm.store import connection, ledger

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and file size limits")
# The full run is ALM_KILLS=200.
KILLS = int(os.environ.get("ALM_KILLS", 18))


def corpus(seed, sentences=150):
    rng = random.Random(seed)
    words = [a + b for a in "bcdfgh" for b in ("a", "e", "i", "o", "u", "y")]
    return "".join(" ".join(rng.choices(words, k=6)) + "\n" for _ in range(sentences))


@pytest.fixture
def texts(cli):
    texts = {f"{name}.txt": corpus(name) for name in "abcdefgh"}
    for name, text in texts.items():
        Path(name).write_text(text)
    alm.train("lm.db", ["a.txt", "b.txt"], pretokenized=True)
    return texts


def assert_whole(store, texts):
    """The store holds exactly the sources that its ledger names. Returns their names."""
    report = alm.open(store).verify()
    assert report.ok, report
    names = sorted(Path(name).name for (name,) in plain.query(store, "SELECT name FROM sources"))
    assert plain.stored_counts(store, 3) == plain.count([texts[name] for name in names], 3)
    return "".join(name[0] for name in names)


def forked(work):
    """Start `work` in a child process, which needs no time to import anything."""
    if child := os.fork():
        return child
    try:
        work()
        os._exit(0)
    except alm.AlmError:
        os._exit(1)
    finally:
        os._exit(2)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


COMMANDS = {
    "train": (lambda: alm.train("work.db", ["c.txt", "d.txt"], arpa="work.arpa"), "abcd"),
    "merge": (lambda: alm.merge("work.db", "other.db"), "abef"),
    "forget": (lambda: alm.forget("work.db", "a.txt"), "b"),
}


@posix
@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_a_random_moment(texts, command):
    work, after = COMMANDS[command]
    alm.train("other.db", ["e.txt", "f.txt"], pretokenized=True)
    shutil.copy("lm.db", "work.db")
    work()
    shutil.copy("lm.db", "work.db")
    start = time.monotonic()
    assert status_of(forked(work)) == 0
    duration, rng = time.monotonic() - start, random.Random(command)
    killed = 0
    while killed < KILLS / len(COMMANDS):
        shutil.copy("lm.db", "work.db")
        child = forked(work)
        time.sleep(rng.uniform(0, duration))
        os.kill(child, signal.SIGKILL)
        killed += status_of(child) == -signal.SIGKILL
        assert (state := assert_whole("work.db", texts)) in ("ab", after)
        assert Path("work.db").read_bytes()[18] == 1  # at rest again
        # SQLite may leave a journal that it never used, but the store alone must be complete.
        assert not Path("work.db-wal").exists()
        assert assert_whole(shutil.copy("work.db", "alone.db"), texts) == state


@posix
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("room", [0, 20_000, 60_000])
def test_a_full_disk(texts, command, room):
    import resource

    def work():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        COMMANDS[command][0]()

    alm.train("other.db", ["e.txt", "f.txt"], pretokenized=True)
    shutil.copy("lm.db", "work.db")
    assert status_of(forked(work)) == 1
    assert assert_whole("work.db", texts) == "ab"
    assert not Path("work.arpa").exists()


@pytest.mark.parametrize("store", ["lm.db", "new.db"])
def test_an_interrupt_leaves_no_trace(cli, texts, monkeypatch, store):
    def interrupt(*_):
        raise KeyboardInterrupt

    files = os.listdir()
    monkeypatch.setattr(ledger, "add_entries", interrupt)
    cli("train", store, "c.txt", "--arpa", "lm.arpa", status=130)
    assert sorted(os.listdir()) == sorted(files)
    assert assert_whole("lm.db", texts) == "ab"


def test_four_writers_beside_four_readers(texts):
    def write(*names):
        script = "import alm, sys\nfor n in sys.argv[1:]: alm.train('lm.db', n)"
        return subprocess.Popen([sys.executable, "-c", script, *names], stderr=subprocess.DEVNULL)

    def read(_):
        model, states = alm.open("lm.db"), set()
        query = """SELECT (SELECT total(count) FROM trigrams) AS trigrams,
            (SELECT total(words) FROM sources) AS words"""
        while any(writer.poll() is None for writer in writers):
            states.add(tuple(model.sql(query)[0].values()))
            assert model.score("ba ce di") < 0
            time.sleep(0.03)
        return states

    pairs = ["cd", "de", "fg", "hc"]
    writers = [write(*(f"{name}.txt" for name in pair)) for pair in pairs]
    with ThreadPoolExecutor(4) as readers:
        states = set().union(*readers.map(read, range(4)))
    assert [writer.returncode for writer in writers] == [0] * 4
    assert states
    assert all(trigrams == words for trigrams, words in states)
    assert assert_whole("lm.db", texts) == "abcdefgh"


def test_readers_go_on_while_a_writer_adds_and_the_last_one_tidies_up(texts):
    before = alm.open("lm.db").score("ba ce di")
    with connection.writing("lm.db") as writer:
        writer.execute("DELETE FROM counts_3")
        assert alm.open("lm.db").score("ba ce di") == before
        reading = connection.reading("lm.db")
        reader = reading.__enter__()
    assert reader.execute("SELECT count(*) > 0 FROM counts_3").fetchone() == (1,)
    reading.__exit__(None, None, None)
    assert Path("lm.db").read_bytes()[18] == 1
    assert not Path("lm.db-wal").exists()


def test_a_second_writer_waits_and_says_so(cli, texts, monkeypatch):
    monkeypatch.setattr(connection, "_PATIENCE_SECONDS", 0.01)
    with closing(sqlite3.connect("lm.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        seen = connection.notice
        monkeypatch.setattr(connection, "notice", lambda text: (seen(text), other.rollback()))
        assert "waiting for another program" in cli("train", "lm.db", "c.txt").err
    assert assert_whole("lm.db", texts) == "abc"


def test_two_that_create_the_same_store_both_count(texts, monkeypatch):
    meeting, write_counts = threading.Barrier(2), changing.write_counts
    monkeypatch.setattr(changing, "write_counts", lambda *a: (meeting.wait(20), write_counts(*a)))
    with ThreadPoolExecutor(2) as pool:
        inputs = (["a.txt", "b.txt"], ["b.txt", "c.txt"])
        list(pool.map(lambda names: alm.train("new.db", names, pretokenized=True), inputs))
    assert assert_whole("new.db", texts) == "abc"


def test_the_log_of_a_deleted_store_is_not_replayed_into_a_new_one(texts):
    with closing(sqlite3.connect("lm.db", isolation_level=None)) as old:
        old.executescript("PRAGMA journal_mode = WAL; DELETE FROM counts_2")
        shutil.copy("lm.db-wal", "new.db-wal")
    alm.train("new.db", "c.txt", pretokenized=True)
    assert assert_whole("new.db", texts) == "c"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the copy has a name")
def test_a_merge_that_is_killed_leaves_no_copy_of_its_pipe(tmp_path):
    command = [sys.executable, "-m", "alm", "merge", tmp_path / "lm.db", "-", "--temp", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as child:
        child.stdin.write(b"a 1\n" * 100_000)  # more than a pipe holds, so the copy has begun
        child.kill()
    assert not list(tmp_path.iterdir())


def test_a_piped_store_is_named_as_one(cli):
    cli("train", "a.db", "--text", "a b")
    assert "a store" in cli("merge", "lm.db", "-", stdin=Path("a.db").read_bytes(), status=1).err
