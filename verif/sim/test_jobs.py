"""The job runner, on local cores and on a Dask cluster that the test starts on loopback."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from eddy.base.errors import ConfigError, ToolError
from eddy.base.jobs import Bundle, Job, bundle, pools, run_jobs

WORK = """
import os, pathlib, signal, time

def square(n):
    print("squaring", n)
    return n * n

def refuse():
    raise ValueError("no")

def crash():
    os.kill(os.getpid(), signal.SIGKILL)

def hang(note):
    pathlib.Path(note).write_text(str(os.getpid()))
    time.sleep(600)

def tell_and_hang(note):
    from eddy.base.jobs import tell

    tell({"half": "way"})
    hang(note)

def hang_once(note):
    return "second try" if os.path.exists(note) else hang(note)

def nap(seconds):
    time.sleep(seconds)

def where():
    return os.environ["EDDY_CACHE"], pathlib.Path("data/table.txt").read_text()
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("EDDY_CACHE", str(tmp_path / "cache"))
    (tmp_path / "work.py").write_text(WORK)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/table.txt").write_text("travelled")
    return Bundle.of([tmp_path / "work.py", tmp_path / "data"], packages=())


def squares(count):
    return [Job(f"square {n}", "work:square", {"n": n}) for n in range(count)]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def hung_process(note):
    eventually(lambda: note.exists() and note.read_text())
    return psutil.Process(int(note.read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_that_raises_or_crashes_costs_only_itself(work):
    jobs = [Job("raises", "work:refuse"), Job("crashes", "work:crash"), *squares(3)]
    results = {each.name: each for each in run_jobs(jobs, work, workers=2)}
    assert results["raises"].error == "ValueError: no"
    assert "in refuse" in results["raises"].output
    assert "died: Killed" in results["crashes"].error
    assert [results[f"square {n}"].value for n in range(3)] == [0, 1, 4]
    assert results["square 2"].output == "squaring 2\n"


def test_a_job_that_hangs_is_stopped(work):
    [result] = run_jobs([Job("hangs", "work:nap", {"seconds": 600})], work, job_seconds=0.3)
    assert "at most 0.3 s" in result.error


def test_no_job_starts_after_the_budget(work):
    jobs = [Job("slow", "work:nap", {"seconds": 2}), *squares(3)]
    assert [each.name for each in run_jobs(jobs, work, workers=1, budget=2)] == ["slow"]


def test_an_interruption_kills_the_jobs_that_run(work, tmp_path):
    jobs = [Job("hangs", "work:hang", {"note": str(tmp_path / "note")}), *squares(1)]
    with closing(run_jobs(jobs, work, workers=2)) as results:
        next(results)
        process = hung_process(tmp_path / "note")
    assert has_ended(process)


class Told(Exception):
    pass


def interrupt_at_the_first_note(work, note, **options):
    """Gives the process of the job that told it."""

    def on_note(name, told):
        assert (name, told) == ("tells", {"half": "way"})
        raise Told(hung_process(note))

    job = Job("tells", "work:tell_and_hang", {"note": str(note)})
    with pytest.raises(Told) as caught:
        next(run_jobs([job], work, on_note=on_note, **options))
    return caught.value.args[0]


def test_a_note_arrives_while_its_job_runs(work, tmp_path):
    assert has_ended(interrupt_at_the_first_note(work, tmp_path / "note"))


def test_a_link_travels_only_if_it_stays_among_what_is_sent(tmp_path, capsys):
    for name in ("script/inner", "private", "sent"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "file").write_text(name)
    links = {
        **{"to_file": "../private/file", "to_folder": tmp_path / "private", "up": ".."},
        **{"inside": "inner/file", "beside": "../sent", "inner/back": "..", "itself": "itself"},
    }
    for name, target in links.items():
        (tmp_path / "script" / name).symlink_to(target)
    (tmp_path / "named").symlink_to("sent")
    archive = Bundle.of([tmp_path / "script", tmp_path / "named"], packages=()).archive
    sent = ["named/file", "script/beside/file", "script/inner/file", "script/inside"]
    assert zipfile.ZipFile(io.BytesIO(archive)).namelist() == [f"files/{each}" for each in sent]
    assert capsys.readouterr().err.count("leaves its folder") == 3


def test_a_run_resumes_even_from_a_torn_line_and_tries_errors_again(work, tmp_path):
    jobs, journal = [Job("raises", "work:refuse"), *squares(3)], tmp_path / "state"
    with closing(run_jobs(jobs, work, workers=1, journal=journal)) as results:
        next(results), next(results)
        with pytest.raises(ConfigError, match="another run is using"):
            next(run_jobs(jobs, work, journal=journal))
    journal.write_text(journal.read_text() + '["half a li')
    for kept in ([0], [0, 1, 4]):
        results = list(run_jobs(jobs, work, journal=journal))
        assert [each.value for each in results if each.resumed] == kept
        assert len(results) == len(jobs)


def test_a_journal_of_version_1_is_resumed(tmp_path):
    journal = tmp_path / "state"
    journal.write_bytes((Path(__file__).parents[1] / "formats/jobs/state.jsonl").read_bytes())
    [result] = run_jobs(squares(4)[3:], Bundle.of(packages=()), journal=journal)
    assert (result.value, result.output, result.resumed) == (9, "squaring 3\n", True)


def test_results_of_another_source_or_other_arguments_are_not_resumed(work, tmp_path):
    def run(n, source):
        job = Job("one name", "work:square", {"n": n})
        return [each.value for each in run_jobs([job], source, journal=tmp_path / "state")]

    (tmp_path / "work.py").write_text(WORK.replace("n * n", "-n"))
    assert run(3, work) + run(4, work) == [9, 16]
    assert run(4, Bundle.of([tmp_path / "work.py"], packages=())) == [-4]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"format": "eddy-jobs", "version": 2}) + "\n",
        "my notes",
        "[]\n",
        pytest.param("[" * 100_000 + "\n", id="deep"),
    ],
)
def test_a_file_that_is_not_this_journal_is_refused_and_left_alone(work, tmp_path, text):
    (tmp_path / "state").write_text(text)
    with pytest.raises(ConfigError, match="must be version 1"):
        next(run_jobs(squares(1), work, journal=tmp_path / "state"))
    assert (tmp_path / "state").read_text() == text


def test_bad_requests_are_refused(work, tmp_path, monkeypatch):
    (tmp_path / "data/work.py").touch()
    with pytest.raises(ConfigError, match="two jobs are named"):
        next(run_jobs(squares(1) * 2, work))
    with pytest.raises(ConfigError, match="workers must be above 0"):
        next(run_jobs(squares(1), work, workers=0))
    with pytest.raises(ConfigError, match="no such file"):
        Bundle.of([tmp_path / "absent.py"], packages=())
    with pytest.raises(ConfigError, match="rename one"):
        Bundle.of([tmp_path / "work.py", tmp_path / "data/work.py"], packages=())
    monkeypatch.setattr(bundle, "MAX_BYTES", 10)
    with pytest.raises(ConfigError, match="can travel"):
        Bundle.of([tmp_path / "work.py"], packages=())


def test_a_scheduler_that_does_not_answer_is_named(work, monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ToolError, match=f"no Dask scheduler answers at {address}"):
            next(run_jobs(squares(1), work, scheduler=address))


WITHOUT_EDDY = "import sys; sys.modules['eddy'] = None; from dask.__main__ import main; main()"


@pytest.fixture
def cluster(tmp_path):
    """The manual's commands, with a scheduler that cannot import Eddy. Gives its address, and two
    workers that each have a directory and a cache of their own."""
    from distributed import Client

    loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    file, processes = tmp_path / "scheduler.json", []

    def start(home, *command):
        home.mkdir()
        own = {"EDDY_CACHE": str(home), "TMPDIR": str(home)}
        processes.append(
            subprocess.Popen([sys.executable, *command, *loopback], cwd=home, env=os.environ | own)
        )

    try:
        scheduler = "scheduler", "--port", "0", "--scheduler-file", file
        start(tmp_path / "scheduler", "-c", WITHOUT_EDDY, *scheduler)
        eventually(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for name in ("first", "second"):
            start(tmp_path / name, "-m", "dask", "worker", address, "--nthreads=1", "--no-nanny")
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
        sockets = (each for one in processes for each in psutil.Process(one.pid).net_connections())
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_an_interruption_kills_the_jobs_on_a_cluster_and_frees_its_workers(work, cluster, tmp_path):
    for number in range(2):
        process = interrupt_at_the_first_note(work, tmp_path / f"{number}", scheduler=cluster[0])
        eventually(lambda process=process: has_ended(process))
    assert {each.value for each in run_jobs(squares(3), work, scheduler=cluster[0])} == {0, 1, 4}


def test_a_cluster_loses_no_result_when_a_worker_is_killed(work, cluster, tmp_path):
    (address, workers), note = cluster, tmp_path / "note"
    (tmp_path / "work.py").unlink()
    (tmp_path / "data/table.txt").unlink()
    jobs = [Job("victim", "work:hang_once", {"note": str(note)}), *squares(6)]
    with closing(run_jobs([*jobs, Job("where", "work:where")], work, scheduler=address)) as coming:
        results = [next(coming), next(coming)]
        orphan = hung_process(note)
        [doomed] = [each for each in workers if each.pid == orphan.ppid()]
        doomed.send_signal(signal.SIGKILL)
        results += coming
    values = {each.name: each.value for each in results}
    cache, table = values.pop("where")
    assert len(results) == len(jobs) + 1
    assert values == {"victim": "second try"} | {f"square {n}": n * n for n in range(6)}
    assert table == "travelled" and cache != os.environ["EDDY_CACHE"]
    eventually(lambda: has_ended(orphan))
