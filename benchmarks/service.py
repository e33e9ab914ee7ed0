"""A real `dolbom serve` on SQLite with 5,000 residents: single messages, an SOS, the nightly work and batches.

uv run python benchmarks/service.py FOLDER [--minutes 10]

The folder is filled on the first run. Each run works on a copy of it.
"""

import argparse
import asyncio
import itertools
import json
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Dolbom, Receiver, eventually

C = pl.col
RESIDENTS, TRACKED, DAYS, DAY = 5000, 1000, 30, 86400
FIX_EVERY_S, EVENTS_A_DAY = 120, 250  # 20 messages a second in all
ROOMS = ["거실", "안방", "주방", "화장실", "냉장고"]
LEAVERS, LEAVE_EVERY_S, BATCH_ROWS, BATCH_SENDERS, BATCH_S = 200, 5, 500, 4, 15
# The copy's night is done, so that the nightly work starts only when it is asked for.
NIGHT_DONE = """
from django.utils import timezone; from dolbom.service.night import jobs
jobs.plan_night(timezone.now()); Job.objects.update(state="done")
"""


def moments(seconds):
    return pl.Series((seconds * 1e6).astype("int64")).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone("Asia/Seoul")


def track(person, lat, lon, end, rng):
    """At home, but for one errand a day."""
    seconds = np.arange(end - DAYS * DAY, end, FIX_EVERY_S)
    day, hour = np.divmod((seconds + 9 * 3600) / 3600, 24)
    day = (day - day[0]).astype(int)
    out = np.clip(6 - 12 * np.abs(hour - rng.uniform(10, 16, DAYS + 2)[day]), 0, 1)
    accuracy = rng.gamma(4, 3, len(seconds)).round(1)
    north, east = (out * rng.uniform(-280, 280, DAYS + 2)[day] + rng.normal(0, accuracy / 3) for _ in "ne")
    place = {"lat": (lat + north / 111e3).round(6), "lon": (lon + east / 90e3).round(6), "accuracy_m": accuracy}
    return pl.DataFrame({"person": person, "time": moments(seconds), **place})


def home(person, lat, lon, end, rng):
    """Up from 7 to 22."""
    count, midnight = (DAYS + 1) * EVENTS_A_DAY, (end + 9 * 3600) // DAY * DAY - 9 * 3600
    seconds = np.sort(midnight - rng.integers(0, DAYS + 1, count) * DAY + rng.integers(7 * 3600, 22 * 3600, count))
    seconds = seconds[seconds < end]
    sensors = pl.Series(ROOMS).gather(rng.integers(0, len(ROOMS), len(seconds)))
    return pl.DataFrame({"person": person, "time": moments(seconds), "sensor": sensors})


def prepare(folder):
    """The synthetic town, moved to today, with a device and a month of its rows for everyone."""
    from dolbom.service import startup

    startup.open_folder(folder)
    from dolbom import town
    from dolbom.service import accounts
    from dolbom.service.access import Viewer
    from dolbom.service.registry import devices, importing
    from dolbom.service.watching import detector, outages
    from dolbom.tables import collecting_notes
    from dolbom.town.plan import LAST_DAY

    admin, now, rng = Viewer.operator(), datetime.now(UTC), np.random.default_rng(0)
    tables = {
        name: rows.with_columns((pl.selectors.date() | pl.selectors.datetime()) + (now.date() - LAST_DAY))
        for name, rows in town.generate(RESIDENTS).tables.items()
        if name not in ("fixes", "zones", "events", "heartbeats", "motion")
    }
    people = tables["people"].select("person", "lat", "lon", phone=pl.format("010{}", 10**7 + pl.int_range(pl.len())))
    tables |= {"guardians": people["person", "phone"], "zones": people[:TRACKED, :3].with_columns(radius_m=500.0)}
    for n, nurse in enumerate(tables["people"]["nurse"].drop_nulls().unique().sort()):
        accounts.add(admin, f"nurse{n}", "nurse", name=nurse, phone=f"0109{n:07}")
    paths = []
    with collecting_notes():
        importing.load(admin, tables)
        for first in range(0, RESIDENTS, 100):
            table, kind, log = ("fixes", "phone", track) if first < TRACKED else ("events", "home", home)
            some = people[first : first + 100, :3].rows()
            paths += [devices.add(admin, it[0], kind=kind, agreed="synthetic").path for it in some]
            importing.load(admin, {table: pl.concat(log(*it, now.timestamp(), rng) for it in some)})
            while detector.turn(table):
                pass
    outages.beat("server", now)  # the time until a run is then our downtime, and nobody's inactivity
    people.with_columns(path=pl.Series(paths)).write_parquet(folder / "devices.parquet")


class Town:
    """The devices. The first phones stay out of the ordinary traffic, and leave their zones in turn."""

    def __init__(self, server, receiver):
        self.server, self.receiver, self.rng = server, receiver, np.random.default_rng(1)
        self.devices = pl.read_parquet(server.folder / "devices.parquet").to_dicts()
        self.leavers = iter(self.devices[:LEAVERS])
        self.phones, self.homes = self.devices[LEAVERS:TRACKED], self.devices[TRACKED:]
        self.pressing = itertools.cycle(self.phones)

    async def post(self, device, body):
        """On a connection of its own, as from a phone. Returns the status."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"POST {device['path']} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {len(data)}"
        with suppress(OSError, ValueError):
            reader, writer = await asyncio.open_connection("127.0.0.1", self.server.port)
            with closing(writer):
                writer.write(f"{head}\r\n\r\n".encode() + data)
                return int((await reader.read())[9:12])
        return 0

    def fix(self, device, ago=0, north=0):
        lat, lon = (self.rng.normal([device["lat"] + north, device["lon"]], 4e-5)).round(6).tolist()
        return {"_type": "location", "lat": lat, "lon": lon, "tst": int(time.time() - ago), "acc": 12, "batt": 80}

    def ordinary(self):
        if self.rng.random() < TRACKED / FIX_EVERY_S / 20:
            return (device := self.phones[self.rng.integers(len(self.phones))]), self.fix(device)
        event = {"time": time.time(), "sensor": ROOMS[self.rng.integers(len(ROOMS))]}
        return self.homes[self.rng.integers(len(self.homes))], event

    def sos(self):
        return next(self.pressing), {"alarm": "sos", "time": time.time()}

    def outing(self):
        device = next(self.leavers, None)
        return device and (device, [self.fix(device, ago, 0.01) for ago in (60, 30, 0)])

    async def stream(self, make, per_second, over, sent):
        """Open loop: a message leaves when it is due, whatever became of the others, and is timed from then."""

        async def one(due, device, body):
            status = await self.post(device, body)
            sent.append((due, time.monotonic() - due, status, device["phone"]))

        due = time.monotonic()
        async with asyncio.TaskGroup() as group:
            while not over.is_set() and (message := make()):
                group.create_task(one(due, *message))
                due += self.rng.exponential(1 / per_second)
                await asyncio.sleep(due - time.monotonic())

    async def flood(self, over, answers):
        """One home sends 4 MB batches and single events as fast as they are answered."""
        rows = [{"time": time.time() - n / 100, "sensor": "hall"} for n in range(70_000)]

        async def again(body):
            while not over.is_set():
                answers[await self.post(self.homes[0], body)] += 1

        await asyncio.gather(*map(again, [json.dumps(rows).encode()] * 2 + [rows[0]] * 20))

    def sample(self):
        web = psutil.Process(self.server.process.pid)
        # The detector starts first. Python's own resource tracker is counted with the web process.
        children = sorted(web.children(), key=lambda it: it.create_time())
        spawned = [it for it in children if "resource_tracker" not in " ".join(it.cmdline())]
        parts = {"web": [web, *set(children) - set(spawned)], "detector": spawned[:1], "night": spawned[1:]}
        found = {f"{name} MiB": sum(it.memory_info().rss for it in own) / 2**20 for name, own in parts.items()}
        found |= {f"{name} CPU s": sum(sum(it.cpu_times()[:2]) for it in own) for name, own in parts.items()}
        oldest = dict(self.server.sql('SELECT "table", min(received) FROM service_parcel WHERE NOT judged GROUP BY 1'))
        for table in ("fixes", "events"):
            since = datetime.fromisoformat(f"{oldest[table]}Z").timestamp() if table in oldest else time.time()
            found[f"{table} lag s"] = time.time() - since
        return found

    async def load(self, name, rate, finished, *, flooding=False):
        over, sent, samples, flooded = asyncio.Event(), defaultdict(list), [], Counter()
        streams = ((self.ordinary, rate), (self.sos, 1), (self.outing, 1 / LEAVE_EVERY_S))
        began = time.monotonic()
        async with asyncio.TaskGroup() as group:
            for make, per_second in streams:
                group.create_task(self.stream(make, per_second, over, sent[make.__name__]))
            if flooding:
                group.create_task(self.flood(over, flooded))
            while not await asyncio.to_thread(finished, time.monotonic() - began):
                with suppress(psutil.Error):
                    samples.append({"s": time.monotonic() - began} | await asyncio.to_thread(self.sample))
                await asyncio.sleep(2)
            over.set()
        print(f"\n{name}, {time.monotonic() - began:.0f} s", f"(its answers: {dict(flooded)})" * flooding)
        statuses = Counter(it[2] for it in sent["ordinary"])
        print(f"  answers {dict(statuses)}:", spread([it[1] for it in sent["ordinary"]]))
        for kind in ("sos", "outing"):
            with suppress(AssertionError):
                eventually(lambda own=sent[kind]: np.isfinite(self.delays(own)).all(), 120)
            print(f"  {kind} to message, {len(sent[kind])}:", spread(self.delays(sent[kind])))
        fifths = pl.DataFrame(samples).group_by(part=pl.int_range(pl.len()) * 5 // pl.len(), maintain_order=True).max()
        with pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=0, tbl_hide_column_data_types=True):
            print(fifths.drop("part"), flush=True)

    def delays(self, sent):
        told = defaultdict(list)
        for phone, moment in zip(self.receiver.phones, self.receiver.times, strict=False):
            told[phone].append(moment)
        return [min((it - due for it in told[phone] if it > due), default=np.inf) for due, _, _, phone in sent]

    async def batches(self):
        began, phones = time.monotonic(), itertools.cycle(self.phones)

        async def sender():
            rows = 0
            while time.monotonic() < began + BATCH_S:
                fix = self.fix(device := next(phones))
                body = [fix | {"tst": fix["tst"] - ago} for ago in range(BATCH_ROWS)]
                rows += BATCH_ROWS * (await self.post(device, body) == 200)
            return rows

        rows = sum(await asyncio.gather(*(sender() for _ in range(BATCH_SENDERS))))
        print(f"\nBatches of {BATCH_ROWS} fixes: {rows / (time.monotonic() - began):,.0f} rows a second")


def spread(seconds):
    half, most, worst = np.quantile(seconds, [0.5, 0.99, 1], method="higher") * 1000
    return f"median {half:,.0f} ms, p99 {most:,.0f} ms, worst {worst:,.0f} ms"


def measure(server, receiver, options):
    server.python(
        f"{NIGHT_DONE}from dolbom.service.alerts import setup; setup.add_channel(admin, 'texts', '{receiver.channel}')"
    )
    began = time.monotonic()
    server.start()
    print(f"Ready in {time.monotonic() - began:.1f} s")
    town, beat = Town(server, receiver), "SELECT at FROM service_pulse WHERE name = 'detector'"
    first = server.sql(beat)
    eventually(lambda: server.sql(beat) != first, 300)
    print(f"Detecting in {time.monotonic() - began:.1f} s")
    if "steady" in options.parts:
        asyncio.run(town.load("Single messages", options.rate, lambda seconds: seconds > options.minutes * 60))
    if "night" in options.parts:
        server.python("from dolbom.service.night import jobs; jobs.ask('night')")
        busy = "SELECT 1 FROM service_job WHERE state IN ('waiting', 'running')"
        asyncio.run(
            town.load("The nightly work", options.rate, lambda s: s > options.minutes * 60 or not server.sql(busy))
        )
        print("  the job:", *server.sql("SELECT state, problems FROM service_job ORDER BY id DESC")[0])
    if "flood" in options.parts:
        seconds = min(options.minutes * 60, 60)
        asyncio.run(town.load("A flood from one device", options.rate / 10, lambda s: s > seconds, flooding=True))
    if "batches" in options.parts:
        asyncio.run(town.batches())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=10, help="of single messages, and at most of nightly work")
    parser.add_argument("--rate", type=float, default=200, help="messages a second")
    parser.add_argument("--parts", nargs="*", default=["steady", "night", "flood", "batches"])
    options = parser.parse_args()
    if not (options.folder / "devices.parquet").exists():
        prepare(options.folder)
    with tempfile.TemporaryDirectory(dir=options.folder.parent) as scratch, Receiver() as receiver:
        server = Dolbom(shutil.copytree(options.folder, Path(scratch) / "data"))
        os.sync()  # or the first commits would wait for the copy to reach the disk
        try:
            measure(server, receiver, options)
        finally:
            server.stop()
            print(server.log.read_text() * ("ERROR" in server.log.read_text()), end="")
