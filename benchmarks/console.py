"""The console of a real `dolbom serve`, with 5,000 residents and a year of findings.

uv run python benchmarks/console.py FOLDER [--repeats 20]

FOLDER is the one that benchmarks/service.py fills. Each run works on a copy of it. Requests go one at a time. The first
of each is given apart, since it may load an engine. CPU is that of all the server's processes.
"""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import numpy as np
import polars as pl
import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Dolbom, eventually

ALERTS_A_YEAR, CONTACTS_A_YEAR, OPEN, AUDITED, FIXES = 12, 12, 50, 200_000, 100_000
KINDS = ("sos", "left_zone", "wandering", "inactivity", "insomnia", "repetition", "agitation", "fall")
CARERS = """/today /today/list /today/news /today/print /today/put-off /today/unjudged /today/totals
/today/alerts/{alert} /residents /residents?q=%E3%84%B1%E3%85%85 /residents?show=unguarded /residents/new
/resident/{walker} /residents/track/{walker}?day={day} /residents/actogram/{sleeper} /residents/risk/{walker}
/residents/details/{walker} /residents/consent/{walker} /residents/guardians/{walker} /residents/zones/{walker}
/residents/devices/{walker} /welfare /welfare/of/{walker} /welfare/survey /welfare/survey/{walker}
/welfare/sheet/{walker} /welfare/search?q=%EC%B9%98%EB%A7%A4 /import /account {link}"""
ADMINS = """/risk /risk/cases /risk/contacts /risk/measures /risk/facilities /risk/districts /risk/types /risk/weights
/risk/visit /risk/case /risk/case/{case} /forecast /tracks /tracks?person={walker} /export /admin /admin/users/{nurse}
/admin/roster /admin/channels /admin/devices /admin/audit /admin/audit?person={walker} /admin/health"""
WARNING = ("/today", "/residents/devices")  # on any other page, an error means that its work was not done
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
SETTLED = "void (settled = new Promise((done) => document.addEventListener('htmx:afterSettle', ({ target }) => "
SETTLED += "target.closest('#result') && done())))"


def add_a_year():
    """Each resident's alerts, with their history and a message, their calls and visits, and the audit log."""
    from django.utils import timezone

    from dolbom.service.models import Alert, Audit, Change, Contact, Guardian, Message
    from dolbom.tables import encoded
    from dolbom.words import phrase

    rng, now, guardians = np.random.default_rng(0), timezone.now(), dict(Guardian.objects.values_list("person", "pk"))
    people, reason = list(guardians), encoded(phrase("reason.sos", time="09:00"))

    def past(count):
        whose, ago = rng.integers(len(people), size=count), np.sort(rng.uniform(0, 365, count))[::-1]
        return [(people[n], now - timedelta(days)) for n, days in zip(whose, ago, strict=True)]

    alerts = [
        Alert(person_id=person, kind=kind, start=at, end=at, raised_at=at, created=at, score=1, reason=reason)
        for (person, at), kind in zip(past(ALERTS_A_YEAR * len(people)), itertools.cycle(KINDS))
    ]
    for alert in alerts[:-OPEN]:
        alert.state, alert.verdict = "resolved", "real" if rng.random() < 0.5 else "false"
    Alert.objects.bulk_create(alerts)
    Change.objects.bulk_create(
        Change(alert=it, at=it.created, what=what) for it in alerts for what in dict.fromkeys(("open", it.state))
    )
    sent = {"urgency": 1, "expires": now, "state": "sent"}
    Message.objects.bulk_create(
        Message(key=f"past {it.pk}", alert=it, guardian_id=guardians[it.person_id], created=it.created, **sent)
        for it in alerts
    )
    Contact.objects.bulk_create(
        Contact(person_id=person, kind=kind, at=at, by="nurse0")
        for (person, at), kind in zip(past(CONTACTS_A_YEAR * len(people)), itertools.cycle(("call", "visit")))
    )
    Audit.objects.bulk_create(Audit(at=at, who="nurse0", action="view", people=f"\n{it}\n") for it, at in past(AUDITED))


def add_a_long_walk(admin):
    """A fix every second, on foot. Returns the editor's address."""
    from django.utils import timezone

    from dolbom.service.registry import devices, importing, residents

    rng, start = np.random.default_rng(0), timezone.localtime().replace(microsecond=0) - timedelta(3)
    heading = np.cumsum(rng.normal(0, 0.1, FIXES))
    north, east = (np.cumsum(it(heading)) + rng.normal(0, 3, FIXES) for it in (np.sin, np.cos))
    times = pl.datetime_range(start, end := start + timedelta(seconds=FIXES - 1), "1s", eager=True)
    residents.save(admin, "long-walk", {}, new=True)
    devices.add(admin, "long-walk", kind="phone", agreed="synthetic")
    place = {"lat": 36.3 + north / 111e3, "lon": 127.8 + east / 90e3}
    importing.load(admin, {"fixes": pl.DataFrame({"person": "long-walk", "time": times, **place})})
    return f"/tracks?person=long-walk&first={start.date()}&last={end.date()}"


def prepare(folder):
    """Returns each role's cookies, and the ids that the addresses need."""
    from dolbom.service import startup

    startup.open_folder(folder)
    from django.db import connection
    from django.test import Client
    from django.utils import timezone

    from dolbom.service import accounts, logbook
    from dolbom.service.access import Viewer
    from dolbom.service.alerts import links
    from dolbom.service.console.signing_in import BACKEND
    from dolbom.service.models import Job, Message, User
    from dolbom.service.night import jobs
    from dolbom.service.registry import records
    from dolbom.service.writes import writing
    from dolbom.tables import collecting_notes

    admin, nurse, cookies = Viewer.operator(), User.objects.get(username="nurse0"), {}
    with writing():
        add_a_year()
    with collecting_notes():
        editor = add_a_long_walk(admin)
    jobs.plan_night(timezone.now())
    Job.objects.update(state="done")
    for kind in ("brief", "forecast"):
        jobs.ask(kind)
    for user in (nurse, accounts.add(admin, "head", "admin")):
        (client := Client()).force_login(user, BACKEND)
        cookies[user.role] = {name: it.value for name, it in client.cookies.items()}
    own = nurse.residents.order_by("pk")
    walker, sleeper = (own.filter(devices__kind=kind).first().pk for kind in ("phone", "home"))
    message = Message.objects.filter(alert__person__carer=nurse).last()
    ids = {"walker": walker, "sleeper": sleeper, "day": logbook.span("fixes", walker)[1].date() - timedelta(1)}
    ids |= {"alert": message.alert_id, "link": links.path(message), "nurse": nurse.pk, "editor": editor}
    ids |= {"case": records.stored("infections")["person"][0], "places": records.stored("places")["place"]}
    connection.close()
    return cookies, ids


def cpu_s(server):
    total = 0
    for process in (psutil.Process(server.process.pid), *server.children()):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])  # with its children that have ended
    return total


def timed(server, name, act, repeats):
    """`act` is given the number of its turn."""

    def turn(n):
        began = time.perf_counter()
        act(n)
        return 1000 * (time.perf_counter() - began)

    first, before = turn(0), cpu_s(server)
    half, most = np.quantile([turn(n + 1) for n in range(repeats)], [0.5, 0.95])
    cpu = 1000 * (cpu_s(server) - before) / repeats
    print(f"{name:<56}{first:>8,.0f}{half:>8,.0f}{most:>8,.0f}{cpu:>8,.0f}", flush=True)


def heading(title):
    print(f"\n{title + ', ms':<56}{'first':>8}{'p50':>8}{'p95':>8}{'CPU':>8}")


def pages(server, cookies, ids, repeats):
    for role, addresses in (("nurse", CARERS), ("admin", f"{CARERS} {ADMINS}")):
        heading(f"Pages, as {role}")
        headers = {"Cookie": "; ".join(map("=".join, cookies[role].items()))}
        for address in addresses.split():

            def get(_, path=address.format(**ids), headers=headers):  # noqa: B008
                status, body = server.request("GET", path, headers=headers)
                assert status == 200, (path, status)
                assert b"notice error" not in body or path.startswith(WARNING), path

            timed(server, address, get, repeats)


def in_the_browser(server, page, ids, repeats):
    """From the user's action until the frame after the answer is drawn."""

    def shown(name, act, *, answered=True):
        def turn(n):
            page.evaluate(SETTLED if answered else "void (settled = Promise.resolve())")
            act(n)
            page.evaluate(f"settled.then(() => {PAINTED})")

        timed(server, name, turn, repeats)

    def what_if(n):
        page.goto(f"/risk/visit?person={ids['case']}&place={quote(ids['places'][n % len(ids['places'])])}")
        page.evaluate(PAINTED)
        assert page.locator("#result, .empty").count()

    def open_editor(_):
        page.goto(ids["editor"])
        page.wait_for_function("() => document.getElementById('point').max > 0", timeout=120_000)
        page.evaluate(PAINTED)

    def zoom(n):
        page.dispatch_event(f".leaflet-control-zoom-{('in', 'out')[n % 2]}", "click")
        page.evaluate(PAINTED)
        page.wait_for_function("() => !document.querySelector('.leaflet-zoom-anim')")

    heading("In the browser")
    timed(server, "What if, at another place each time", what_if, repeats)
    page.goto("/risk/weights")
    page.wait_for_selector(".js-plotly-plot")
    shown("Weights: a weight not yet tried", lambda n: page.fill("#isr", str(5 * n % 105)))
    page.fill("#isr", "70")
    page.wait_for_timeout(1000)
    shown("Weights: the number of clusters", lambda n: page.fill("#k", str(2 + n % 9)))
    page.goto("/risk/measures")
    shown("Close or ventilate: another place", lambda n: page.select_option("#place", index=1 + n % 20))

    heading(f"The editor with {FIXES:,} fixes")
    timed(server, "Opening it", open_editor, max(repeats // 5, 1))
    shown("Selecting the next point", lambda _: page.press("#point", "ArrowRight"), answered=False)
    shown("Zooming, with the map's 250 ms of animation", zoom, answered=False)
    shown("Deleting a point", lambda _: page.press("#point", "1"))
    shown("Another method", lambda n: page.select_option("[name=method]", ("paper", "robust")[n % 2]))


def measure(server, repeats):
    cookies, ids = prepare(server.folder)
    os.sync()
    server.start()
    eventually(lambda: not server.sql("SELECT 1 FROM service_job WHERE state IN ('waiting', 'running')"), 600)
    eventually(server.judged, 600)
    assert not server.sql("SELECT problems FROM service_job WHERE state = 'failed'")
    for table in ("resident", "alert", "item"):
        print(f"{server.sql(f'SELECT count(*) FROM service_{table}')[0][0]:,} {table}s")
    pages(server, cookies, ids, repeats)
    with sync_playwright() as playwright:
        window = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context(base_url=server.url)
        window.add_cookies([{"name": name, "value": it, "url": server.url} for name, it in cookies["admin"].items()])
        in_the_browser(server, window.new_page(), ids, repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder.parent) as scratch:
        server = Dolbom(shutil.copytree(options.folder, Path(scratch) / "data"))
        try:
            measure(server, options.repeats)
        finally:
            server.stop()
