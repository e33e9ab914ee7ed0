"""The console on a synthetic town, in a data folder of its own that goes when it stops."""

import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path

import polars as pl

from dolbom.service.config import variable
from dolbom.service.startup import choose, open_folder
from dolbom.words import language, phrase, say


def run(tables: Mapping[str, pl.DataFrame], last_day: date, ready: Callable[[str], None]) -> None:
    """Serve until told to stop. `ready` is given the link that signs in, once."""
    for name in [it for it in os.environ if it.upper().startswith(variable(""))]:
        del os.environ[name]
    # Nobody has a password with which to come back, so a session lasts as long as it can.
    choose(demo=True, host="127.0.0.1", port=0, lang=language(), centre=say(phrase("demo.centre")), idle_minutes=720)
    with tempfile.TemporaryDirectory(prefix="dolbom-demo-", ignore_cleanup_errors=True) as folder:
        open_folder(Path(folder))
        from dolbom.service import server
        from dolbom.service.demo import replay, settling

        scene, stopping = settling.settle(tables, last_day), threading.Event()

        def begin(address: str) -> None:
            settling.add_channel(address)
            threading.Thread(target=replay.play, args=(address, scene, stopping), daemon=True).start()
            ready(address + scene.link)

        try:
            server.serve(begin)
        finally:
            stopping.set()
