"""The process's log, on standard error. It names no person and no secret.

Libraries quote paths, addresses and rows, and so do exceptions. Only our own sentences are written out; of anything
else, only where it came from.
"""

import logging
import traceback
from pathlib import Path

log = logging.getLogger("dolbom")


def where(error: BaseException) -> str:
    """An error's type, and the last line of ours that it passed."""
    frames = [it for it in traceback.extract_tb(error.__traceback__) if "dolbom" in Path(it.filename).parts]
    own = [it for it in frames if "site-packages" not in Path(it.filename).parts] or frames
    return ", ".join([type(error).__name__, *(f"{Path(it.filename).name}:{it.lineno}" for it in own[-1:])])


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        said = record.getMessage() if record.name == log.name else f"{record.name}:{record.lineno}"
        line = f"{self.formatTime(record)} {record.levelname} {said}"
        if record.exc_info and (error := record.exc_info[1]):
            line += f": {type(error).__name__}\n" + "".join(traceback.format_tb(error.__traceback__, -6)).rstrip()
        return line


def start() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Discreet())
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("apprise").disabled = True  # the outbox records its failures
    log.setLevel(logging.INFO)
