"""Which of the web server's threads answers a request. An alarm has threads that no page and no flood can fill."""

import threading
from collections.abc import Hashable
from typing import Any

from waitress.utilities import Error

from dolbom.service.fair_queue import FairQueue
from dolbom.service.ingest import http, wire
from dolbom.service.journal import log

# Threads take turns at the interpreter, so each one that is busy makes an SOS slower.
THREADS = {"alarms": 4, "devices": 12, "batches": 1, "people": 12, "refusals": 1}
BATCH_BYTES = 200_000  # a larger message takes so long to read that it would hold up other devices


class _Overloaded(Error):  # type: ignore[misc]
    code = 503
    reason = "Service Unavailable"


class Dispatcher:
    """It stands in for Waitress's own, which has one queue for all requests.

    A request that waits holds a connection, and with none left no SOS could come in. So devices' ordinary messages may
    take only half of the `connections`, and one device's an eighth. The rest are told to try again.
    """

    def __init__(self, connections: int) -> None:
        self._connections = connections
        self._lanes: dict[str, FairQueue[Any]] = {name: FairQueue() for name in THREADS}
        self._threads = [
            threading.Thread(target=self._work, args=(self._lanes[name],), name=name, daemon=True)
            for name, count in THREADS.items()
            for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def add_task(self, channel: Any) -> None:
        lane, key = self._lane_for(channel.requests[0])
        self._lanes[lane].put(key, channel)

    def _lane_for(self, request: Any) -> tuple[str, Hashable]:
        """A device's path is its secret, so devices take turns. Every other request has a turn of its own."""
        if request.error:
            return "refusals", object()
        if not request.path.startswith(http.PREFIX):
            return "people", object()
        size = len(request.body_rcv) if request.body_rcv else 0
        body = request.body_rcv.getbuf().get() if 0 < size <= BATCH_BYTES else b""
        if wire.may_hold_alarm(body, request.query):
            lane = "alarms"
            crowded = self._lanes[lane].waiting(request.path) >= self._connections // 8
        else:
            lane = "batches" if size > BATCH_BYTES else "devices"
            crowded = self._is_crowded(lane, request.path)
        if crowded:
            request.error = _Overloaded("Send it again.")
            return "refusals", object()
        return lane, request.path

    def _is_crowded(self, lane: str, path: str) -> bool:
        waiting = len(self._lanes["devices"]) + len(self._lanes["batches"])
        return waiting >= self._connections // 2 or self._lanes[lane].waiting(path) >= self._connections // 8

    def _work(self, lane: FairQueue[Any]) -> None:
        while True:
            with lane.turn() as channels:
                if not channels:
                    return
                try:
                    channels[0].service()
                except BaseException:
                    log.exception("A request could not be answered")

    def shutdown(self, cancel_pending: bool = True, timeout: float = 5) -> None:
        for lane in self._lanes.values():
            lane.close()
        for thread in self._threads:
            thread.join(timeout / len(THREADS))
