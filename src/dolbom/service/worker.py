"""The part of the server that nobody calls: it sends, listens to the broker, and keeps the other processes going."""

import gc
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from multiprocessing.process import BaseProcess

from django.db import close_old_connections

from dolbom.service import analysis, children, clock, disk, health, timekeeping
from dolbom.service.alerts import notices
from dolbom.service.alerts.outbox import Outbox
from dolbom.service.alerts.states import news
from dolbom.service.config import config
from dolbom.service.ingest import http, spool
from dolbom.service.ingest.mqtt import Listener
from dolbom.service.journal import log
from dolbom.service.models import Job, Notice
from dolbom.service.night import jobs
from dolbom.service.registry import uploads
from dolbom.service.watching import outages
from dolbom.words import phrase

POLL_S = 0.1
TEND_S = 0.25
BEAT_S = 5
CHECK_S = 30
STUCK = timedelta(minutes=15)
JOBS_AT_ONCE = 2


class Worker:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        keeper = timekeeping.Keeper()
        self._outbox = Outbox()
        self._started = self._sent = self._spawned = time.monotonic()
        self._jobs: dict[int, tuple[Job, BaseProcess]] = {}
        outages.beat("detector", clock.now())
        uploads.sweep(0)  # their key ended with the last server
        spool.load()
        self._detector = self._detect()
        self._listener = Listener(self._stopping) if config().mqtt_url else None
        # Each has its own thread and its pause in seconds, so that none waits for another.
        duties = [
            (self._send, 0),
            (keeper.tick, TEND_S),
            (http.store_spooled, TEND_S),
            (self._tend_processes, POLL_S),
            (disk.tend_reserve, TEND_S),
            (self._beat, BEAT_S),
            (self._check, CHECK_S),
        ]
        self._threads = [threading.Thread(target=self._repeat, args=duty, daemon=True) for duty in duties]
        for thread in self._threads:
            thread.start()

    def _repeat(self, work: Callable[[], None], pause_s: float) -> None:
        """A full disk or a database that restarts only pauses it."""
        while not self._stopping.wait(pause_s):
            try:
                work()
            except Exception:
                log.exception("The worker paused")
                close_old_connections()
                self._stopping.wait(1)

    def _send(self) -> None:
        news.clear()
        more = self._outbox.turn()
        self._sent = time.monotonic()
        news.wait(0.002 if more else POLL_S)

    def _detect(self) -> BaseProcess:
        self._spawned = time.monotonic()
        return children.start("dolbom.service.watching.process.run", niceness=1)

    def _tend_processes(self) -> None:
        if not self._detector.is_alive() and time.monotonic() - self._spawned > BEAT_S:
            log.error("The detector stopped, and is started again")
            self._detector = self._detect()
        for job, child in list(self._jobs.values()):
            if job.kind in jobs.READING_FILES and children.is_past_memory_limit(child):
                child.kill()
            if not child.is_alive():
                if child.exitcode and job.kind in jobs.READING_FILES:  # another try would end the same way
                    jobs.fail(job.pk, phrase("bad.too_much_memory"))
                del self._jobs[job.pk]
        if len(self._jobs) < JOBS_AT_ONCE and (claimed := jobs.claim(clock.now(), self._jobs)):
            niceness = 15 if claimed.kind == "night" else 5
            child = children.start("dolbom.service.night.jobs.run", claimed.pk, niceness=niceness)
            self._jobs[claimed.pk] = claimed, child

    def _beat(self) -> None:
        now = clock.now()
        if time.monotonic() - self._sent < 2 * BEAT_S:  # the server is alive only while it can send
            outages.beat("server", now)
        if self._listener:
            self._listener.refresh_devices()
            if self._listener.listening:
                outages.beat("broker", now)
        for pk in list(self._jobs):
            jobs.keep_claim(pk, now)
        analysis.retire_idle()
        notices.keep_in_step(Notice.Kind.DISK_FULL, disk.free_bytes() < disk.SPARE_BYTES, now)

    def _check(self) -> None:
        now = clock.now()
        outages.check_network(now)
        jobs.plan_night(now)
        uploads.sweep()
        gc.collect()  # an answered request holds its download in a reference cycle, and full collections are rare
        if time.monotonic() - self._started > outages.NOTICED.total_seconds():
            is_down = self._listener is not None and health.silent_for("broker") > outages.NOTICED
            notices.keep_in_step(Notice.Kind.BROKER_DOWN, is_down, now)
        if time.monotonic() - self._spawned > STUCK.total_seconds() and health.silent_for("detector") > STUCK:
            self._detector.kill()

    def close(self) -> None:
        self._stopping.set()
        news.set()
        if self._listener:
            self._listener.close()
        for thread in self._threads:
            thread.join()
        for child in (self._detector, *(child for _, child in self._jobs.values())):
            child.terminate()
            child.join()
        self._outbox.close()
        clock.drop_anchor()
