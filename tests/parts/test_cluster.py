"""A scheduler and two worker processes on loopback. The workers run in a folder where no path leads to a file."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

from dolbom.parts import reading, workers
from dolbom.welfare import offers

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": "critical"}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler, and the workers' processes by name."""
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster, Client(cluster, set_as_default=False) as client:
        line = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        line += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--name"]
        place = {"cwd": tmp_path_factory.mktemp("elsewhere"), "env": os.environ | {"POLARS_MAX_THREADS": "1"}}
        processes = {name: subprocess.Popen([*line, name], stderr=subprocess.DEVNULL, **place) for name in "ab"}
        try:
            client.wait_for_workers(2, timeout=120)
            yield cluster.scheduler, processes
        finally:
            for process in processes.values():
                process.kill()
                process.wait()


def kill_one_at_work(scheduler, processes):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for worker in list(scheduler.workers.values()):
            if worker.processing:
                processes[worker.name].kill()
                return
        time.sleep(0.002)


def test_the_brief_is_the_same_though_a_worker_is_killed(dask, outcome):
    scheduler, processes = dask
    alone = outcome("brief . -o OUT")
    with ThreadPoolExecutor() as pool:
        pool.submit(kill_one_at_work, scheduler, processes)
        shared = outcome(f"brief . -o OUT --cluster {scheduler.address}")
    assert sorted(process.poll() is None for process in processes.values()) == [False, True]
    assert shared == alone
    assert alone["code"] == 0 and "left_zone" in alone["attention.csv"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("tracks wandering fixes --zones zones.csv", 0),
        ("tracks clean fixes --method none", 2),
        ("tracks compare fixes/0.parquet --steps time,far --steps time", 0),
        ("home detect events --heartbeats heartbeats --until 2026-11-27", 0),
        ("home falls motion", 0),
        ("home falls motion fixes/1.csv --column time=when", 2),
        ("welfare recommend --people people.csv --enrolments enrolments.csv --programmes programmes.csv", 0),
        ("welfare gaps --people people.csv --programmes programmes.csv", 0),
        ("forecast backtest cases.csv --weekly --origins 3 --method seasonal", 0),
        ("forecast backtest cases.csv --origins 2 --country XX", 2),
    ],
)
def test_a_command_gives_the_same_on_workers(dask, outcome, monkeypatch, line, code):
    scheduler, _ = dask
    monkeypatch.setattr(reading, "LEAST_SENT", 1)
    monkeypatch.setattr(offers, "PEOPLE_AT_ONCE", 40)
    alone, before = outcome(line), scheduler.n_tasks
    assert outcome(f"{line} --cluster {scheduler.address}") == alone
    assert alone["code"] == code
    assert scheduler.n_tasks > before


def test_local_starts_its_own_workers(outcome, monkeypatch):
    monkeypatch.setattr("dask.system.CPU_COUNT", 1)
    line = "tracks clean fixes --steps time,far"
    assert outcome(f"{line} --cluster local") == outcome(line)


def test_rows_are_not_sent_unencrypted_unless_the_address_is_loopback(dask, outcome):
    given = outcome(f"home falls motion --cluster tcp://0.0.0.0:{dask[0].port}")
    assert given["code"] == 2 and "unencrypted" in given["messages"]


def test_a_scheduler_without_workers_is_not_waited_on_for_ever(outcome, monkeypatch):
    monkeypatch.setattr(workers, "WAIT_FOR_WORKERS_S", 0)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty:
        assert "no worker" in outcome(f"home falls motion --cluster {empty.scheduler_address}")["messages"]


def test_without_dask_the_message_says_what_to_install(outcome, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    given = outcome("home falls motion --cluster local")
    assert given["code"] == 2 and "dolbom[cluster]" in given["messages"]
