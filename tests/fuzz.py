"""Mutate sample files, and report each that a reader answers with anything but a table or a refusal.

uv run python tests/fuzz.py [SECONDS] [SEED]

The readers run in a child process, which is stopped if one file takes too long or too much memory.
"""

import io
import json
import multiprocessing
import random
import re
import runpy
import sys
import tempfile
import time
import traceback
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import psutil

import dolbom
from dolbom.tables import collecting_notes, to_bytes

MOST_SECONDS, MOST_BYTES = 20, 2 << 30
TOKENS = [
    *("", "-", "0", "-1", "1e999", "nan", "9" * 40, "null", "true", "[]", "{}", '"', "\0", "\n", "\r", ",", ";", "\t"),
    *(
        "*",
        "^.*$",
        "합계",
        "오후",
        "\ufeff",
        "\u200b",
        "24:00",
        "9999-12-31",
        "0001-01-01",
        "2024-02-30",
        "+99:00",
        "１２",
    ),
    *(
        "person",
        "time",
        "lat",
        "date",
        "(km)",
        "POLYGON EMPTY",
        "POLYGON((0 0,0 0,0 0,0 0))",
        "<",
        ">=",
        "|",
        "x" * 999,
    ),
]
TABLES = {
    "people": '제목\nid,성명,나이,성별,상태,발생일,소득\n007,가나,80,여,확진,2024. 1. 5.,"1,200"\n8,다,7,남,,,-\n',
    "events": "person;일시;센서;횟수\na;2024년 1월 5일 오후 3:04;거실;1\na;2024년 1월 5일 오후 3:05;현관;2\n",
    "cases": "(단위: 명)\n날짜,종로구,중구,합계\n24.01.05,1,2,3\n24.01.06,-,4,4\n24.01.07,5,6,11\n",
    "zones": 'person,lat,lon,반경(m),polygon\na,37.5,127,200,\nb,,,,"POLYGON((127 37,128 37,128 38,127 37))"\n',
    "visits": "person,place,방문일,입장시간,퇴장시간\na,b,20240105,09:00,10:30\n",
    "motion": "time,x(mg),y,z\n1704434400.02,0,0,1\n1704434400.04,0,0.1,1\n",
    "programmes": "programme,min_age,region,requires\na,65,서울 중구,독거; 소득 <= 100; 주거 = 월세|전세\n",
    "consents": "person,kind,state,basis,date\na,위치,동의,서면,2024-01-05\n",
}
MESSAGES = [
    '{"_type":"location","lat":37.5,"lon":127,"tst":1704434400,"acc":5,"batt":9}',
    '{"location":{"timestamp":"2024-01-05T06:00:00Z","coords":{"latitude":37,"longitude":127},"extras":{"alarm":"sos"}}}',
    '{"events":[{"time":1704434400,"sensor":"거실","count":1}],"motion":[{"time":1704434400,"x":0,"y":0,"z":1}]}',
    '{"occupancy":true,"last_seen":"2024-01-05T15:00:00+09:00","action":"sos"}',
    "id=1&lat=37.5&lon=127&timestamp=2024-01-05+15:00:00&alarm=sos",
]


def samples(folder):
    """Each is a table, a file's name and its bytes."""
    found = [("message", "message", it.encode()) for it in MESSAGES]
    for name, text in runpy.run_path(str(Path(__file__).parent / "tables/test_gps.py"))["SAMPLES"].items():
        found.append(("fixes", name, text if isinstance(text, bytes) else text.encode()))
    for table, text in TABLES.items():
        (path := folder / "table.csv").write_text(text, "utf-8")
        rows = dolbom.read(path, table)
        found += [(table, "table.csv", text.encode(it)) for it in ("utf-8", "utf-8", "cp949")]
        found += [(table, it, to_bytes(rows, Path(it))) for it in ("table.json", "table.xlsx")]
    return found


def mutated(data, rng):
    if zipfile.is_zipfile(io.BytesIO(data)) and rng.random() < 0.9:
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            chosen = rng.choice([it for it in old.namelist() if re.search(r"sheet1.xml$|Strings|\.kml", it)])
            for name in old.namelist():
                new.writestr(name, mutated(old.read(name), rng) if name == chosen else old.read(name))
        return packed.getvalue()
    parts = re.split(rb'([,;:<>"\s\[\]{}=&])', data)
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        at, token = rng.randrange(len(parts)), rng.choice([*map(str.encode, TOKENS), *rng.choices(parts, k=15)])
        end = at + rng.choice([0, 1, 1, 1, 2, 7])
        parts[at:end] = rng.choice([[token], [token], parts[at:end] * 2 + [b""], [rng.randbytes(1)]])
    return b"".join(parts)


def read(table, path):
    if table == "message":
        from dolbom.service.ingest import wire, zigbee2mqtt

        report = wire.parse(path.read_bytes(), "", datetime.now(UTC))
        report.add_sensor_payload("door", path.read_bytes())
        facts = {"role": zigbee2mqtt.Role.UNKNOWN, "now": report.now, "retained": False}
        return [zigbee2mqtt.interpret(it.state, {}, sent_at=it.sent_at, **facts) for it in report.sensor_messages]
    rows = dolbom.read(path, table)
    return dolbom.welfare.rules.rules_of(dolbom.tables.TABLES[table].filled(rows)) if table == "programmes" else rows


def work(folder, seconds, seed, count):
    from dolbom.service import startup

    startup.open_folder(folder / "data")
    rng, known, began = random.Random(seed), set(), time.process_time()
    with collecting_notes():
        seeds = samples(folder)
    while time.process_time() - began < seconds:
        table, name, data = rng.choice(seeds)
        (path := folder / name).write_bytes(data := mutated(data, rng))
        (folder / "latest").write_text(f"{table} {name} {data[:2000]!r}", "utf-8")
        count.value += 1
        try:
            with collecting_notes() as notes:
                try:
                    read(table, path)
                except dolbom.InputError as error:
                    notes += error.problems
            json.dumps([it.in_words(lang) for it in notes for lang in ("ko", "en")])
        except BaseException as error:
            ours = [it for it in traceback.extract_tb(error.__traceback__) if "dolbom" in Path(it.filename).parts]
            if (
                where := (type(error).__name__, *(f"{Path(it.filename).name}:{it.lineno}" for it in ours[-1:]))
            ) not in known:
                known.add(where)
                print(*where, str(error)[:200], "\n ", (folder / "latest").read_text("utf-8"), flush=True)
    sys.exit(bool(known))


def main(seconds=60, seed=0):
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as name:
        count = spawn.Value("q", 0, lock=False)
        (child := spawn.Process(target=work, args=(Path(name), seconds, seed, count))).start()
        seen, since = 0, time.monotonic()
        while child.join(0.1) or child.is_alive():
            if count.value != seen or not seen:
                seen, since = count.value, time.monotonic()
            if time.monotonic() - since > MOST_SECONDS or psutil.Process(child.pid).memory_info().rss > MOST_BYTES:
                child.kill()
        if child.exitcode < 0:
            print("Stopped or died at", Path(name, "latest").read_text("utf-8"))
    print(f"{count.value} files")
    return child.exitcode


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
