"""The OwnTracks Recorder's log: on each line a time, a topic and a JSON message."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dolbom.tables import delimited
from dolbom.tables.documents import Record
from dolbom.tables.limits import within
from dolbom.tables.problems import Problem, note, refuse
from dolbom.words import phrase


def points(data: bytes, path: Path) -> Iterator[Record]:
    within("json_bytes", len(data), path.name)
    whose = _whose(path.absolute())
    kinds: Counter[str] = Counter()
    lines = [line for line in delimited.decode(data, path.name).replace("\r", "\n").split("\n") if line.strip()]
    for line in lines:
        try:
            message = json.loads(line[line.index("{") :])
        except (ValueError, RecursionError):
            continue
        kinds[kind := str(message.get("_type"))] += 1
        if kind == "location":
            names = {"time": "tst", "lat": "lat", "lon": "lon", "accuracy_m": "acc"}
            yield {ours: message.get(theirs) for ours, theirs in names.items()} | whose
    if not kinds:
        refuse(phrase("bad.damaged", format="OwnTracks"), path.name)
    if others := kinds.total() - kinds["location"]:
        note(Problem(phrase("note.not_fixes", count=others), path.name))
    if damaged := len(lines) - kinds.total():
        note(Problem(phrase("note.damaged_lines", count=damaged), path.name))


def _whose(path: Path) -> dict[str, str]:
    """The Recorder names a file after its month, in `rec/<user>/<device>/`. Elsewhere too, only folders say who."""
    if not re.match(r"\d{4}-\d\d\.", path.name):
        return {}
    user = path.parent.parent
    return {"person": user.name if user.parent.name == "rec" else f"{user.name}/{path.parent.name}"}
