"""Processes of the server. They are spawned, never forked, yield the processor to it, and end when it does."""

import multiprocessing
import os
import signal
import threading
from multiprocessing.process import BaseProcess

import psutil
from django.utils.module_loading import import_string

from dolbom.service.config import config

SPAWN = multiprocessing.get_context("spawn")


def start(function: str, *arguments: object, niceness: int) -> BaseProcess:
    """`function` is a dotted name, so that only the child imports what it needs."""
    child = SPAWN.Process(target=_main, args=(function, arguments, niceness), daemon=True)
    child.start()
    return child


def is_past_memory_limit(child: BaseProcess) -> bool:
    """For a child that reads or writes a file. Whatever the setting, it may have half of the computer's memory."""
    limit = min(config().import_memory_mib << 20, psutil.virtual_memory().total // 2)
    return bool(memory_bytes(child) > limit)


def memory_bytes(child: BaseProcess) -> int:
    try:
        return int(psutil.Process(child.pid).memory_info().rss)
    except psutil.Error:  # it has just ended
        return 0


def settle(niceness: int) -> None:
    """The first thing that a child does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the server stops us in order
    threading.Thread(target=_follow_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(niceness)
    from dolbom.service.startup import attach

    attach()


def _main(function: str, arguments: tuple[object, ...], niceness: int) -> None:
    settle(niceness)
    from dolbom.service.journal import log

    try:
        import_string(function)(*arguments)
    except BaseException:  # or its text, which may quote a resident's data, would be printed
        log.exception("%s stopped", function)
        os._exit(1)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
