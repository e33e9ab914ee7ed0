"""A small centre in the tests' own database. Import it only under `tests/service`."""

import json
from datetime import timedelta

from django.test import Client
from django.utils import timezone
from rows import table
from servers import eventually

from dolbom.service import accounts
from dolbom.service.access import Viewer
from dolbom.service.alerts.outbox import Outbox
from dolbom.service.ingest import topics
from dolbom.service.registry import devices, exporting, importing
from dolbom.service.watching import detector
from dolbom.service.watching.engines import ENGINES

ADMIN = Viewer.operator()


def load(name, rows, viewer=ADMIN, **options):
    (done,) = importing.load(viewer, {name: table(rows) if isinstance(rows, str) else rows}, **options)
    return done


def stored(name, viewer=ADMIN, **options):
    return exporting.table(viewer, name, **options)


def staff(username, role="nurse", **facts):
    return Viewer.of(accounts.add(ADMIN, username, role, **facts), "127.0.0.1")


def resident(person="p1", **device):
    """A resident with a device, and a function that posts from it."""
    load("people", f"person\n{person}")
    path = devices.add(ADMIN, person, agreed="the resident, in writing", **device).path

    def post(body="", query=""):
        data = json.dumps(body) if isinstance(body, dict | list) else body
        return Client(HTTP_HOST="localhost").post(f"{path}?{query}", data, "application/json")

    return post


def from_broker(topic, body, **flags):
    """Store a message as the listener does."""
    topics.store([topics.Published(topic, body if isinstance(body, bytes) else json.dumps(body).encode(), **flags)])


def later(**span):
    return timezone.now() + timedelta(**span)


def detect(now=None):
    """Judge whatever is due."""
    for name in ENGINES:
        while detector.turn(name, now):
            pass


def send(now=None):
    """Escalate and send whatever is due."""
    outbox = Outbox()
    eventually(lambda: not outbox.turn(now) and not outbox.busy)
    outbox.close()
