"""Dask's workers, lent to whatever is spread. Each piece carries its rows, so a worker needs no file of ours."""

import logging
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from ipaddress import ip_address
from typing import Any, NoReturn
from urllib.parse import urlsplit

from dolbom import spreading
from dolbom.spreading import Piece, Result
from dolbom.tables import collecting_notes, note, refuse
from dolbom.words import phrase

CONNECT_S, WAIT_FOR_WORKERS_S, POLL_S = 10, 60, 2
NO_WEB_PAGES: dict[str, list[str]] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Within the block, work runs on the Dask scheduler at `address`, or with "local" on a worker for each core."""
    try:
        import dask
        import distributed
    except ImportError:
        _refuse("bad.needs_dask")
    with ExitStack() as cleanup:
        log = logging.getLogger("distributed.client")  # its tracebacks would bury the message on a lost scheduler
        cleanup.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        cleanup.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        if address == "local":
            cleanup.enter_context(dask.config.set(NO_WEB_PAGES))
        elif _in_the_clear(address) and dask.config.get("distributed.comm.require-encryption") is not False:
            _refuse("bad.cluster_in_clear")
        try:
            scheduler = cleanup.enter_context(_local()) if address == "local" else address
            client = cleanup.enter_context(distributed.Client(scheduler, timeout=CONNECT_S, set_as_default=False))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            _refuse("bad.no_cluster", why=str(error))
        workers = _Dask(client)
        with _reaching():
            workers.await_one()
            if set(client.run(version, "dolbom", on_error="return").values()) != {version("dolbom")}:
                _refuse("bad.cluster_version", version=version("dolbom"))
        cleanup.callback(spreading.lent.reset, spreading.lent.set(workers))
        yield


def _in_the_clear(address: str) -> bool:
    """Whether residents' rows would leave this machine unencrypted."""
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        return not (
            parts.scheme == "tls" or parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
        )
    return True


def _local() -> Any:
    """Its keys are made for this run, so no other user of the machine can send it code. It spills nothing to disk."""
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=CPU_COUNT,
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        memory_limit=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        env={"POLARS_MAX_THREADS": "1"},
    )


@dataclass(frozen=True)
class _Dask:
    client: Any

    @property
    def threads(self) -> int:
        with _reaching():
            return sum(self.client.nthreads().values()) or 1

    def map(self, work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
        """A few pieces are out at a time. The scheduler keeps each, and gives it to another worker if one dies."""
        out: deque[Any] = deque()
        most = 2 * self.threads
        for piece in pieces:
            with _reaching():
                out.append(self.client.submit(_piece, pickle.dumps((work, piece)), pure=False))
            if len(out) >= most:
                yield self._result(out.popleft())
        while out:
            yield self._result(out.popleft())

    def await_one(self) -> None:
        deadline = time.monotonic() + WAIT_FOR_WORKERS_S
        while not self.client.nthreads():
            if time.monotonic() > deadline:
                _refuse("bad.no_workers", seconds=WAIT_FOR_WORKERS_S)
            time.sleep(0.2)

    def _result(self, future: Any) -> Any:
        with _reaching():
            while True:
                try:
                    result, notes, error = pickle.loads(future.result(POLL_S))
                    break
                except TimeoutError:
                    self.await_one()
        for problem in notes:
            note(problem)
        if error:
            raise error
        return result


def _piece(pickled: bytes) -> bytes:
    """An error is returned, since Dask would write one that is raised into the worker's log, with the rows."""
    from tblib import pickling_support

    with collecting_notes() as notes:
        try:
            work, piece = pickle.loads(pickled)
            return pickle.dumps((work(piece), notes, None))
        except Exception as error:
            pickling_support.install(error)  # so that its traceback goes with it
            return pickle.dumps((None, notes, error))


@contextmanager
def _reaching() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        yield
    except KilledWorker:
        _refuse("bad.workers_died")
    except (OSError, CancelledError, ClosedClientError):
        _refuse("bad.cluster_lost")


def _refuse(key: str, **facts: object) -> NoReturn:
    refuse(phrase(key, **facts), "--cluster")
