"""Runs that are killed, short of disk, cut off from their database or run twice at once."""

import multiprocessing
import os
import random
import resource
import signal
import sys
import threading

import pytest
from backends import build_backend_params
from customers import customers, job_in

import leafwise as lw
from leafwise.jobs import publishing, running

WRITERS = ("running.py", "publishing.py", "store.py", "database.py", "files.py", "write.py")


@pytest.fixture(scope="module")
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["leafwise.jobs.running", "psycopg", "pytest", "customers"])
    return context


def traced(act):
    """Call `act` before each line that could write."""

    def on_line(frame, event, _):
        if event == "line":
            act()
        return on_line

    def on_call(frame, *_):
        name = frame.f_code.co_filename
        return on_line if "leafwise" in name and name.endswith(WRITERS) else None

    sys.settrace(on_call)


def count_lines(path, count):
    def step():
        count.value += 1

    traced(step)
    lw.run(path)


def die(path, lines, delay):
    """The delay lets the blow fall inside a write or a commit too."""
    left = iter(range(lines, -(10**9), -1))
    blow = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
    traced(lambda: next(left) or (blow.start() if delay else blow.function(*blow.args)))
    lw.run(path)


def run_with_a_full_disk(path, most_bytes):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    try:
        lw.run(path)
    except lw.InputError:
        sys.exit(2)


def finish(processes, function, *arguments):
    process = processes.Process(target=function, args=arguments)
    process.start()
    process.join()
    return process.exitcode


def month_of(ids):
    """The month whose rows these are, all of them and no others."""
    [month] = {int(one.partition("-")[0]) for one in ids}
    assert list(ids) == customers(month)["customer_id"].to_list()
    return month


def months_in(job, url=None):
    """In the store, and where the scores are published."""
    published = lw.read(url, table="scores") if url else lw.read(job.out)
    return month_of(lw.job_scores(job.path)["id"]), month_of(published.raw["customer_id"].sort())


def assert_whole(job, database):
    history = lw.runs(job.path)
    assert set(history.frame["status"]) <= {"published", "interrupted", "failed"}
    own = history.frame.filter(status="published")["scores_run"].unique().sort()
    stored = database.run("SELECT run_id, COUNT(*) FROM leafwise_scores GROUP BY 1 ORDER BY 1")
    assert stored == [(run, 1500) for run in own]
    assert history.frame.filter(status="published")["fingerprint"].n_unique() == len(own)
    assert not [path for path in job.path.parent.iterdir() if path.name.startswith(".")]


@pytest.mark.slow
def test_runs_killed_at_random_moments_lose_nothing(processes, database, tmp_path):
    """SQLite publishes to a file, 50 times, and PostgreSQL to a table."""
    url = None if database.url.startswith("sqlite") else database.url
    job = job_in(tmp_path, database.url, output={"to": url or "scores.csv"})
    job.edit(outcomes={"data": "history/*.csv", "after_days": 0}, retrain={"every_days": 0})
    job.edit(model={"lookahead": False})
    lw.run(job.path)
    job.arrive(customers(2))
    job.settle(0, customers(1))
    lines = processes.Value("i")
    assert finish(processes, count_lines, job.path, lines) == 0
    rng, old, caught = random.Random(0), 2, set()
    for month in range(3, 23 if url else 53):
        job.arrive(customers(month))
        job.settle(0, customers(month - 1))  # So each run joins outcomes, and tries a new model.
        moment = rng.randrange(lines.value) if month % 2 else lines.value - rng.randrange(400)
        finish(processes, die, job.path, moment, rng.choice([0, rng.random() / 200]))
        latest = lw.runs(job.path).frame["status"][-1]
        caught.add(latest)
        allowed = {(old, old), (month, month)} | (
            {(old, month)} if latest == "publishing" else set()
        )
        assert months_in(job, url) in allowed
        assert lw.run(job.path).status == "published"
        assert months_in(job, url) == (month, month)
        old = month
    assert lw.runs(job.path).performance["run_id"].n_unique() == month - 1
    assert caught == {"running", "publishing", "published"}
    assert_whole(job, database)


@pytest.mark.slow
def test_a_first_run_that_is_killed_leaves_no_half_made_store(processes, tmp_path):
    for lines in range(15, 120, 20):
        job = job_in(tmp_path / str(lines))
        assert finish(processes, die, job.path, lines, 0.004) == -signal.SIGKILL
        assert lw.run(job.path).model == 1


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("room", ["for nothing", "for the scores but not the store"])
def test_a_full_disk_keeps_the_old_results(processes, database, tmp_path, room):
    job = job_in(tmp_path, database.url)
    for month in (3, 2, 1):
        job.arrive(customers(month))
        lw.run(job.path)
    job.arrive(customers(4))
    most = 1000 if room == "for nothing" else (tmp_path / "crm.db").stat().st_size + 8192
    assert finish(processes, run_with_a_full_disk, job.path, most) == 2
    assert months_in(job) == (1, 1)
    lw.run(job.path)
    assert months_in(job) == (4, 4)
    assert_whole(job, database)


@pytest.mark.parametrize("database", build_backend_params("postgres"), indirect=True)
@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (running, "score"),
        (publishing.Delivery, "deliver"),
        (running.Store, "mark_published"),
        (None, "insert_rows"),
    ],
)
def test_a_dropped_connection_is_made_good_by_the_next_run(
    database, tmp_path, monkeypatch, owner, step
):
    job = job_in(tmp_path, database.url, output={"to": database.url})
    lw.run(job.path)
    job.arrive(customers(2))
    owner = owner or sys.modules["leafwise.jobs.store"]
    original = getattr(owner, step)

    def cut_off(*arguments):
        others = "pid <> pg_backend_pid() AND backend_type = 'client backend'"
        database.run(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        return original(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(owner, step, cut_off)
        with pytest.raises(lw.InputError, match="says"):
            lw.run(job.path)
    assert months_in(job, database.url)[0] == 1
    lw.run(job.path)
    assert months_in(job, database.url) == (2, 2)
    assert_whole(job, database)


def test_runs_at_once_take_turns(processes, database, tmp_path):
    job = job_in(tmp_path, database.url)
    started = [processes.Process(target=lw.run, args=(job.path,)) for _ in range(3)]
    for process in started:
        process.start()
    for process in started:
        process.join()
    assert [process.exitcode for process in started] == [0, 0, 0]
    assert len(lw.runs(job.path).models) == 1
    assert months_in(job) == (1, 1)
    assert_whole(job, database)


def test_a_run_does_not_wait_for_ever(database, tmp_path):
    job = job_in(tmp_path)
    job.edit(store={"url": database.url, "wait_seconds": 0})
    with running.opened(running.Job.at(job.path), alone=True):
        assert lw.runs(job.path).frame.is_empty()
        with pytest.raises(lw.InputError, match="still at work"):
            lw.run(job.path)


@pytest.mark.parametrize("database", build_backend_params("postgres"), indirect=True)
def test_scores_that_the_output_refuses_do_not_block_later_runs(database, tmp_path):
    job = job_in(tmp_path, database.url, output={"to": database.url})
    lw.run(job.path)
    database.run("CREATE UNIQUE INDEX ON scores (customer_id)")
    job.arrive(customers(2).vstack(customers(2)[0]))
    with pytest.raises(lw.InputError, match="duplicate key"):
        lw.run(job.path)
    assert months_in(job, database.url) == (1, 1)
    job.arrive(customers(2))
    lw.run(job.path)
    assert lw.runs(job.path).frame["status"].to_list() == ["published", "interrupted", "published"]


def test_a_run_cut_short_after_delivery_is_finished_though_the_output_has_moved(
    tmp_path, monkeypatch
):
    job = job_in(tmp_path)
    with monkeypatch.context() as patched:
        patched.setattr(running.Store, "mark_published", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            lw.run(job.path)
    job.edit(output={"to": "later/scores.csv"})
    assert lw.run(job.path).model == 1
    assert set(lw.runs(job.path).frame["status"]) == {"published"}
    assert not list(tmp_path.glob(".*"))
