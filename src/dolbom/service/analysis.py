"""Work that a request waits for, done in other processes: engines for pages, and the reading and writing of files.

So web threads load no JAX or Numba, computing never holds the interpreter that an SOS needs, and no file can take the
server's memory. A process does one call at a time, so a call that goes past its limits costs only itself.
"""

import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import close_old_connections
from django.utils.module_loading import import_string

from dolbom.service import children, disk
from dolbom.service.access import NotFound
from dolbom.service.journal import log, where
from dolbom.tables import InputError, Problem, collecting_notes, note, refuse
from dolbom.words import Language, chosen_language, language, phrase

POLL_S = 0.05
KEPT_BYTES = 300 << 20  # a process that a file has left larger than this is ended, since it would never shrink
MOST_WAITING = 4  # for each pool, so that threads stay free for other pages
SECOND_PROCESS_AFTER_S = 2  # the first has its models loaded, and is worth a short wait


class _Process:
    """A child that answers calls, and keeps what it has loaded between them."""

    def __init__(self, niceness: int) -> None:
        self.pipe, theirs = children.SPAWN.Pipe()
        self.child = children.start("dolbom.service.analysis.answer_calls", theirs, niceness=niceness)
        theirs.close()
        self.used = time.monotonic()

    def kill(self) -> None:
        self.child.kill()
        self.child.join()


class Pool:
    """Up to two processes, each of which ends when nobody has used it for `idle_s`."""

    def __init__(self, *, patience_s: float, idle_s: float, limits_memory: bool, niceness: int) -> None:
        self.patience_s = patience_s
        self._idle_s = idle_s
        self._limits_memory = limits_memory
        self._niceness = niceness
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._changed = threading.Condition()
        self._places = threading.Semaphore(MOST_WAITING)

    def ask(self, function: str, *arguments: object, **named: object) -> Any:
        """Call the function with this dotted name under `dolbom.service`. Its notes and its refusal come back too."""
        if not self._places.acquire(blocking=False):
            refuse(phrase("bad.busy"))
        try:
            process = self._take()
            try:
                result, notes, error = self._call(process, (function, language(), arguments, named))
            except BaseException:
                process.kill()
                raise
            finally:
                self._give_back(process)
        finally:
            self._places.release()
        for each in notes:
            note(each)
        if error:
            raise error
        return result

    def _take(self) -> _Process:
        with self._changed:
            self._changed.wait_for(lambda: self._idle or not self._busy, SECOND_PROCESS_AFTER_S)
            if not self._changed.wait_for(lambda: self._idle or len(self._busy) < 2, self.patience_s):
                refuse(phrase("bad.busy"))
            self._idle = [it for it in self._idle if it.child.is_alive()]
            process = self._idle.pop() if self._idle else _Process(self._niceness)
            self._busy.add(process)
            return process

    def _call(self, process: _Process, request: object) -> Any:
        deadline = time.monotonic() + self.patience_s
        try:
            process.pipe.send(request)
            while not process.pipe.poll(POLL_S):
                if self._limits_memory and children.is_past_memory_limit(process.child):
                    refuse(phrase("bad.too_much_memory"))
                if time.monotonic() > deadline:
                    refuse(phrase("bad.too_slow", seconds=self.patience_s))
            return process.pipe.recv()
        except (EOFError, OSError):  # it was refused the memory that it asked for, or the server is stopping
            refuse(phrase("bad.too_much_memory") if self._limits_memory else phrase("bad.busy"))

    def _give_back(self, process: _Process) -> None:
        with self._changed:
            self._busy.discard(process)
            if self._limits_memory and children.memory_bytes(process.child) > KEPT_BYTES:
                process.kill()
            if process.child.is_alive():
                process.used = time.monotonic()
                self._idle.append(process)
            self._changed.notify_all()

    def retire_idle(self) -> None:
        with self._changed:
            for process in [it for it in self._idle if time.monotonic() - it.used > self._idle_s]:
                self._idle.remove(process)
                process.kill()

    def stop(self) -> None:
        with self._changed:
            for process in (*self._idle, *self._busy):
                process.kill()
            self._idle.clear()


ENGINES = Pool(patience_s=120, idle_s=900, limits_memory=False, niceness=3)
FILES = Pool(patience_s=3600, idle_s=30, limits_memory=True, niceness=5)
ask = ENGINES.ask


def retire_idle() -> None:
    ENGINES.retire_idle()
    FILES.retire_idle()


def stop() -> None:
    ENGINES.stop()
    FILES.stop()


def answer_calls(pipe: Connection) -> None:
    """The child's side."""
    with suppress(EOFError):
        while True:
            pipe.send(_answer(*pipe.recv()))


def _answer(
    function: str, lang: Language, arguments: tuple[object, ...], named: dict[str, object]
) -> tuple[object, list[Problem], Exception | None]:
    """The result, the notes, and the refusal if there was one."""
    chosen_language.set(lang)
    close_old_connections()
    with collecting_notes() as notes:
        try:
            with disk.refusing_when_full():
                return import_string(f"dolbom.service.{function}")(*arguments, **named), notes, None
        except NotFound as error:
            return None, notes, NotFound(error.problems[0].source)
        except InputError as error:
            return None, notes, InputError(error.problems)
        except PermissionDenied:
            return None, notes, PermissionDenied()
        except Exception as error:
            log.exception("%s failed", function)
            return None, notes, InputError([Problem(phrase("bad.ours", where=where(error)))])
