"""A real `dolbom serve` on SQLite with 5,000 residents: how long an SOS, a fall and an outing wait under each load.

uv run python benchmarks/service.py FOLDER [--minutes 2] [--parts import mqtt-flood]

The folder is filled on the first run. Each run works on a copy of it. Mosquitto must be installed.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import requests
from paho.mqtt.client import CallbackAPIVersion, Client

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Dolbom, Mosquitto, Receiver, eventually

import dolbom
import dolbom.town

C = pl.col
RESIDENTS, TRACKED, DAYS, DAY = 5000, 1000, 30, 86400
FIX_EVERY_S, EVENTS_A_DAY = 120, 250  # 20 messages a second in all
ROOMS = ["거실", "안방", "주방", "화장실", "냉장고"]
LEAVERS, BANDS, BUTTONS = 600, 600, 300  # residents who each leave their zone once, fall once, or press by MQTT
PER_SECOND = {"sos": 2, "fall": 0.5, "outing": 0.5}
USUAL_RATE, MQTT_FLOOD_RATE = 20, 2000  # messages a second
LARGE = 1_000_000  # rows in an import, an export or an erasure
ERASURES = 4
BATCH_ROWS, BATCH_SENDERS, BATCH_S = 500, 4, 15
PARTS = ["steady", "night", "import", "replace", "export", "erase", "http-flood", "mqtt-flood", "batches"]
# The copy's night is done, so that the nightly work starts only when it is asked for.
NIGHT_DONE = """
from django.utils import timezone; from dolbom.service.night import jobs
jobs.plan_night(timezone.now()); Job.objects.update(state="done")
"""
# The last residents also get a band or a button that publishes to the broker.
CONNECT = f"""
from dolbom.service import accounts; from dolbom.service.registry import devices
import polars as pl
for person in pl.read_parquet(sys.argv[1] + "/devices.parquet")["person"][-{BANDS + BUTTONS + 1}:]:
    devices.add(admin, person, topic=f"devices/{{person}}", agreed="synthetic")
accounts.add(admin, "benchmark", "admin")
print(accounts.add_token(admin, "benchmark").secret)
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


def a_fall():
    """A band's samples up to the moment at which its fall can be known, each with its seconds `ago`."""
    motion = dolbom.town.generate(100).tables["motion"]
    person, impact, known = dolbom.home.falls(motion)["person", "start", "raised_at"].row(0)
    end = known + timedelta(seconds=1)
    own = motion.filter(C("time").is_between(impact - timedelta(seconds=20), end), person=person)
    return own.select(C("x", "y", "z").round(3), ago=(end - C("time")).dt.total_milliseconds() / 1000)


def publisher(port):
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set("dolbom", Mosquitto.PASSWORD)
    client.max_inflight_messages_set(1000)
    client.connect("127.0.0.1", port)
    client.loop_start()
    return client


def flood_the_broker(port, topic):
    """In a process of its own, until it is stopped."""
    client, began = publisher(port), time.monotonic()
    for sent in itertools.count():
        client.publish(topic, json.dumps({"time": time.time(), "sensor": "hall"}), qos=1)
        if sent % 100 == 0:
            time.sleep(max(began + sent / MQTT_FLOOD_RATE - time.monotonic(), 0))


class Town:
    """The devices. The first phones stay out of the ordinary traffic, and leave their zones in turn."""

    def __init__(self, server, receiver, broker):
        self.server, self.receiver, self.rng = server, receiver, np.random.default_rng(1)
        self.broker, self.client, self.samples = broker, publisher(broker.port), a_fall()
        self.devices = pl.read_parquet(server.folder / "devices.parquet").to_dicts()
        self.leavers = iter(self.devices[:LEAVERS])
        self.phones, self.homes = self.devices[LEAVERS:TRACKED], self.devices[TRACKED:]
        by_mqtt = [it | {"topic": f"devices/{it['person']}"} for it in self.devices[-BANDS - BUTTONS - 1 :]]
        self.faulty, self.bands = by_mqtt[0], iter(by_mqtt[-BANDS:])
        self.pressing = itertools.cycle(itertools.chain(*zip(self.phones, by_mqtt[1:-BANDS], strict=False)))

    async def post(self, device, body):
        """To the broker, or else on a connection of its own, as from a phone. Returns the status."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if "topic" in device:
            self.client.publish(device["topic"], data, qos=1)
            return 200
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

    def fall(self):
        device, rows = next(self.bands, None), self.samples.select("x", "y", "z", time=time.time() - C("ago"))
        return device and (device, rows.write_json().encode())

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
        parts = {"web": [web, *set(children) - set(spawned)], "detector": spawned[:1], "others": spawned[1:]}
        found = {f"{name} MiB": sum(it.memory_info().rss for it in own) / 2**20 for name, own in parts.items()}
        found |= {f"{name} CPU s": sum(sum(it.cpu_times()[:2]) for it in own) for name, own in parts.items()}
        oldest = dict(self.server.sql('SELECT "table", min(received) FROM service_parcel WHERE NOT judged GROUP BY 1'))
        for table in ("fixes", "events"):
            since = datetime.fromisoformat(f"{oldest[table]}Z").timestamp() if table in oldest else time.time()
            found[f"{table} lag s"] = time.time() - since
        return found

    async def load(self, name, rate, finished, *, flooding=False):
        over, sent, samples, flooded = asyncio.Event(), defaultdict(list), [], Counter()
        began = time.monotonic()
        async with asyncio.TaskGroup() as group:
            for kind, per_second in ({"ordinary": rate} | PER_SECOND).items():
                group.create_task(self.stream(getattr(self, kind), per_second, over, sent[kind]))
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
        for kind in PER_SECOND:
            with suppress(AssertionError):
                eventually(lambda own=sent[kind]: np.isfinite(self.delays(own)).all(), 120)
            print(f"  {kind} to message, {len(sent[kind])}:", spread(self.delays(sent[kind])))
        fifths = pl.DataFrame(samples).group_by(part=pl.int_range(pl.len()) * 5 // pl.len(), maintain_order=True).max()
        with pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=0, tbl_hide_column_data_types=True):
            print(fifths.drop("part"))
        print(f"  the most memory: {pl.DataFrame(samples).select(pl.sum_horizontal('^.*MiB$').max()).item():,.0f} MiB")

    def during(self, name, work, seconds):
        """The usual traffic, while `work` is done again and again for at least so long."""
        took = []

        def repeat():
            while sum(took) < seconds:
                began = time.monotonic()
                work(len(took))
                took.append(time.monotonic() - began)

        with ThreadPoolExecutor(1) as thread:
            working = thread.submit(repeat)
            asyncio.run(self.load(name, USUAL_RATE, lambda _: working.done()))
        working.result()
        print(f"  it was done {len(took)} times, in a median of {np.median(took):.1f} s")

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


class Office:
    """An admin who works with a million rows at a time, through the API."""

    def __init__(self, server, token, people):
        self.url, self.headers, self.people = f"{server.url}/api", {"Authorization": f"Bearer {token}"}, people
        self.places = server.export("places")["place"]

    def call(self, method, path, **given):
        response = requests.request(method, self.url + path, headers=self.headers, timeout=3600, **given)
        assert response.ok, response.text

    def visits(self, turn):
        """A file that shares no visit with that of another turn."""
        rng = np.random.default_rng(turn)
        start = time.time() // DAY * DAY - rng.integers(1, 300 * 24 * 60, LARGE) * 60 + turn
        columns = {
            "person": pl.Series(self.people).sample(LARGE, with_replacement=True, seed=turn),
            "place": self.places.sample(LARGE, with_replacement=True, seed=turn),
            "start": moments(start),
            "end": moments(start + 1800),
        }
        return pl.DataFrame(columns).write_csv().encode()

    def upload(self, table, content, **options):
        self.call("POST", f"/import/{table}", params=options, files={"file": (f"{table}.csv", content)})

    def add_resident_to_erase(self, person):
        """With a million rows: a band's samples, and a tenth as many visits."""
        self.upload("people", f"person\n{person}".encode())
        visits = pl.read_csv(self.visits(59)).head(LARGE // 10).with_columns(person=pl.lit(person))
        self.upload("visits", visits.write_csv().encode())
        times = moments(time.time() - 5 * DAY + np.arange(LARGE - len(visits)) / 50)
        x, y = np.random.default_rng(0).normal(0, 0.05, (2, len(times))).round(3)
        motion = pl.DataFrame({"person": person, "time": times, "x": x, "y": y, "z": 1.0})
        self.upload("motion", motion.write_csv().encode(), basis="synthetic")


def measure(server, receiver, broker, options):
    token, seconds = server.python(CONNECT).strip(), options.minutes * 60
    server.python(
        f"{NIGHT_DONE}from dolbom.service.alerts import setup; setup.add_channel(admin, 'texts', '{receiver.channel}')"
    )
    began = time.monotonic()
    server.start()
    print(f"Ready in {time.monotonic() - began:.1f} s")
    town, beat = Town(server, receiver, broker), "SELECT at FROM service_pulse WHERE name = 'detector'"
    first = server.sql(beat)
    eventually(lambda: server.sql(beat) != first, 300)
    print(f"Detecting in {time.monotonic() - began:.1f} s")
    office = Office(server, token, [it["person"] for it in town.devices])
    if "steady" in options.parts:
        asyncio.run(town.load("Single messages", options.rate, lambda s: s > seconds))
    if "night" in options.parts:
        server.python("from dolbom.service.night import jobs; jobs.ask('night')")
        busy = "SELECT 1 FROM service_job WHERE state IN ('waiting', 'running')"
        asyncio.run(town.load("The nightly work", options.rate, lambda s: s > seconds or not server.sql(busy)))
        print("  the job:", *server.sql("SELECT state, problems FROM service_job ORDER BY id DESC")[0])
    if {"import", "replace", "export"} & set(options.parts):
        visits = office.visits(0)
        town.during("An import of visits", lambda _: office.upload("visits", visits), 1)
    if "replace" in options.parts:
        visits = office.visits(1)
        town.during("Their replacement", lambda _: office.upload("visits", visits, replace=True), 1)
    if "export" in options.parts:
        town.during("Their export", lambda _: office.call("GET", "/export/visits"), seconds / 2)
    if "erase" in options.parts:
        for turn in range(ERASURES):
            office.add_resident_to_erase(f"erased{turn}")
        eventually(lambda: not server.sql("SELECT 1 FROM service_parcel WHERE NOT judged"), 300)
        paths = [f"/residents/erased{turn}" for turn in range(ERASURES)]
        town.during("Erasures", lambda _: [office.call("DELETE", path) for path in paths], 1)
    if "http-flood" in options.parts:
        asyncio.run(town.load("A flood over HTTP", USUAL_RATE, lambda s: s > seconds, flooding=True))
    if "mqtt-flood" in options.parts:
        arguments = (broker.port, town.faulty["topic"])
        (flood := multiprocessing.get_context("spawn").Process(target=flood_the_broker, args=arguments)).start()
        try:
            asyncio.run(town.load("A flood through the broker", USUAL_RATE, lambda s: s > seconds))
        finally:
            flood.kill()
    if "batches" in options.parts:
        asyncio.run(town.batches())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=2, help="of single messages and of each flood")
    parser.add_argument("--rate", type=float, default=200, help="messages a second")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    if not (options.folder / "devices.parquet").exists():
        prepare(options.folder)
    with (
        tempfile.TemporaryDirectory(dir=options.folder.parent) as scratch,
        Receiver() as receiver,
        Mosquitto(Path(scratch)) as broker,
    ):
        server = Dolbom(shutil.copytree(options.folder, Path(scratch) / "data"), mqtt_url=broker.url)
        os.sync()  # or the first commits would wait for the copy to reach the disk
        try:
            measure(server, receiver, broker, options)
        finally:
            server.stop()
            print(server.log.read_text() * ("ERROR" in server.log.read_text()), end="")
